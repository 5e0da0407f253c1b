"""Known targets through each board's own chain."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from simradar import InputError, Radar, point_cloud, render_points
from simradar.ti.cfg_reader import read_cfg
from simradar.ti.presets import PRESETS

DEMOS = ("iwr1642", "iwr1843", "iwr6843", "iwr6843-aop", "iwr6843-ods")
BPM = "chirpCfg 1 1 0 0 0 0 0 6\nchirpCfg 2 2 0 0 0 0 0 6\nbpmCfg -1 1 1 2\n"


def frame(radar, *targets):
    """Each target is a position at mid-frame, a radial speed and a cross-section. Thermal noise is added."""
    position, speed, rcs = (np.array(column, float) for column in zip(*targets, strict=True))
    velocity = position * (speed / np.linalg.norm(position, axis=1))[:, None]
    noise = np.random.default_rng(0).normal(0, radar.noise_counts / 2**0.5, (*radar.cube_shape, 2)) @ [1, 1j]
    return render_points(radar, position - velocity * radar.chirping_s / 2, velocity, rcs) + noise


def found(radar, *targets):
    """The strongest first."""
    points = point_cloud(radar, frame(radar, *targets))
    return points[np.argsort(-points[:, 4], kind="stable")]


@pytest.mark.parametrize("name", DEMOS)
@settings(max_examples=8)
@given(st.floats(-1.5, 1.5), st.floats(2.5, 4), st.floats(-0.6, 0.6), st.sampled_from([-12, -3, 4, 9]))
def test_a_target_lands_where_it_is_on_every_demo(name, x, y, z, doppler_bin):
    radar = Radar.load(name)
    position, speed = [x, y, z * (name != "iwr1642")], doppler_bin * radar.velocity_bin_mps
    assert found(radar, (position, speed, 0.3))[0, :4] == approx([*position, speed], abs=0.1)


@pytest.mark.parametrize(
    ("text", "board"),
    [
        (PRESETS["iwr6843-tracking"], "isk"),
        (PRESETS["iwr6843-tracking"], "aop"),
        (PRESETS["iwr6843-tracking"], "ods"),
        (PRESETS["iwr6843-tracking"] + BPM, "aop"),
        (PRESETS["iwr6843-ceiling"], "ods"),
    ],
    ids=["isk", "aop", "ods", "bpm", "ceiling"],
)
@pytest.mark.parametrize(("position", "speed"), [([1.0, 2.5, 0.4], 0.2), ([-0.8, 2.0, -0.5], -0.2)])
def test_a_target_lands_where_it_is_under_the_tracking_firmware(text, board, position, speed):
    radar = read_cfg(text, board=board)
    points = found(radar, (position, speed, 0.3))
    assert points[0, :3] == approx(position, abs=0.12)
    assert points[0, 3] == approx(speed, abs=radar.velocity_bin_mps)


def test_the_capon_scan_sees_only_what_moves_and_parts_close_targets():
    radar = Radar.load("iwr6843-tracking")
    assert len(found(radar, ([0, 3, 0], 0, 1))) == 0
    points = found(radar, ([-0.25, 3, 0], 0.1, 1), ([0.25, 3, 0], -0.2, 1))  # 9.5 degrees, in a beam of 14
    left, right = (points[np.sign(points[:, 3]) == sign][0] for sign in (1, -1))
    assert (left[0], right[0]) == approx((-0.25, 0.25), abs=0.06)
    assert points[:, 4].min() >= 10 * np.log10(5) - 1e-3 and len(points) <= 150
    with pytest.raises(InputError, match="no use for clutter_removal"):
        radar.changed(detection={"clutter_removal": False})


@pytest.mark.parametrize(("name", "share"), [("iwr1642", 1), ("iwr1843", 0.75)])
def test_snr_is_scaled_as_the_chip_reports_it(name, share):
    radar = Radar.load(name)
    adc = frame(radar, ([0, 70 * radar.range_bin_m, 0], 4 * radar.velocity_bin_mps, 0.01))
    amplitude = abs(render_points(radar, [[0, 70 * radar.range_bin_m, 0]], [[0, 0, 0]], [0.01])).mean()
    gain = np.prod([w.sum() ** 2 / (w**2).sum() for w in (np.blackman(256), np.hanning(32))])
    true_db = (
        10 * np.log10(amplitude**2 * gain / radar.noise_counts**2) + 2.5
    )  # noise's mean logarithm is lower
    assert radar.intensity == "snr_db"
    assert point_cloud(radar, adc)[:, 4].max() == approx(share * true_db, abs=1.5)


def test_a_cell_must_pass_along_doppler_too():
    radar = Radar.load("iwr1843")
    smear = [([0, 3, 0], speed * radar.velocity_bin_mps, 0.1) for speed in range(-16, 16)]
    strict, off = (radar.changed(detection={"sdk3": {"threshold_db": db}}) for db in (40, 0))
    assert len(found(strict, *smear)) == 0 < len(found(off, *smear))
    assert len(found(strict, (*smear[20][:2], 10))) > 0


@pytest.mark.parametrize("name", ["iwr1843", "iwr6843-aop"])
@pytest.mark.parametrize(
    ("line", "kept"),
    [
        ("cfarFovCfg -1 1 -3 0", 0),
        ("cfarFovCfg -1 0 3 9", 1),
        ("aoaFovCfg -1 -90 0 -90 90", 0),
        ("aoaFovCfg -1 -90 90 0 90", 1),
    ],
)
def test_the_fields_limits_drop_what_lies_outside(name, line, kept):
    targets = ([-1, 2, -0.3], -1.2, 0.05), ([1, 4, 0.6], 1.2, 0.5)
    points = found(read_cfg(PRESETS[name] + line), *targets)
    assert len(points) and points[:, 1] == approx(targets[kept][0][1], abs=0.25)


@pytest.mark.parametrize(
    ("name", "doppler_bin"), [("iwr1642", 22), ("iwr1642", -25), ("iwr1843", -40), ("iwr1843", 5)]
)
def test_extended_velocity_unfolds_speed_and_mends_the_angle(name, doppler_bin):
    radar = read_cfg(PRESETS[name] + "extendedMaxVelocity -1 1")
    speed = doppler_bin * radar.velocity_bin_mps
    assert found(radar, ([1, 3, 0], speed, 0.3))[0, :4] == approx([1, 3, 0, speed], abs=0.12)


def test_a_planar_board_parts_two_heights_in_one_cell():
    radar = Radar.load("iwr6843-ods").changed(detection={"group_range": True})
    points = found(radar, ([0, 2.4, 1.5], 1.2, 1), ([0, 2.4, -1.5], 1.2, 0.8))
    assert points[:2, 2] == approx([1.5, -1.5], abs=0.3)


def test_bpm_and_padded_doppler_leave_a_target_in_its_place():
    chirps = "chirpCfg 0 1 0 0 0 0 0 3\nbpmCfg -1 1 0 1\nframeCfg 0 1 24 0 50 1 0"
    radar = read_cfg(PRESETS["iwr1642"] + chirps)
    speed = 9 * radar.velocity_bin_mps
    assert radar.doppler_bins == 32
    assert found(radar, ([-1, 3, 0], speed, 0.3))[0, :4] == approx([-1, 3, 0, speed], abs=0.08)
