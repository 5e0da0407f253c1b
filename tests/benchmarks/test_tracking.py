"""Background removal and tracking, on a synthetic scene of three people and 200 frames."""

import itertools

import pytest

from simradar import people_in, simulate
from simradar.tracking.stream import Tracker


@pytest.fixture(scope="module")
def scene():
    return simulate("iwr1443", "walk", people=3, seconds=10)


@pytest.mark.benchmark(group="tracking")
def test_a_whole_recording(benchmark, scene):
    assert benchmark(lambda: next(people_in([scene])).tracks)


@pytest.mark.benchmark(group="tracking")
def test_one_live_frame(benchmark, scene):
    tracker = Tracker(scene.frame_rate_hz)
    frames = itertools.cycle([scene.frame_points(frame) for frame in range(scene.frames)])

    def step():
        tracker.add(next(frames))
        return tracker.tracks()

    assert benchmark.pedantic(step, rounds=200, warmup_rounds=200)
