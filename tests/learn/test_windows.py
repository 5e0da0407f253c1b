from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from kinematics import JOINTS
from simradar import InputError, Recipe, Windows, simulate
from simradar.data.excerpts import catalogue
from simradar.learn.augmentation import UNCHANGED, Augmentation
from simradar.learn.inputs import spool
from simradar.learn.inputs.cutting import cut, cut_joints
from simradar.learn.inputs.labelling import labelled_signals, within_budget
from simradar.learn.inputs.preprocessing import Preprocessing
from simradar.learn.tasks import IDENTITY
from tests.learn.toys import toy_points, toy_set, toy_spectrogram


def windows_like(model_data, data, sees="points"):
    preprocessing = Preprocessing.matching(catalogue(model_data), sees)
    return Windows(labelled_signals(catalogue(data), preprocessing), preprocessing)


def test_someone_exercising_on_the_spot_survives_and_the_room_does_not():
    points, body, _ = Windows.load(toy_points("squat", x_m=-1.0))[1]
    assert body[:, 0].mean() == approx(8, abs=0.3)
    assert points[..., :2].abs().max() < 0.5  # centred on the person, and the reflector is 2 m away


def test_a_simulated_squat_survives_too(iwr1443):
    near = Recipe().changed(placement={"range_m": (1.5, 2.5)})
    windows = Windows.load(simulate(iwr1443, "squat", seconds=4, recipe=near))
    assert windows.present.tolist() == [True, True]


def test_a_room_with_nobody_keeps_its_windows_and_marks_them():
    windows = Windows.load(replace(toy_points("empty"), activity="walk"))
    assert windows.present.tolist() == [False] * 3


def test_a_mount_given_at_import_sets_heights_without_a_radar():
    low, high = (toy_points("squat", recipe={"options": {"height_m": h}}) for h in (0.5, 1.2))
    first, second = (windows_like(low, recording)[0][0][0, 0, 2] for recording in (low, high))
    assert (second - first).item() == approx(0.7, abs=1e-4)


def test_windows_serve_a_torch_loader():
    points, body, labels = next(iter(torch.utils.data.DataLoader(Windows.load(toy_set(1)), batch_size=6)))
    assert (points.shape, body.shape, labels.tolist()) == ((6, 20, 64, 5), (6, 20, 4), [1, 1, 1, 0, 0, 0])


def test_frame_rate_and_intensity_scale_are_matched():
    fast = toy_points("squat", rate_hz=30)
    louder = replace(fast, points=fast.points + np.float32([0, 0, 0, 0, 25]), intensity="snr_db")
    plain, loud = (windows_like(toy_points(), data) for data in (fast, louder))
    points, body, _ = plain[0]
    assert len(plain) == 3 and torch.allclose(points, loud[0][0], atol=1e-3)
    height = points[..., 2].sum(1) / body[:, 0]
    assert np.abs(np.fft.rfft(height - height.mean())).argmax() == 1  # one squat in 2 s


def test_velocity_axis_rate_and_scale_of_spectrograms_are_matched():
    usual, other = toy_spectrogram(), toy_spectrogram(rate_hz=50, bins=301, span_mps=3.3)
    other = replace(other, spectrogram=other.spectrogram * 40 - 15_000, scale="db_sum")
    (first, features, _), (second, matched, _) = (
        windows_like(usual, r, "spectrogram")[0] for r in (usual, other)
    )
    assert np.corrcoef(first.flatten(), second.flatten())[0, 1] > 0.9
    assert second.max().item() == approx(first.max().item(), rel=0.15)
    assert matched[0].item() == approx(features[0].item(), abs=0.1)


def test_idrad_spectrograms_get_the_papers_window():
    recording = toy_spectrogram(seconds=12, bins=256, scale="db_sum", subject="s001")
    preprocessing = Preprocessing.matching(catalogue(recording), "spectrogram", IDENTITY)
    assert (preprocessing.frames, len(preprocessing.velocity_mps), preprocessing.feature_frames) == (
        45,
        205,
        165,
    )


