from dataclasses import replace

import numpy as np
import pytest

from simradar import import_recordings, load_recording, simulate
from simradar.data.recording import ROOM
from simradar.tracking.background import Background
from simradar.tracking.people import people_in
from simradar.tracking.stream import Tracker
from tests.tracking.clouds import RATE_HZ, body, frames_of, merged, reflector


@pytest.fixture
def on_the_spot():
    """Someone with almost no Doppler, a hand's breadth from a reflector, before a wall."""
    rng = np.random.default_rng(0)
    room = [reflector(rng, (0.1, 1.4, 0), 46, 100), reflector(rng, (1, 4.5, 0.3), 62, 100)]
    return merged(body(rng, 0, 1.5, 100, points=4, doppler=False), *room)


def test_reflectors_go_and_the_person_stays(on_the_spot):
    points, counts, owner = on_the_spot
    keep = Background.learn([(points, counts)]).keep(points)
    assert not keep[owner > 0].any()
    assert keep[owner == 0].mean() > 0.95


def test_a_stream_never_lets_the_room_through(on_the_spot):
    points, counts, owner = on_the_spot
    tracker = Tracker(RATE_HZ)
    for frame in frames_of(points, counts):
        tracker.add(frame)
        rows = [row for found in tracker.tracks() for row in found.rows]
        assert not owner[rows].any()
    assert len(rows) > 0.9 * np.sum(owner == 0)


def test_a_stream_learns_furniture_that_arrives_later():
    rng, tracker = np.random.default_rng(0), Tracker(RATE_HZ)
    chair = [np.empty((0, 5))] * 100 + reflector(rng, (0.1, 2, 0), 50, 60)
    points, counts, owner = merged(body(rng, 0, 1.7, 160), chair)
    for frame in frames_of(points, counts):
        tracker.add(frame)
        found = tracker.tracks()
    assert not owner[found[0].rows].any()


def test_an_empty_room_teaches_what_never_repeats():
    rng = np.random.default_rng(0)
    fan = [np.array([[0, 2, 0, 0.6, rng.uniform(40, 50)]]) for _ in range(200)]
    points, counts, _ = merged(fan)
    assert not Background.learn([(points, counts)], empty=True).keep(points).any()


def test_it_survives_json(on_the_spot):
    background = Background.learn([on_the_spot[:2]])
    assert len(background.reflectors) == 2
    assert Background.model_validate_json(background.model_dump_json()) == background


@pytest.mark.parametrize("activity", ["squat", "empty"])
def test_a_simulated_room_without_clutter_removal(iwr1443, activity):
    radar = iwr1443.changed(detection={"clutter_removal": False, "threshold_db": 18})
    recording = simulate(radar, activity, seconds=5, placement={"range_m": (1.2, 2.0)})
    (people,) = people_in([recording])
    assert people.foreground[recording.point_owner == ROOM].mean() < (0.3 if activity == "squat" else 0.1)
    assert len(people.tracks) == (activity != "empty")
    if people.person:
        assert np.isin(np.flatnonzero(recording.point_owner == 0), people.person.rows).mean() > 0.6


def test_the_static_returns_of_a_real_room_are_nobody(real_data, tmp_path):
    import_recordings("uart", real_data / "ti/uart/xwr14xx_sdk21_points.dat", tmp_path, radar="iwr1443")
    recording = load_recording(next(tmp_path.rglob("*.h5")))
    still = recording.points[:, 3] == 0
    counts = np.bincount(recording.point_frames[still], minlength=recording.frames)
    recording = replace(recording, points=recording.points[still], point_counts=counts)
    assert len(recording.points) and next(people_in([recording])).person is None
    tracker = Tracker(recording.frame_rate_hz)
    for frame in range(300):
        tracker.add(recording.frame_points(frame % recording.frames))
        assert not tracker.tracks()


def test_a_real_squatter_survives(real_data, tmp_path):
    import_recordings("radhar", real_data / "radhar/Data/Test/squats", tmp_path)
    for people in people_in(sorted(tmp_path.rglob("*.h5"))):
        (person,) = people.tracks
        assert person.point_counts.mean() > 2.5
        assert len(person.points) < 0.4 * len(people.recording.points)
