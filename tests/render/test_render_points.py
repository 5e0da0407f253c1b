import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from simradar import InputError, Radar, render_points
from simradar.radar.paths import EchoPaths, knot_times_s
from simradar.render import tones
from simradar.render.points import point_paths
from tests.oracle import gain, oracle, relative_error, scene, straight_lines


@pytest.mark.parametrize("name", ["idrad", "iwr1443"])
def test_matches_motion_at_every_sample(name):
    radar = Radar.load(name)
    position, velocity, rcs = scene(30)
    signal = render_points(radar, position, velocity, rcs)
    assert signal.dtype == np.complex64
    assert relative_error(signal, oracle(radar, straight_lines(position, velocity), rcs)) < 0.0005


@settings(max_examples=15)
@given(
    samples=st.integers(16, 130),
    loops=st.integers(2, 40),
    receivers=st.integers(1, 4),
    idle_us=st.floats(7, 900),
    slope=st.floats(5e12, 70e12),
    seed=st.integers(0, 100),
)
def test_any_radar_matches_the_oracle(iwr1443, samples, loops, receivers, idle_us, slope, seed):
    """Beat frequencies past the sample rate wrap round, in both."""
    radar = iwr1443.changed(
        board=None,
        chirp={"samples": samples, "idle_s": idle_us * 1e-6, "slope_hz_per_s": slope},
        frame={"loops": loops, "period_s": 1},
        antennas={"rx_m": iwr1443.antennas.rx_m[:receivers], "elevation_pattern": [(-90, 0), (90, 0)]},
    )
    position, velocity, rcs = scene(4, seed, farthest_m=20)
    truth = oracle(radar, straight_lines(position, velocity), rcs)
    assert relative_error(render_points(radar, position, velocity, rcs), truth) < 0.002


def test_follows_a_swinging_foot_through_a_long_frame(idrad):
    def foot(time_s):
        return np.array([0, 3, 0]) + 0.35 * np.sin(2 * np.pi * 1.5 * time_s + 1)[..., None] * [0.3, 1, 0]

    points = foot(knot_times_s(idrad))[:, None]
    index = np.zeros(1, np.int32)
    signal = tones.ToneRenderer(idrad).render(EchoPaths(points, index, index, gain(idrad, points), index))
    assert relative_error(signal, oracle(idrad, [foot], [1])) < 0.002


def test_the_radar_equation(iwr1443):
    def amplitude(range_m, rcs_m2):
        towards_the_peak = range_m * np.array([0, np.cos(np.radians(6)), np.sin(np.radians(6))])
        return abs(render_points(iwr1443, [towards_the_peak], [[0, 0, 0]], [rcs_m2])).mean()

    received_dbm = 12 + 19 - 8 + 10 * np.log10(3.785e-3**2 / (4 * np.pi) ** 3)
    assert amplitude(1, 1) == approx(32768 * 10 ** ((received_dbm + 30 + 3) / 20), rel=0.01)
    assert amplitude(2, 4) == approx(amplitude(1, 1) / 2, rel=1e-3)


def test_threads_change_nothing(iwr1443, monkeypatch):
    monkeypatch.setattr(tones, "TONES_PER_THREAD", 1)
    paths = point_paths(iwr1443, *scene(20))
    assert np.array_equal(*(tones.ToneRenderer(iwr1443).render(paths, threads=count) for count in (1, 3)))


def test_no_scatterers_give_silence(idrad):
    assert not render_points(idrad, np.empty((0, 3)), np.empty((0, 3)), []).any()


@pytest.mark.parametrize(
    ("position", "rcs", "cause"),
    [([[0, 1]], [1], "shapes"), ([[0, np.nan, 0]], [1], "within"), ([[0, 1, 0]], [-8], "dBsm")],
)
def test_bad_input_is_named(idrad, position, rcs, cause):
    with pytest.raises(InputError, match=cause):
        render_points(idrad, position, [[0, 0, 0]], rcs)