def test_for_identity_an_approach_looks_like_a_walk_away():
    away = toy_spectrogram(subject="s001")
    towards = replace(away, spectrogram=away.spectrogram[:, ::-1])
    for task, alike in (("identity", True), ("activity", False)):
        first, second = (Windows.load(walk, task, "spectrogram")[0][0] for walk in (away, towards))
        assert np.allclose(first, second, atol=1e-3) == alike


def test_recordings_that_state_no_mount_get_that_of_the_simulation_beside_them(iwr1443):
    synthetic, real = toy_points(radar=iwr1443.mounted(1.7, None)), toy_points(take=2, source="real")
    stating = toy_points(source="real", take=1, radar=iwr1443.mounted(1.2, None))
    assert Preprocessing.matching(catalogue([real, synthetic])).mount_height_m == 1.7
    assert Preprocessing.matching(catalogue([real, stating, synthetic])).mount_height_m == 1.2


def test_only_the_part_of_a_spectrogram_with_motion_is_used():
    walk, quiet = toy_spectrogram(seconds=10), toy_spectrogram(speed_mps=0, seconds=10)
    level = np.concatenate([quiet.spectrogram[:60], walk.spectrogram[:50], quiet.spectrogram[60:100]])
    windows = Windows.load(replace(walk, spectrogram=level), sees="spectrogram")
    assert [window.start_s for window in windows.items] == approx([4.15], abs=0.2)
    assert not Windows.load(quiet, sees="spectrogram").present.any()


@pytest.mark.parametrize(
    ("model_data", "data", "sees", "reason"),
    [
        (toy_points(), toy_spectrogram(), "points", "holds only spectrogram"),
        (toy_points(rate_hz=30), toy_points(rate_hz=5), "points", "too few"),
        (toy_spectrogram(), toy_spectrogram(span_mps=1), "spectrogram", "velocities span"),
    ],
)
def test_data_that_cannot_be_matched_is_refused_with_the_reason(model_data, data, sees, reason):
    with pytest.raises(InputError, match=reason):
        windows_like(model_data, data, sees)


def test_each_person_of_a_scene_gets_their_own_labels_frame_by_frame():
    left, right = toy_points("squat", "s001", x_m=-1.5), toy_points("wave", "s002", x_m=1.5)
    activities = np.array([["squat", "wave"]] * 40 + [["walk", "wave"]] * 20)
    scene = replace(
        left,
        subject="",
        activity="",
        points=np.concatenate([r.points.reshape(60, 9, 5)[:, :8] for r in (left, right)], 1).reshape(-1, 5),
        point_counts=np.full(60, 16, np.int32),
        point_owner=np.tile(np.repeat(np.int16([0, 1]), 8), 60),
        person_subject=("s001", "s002"),
        person_activity=activities,
    )
    windows = Windows.load(scene)
    labels = [(window.signal.subject, window.signal.activity) for window in windows.items]
    assert labels == [("s001", "squat")] * 2 + [("s001", "walk")] + [("s002", "wave")] * 3
    assert windows[3][0][..., 0].abs().mean() > 1.5 * windows[0][0][..., 0].abs().mean()


def test_a_budget_is_kept_for_each_class_and_grows_by_adding():
    signals = Windows.load(toy_set()).signals
    small, large = (within_budget(signals, "activity", seconds, 2, seed=1) for seconds in (8, 15))
    for label in ("walk", "squat"):
        assert sum(signal.seconds for signal in small if signal.activity == label) == approx(8)
    assert {signal.excerpt for signal in small} < {signal.excerpt for signal in large}


def test_real_windows_get_their_share_and_classes_are_balanced():
    windows = Windows.load(
        [*toy_set(3), toy_points(take=1, source="real"), toy_points("wave", source="real")]
    )
    chances = windows.chances(real_share=0.4)
    assert np.bincount(windows.labels, chances) == approx([1 / 3] * 3)
    assert chances[~windows.synthetic].sum() == approx((0.4 + 1) / 3)


