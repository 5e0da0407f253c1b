import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from simradar.radar.parts import Mount
from simradar.tracking.background import Background
from simradar.tracking.stream import Tracker
from simradar.tracking.tracks import track
from tests.tracking.clouds import RATE_HZ, body, frames_of, merged, reflector

NOTHING = np.empty((0, 5))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def crossing(rng):
    """Two people who pass 0.6 m from each other."""
    return merged(body(rng, -0.3, lambda t: 1.5 + 0.8 * t, 120), body(rng, 0.3, lambda t: 6 - 0.8 * t, 120))


def test_the_path_and_speed_are_recovered(rng):
    points, counts, _ = merged(body(rng, lambda t: 0.6 * t - 1, lambda t: 2 + 0.8 * t, 100))
    (found,) = track(points, counts, RATE_HZ)
    assert found.centre_m[50, :2] == pytest.approx([0.5, 4.0], abs=0.05)
    assert found.velocity_mps[:, :2].mean(axis=0) == pytest.approx([0.6, 0.8], abs=0.03)
    assert np.array_equal(points[found.rows], found.points) and len(found.rows) > 0.99 * len(points)


def test_people_keep_their_tracks_through_a_crossing(crossing):
    points, counts, owner = crossing
    shares = sorted(owner[found.rows].mean() for found in track(points, counts, RATE_HZ))
    assert shares == pytest.approx([0, 1], abs=0.02)


def test_a_stream_gives_the_tracks_of_the_file_under_lasting_ids(crossing):
    points, counts, _ = crossing
    tracker, sides = Tracker(RATE_HZ), set()
    for frame in frames_of(points, counts):
        tracker.add(frame)
        live = tracker.tracks()
        sides |= {(found.id, found.centre_m[-1, 0] > 0) for found in live}
    assert len(sides) == 2
    for streamed, whole in zip(live, track(points, counts, RATE_HZ), strict=True):
        assert np.array_equal(streamed.points, whole.points)


def test_a_ghost_is_not_a_person(rng):
    walker, image = (body(rng, x, lambda t: 2 + 0.8 * t, 100, points=n) for x, n in ((0, 10), (3, 4)))
    points, counts, owner = merged(walker, image)
    (found,) = track(points, counts, RATE_HZ)
    assert not owner[found.rows].any()


def test_a_wall_that_flickers_in_a_shadow_is_not_the_person(rng):
    wall = [np.array([[0, 4.5 + 0.04 * k, 0, 0, rng.uniform(45, 65)] for k in range(5)]) for _ in range(100)]
    points, counts, owner = merged(body(rng, 0, 1.5, 100, points=2, doppler=False), wall)
    (found,) = track(points, counts, RATE_HZ)
    assert not owner[found.rows].any()


def test_someone_who_stops_is_held_in_place(rng):
    frames = body(rng, 0, lambda t: 4 - 2 * np.exp(-t), 200)
    frames[60:] = [NOTHING] * 140
    (found,) = track(*merged(frames)[:2], RATE_HZ)
    assert found.stop_frame == 200 and found.centre_m[-1, 1] == pytest.approx(3.9, abs=0.15)


def test_someone_who_walks_out_is_gone(rng):
    tracker = Tracker(RATE_HZ)
    for frame in body(rng, lambda t: 1.2 * t, 3, 60) + [NOTHING] * 60:
        tracker.add(frame)
        found = tracker.tracks()
    assert found[0].stop_frame == 60


def streamed(frames, every=20):
    """The ids of those who are there, each second."""
    tracker, there = Tracker(RATE_HZ), []
    for index, frame in enumerate(frames, 1):
        tracker.add(frame)
        if index % every == 0:
            there.append([found.id for found in tracker.tracks() if found.stop_frame == tracker.frames])
    return there


def falling(rng):
    """A walk that ends on the floor, at full speed."""
    frames = body(rng, 0, lambda t: 2 + t, 70)
    for index, frame in enumerate(frames[-16:]):
        frame[:, 2] -= index / 16
    return frames


@pytest.mark.parametrize("still", ["unseen", "background"])
def test_someone_who_fell_is_the_same_person_when_they_move_again(rng, still):
    lying = [NOTHING] * 1600 if still == "unseen" else reflector(rng, (0, 5.4, -0.7), 50, 1600)
    frames = falling(rng) + lying + body(rng, 0.5, lambda t: 5 - t, 60) + [NOTHING] * 200
    (found,) = track(*(cloud := merged(frames)[:2]), RATE_HZ, Background.learn([cloud]).keep(cloud[0]))
    assert (found.first_frame, found.stop_frame) == (0, 1730)
    assert not found.velocity_mps[100:1650].any() and np.ptp(found.centre_m[100:1650], axis=0).max() == 0
    there = streamed(frames)
    assert there[:86] == [[0]] * 86 and there[-5:] == [[]] * 5


def test_a_visitor_comes_and_goes_while_someone_lies_unseen_for_an_hour(rng):
    visit = body(rng, lambda t: t - 3, 2, 120)
    frames = falling(rng) + [NOTHING] * 400 + visit + [NOTHING] * 400
    assert {tuple(sorted(ids)) for ids in streamed(frames)} == {(0,), (0, 1)} and streamed(frames)[-1] == [0]
    points, counts, _ = merged(frames)
    counts = np.pad(counts, (0, 72_000))
    spans = sorted((one.first_frame, one.stop_frame) for one in track(points, counts, RATE_HZ))
    assert spans == [(0, len(counts)), (470, 590)]


