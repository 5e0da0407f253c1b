from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

import kinematics
from simradar import InputError, Radar, Recipe, Recording, calibrate, save_recording, simulate
from simradar.data.excerpts import catalogue
from simradar.dsp.beams import channel_places
from simradar.radar.parts import Mount
from simradar.sim2real.calibration.chip import radar_from_steps, with_detection_traits
from simradar.sim2real.calibration.closing import _best_move, closed
from simradar.sim2real.calibration.fit import ONE_BOARD, _sample
from simradar.sim2real.calibration.layout import contradicting_mount, placement_of, room_of, travels
from simradar.sim2real.calibration.levels import FIRST_SUBJECT
from simradar.synth.in_memory import cubes
from simradar.tracking.people import people_in

LANE = [(0.6, 1.5), (1.0, 1.5), (1.0, 4.5), (0.6, 4.5)]


def unlabelled(radar, subjects, seconds, activity="walk", **changes):
    placement = {"area_m": LANE, "route": "straight"}
    made = (
        simulate(radar, activity, s, seconds=seconds, placement=placement, **changes) for s in range(subjects)
    )
    return [
        replace(r, radar=None, recipe=None, activity="", subject="", joints_m=None, point_owner=None)
        for r in made
    ]


def test_known_settings_are_recovered(iwr1443):
    truth = iwr1443.changed(
        mount={"height_m": 1.2}, receiver={"losses_db": 2}, detection={"threshold_db": 15}
    )
    recipe = calibrate(unlabelled(truth, 14, 6), iwr1443, clips=40, rounds=3, jobs=1)
    (radar,) = recipe.radars
    assert radar.mount.height_m == approx(1.2, abs=0.15)
    assert radar.receiver.losses_db == approx(2, abs=2.5)
    # Noise and threshold trade off; their sum is what the data shows.
    assert radar.receiver.noise_figure_db + radar.detection.threshold_db == approx(30, abs=1.5)
    assert recipe.placement.route == "straight" and recipe.activities == ("walk",)
    assert kinematics.Area(recipe.placement.area_m).centre_m == approx([0.8, 3], abs=0.3)


def test_a_stated_mount_is_kept(iwr1443):
    radar = iwr1443.mounted(1.4, -5)
    real = [replace(walk, radar=radar) for walk in unlabelled(iwr1443, 1, 6)]
    assert calibrate(real, "iwr1443", clips=24, rounds=1, jobs=1).radars[0].mount == radar.mount


def test_the_radar_is_told_from_its_points(iwr1443):
    chirp, detection = (
        {"slope_hz_per_s": 50e12, "idle_s": 70e-6},
        {"group_doppler": False, "second_peak_ratio": 1},
    )
    truth = iwr1443.changed(chirp=chirp, detection=detection)
    recordings = unlabelled(truth, 2, 4)
    found = with_detection_traits(radar_from_steps(recordings), recordings, static_share=0)
    assert (found.range_bin_m, found.velocity_bin_mps) == approx(
        (truth.range_bin_m, truth.velocity_bin_mps), rel=2e-3
    )
    assert found.detection == truth.detection


def test_a_reflector_is_recovered(iwr1443):
    radar = iwr1443.changed(detection={"clutter_removal": False})
    room = {"preset": "open", "reflectors": 0, "fixed": [(-1, 3, 1, 5)]}
    exact = {"physics": {"channel_errors": False, "range_bias": False}, "variation": {"signal_db": 0}}
    people = list(people_in(unlabelled(radar, 1, 2, "empty", room=room, **exact)))
    fixed = np.array(room_of(people, radar, {"area_m": LANE})["fixed"])
    *position_m, dbsm = fixed[fixed[:, 1].argmax()]
    assert position_m == approx([-1, 3, 1], abs=0.1)
    # Half way between two range bins, the window loses this much, and it never gains.
    window = np.blackman(radar.chirp.samples)
    between = abs(np.fft.fft(window, 2 * radar.range_bins)[1]) / window.sum()
    assert 5 - abs(20 * np.log10(between)) - 0.5 < dbsm < 5 + abs(20 * np.log10(between))


def test_what_cannot_be_fitted_is_refused(cli, tmp_path, iwr1443, idrad):
    with pytest.raises(InputError, match="nobody"):
        calibrate(unlabelled(iwr1443, 1, 1, "empty"))
    save_recording(tmp_path / "real/a.h5", simulate(idrad, seconds=0.2))
    assert "holds no points" in cli("calibrate", "real")[2]
    Recipe().save(tmp_path / "recipe.toml")
    code, _, error = cli("calibrate", "real")
    assert code == 2 and "recipe.toml exists" in error


