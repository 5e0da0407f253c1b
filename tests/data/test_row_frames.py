from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from simradar import InputError
from simradar.data.options import ImportOptions
from simradar.data.row_frames import Rows, place_rows
from tests.data.outside_files import read, walker, write_table

FRAMES = np.repeat(np.arange(600.0), 3)
POINT = np.tile([0.0, 1, 2], 600)


def placed(counter, time=None, **keys):
    """Each row's frame."""
    rows = Rows(counter, time, None, lambda: keys)
    order, frames, _ = place_rows(rows, ImportOptions(frame_rate_hz=20), lambda _: None)
    return frames[np.argsort(order)]


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(5, 400), st.integers(0, 5000))
def test_takes_follow_each_other(length, first):
    take = FRAMES // length
    assert np.array_equal(placed(FRAMES % length + first, x=take, row=np.arange(1800.0)), FRAMES)


def test_a_frame_lost_where_the_counter_wraps_keeps_its_place():
    frames = FRAMES[FRAMES != 256]
    assert np.array_equal(placed(frames % 256), frames)


@pytest.mark.parametrize("stray", [0, 1_000_300, -7, 312])
def test_a_glitch_is_put_back(stray):
    assert np.array_equal(placed(np.where(FRAMES == 300, stray, FRAMES)), FRAMES)


def test_a_burst_of_glitches_is_put_back():
    assert np.array_equal(placed(FRAMES + 4096 * (abs(FRAMES - 300) < 2)), FRAMES)


def test_takes_with_many_empty_frames_follow_each_other():
    frames = FRAMES[FRAMES % 3 == 0]
    assert np.array_equal(placed(frames % 60), frames - 2 * (frames // 60))


def test_a_leap_that_nothing_explains_names_its_row():
    with pytest.raises(InputError, match="data row 901"):
        placed(FRAMES + 1e6 * (FRAMES >= 300))
    with pytest.raises(InputError, match="data row 1798"):
        placed(FRAMES + 4096 * (FRAMES == 599))


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(5, 2000), st.sampled_from(["stable", "quicksort"]))
def test_rows_may_be_sorted_by_any_column(levels, kind):
    for key in (np.random.default_rng(levels).geometric(1 / levels, 1800), POINT, -FRAMES):
        order = np.argsort(key, kind=kind)
        assert np.array_equal(placed(FRAMES[order], key=key[order]), FRAMES[order])


@pytest.mark.parametrize("counter", [POINT, np.arange(1800.0)])
def test_a_counter_of_points_gives_way_to_the_clock(counter):
    assert np.array_equal(placed(counter, FRAMES / 20), FRAMES)


def test_a_counter_of_points_with_no_clock_is_refused():
    with pytest.raises(InputError, match="counted points"):
        placed(POINT)


@pytest.mark.parametrize(("stride", "time"), [(50, None), (2, FRAMES / 20)])
def test_a_counter_may_count_ticks(stride, time):
    assert np.array_equal(placed(stride * FRAMES, time), FRAMES)


def test_frames_that_were_not_saved_keep_their_time():
    assert np.array_equal(placed(2 * FRAMES), 2 * FRAMES)
    assert np.array_equal(placed(2 * FRAMES, FRAMES / 10), 2 * FRAMES)


def test_frames_that_were_stamped_late_are_not_merged():
    assert np.array_equal(placed(None, FRAMES / 20 + 0.04 * (FRAMES % 7 == 3)), FRAMES)


def test_a_clock_that_never_pauses_is_refused():
    with pytest.raises(InputError, match="Add a frame column"):
        placed(None, 1.7e9 + np.arange(1800) / 1000)


def test_each_point_may_have_a_time_of_its_own(tmp_path):
    rows = walker(40)
    rows[:, 0] = rows[:, 0] / 20 + np.arange(240) % 6 * 0.002
    recording, _ = read("csv", write_table(tmp_path / "a.csv", rows, "time,x,y,z,v,snr"))
    assert (recording.frame_rate_hz, recording.point_counts.tolist()) == (approx(20), [6] * 40)


def dated(format):
    return lambda s: (datetime(2024, 3, 4, 23, 59, 59) + timedelta(seconds=s)).strftime(format)


@pytest.mark.parametrize("counter", ["frame", "other"])
@pytest.mark.parametrize(
    "clock",
    [
        *(lambda s, ticks=ticks: round((1.7e9 + s) * ticks) for ticks in (1e3, 1e6, 1e9)),
        lambda s: round(1000 * s),
        lambda s: 45_000.5 + s / 86_400,
        lambda s: f"0 days 00:00:{s:05.2f}",
        *map(dated, ["%H:%M:%S.%f", "%I:%M:%S.%f %p", "%d/%m/%Y %H:%M:%S.%f", "%m/%d/%Y %H:%M:%S.%f"]),
    ],
)
def test_clocks(tmp_path, counter, clock):
    rows = [[clock(row[0] / 20), *row] for row in walker(40).tolist()]
    recording, _ = read("csv", write_table(tmp_path / "a.csv", rows, f"timestamp,{counter},x,y,z,v,snr"))
    assert (recording.frame_rate_hz, recording.point_counts.tolist()) == (approx(20), [6] * 40)