@pytest.mark.parametrize(("shown_s", "left"), [(3.5, [0]), (7, [0, 1])])
def test_in_a_stream_what_shows_only_briefly_beside_someone_does_not_stay(rng, shown_s, left):
    second = [NOTHING] * 200 + body(rng, 2, 5, round(shown_s * RATE_HZ))
    second += [NOTHING] * (900 - len(second))
    there = streamed(frames_of(*merged(body(rng, -1, 2, 900), second)[:2]))
    assert [0, 1] in map(sorted, there) and sorted(there[-1]) == left


def test_in_a_stream_the_other_end_of_a_lying_body_leaves_with_it(rng):
    head = body(rng, 0, 3, 300) + [NOTHING] * 200
    feet = [NOTHING] * 120 + body(rng, 1.2, 3.3, 180) + body(rng, 1.2, lambda t: 3.3 + 0.5 * t, 200)
    there = streamed(frames_of(*merged(head, feet)[:2]), every=10)
    assert max(map(len, there)) == 2 and len(there[-1]) == 1


def test_a_slow_walker_who_leaves_is_gone(rng):
    frames = body(rng, lambda t: 0.45 * t, 3, 160, points=12) + [NOTHING] * 200
    (found,) = track(*merged(frames)[:2], RATE_HZ)
    assert found.stop_frame == 160 and streamed(frames)[-8:] == [[]] * 8


def test_a_still_echo_spread_to_the_next_doppler_bins_is_not_a_second_person(rng):
    levels_db = rng.uniform(15, 27, 100)  # its SNR changes with whoever shares its range
    cabinet = [
        np.array([[-1.5, y, 0, v, db] for y in (1.7, 1.8) for v in (-0.12, 0, 0.12)]) for db in levels_db
    ]
    person = body(rng, 0.5, 1.5, 100)
    for frame in person:
        frame[:, 3] = np.round(frame[:, 3] / 0.12) * 0.12
    points, counts, owner = merged(person, cabinet)
    (found,) = track(points, counts, RATE_HZ)
    assert not owner[found.rows].any()


@given(st.floats(0.1, 3), st.floats(0, 1), st.booleans())
@settings(max_examples=15)
def test_a_walker_keeps_their_points_at_any_mount_known_or_not(height_m, steepness, known):
    mount = Mount(height_m=height_m, tilt_deg=-90 * steepness if height_m > 2.4 else 15 - 15 * height_m)
    points, counts, _ = merged(body(np.random.default_rng(0), 0.5, lambda t: 0.8 + 0.5 * t, 80))
    points[:, :3] = (points[:, :3] + [0, 0, 1 - height_m]) @ np.array(mount.rotation).T
    (found,) = track(points, counts, RATE_HZ, mount=mount if known else None)
    assert len(found.points) > 0.95 * len(points)


def test_whoever_enters_where_someone_left_a_while_ago_is_another_person(rng):
    leaving, entering = (body(rng, x_m, 3, 60) for x_m in (lambda t: 1.2 * t, lambda t: 3.6 - 1.2 * t))
    found = track(*merged(leaving + [NOTHING] * 80 + entering)[:2], RATE_HZ)
    assert sorted((one.first_frame, one.stop_frame) for one in found) == [(0, 60), (140, 200)]


def test_a_loss_does_not_split_a_person(rng):
    frames = body(rng, 0, lambda t: 1.5 + 0.7 * t, 140)
    frames[50:90] = [NOTHING] * 40
    (found,) = track(*merged(frames)[:2], RATE_HZ)
    assert found.centre_m[70, 1] == pytest.approx(1.5 + 0.7 * 3.5, abs=0.15)


def test_a_radar_that_looks_down_from_the_ceiling(rng):
    mount = Mount(height_m=2.8, tilt_deg=-30)
    points, counts, _ = merged(body(rng, 0, lambda t: 2 + t, 80))
    points[:, :3] = (points[:, :3] - [0, 0, 1.8]) @ np.array(mount.rotation).T
    (found,) = track(points, counts, RATE_HZ, mount=mount)
    assert len(found.points) > 0.98 * len(points)
    assert (found.centre_m @ np.array(mount.rotation))[40] == pytest.approx([0, 4, -1.8], abs=0.08)


def test_false_alarms_are_nobody(rng):
    noise = [rng.uniform([-4, 0, -1, -4, 30], [4, 8, 1, 4, 35], (rng.poisson(0.5), 5)) for _ in range(1200)]
    assert not track(*merged(noise)[:2], RATE_HZ)


@given(
    arrays(
        np.float32,
        st.tuples(st.integers(0, 200), st.just(5)),
        elements=st.floats(width=32) | st.floats(1, 2, width=32),
    ),
    st.integers(1, 60),
)
def test_any_cloud_gives_consistent_tracks(points, frames):
    counts = np.bincount(np.arange(len(points)) % frames, minlength=frames).astype(np.int32)
    found = track(points, counts, 10, Background.learn([(points, counts)]).keep(points))
    rows = [row for one in found for row in one.rows]
    assert len(rows) == len(set(rows))
    for one in found:
        assert one.stop_frame <= frames and one.point_counts.sum() == len(one.points)
        assert np.isfinite(one.centre_m).all()


@pytest.mark.parametrize("y_m", [-1.5, 0.0, 1.5])
def test_a_ceiling_radar_sees_someone_on_every_side(y_m):
    mount = Mount(height_m=2.8, tilt_deg=-90)
    level = np.random.default_rng(0).normal([0, y_m, -1.8, 0, 50], [0.1, 0.1, 0.3, 0.5, 4], (800, 5))
    level[:, :3] = level[:, :3] @ np.array(mount.rotation).T
    assert len(track(level.astype(np.float32), np.full(100, 8, np.int32), 20, None, mount)) == 1
