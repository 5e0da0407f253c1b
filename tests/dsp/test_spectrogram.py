import numpy as np
import pytest
from pytest import approx

from simradar import Radar, range_doppler, range_doppler_axes, render_points, simulate, spectrogram
from simradar.learn.inputs.signals import MOTION_LEVEL


def test_follows_idrads_recipe(idrad):
    rng = np.random.default_rng(0)
    adc = render_points(idrad, [[0, 3, 0]], [[0, 1, 0]], [1]).real + rng.normal(0, 30, idrad.cube_shape)
    adc[..., 0] = 30_000  # the counter
    profiles = np.fft.fft(adc[:, 0, 0, 1:] * np.hanning(255), 1024)[:, 20:400]
    level = 20 * np.log10(abs(np.fft.fftshift(np.fft.fft(profiles.T * np.hanning(256)), axes=1)))
    expected = np.maximum(level - level.max(), -45).sum(axis=0)
    assert expected.min() == -17100
    assert spectrogram(idrad, adc) == approx(expected, abs=0.2)


@pytest.mark.parametrize("name", ["idrad", "iwr1443"])
def test_an_approaching_target_lands_at_its_range_and_a_negative_velocity(name):
    radar = Radar.load(name)
    adc = render_points(radar, [[0, 4, 0]], [[0, -1.8, 0]], [1])
    level = range_doppler(radar, adc)
    row, column = np.unravel_index(level.argmax(), level.shape)
    range_m, velocity_mps = range_doppler_axes(radar)
    assert range_m[row] == approx(4 - 0.9 * radar.chirping_s, abs=0.03)
    assert velocity_mps[column] == approx(-1.8, abs=radar.velocity_bin_mps)
    assert abs(spectrogram(radar, adc).argmax() - column) <= 1


def test_levels_are_real_db_whatever_else_is_in_the_room(iwr1443):
    speed_mps = 4 * iwr1443.velocity_bin_mps
    person = render_points(iwr1443, [[0, 3, 0]], [[0, speed_mps, 0]], [1])
    furniture = render_points(iwr1443, [[0.5, 3.2, 0], [0, 6, 0]], [[0, 0, 0]] * 2, [100, 1000])
    fan = render_points(iwr1443, [[0, 5, 0]], [[0, -speed_mps, 0]], [1])
    column = spectrogram(iwr1443, person + furniture + fan)
    assert column[8 + 4] == approx(10 * np.log10(np.mean(abs(person) ** 2)), abs=0.2)
    assert column[:10].max() < column[8 + 4] - 35
    assert spectrogram(iwr1443, 10 * person)[8 + 4] == approx(column[8 + 4] + 20, abs=0.1)


def test_a_walkers_spectrogram_follows_their_torso(iwr1443):
    walk = simulate(iwr1443.changed(product="spectrogram"), "walk", seconds=8)
    range_rate = np.gradient(np.linalg.norm(walk.joints_m[:, 0, 0], axis=1), walk.time_s)
    brisk = abs(range_rate) > 0.6
    peak_mps = walk.velocity_mps[walk.spectrogram.argmax(axis=1)]
    assert walk.scale == "db" and brisk.sum() > 20
    assert np.median(abs(peak_mps - range_rate)[brisk]) < iwr1443.velocity_bin_mps
    assert np.ptp(walk.spectrogram[brisk], axis=1).min() > MOTION_LEVEL["db"]  # which training needs


def test_a_changed_idrad_keeps_its_recipe(idrad):
    assert simulate(idrad.changed(name="mine").mounted(1.5), seconds=0.2).scale == "db_sum"
