from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from simradar import InputError
from simradar.data.excerpts import Episode, catalogue, classes_of, with_activities, with_one_name_each
from simradar.data.overlap import GAP_S, Seen
from simradar.data.splits import split
from studies.papers import folds
from tests.learn.toys import toy_points

(BLANK,) = catalogue(toy_points())


def excerpts(rows, **labels):
    """One minute for each (subjects, activity, session)."""
    return [
        replace(
            BLANK,
            fingerprint=str(index),
            stop=600,
            episodes=tuple(Episode(k, name, what, 0, 600) for k, name in enumerate(who or [""])),
            session=when,
            **labels,
        )
        for index, (who, what, when) in enumerate(rows)
    ]


@given(
    st.lists(
        st.tuples(*map(st.sampled_from, (["a", "b", "c", "ab", ""], "xyz", ["1", "2", ""]))), min_size=1
    ),
    st.sampled_from(["activity", "subject"]),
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
        ([(who, "x", when) for who in "ab" for when in "12"], "subject", "session"),
        ([("", what, "") for what in "xxyy"], "activity", "recording"),
        ([(who, "x", who) for who in "abc"], "subject", "time"),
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
    parts = split(official, "subject", "official")
    assert [{e.split for e in part} for part in (parts.train, parts.validation, parts.test)] == [
        {"train"},
        {"valid"},
        {"test"},
    ]
    assert split(official, "subject").method != "official"


def test_four_folds_test_each_person_once():
    people = excerpts([(who, what, "") for who in "abcdefgh" for what in "xy"])
    tested = [(classes_of(fold.train, "subject"), classes_of(fold.test, "subject")) for fold in folds(people)]
    assert sorted(who for _, test in tested for who in test) == list("abcdefgh")
    assert all(len(train) == 6 and not set(train) & set(test) for train, test in tested)


def test_emulated_recordings_do_not_displace_the_test():
    rows = [(who, what, "") for who in "abc" for what in "xy"]
    parts = split(excerpts(rows) + excerpts([("", "x", "")], source="emulated"), "activity")
    assert parts.method == "person" and {e.source for e in parts.test} == {"synthetic"}


def test_classes_that_follow_each_other_in_one_recording_are_all_trained_on_and_tested():
    episodes = tuple(Episode(0, "", what, 200 * k, 200 * k + 200) for k, what in enumerate("xyz"))
    parts = split([replace(BLANK, stop=600, episodes=episodes)], "activity")
    assert classes_of(parts.train, "activity") == classes_of(parts.test, "activity") == ["x", "y", "z"]
    untouched = Seen.of(parts.train + parts.validation).rest_of(parts.test)
    assert [excerpt.span for excerpt in untouched] == [excerpt.span for excerpt in parts.test]


def test_choosing_activities_also_chooses_the_frames_for_identity():
    episodes = Episode(0, "ann", "walk", 0, 200), Episode(0, "ann", "squat", 200, 400)
    (chosen,) = with_activities([replace(BLANK, stop=400, episodes=episodes)], ["walk"])
    assert [(episode.subject, episode.activity) for episode in chosen.episodes] == [("ann", "walk"), ("", "")]


def test_case_and_spaces_make_no_new_person_and_another_seed_does():
    typed = excerpts([(["Ann"], "Wave", ""), (["ann "], "wave", "")])
    assert {(e.subjects, e.activities) for e in with_one_name_each(typed)} == {(("Ann",), ("Wave",))}
    assert classes_of(with_one_name_each(typed, known=["ANN"]), "subject") == ["ANN"]
    drawn = [e for seed in (3, 4) for e in excerpts([(["s001"], "walk", "")], seed=seed)]
    assert classes_of(with_one_name_each(drawn), "subject") == ["s001", "s001-seed4"]
    assert classes_of(with_one_name_each(drawn[1:], seed=3), "subject") == ["s001-seed4"]
