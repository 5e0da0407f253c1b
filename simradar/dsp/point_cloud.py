"""An ADC cube to points, by the steps and scalings of TI's xWR14xx demo."""

from functools import lru_cache

import numpy as np
import scipy.fft
from numba import njit
from numpy.typing import ArrayLike, NDArray

from simradar.dsp.beams import BeamScanner
from simradar.dsp.cfar import detect
from simradar.dsp.cube import windowed
from simradar.radar import Radar

LEVEL_OFFSET_DB = 20 * np.log10(512)  # matters where the CFAR's shift does not match its window
CHANNELS_PER_PRODUCT = 12  # more could overflow


class Chip:
    """The processing for one radar, with its windows and steering vectors made once."""

    def __init__(self, radar: Radar) -> None:
        self._radar = radar
        loops, tx, rx, samples = radar.cube_shape
        self._flat = np.ones(loops, np.float32)
        self._range_window = (np.blackman(samples) / 4).astype(np.float32)
        self._doppler_window = (np.hanning(loops) / loops).astype(np.float32)
        self._signed = np.fft.fftfreq(loops, 1 / loops)
        weights = np.array([complex(*pair) for pair in radar.detection.channel_weights] or [1])
        late = np.repeat(np.arange(tx), rx) / (tx * loops)  # each transmitter fires after the last
        self._weights = (weights * np.exp(-2j * np.pi * np.outer(self._signed, late))).astype(np.complex64)
        self._scanner = BeamScanner(radar, radar.detection.angle_bins)

    def spectrum(self, adc: ArrayLike) -> NDArray[np.complex64]:
        """(channel, Doppler in FFT order, range), in the units of the chip's peakVal."""
        radar = self._radar
        cube = windowed(radar, adc, self._flat, self._range_window, radar.range_bins)
        profiles = (scipy.fft.fft if np.iscomplexobj(cube) else scipy.fft.rfft)(cube, overwrite_x=True)
        _window_loops(profiles.view(np.float32), self._doppler_window, radar.detection.clutter_removal)
        return scipy.fft.fft(profiles, axis=1, overwrite_x=True)

    def points(self, adc: ArrayLike) -> NDArray[np.float32]:
        radar, settings = self._radar, self._radar.detection
        spectrum = self.spectrum(adc)
        # The chip sums logarithms, not powers; that is the logarithm of a product.
        level = np.log10(_power_products(spectrum.view(np.float32))).sum(axis=0)
        doppler, cell = detect(level * (10 / len(spectrum)) + LEVEL_OFFSET_DB, settings).T
        snapshots = np.multiply(spectrum[:, doppler, cell].T, self._weights[doppler], order="C")
        peaks = self._scanner.scan(snapshots, settings.second_peak_ratio)
        detection, sideways, upward, amplitude = (values[: settings.max_points] for values in peaks)
        range_m = np.maximum(0, cell[detection] * radar.range_bin_m - settings.range_bias_m)
        points = np.empty((len(detection), 5), np.float32)
        points[:, 0] = range_m * sideways
        points[:, 1] = range_m * np.sqrt(np.maximum(0, 1 - sideways**2 - upward**2))
        points[:, 2] = range_m * upward
        points[:, 3] = self._signed[doppler[detection]] * radar.velocity_bin_mps
        points[:, 4] = 20 * np.log10(np.maximum(amplitude, 1))
        return points


@njit(cache=True, fastmath=True, nogil=True)
def _window_loops(profiles: NDArray[np.float32], window: NDArray[np.float32], remove_clutter: bool) -> None:
    mean = np.zeros(profiles.shape[2], np.float32)
    for channel in range(len(profiles)):
        rows = profiles[channel]
        if remove_clutter:
            mean[:] = 0
            for loop in range(len(rows)):
                for index in range(len(mean)):
                    mean[index] += rows[loop, index] * np.float32(1 / len(rows))
        for loop in range(len(rows)):
            row, weight = rows[loop], window[loop]
            for index in range(len(mean)):
                row[index] = (row[index] - mean[index]) * weight


@njit(cache=True, fastmath=True, nogil=True)
def _power_products(spectrum: NDArray[np.float32]) -> NDArray[np.float64]:
    """(group of channels, Doppler, range). The chip's integers hold nothing below one count."""
    channels, dopplers, values = spectrum.shape
    products = np.ones(((channels - 1) // CHANNELS_PER_PRODUCT + 1, dopplers, values // 2))
    for doppler in range(dopplers):
        for channel in range(channels):
            row, out = spectrum[channel, doppler], products[channel // CHANNELS_PER_PRODUCT, doppler]
            for cell in range(len(out)):
                out[cell] *= max(np.float32(1), row[2 * cell] ** 2 + row[2 * cell + 1] ** 2)
    return products


chip_of = lru_cache(maxsize=16)(Chip)


def point_cloud(radar: Radar, adc: ArrayLike, angle_bins: int | None = None) -> NDArray[np.float32]:
    """One frame's points (n, 5): x, y, z, radial velocity, and intensity as 20 log10 of peakVal.

    `angle_bins` asks for a finer beam scan than the radar's own.
    """
    if angle_bins is not None:
        radar = radar.changed(detection={"angle_bins": angle_bins})
    return chip_of(radar).points(adc)
