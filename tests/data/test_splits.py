from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from simradar import InputError
from simradar.data.excerpts import catalogue, classes_of
from simradar.data.splits import GAP_S, folds, split
from tests.learn.toys import toy_points, toy_set

(BLANK,) = catalogue(toy_points())


def excerpts(rows, **labels):
    """One minute for each (subject, activity, session)."""
    return [
        replace(
            BLANK,
            fingerprint=str(index),
            stop=600,
            subjects=tuple(who),
            activities=(what,),
            session=when,
            **labels,
        )
        for index, (who, what, when) in enumerate(rows)
    ]


@given(
    st.lists(
        st.tuples(*map(st.sampled_from, (["a", "b", "c", "ab", ""], "xyz", ["1", "2", ""]))), min_size=1
    ),
    st.sampled_from(["activity", "identity"]),
    st.integers(0, 9),
)
def test_no_split_leaks_or_loses_a_class(rows, task, seed):
    everything = excerpts(rows)
    parts = split(everything, task, seed=seed)
    assert classes_of(parts.train, task) == classes_of(everything, task)
    for used in parts.train + parts.validation:
        for test in parts.test:
            assert parts.method != "person" or not set(used.subjects) & set(test.subjects)
            assert parts.method != "session" or used.session != test.session
            assert used.fingerprint != test.fingerprint or test.start - used.stop >= GAP_S * 10


@pytest.mark.parametrize(
    ("rows", "task", "method"),
    [
        ([(who, what, "1") for who in "ab" for what in "xy"], "activity", "person"),
        ([("a", what, when) for what in "xy" for when in "12"], "activity", "session"),
        ([(who, "x", when) for who in "ab" for when in "12"], "identity", "session"),
        ([("", what, "") for what in "xxyy"], "activity", "recording"),
        ([(who, "x", who) for who in "abc"], "identity", "time"),
    ],
)
def test_the_strictest_possible_split_is_taken(rows, task, method):
    assert split(excerpts(rows), task).method == method


def test_a_split_that_the_labels_do_not_allow_is_refused():
    with pytest.raises(InputError, match="cannot be split by person"):
        split(excerpts([("a", what, "") for what in "xxyy"]), "activity", "person")


def test_only_real_recordings_are_tested_where_there_are_any():
    rows = [(who, what, "") for who in "abc" for what in "xy"]
    parts = split(excerpts(rows) + excerpts(rows, source="real"), "activity")
    assert {e.source for e in parts.test} == {"real"} and sum(e.synthetic for e in parts.train) == 6


def test_the_official_split_is_used_only_on_request():
    rows = [(who, "x", "") for who in "ab"]
    official = [e for name in ("train", "valid", "test") for e in excerpts(rows, split=name)]
    parts = split(official, "identity", "official")
    assert [{e.split for e in part} for part in (parts.train, parts.validation, parts.test)] == [
        {"train"},
        {"valid"},
        {"test"},
    ]
    assert split(official, "identity").method != "official"


def test_four_folds_test_each_person_once():
    people = excerpts([(who, what, "") for who in "abcdefgh" for what in "xy"])
    tested = [
        (classes_of(train, "identity"), classes_of(test, "identity"))
        for train, test in folds(people, "activity")
    ]
    assert sorted(who for _, test in tested for who in test) == list("abcdefgh")
    assert all(len(train) == 6 and not set(train) & set(test) for train, test in tested)


def test_a_copied_recording_counts_once():
    assert len(catalogue(toy_set(2) + toy_set(1))) == 4
