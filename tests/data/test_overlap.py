from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from simradar.data.excerpts import catalogue
from simradar.data.overlap import Seen, without_repeats
from tests.learn.toys import toy_points, toy_set, toy_spectrogram

LOG = toy_points(seconds=30, source="real")


def spans(excerpts):
    return [(excerpt.start, excerpt.stop) for excerpt in excerpts]


@given(st.integers(0, 280), st.integers(10, 300), st.booleans())
def test_no_seen_frame_is_left_in_another_cut_and_the_rest_is(start, length, pictured):
    log = toy_spectrogram(seconds=30, rate_hz=10) if pictured else LOG
    stop = min(300, start + length)
    rest = Seen.of(catalogue(log.cut(start, stop))).rest_of(catalogue(log))
    assert spans(rest) == [(a, b) for a, b in ((0, start - 20), (stop + 20, 300)) if a < b]


def test_a_copy_through_a_table_with_other_axes_and_two_decimals_is_known():
    copy = replace(LOG, points=LOG.points.round(2)[:, [1, 0, 2, 3, 4]] * np.float32([1, -1, 1, -1, 0.5]))
    assert not Seen.of(catalogue(LOG)).rest_of(catalogue(copy))


def test_other_takes_and_a_still_room_are_not_taken_for_copies():
    still = replace(toy_points("empty"), activity="walk")
    others = catalogue([toy_points(take=1, seconds=30), still.cut(0, 50)])
    assert Seen.of(catalogue([LOG, still])).rest_of(others) == others


def test_a_growing_log_counts_once():
    assert spans(without_repeats(catalogue([LOG.cut(0, n) for n in (180, 300, 220)]))) == [(0, 300)]
    assert len(without_repeats(catalogue(toy_set(2) + toy_set(1)))) == 4
