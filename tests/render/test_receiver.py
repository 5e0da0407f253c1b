import numpy as np
import pytest
from pytest import approx
from scipy import stats

from simradar import point_cloud, render_points
from simradar.render.points import point_paths
from simradar.render.receiver import Impairments, Receiver

CLEAN = {"high_pass": False, "noise_gain": 0}


def received(radar, range_m=2.0, rcs_m2=1.0, **faults):
    def paths(rcs):
        return point_paths(radar, np.array([[0, range_m, 0.0]]), np.zeros((1, 3)), np.array([rcs]))

    rng = np.random.default_rng(0)
    adc = Receiver(radar, Impairments(**CLEAN | faults), paths(0.0), rng, rng).sample(paths(rcs_m2))
    assert adc.dtype == np.int16
    return adc @ np.array([1, 1j])[: adc.shape[-1]]


def test_a_clean_receiver_only_rounds(iwr1443, idrad):
    ideal = [render_points(radar, [[0, 2, 0]], [[0, 0, 0]], [1]) for radar in (iwr1443, idrad)]
    assert abs(received(iwr1443) - ideal[0]).max() < 0.72
    assert abs(received(idrad) - ideal[1].real).max() < 0.51


def test_noise_is_white_gaussian_and_follows_the_link_budget(iwr1443):
    noise = received(iwr1443, rcs_m2=0, noise_gain=1).ravel()
    noise_dbm = -174 + 10 * np.log10(4.884e6) + 15
    assert noise.std() == approx(32768 * 10 ** ((noise_dbm + 33) / 20), rel=0.01)
    assert stats.kurtosis(noise.real) == approx(0, abs=0.08)
    assert abs(np.vdot(noise[1:], noise[:-1])) < 0.02 * np.vdot(noise, noise).real


@pytest.mark.parametrize("range_m", [0.75, 4.0])
def test_the_high_pass_is_two_first_order_sections(iwr1443, range_m):
    beat_hz = 2 * range_m * iwr1443.chirp.slope_hz_per_s / 299_792_458
    response = np.prod([1j * beat_hz / (1j * beat_hz + corner) for corner in (175e3, 350e3)])
    assert (received(iwr1443, range_m, high_pass=True) / received(iwr1443, range_m)).mean() == approx(
        response, abs=0.01
    )


def test_echoes_beyond_the_band_do_not_fold_back(iwr1443):
    assert not received(iwr1443, range_m=12, rcs_m2=1000).any()


def test_range_bias_and_leakage_show_where_boards_report_them(iwr1443):
    radar = iwr1443.changed(detection={"clutter_removal": False})

    def strongest_range_m(**faults):
        points = point_cloud(radar, received(radar, **faults))
        return np.linalg.norm(points[points[:, 4].argmax(), :3])

    assert strongest_range_m(range_bias_m=0.123) - strongest_range_m() == approx(0.123, abs=0.005)
    assert strongest_range_m(rcs_m2=0, leakage_db=-49, range_bias_m=0.04, high_pass=True) == approx(
        0.082, abs=0.02
    )


def test_channel_errors_are_fixed_and_phase_noise_is_not(iwr1443):
    errors = (received(iwr1443, gain_error_db=1, phase_error_deg=10) / received(iwr1443)).mean(axis=-1)
    assert errors.std(axis=0).max() < 1e-3
    assert np.degrees(np.angle(errors)).std() == approx(10, rel=0.5)
    assert (20 * np.log10(abs(errors))).std() == approx(1, rel=0.5)
    jitter = np.angle((received(iwr1443, phase_noise_deg=2) / received(iwr1443)).mean(axis=-1), deg=True)
    assert jitter.std(axis=-1).max() < 0.05
    assert jitter.std() == approx(2, rel=0.3)


def test_clipping_saturates_and_never_wraps(iwr1443):
    ideal = render_points(iwr1443, [[0, 2, 0]], [[0, 0, 0]], [1e5])
    assert received(iwr1443, rcs_m2=1e5).real == approx(ideal.real.clip(-32768, 32767), abs=1)
    assert abs(received(iwr1443, rcs_m2=1e5, clipping=False)).std() < 100