def test_a_mount_that_would_put_the_walkers_in_the_air_is_replaced(iwr1443):
    radar = iwr1443.mounted(1.1, -10)
    walkers = [people.person for people in people_in(unlabelled(radar, 2, 5))]
    assert contradicting_mount(walkers, radar.mount) is None
    shown = contradicting_mount(walkers, Mount(height_m=2.2, tilt_deg=0))
    assert shown.height_m == approx(1.1, abs=0.3) and shown.tilt_deg == approx(-10, abs=6)


def test_a_reflector_is_recovered_from_its_snr():
    radar = Radar.load("iwr1843").changed(detection={"clutter_removal": False})
    room = {"preset": "open", "reflectors": 0, "fixed": [(-1, 3, 1, -15)]}
    exact = {"physics": {"channel_errors": False}, "variation": {"signal_db": 0, "noise_db": 0}}
    people = list(people_in(unlabelled(radar, 1, 1, "empty", room=room, **exact)))
    fixed = np.array(room_of(people, radar, {"area_m": LANE})["fixed"])
    assert fixed[fixed[:, 1].argmax(), 3] == approx(-15, abs=2)


def test_the_closing_rounds_mend_a_recipe_that_is_too_faint(monkeypatch):
    monkeypatch.setattr("simradar.sim2real.calibration.closing.WALK_S", 2.0)
    truth = Radar.load("iwr1642").changed(frame={"loops": 16, "period_s": 0.1})
    recipe = Recipe.checked({"radars": [truth], "placement": {"area_m": LANE, "route": "straight"}})
    walks = [simulate(truth, "walk", FIRST_SUBJECT + n, recipe=recipe, seconds=2) for n in range(2)]
    faint = recipe.changed(radars=[truth.changed(receiver={"losses_db": 13})])
    fitted = closed(faint, ["walk"], [p.person for p in people_in(walks)], 2, 1, lambda done, total: None)
    assert fitted.radars[0].receiver.losses_db == approx(truth.receiver.losses_db, abs=2.5)


def test_no_metre_is_given_up_for_the_others():
    errors = np.array([4.0, 0, 0, 0, 0, 0])
    assert abs(errors + _best_move(np.ones((6, 1)), errors)).max() < 2.6  # least squares leaves 3.3


def test_a_long_recording_is_used_whole(iwr1443):
    (short,) = unlabelled(iwr1443, 1, 0.1)
    counts = np.r_[short.point_counts, np.zeros(10_000 - short.frames, np.int32)]
    long = Recording(
        frame_rate_hz=20, time_s=np.arange(10_000) / 20, points=short.points, point_counts=counts
    )
    assert [(excerpt.start, excerpt.stop) for excerpt in _sample(catalogue([long]))] == [(0, 10_000)]


def test_walks_below_a_ceiling_radar_are_told_in_the_rooms_frame():
    radar = Radar.load("iwr6843-ceiling").changed(frame={"loops": 32})

    def walker(area_m, route):
        walk = simulate(radar, seconds=8, placement={"area_m": area_m, "route": route})
        return next(people_in([walk])).person

    along = walker([(-0.2, -1.8), (0.2, -1.8), (0.2, 1.8), (-0.2, 1.8)], "straight")
    lane = placement_of([along], [], radar)
    assert travels(along) and lane["route"] == "straight"
    assert np.array(lane["area_m"])[:, 1].min() < -1
    around = walker([(-1.5, -1.5), (1.5, -1.5), (1.5, 1.5), (-1.5, 1.5)], "loop")
    assert placement_of([around], [], radar)["route"] == "any"


@pytest.mark.parametrize("name", ["iwr6843-tracking", "iwr6843-ods", "iwr6843-aop"])
def test_the_one_boards_errors_point_nowhere(name):
    radar = Radar.load(name)
    quiet = {"noise": False, "phase_noise": False, "leakage": False}
    recipe = Recipe.checked({"variation": ONE_BOARD, "physics": quiet})
    faulty, ideal = (
        (next(cubes(radar, "empty", recipe=recipe.changed(physics={"channel_errors": on}))) @ [1, 1j])
        for on in (True, False)
    )
    turns = np.angle((faulty * ideal.conj()).sum(axis=(0, 3))).ravel() / (2 * np.pi)
    sines = np.linalg.lstsq(np.c_[channel_places(radar), np.ones(12)], turns)[0][:2]
    assert turns.std() > 10 / 360 and np.degrees(abs(sines)).max() < 1
