"""An ADC cube to points, by the steps and scalings of TI's out-of-box demo."""

from functools import lru_cache

import numpy as np
import scipy.fft
from numba import njit
from numpy.typing import ArrayLike, NDArray

from simradar.dsp.beams import BeamScanner, Peaks, PlanarScanner
from simradar.dsp.capon import CaponScan
from simradar.dsp.cfar import detect, detect_twice
from simradar.dsp.cube import channel_weights, decoded, range_profiles
from simradar.radar import Radar

LEVEL_OFFSET_DB = 20 * np.log10(512)  # matters where the CFAR's shift does not match its window
CHANNELS_PER_PRODUCT = 12  # more could overflow
UNWINDOWED_LOOPS = 4  # SDK 3 has no Doppler window for so few


def snr_scale(radar: Radar) -> float:
    """Reported over true dB. SDK 3 takes a bit for 6 dB, and averages over a power of two of channels."""
    channels = radar.tx * radar.rx
    return 6 / 6.0206 * channels / (1 << (channels - 1).bit_length()) if radar.detection.sdk3 else 1.0


class Chip:
    """The processing for one radar, with its windows and steering vectors made once."""

    def __init__(self, radar: Radar) -> None:
        self._radar, sdk3 = radar, radar.detection.sdk3
        (loops, tx, rx, samples), dopplers = radar.cube_shape, radar.doppler_bins
        self._range_window = (np.blackman(samples) / 4).astype(np.float32)
        window = np.ones if sdk3 and loops <= UNWINDOWED_LOOPS else np.hanning
        self._doppler_window = (window(loops) / dopplers).astype(np.float32)
        self._signed = np.fft.fftfreq(dopplers, 1 / dopplers)
        turns = np.repeat(np.arange(tx), rx)  # each transmitter fires after the last
        self._folds = np.exp(-2j * np.pi * np.outer(range(tx), turns / tx)).astype(np.complex64)
        self._calibration = channel_weights(radar)
        late = np.exp(-2j * np.pi * np.outer(self._signed, turns / (tx * dopplers)))
        self._weights = (late if radar.antennas.bpm_pair else self._calibration * late).astype(np.complex64)
        self._scanner = PlanarScanner(radar) if sdk3 and sdk3.planar else BeamScanner(radar)
        compares_powers = sdk3 and (sdk3.planar or sdk3.processor == "dsp")
        self._second_peak_ratio = radar.detection.second_peak_ratio ** (0.5 if compares_powers else 1)

    def spectrum(self, adc: ArrayLike) -> NDArray[np.complex64]:
        """(channel, Doppler in FFT order, range), in the units of the chip's peakVal."""
        radar = self._radar
        profiles = range_profiles(radar, adc, self._range_window)
        _window_loops(profiles.view(np.float32), self._doppler_window, radar.detection.clutter_removal)
        return scipy.fft.fft(profiles, radar.doppler_bins, axis=1, overwrite_x=True)

    def points(self, adc: ArrayLike) -> NDArray[np.float32]:
        radar, settings = self._radar, self._radar.detection
        spectrum = self.spectrum(adc)
        # The chip sums logarithms, not powers; that is the logarithm of a product.
        level = np.log10(_power_products(spectrum.view(np.float32))).sum(axis=0)
        level_db = level * (10 / len(spectrum)) + LEVEL_OFFSET_DB
        if settings.sdk3:
            cells, snr_db = detect_twice(level_db, settings, radar.velocity_bin_mps)
        else:
            cells = detect(level_db, settings)
        doppler, cell = cells.T
        snapshots = np.multiply(spectrum[:, doppler, cell].T, self._weights[doppler], order="C")
        signed = self._signed[doppler]
        if settings.extended_velocity:
            snapshots, signed = self._unfolded(snapshots, signed)
        peaks = self._scan(snapshots, self._second_peak_ratio)
        kept = self._in_field(peaks)[: settings.max_points] if settings.sdk3 else slice(settings.max_points)
        detection, (sideways, upward, amplitude) = peaks[0][kept], (values[kept] for values in peaks[1:])
        range_m = np.maximum(0, cell[detection] * radar.range_bin_m - settings.range_bias_m)
        points = np.empty((len(detection), 5), np.float32)
        points[:, 0] = range_m * sideways
        points[:, 1] = range_m * np.sqrt(np.maximum(0, 1 - sideways**2 - upward**2))
        points[:, 2] = range_m * upward
        points[:, 3] = signed[detection] * radar.velocity_bin_mps
        if settings.sdk3:
            points[:, 4] = np.trunc(10 * snr_scale(radar) * snr_db[detection]) / 10
            return points[range_m > 0]
        points[:, 4] = 20 * np.log10(np.maximum(amplitude, 1))
        return points

    def _scan(self, snapshots: NDArray[np.complex64], second_peak_ratio: float) -> Peaks:
        if self._radar.antennas.bpm_pair:  # the turns are decoded once their delays are undone
            channels = decoded(self._radar, snapshots.T.copy()).T * self._calibration
            snapshots = np.ascontiguousarray(channels, np.complex64)
        return self._scanner.scan(snapshots, second_peak_ratio)

    def _unfolded(
        self, snapshots: NDArray[np.complex64], signed: NDArray[np.float64]
    ) -> tuple[NDArray[np.complex64], NDArray[np.float64]]:
        """An aliased speed turns each later transmitter's phase. The tallest beam shows the fold."""
        folds = np.argmax(
            [self._scan(snapshots * fold, 1.0)[3][: len(signed)] for fold in self._folds], axis=0
        )
        dopplers, span = len(self._signed), len(self._signed) * len(self._folds)
        return snapshots * self._folds[folds], (signed + folds * dopplers + span // 2) % span - span // 2

    def _in_field(self, peaks: Peaks) -> NDArray[np.int64]:
        """SDK 3 lists a detection's peaks together, and drops those outside `aoaFovCfg`."""
        detection, sideways, upward, _ = peaks
        sdk3 = self._radar.detection.sdk3
        assert sdk3 is not None
        limits_deg = np.array([*sdk3.azimuth_deg, *sdk3.elevation_deg])
        return _inside(detection, sideways, upward, limits_deg, sdk3.planar)


@njit(cache=True, nogil=True)
def _inside(
    detection: NDArray[np.int64],
    sideways: NDArray[np.float64],
    upward: NDArray[np.float64],
    limits_deg: NDArray[np.float64],
    stops_at_a_miss: bool,
) -> NDArray[np.int64]:
    left, right, down, up = np.sin(np.radians(np.minimum(np.maximum(limits_deg, -90), 90)))
    kept, count, missed = np.empty(len(detection), np.int64), 0, -1
    for peak in np.argsort(detection, kind="mergesort"):
        u, w = sideways[peak], upward[peak]
        level = np.sqrt(max(0.0, 1 - w * w))
        if not (down <= w <= up and left * level <= u <= right * level and u * u + w * w < 1):
            missed = detection[peak]
        elif not (stops_at_a_miss and missed == detection[peak]):
            kept[count] = peak
            count += 1
    return kept[:count]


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


@lru_cache(maxsize=16)
def chip_of(radar: Radar) -> Chip | CaponScan:
    return CaponScan(radar) if radar.detection.capon else Chip(radar)


def point_cloud(radar: Radar, adc: ArrayLike, angle_bins: int | None = None) -> NDArray[np.float32]:
    """One frame's points (n, 5): x, y, z, radial velocity, and intensity in dB.

    The intensity is as `radar.intensity` says: 20 log10 of peakVal, or the SNR that the board reports.
    `angle_bins` asks for a finer beam scan than the radar's own.
    """
    if angle_bins is not None:
        radar = radar.changed(detection={"angle_bins": angle_bins})
    return chip_of(radar).points(adc)
