"""An ADC cube to points, by the steps and scalings of TI's xWR14xx demo."""

from functools import lru_cache

import numpy as np
import scipy.fft
from numpy.typing import ArrayLike, NDArray

from simradar.dsp.beams import BeamScanner
from simradar.dsp.cfar import detect
from simradar.dsp.cube import windowed
from simradar.radar import Radar

LEVEL_OFFSET_DB = 20 * np.log10(512)  # matters where the CFAR's shift does not match its window


class Chip:
    """The processing for one radar, with its windows and steering vectors made once."""

    def __init__(self, radar: Radar) -> None:
        self._radar = radar
        loops, tx, rx, samples = radar.cube_shape
        self._range_window = (np.blackman(samples) / 4).astype(np.complex64)
        # Clutter removal, the window and the Doppler FFT are all linear, so one small matrix does them.
        slow = np.eye(loops) - radar.detection.clutter_removal / loops
        self._doppler = (scipy.fft.fft(np.hanning(loops)[:, None] * slow, axis=0) / loops).astype(
            np.complex64
        )
        self._signed = np.fft.fftfreq(loops, 1 / loops)
        weights = np.array([complex(*pair) for pair in radar.detection.channel_weights] or [1])
        late = np.repeat(np.arange(tx), rx) / (tx * loops)  # each transmitter fires after the last
        self._weights = (weights * np.exp(-2j * np.pi * np.outer(self._signed, late))).astype(np.complex64)
        self._scanner = BeamScanner(radar, radar.detection.angle_bins)
        self._bins = radar.range_bins // (1 if radar.chirp.complex_samples else 2)

    def spectrum(self, adc: ArrayLike) -> NDArray[np.complex64]:
        """(Doppler in FFT order, channel, range), in the units of the chip's peakVal."""
        radar = self._radar
        window = self._range_window if radar.chirp.complex_samples else self._range_window.real
        profiles = scipy.fft.fft(windowed(radar, adc, window, radar.range_bins), overwrite_x=True)
        rows = profiles[..., : self._bins].reshape(radar.frame.loops, -1)
        return (self._doppler @ rows).reshape(len(rows), -1, self._bins)

    def points(self, adc: ArrayLike) -> NDArray[np.float32]:
        radar, settings = self._radar, self._radar.detection
        spectrum = self.spectrum(adc)
        # The chip sums logarithms, not powers, and its integers hold nothing below one count.
        level = np.abs(spectrum)
        level = np.log(np.maximum(level, 1, out=level), out=level).sum(axis=1)
        level = level * np.float32(20 / np.log(10) / spectrum.shape[1]) + np.float32(LEVEL_OFFSET_DB)
        doppler, cell = detect(level, settings).T
        peaks = self._scanner.scan(
            spectrum[doppler, :, cell] * self._weights[doppler], settings.second_peak_ratio
        )
        detection, sideways, upward, amplitude = (values[: settings.max_points] for values in peaks)
        range_m = np.maximum(0, cell[detection] * radar.range_bin_m - settings.range_bias_m)
        points = np.empty((len(detection), 5), np.float32)
        points[:, 0] = range_m * sideways
        points[:, 1] = range_m * np.sqrt(np.maximum(0, 1 - sideways**2 - upward**2))
        points[:, 2] = range_m * upward
        points[:, 3] = self._signed[doppler[detection]] * radar.velocity_bin_mps
        points[:, 4] = 20 * np.log10(np.maximum(amplitude, 1))
        return points


chip_of = lru_cache(maxsize=16)(Chip)


def point_cloud(radar: Radar, adc: ArrayLike, angle_bins: int | None = None) -> NDArray[np.float32]:
    """One frame's points (n, 5): x, y, z, radial velocity, and intensity as 20 log10 of peakVal.

    `angle_bins` asks for a finer beam scan than the radar's own.
    """
    if angle_bins is not None:
        radar = radar.changed(detection={"angle_bins": angle_bins})
    return chip_of(radar).points(adc)