def test_augmentation_stays_inside_the_signal():
    windows = Windows.load(toy_points("squat"))
    (signal,) = within_budget(windows.signals, "activity", 2, 2)
    signal.rows[signal.offsets[-1] :] = 1e6
    inside = Windows([signal], windows.preprocessing)
    points, _ = cut(
        inside.preprocessing, *inside.varied(np.zeros(200, int), Augmentation(), np.random.default_rng(0))
    )
    assert np.abs(points).max() < 100 and points.std(0).max() > 0.1


def test_two_folders_can_share_their_class_numbers():
    first, second = Windows.load(toy_set(1)), Windows.load(toy_set(1, ["walk", "wave"], [1]))
    both = first + second
    assert [both.classes[label] for label in both.labels] == [w.signal.activity for w in both.items]
    assert set(Windows.load(toy_points("walk", take=1), like=first).labels) == {first.classes.index("walk")}
    with pytest.raises(InputError, match="no class for wave"):
        Windows.load(toy_points("wave"), like=first)


def test_a_brief_class_is_an_event_and_gets_the_window_in_which_it_has_just_ended():
    doing = np.array(["walk"] * 30 + ["wave"] * 12 + [""] * 13 + ["squat"] * 5)[:, None]
    windows = Windows.load(replace(toy_points(), activity="", person_activity=doing, person_subject=("",)))
    assert [(w.signal.activity, w.start_s) for w in windows.items] == [("walk", 0), ("wave", approx(2.7))]
    assert windows.preprocessing.events == ("wave",)


@given(st.integers(25, 40), st.integers(2, 25))
def test_training_windows_hold_half_a_window_of_an_event_or_its_end(start, length):
    doing = np.full((100, 1), "walk", "U8")
    doing[start : start + length] = "Sturz"
    recording = replace(toy_points(seconds=10), activity="", person_activity=doing, person_subject=("",))
    windows = Windows.load(recording)
    chosen = np.repeat(np.arange(len(windows)), 100)
    moved, _ = windows.varied(chosen, Augmentation(), np.random.default_rng(0))
    ends = np.array([10 * window.end_s for window in moved])
    is_event = windows.labels[chosen] == windows.classes.index("Sturz")
    earliest, latest = start + min(length, 10), start + length + 16
    assert (ends[is_event].min(), ends[is_event].max()) == approx((max(20, earliest), latest), abs=1)
    assert not ((earliest <= ends) & (ends <= latest))[~is_event].any()


def test_any_radar_merges_frames_and_remembers_what_came_before():
    recording = simulate("iwr1443", "walk", seconds=6)
    preprocessing = Preprocessing.matching(excerpts := catalogue(recording), any_radar=True)
    (signal,) = labelled_signals(excerpts, preprocessing, joints=True)
    windows = Windows([signal], preprocessing).items
    _, body = cut(preprocessing, windows)
    merged = np.diff(signal.offsets[::2]).clip(max=32)
    assert np.array_equal(body[2, :, 0], merged) and np.array_equal(body[0, 40:, 0], merged[:20])
    assert not body[0, :40, 0].any()
    assert body[0, 0, 4:] == approx([1, 0.8, 0, 4.92, 0.615, 20], abs=0.01)
    plain, mirrored = cut_joints(preprocessing, windows[2:] * 2, np.array([UNCHANGED, [-1, *UNCHANGED[1:]]]))
    wrists = [JOINTS.index(f"{side}_wrist") for side in ("left", "right")]
    assert plain[:, 0, 2] == approx(0.8 + recording.joints_m[2::4, 0, 0, 2], abs=0.002)
    assert np.array_equal(mirrored[:, wrists], plain[:, wrists[::-1]] * [-1, 1, 1])


def test_data_beyond_the_memory_limit_goes_to_disk_unchanged(monkeypatch):
    in_memory = Windows.load(toy_set(1))
    monkeypatch.setattr(spool, "IN_MEMORY_BYTES", 0)
    monkeypatch.setattr(spool, "BLOCK_BYTES", 12_000)
    on_disk = Windows.load(toy_set(1))
    assert not on_disk.signals[0].rows.flags.owndata
    assert all(torch.equal(on_disk[i][0], in_memory[i][0]) for i in range(len(on_disk)))
