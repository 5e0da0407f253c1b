import numpy as np
import pytest
from pytest import approx

from simradar import Radar, range_doppler, render_points, spectrogram
from simradar.dsp.spectrogram import range_axis_m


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
    assert range_axis_m(radar)[row] == approx(4 - 0.9 * radar.chirping_s, abs=0.03)
    assert radar.velocity_axis_mps[column] == approx(-1.8, abs=radar.velocity_bin_mps)
    assert abs(spectrogram(radar, adc).argmax() - column) <= 1
