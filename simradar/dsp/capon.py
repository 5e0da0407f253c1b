"""An ADC cube to points, by the Capon beam scan of TI's people-tracking firmware."""

from typing import Any, NamedTuple

import numpy as np
import scipy.fft
from numba import njit
from numpy.typing import ArrayLike, NDArray

from simradar.dsp.beams import channel_places
from simradar.dsp.cube import channel_weights, decoded, range_profiles
from simradar.dsp.map_cfar import detect_in_map
from simradar.radar import Radar

CEILING_CELLS = 150  # on a wall each cell is one point, so `max_points` is their cap
ROUNDING_POWER = 1.0  # the chip's integers hold nothing below one count
SNR_STEP = 1 / 8
LOOPS_PER_PASS = 4  # of the covariance, whose time otherwise goes on storing its sums
kernel = njit(cache=True, fastmath=True, nogil=True, error_model="numpy")


class Lags(NamedTuple):
    """aᴴQa depends only on the sums of Q over the pairs of channels that lie equally far apart."""

    of_pair: NDArray[np.int64]  # (channel, channel), filled above the diagonal
    sideways: NDArray[np.complex128]  # (u, lag): each lag's phase towards each direction
    upward: NDArray[np.complex128]  # (w, lag)

    @classmethod
    def of(cls, places: NDArray[np.float64], u: NDArray[np.float64], w: NDArray[np.float64]) -> Lags:
        first, second = np.triu_indices(len(places), 1)
        apart, lag = np.unique((places[first] - places[second]).round(6), axis=0, return_inverse=True)
        of_pair = np.zeros((len(places), len(places)), np.int64)
        of_pair[first, second] = lag.ravel()
        return cls(
            of_pair, *(np.exp(2j * np.pi * np.outer(s, a)) for s, a in zip((u, w), apart.T, strict=True))
        )


def _sines(half_deg: float, step_deg: float, zoom: int = 1, margin: int = 0) -> NDArray[np.float64]:
    """The firmware's grid is even in sine. `zoom` divides it, and `margin` adds cells at each end."""
    edge, steps = np.sin(np.radians(half_deg)), int(2 * half_deg / step_deg + 1e-9)
    return -edge + np.arange(-margin, steps * zoom + margin + 1) * (edge * step_deg / half_deg / zoom)


class CaponScan:
    """The processing for one radar, with its steering vectors made once."""

    def __init__(self, radar: Radar) -> None:
        assert radar.detection.capon is not None
        self._radar, self._settings = radar, radar.detection.capon
        settings, self._places = self._settings, channel_places(radar)
        self._window = (np.blackman(radar.chirp.samples) / 4).astype(np.float32)
        self._weights = np.broadcast_to(channel_weights(radar), len(self._places)).astype(np.complex64)
        if settings.ceiling:
            halves_deg = (half - settings.step_deg for half in (settings.azimuth_deg, settings.elevation_deg))
            grids = [(half, settings.step_deg) for half in halves_deg]
            u, w = (_sines(*grid) for grid in grids)
            self._u, self._w = (_sines(*grid, settings.zoom, settings.zoom) for grid in grids)
            self._mapped = np.arange(len(self._places))
        else:
            u, w = _sines(settings.azimuth_deg, settings.step_deg), np.zeros(1)
            self._u, self._w = u, _sines(settings.elevation_deg, settings.elevation_step_deg)
            heights = self._places[:, 1].round(3)
            fullest = max(heights, key=lambda height: ((heights == height).sum(), height))
            self._mapped = np.flatnonzero(heights == fullest)
        coarse, self._columns = Lags.of(self._places[self._mapped], u, w), len(u)
        self._of_pair = coarse.of_pair
        phases = (coarse.upward[:, None] * coarse.sideways).reshape(len(u) * len(w), -1).T
        self._phases = np.ascontiguousarray([phases.real, phases.imag], np.float64)
        self._fine = Lags.of(self._places, self._u, self._w)
        self._steering = tuple(
            np.exp(-2j * np.pi * np.outer(sines, axis))
            for sines, axis in zip((self._u, self._w), self._places.T, strict=True)
        )

    def points(self, adc: ArrayLike) -> NDArray[np.float32]:
        radar, settings, detection = self._radar, self._settings, self._radar.detection
        moving = _without_clutter(decoded(radar, range_profiles(radar, adc, self._window)), self._weights)
        covariance = _covariances(moving, radar.frame.loops)
        power = _power_map(covariance, self._mapped, settings.loading, self._of_pair, self._phases)
        cap = CEILING_CELLS if settings.ceiling else detection.max_points
        cells, snr = detect_in_map(power, self._columns, detection, cap)
        bins, of_cell = np.unique(cells[:, 0], return_inverse=True)
        loading = settings.loading if settings.ceiling else settings.elevation_loading
        inverses = _inverses(covariance, bins, loading)
        if settings.ceiling:
            zoom = settings.zoom, settings.expansion_cells, settings.expansion_ratio, settings.expansion_snr
            noise, (rows, columns) = (
                power[cells[:, 0], cells[:, 1]] / snr,
                np.divmod(cells[:, 1], self._columns),
            )
            found = _zoomed(inverses, of_cell, rows, columns, snr, noise, *zoom, *self._fine)
            cell, u_step, w_step, snr = (column[: detection.max_points] for column in found)
            upward = self._w[w_step]
        else:
            cell, u_step = np.arange(len(cells)), cells[:, 1].copy()
            w_step, upward = _elevations(inverses, of_cell, u_step, self._w, *self._fine)
        steering = self._steering[0][u_step] * self._steering[1][w_step]
        loops = _filtered(moving, bins, inverses, of_cell[cell], steering)
        spectrum = scipy.fft.fft(loops, radar.doppler_bins, overwrite_x=True)
        doppler = (spectrum.real**2 + spectrum.imag**2).argmax(axis=1)
        doppler -= radar.doppler_bins * (doppler > radar.doppler_bins // 2)

        sideways = self._u[u_step]
        range_m = np.maximum(0, cells[cell, 0] * radar.range_bin_m - detection.range_bias_m)
        ahead = 1 - sideways**2 - upward**2
        points = np.empty((len(cell), 5), np.float32)
        points[:, :3] = (range_m * np.array([sideways, np.sqrt(abs(ahead)), upward])).T
        points[:, 3] = doppler * radar.velocity_bin_mps
        points[:, 4] = 10 * np.log10(np.maximum(snr // SNR_STEP, 1) * SNR_STEP)
        return points[ahead > 0]


@kernel
def _without_clutter(profiles: NDArray[np.complex64], weights: NDArray[np.complex64]) -> NDArray[np.float32]:
    """(loop, channel, real or imaginary, range): less the mean over loops, and calibrated."""
    channels, loops, bins = profiles.shape
    moving = np.empty((loops + -loops % LOOPS_PER_PASS, channels, 2, bins), np.float32)
    moving[loops:] = 0
    for channel in range(channels):
        rows, re, im = profiles[channel].view(np.float32), weights[channel].real, weights[channel].imag
        mean = np.zeros(2 * bins, np.float32)
        for loop in range(loops):
            for index in range(2 * bins):
                mean[index] += rows[loop, index] * np.float32(1 / loops)
        for loop in range(loops):
            row, real, imag = rows[loop], moving[loop, channel, 0], moving[loop, channel, 1]
            for cell in range(bins):
                i, q = row[2 * cell] - mean[2 * cell], row[2 * cell + 1] - mean[2 * cell + 1]
                real[cell], imag[cell] = i * re - q * im, i * im + q * re
    return moving


@kernel
def _covariances(moving: NDArray[np.float32], loops: int) -> NDArray[np.float32]:
    """(channel, channel, real or imaginary, range), on and above the diagonal."""
    _, channels, _, bins = moving.shape
    sums = np.zeros((channels, channels, 2, bins), np.float32)
    for loop in range(0, len(moving), LOOPS_PER_PASS):
        for first in range(channels):
            for second in range(first, channels):
                for cell in range(bins):
                    real = imag = np.float32(0)
                    for step in range(LOOPS_PER_PASS):
                        a, b = moving[loop + step, first, 0, cell], moving[loop + step, first, 1, cell]
                        c, d = moving[loop + step, second, 0, cell], moving[loop + step, second, 1, cell]
                        real += a * c + b * d
                        imag += b * c - a * d
                    sums[first, second, 0, cell] += real
                    sums[first, second, 1, cell] += imag
    sums *= np.float32(1 / loops)
    return sums


@kernel
def _invert(
    out: NDArray[np.complex128],
    covariance: NDArray[np.float32],
    cell: int,
    used: NDArray[np.int64],
    loading: float,
) -> None:
    """One range bin's loaded covariance, by Gauss-Jordan. It is positive definite, so it needs no pivots."""
    size, trace = len(used), 0.0
    for row in range(size):
        for column in range(row, size):
            i, j = used[row], used[column]
            out[row, column] = complex(covariance[i, j, 0, cell], covariance[i, j, 1, cell])
            out[column, row] = out[row, column].conjugate()
        trace += out[row, row].real
    for row in range(size):  # 1e-6 outweighs the rounding of the sums
        out[row, row] = out[row, row].real + max(loading, 1e-6) * trace / size + ROUNDING_POWER
    for pivot in range(size):
        scale = 1 / out[pivot, pivot].real
        out[pivot, pivot] = 1
        for column in range(size):
            out[pivot, column] *= scale
        for row in range(size):
            if row != pivot:
                factor, out[row, pivot] = out[row, pivot], 0
                for column in range(size):
                    out[row, column] -= factor * out[pivot, column]


@kernel
def _inverses(
    covariance: NDArray[np.float32], bins: NDArray[np.int64], loading: float
) -> NDArray[np.complex128]:
    every = np.arange(len(covariance))
    inverses = np.empty((len(bins), len(every), len(every)), np.complex128)
    for index in range(len(bins)):
        _invert(inverses[index], covariance, bins[index], every, loading)
    return inverses


@kernel
def _sum_lags(
    sums: NDArray[np.complex128], inverse: NDArray[np.complex128], of_pair: NDArray[np.int64]
) -> float:
    """Fills `sums`, counting each pair both ways round, and returns the trace."""
    sums[:], trace = 0, 0.0
    for row in range(len(inverse)):
        trace += inverse[row, row].real
        for column in range(row + 1, len(inverse)):
            sums[of_pair[row, column]] += 2 * inverse[row, column]
    return trace


@kernel
def _power_map(
    covariance: NDArray[np.float32],
    used: NDArray[np.int64],
    loading: float,
    of_pair: NDArray[np.int64],
    phases: NDArray[np.float64],
) -> NDArray[np.float64]:
    """(range, direction): 1 / aᴴR⁻¹a."""
    _, lags, directions = phases.shape
    power = np.empty((covariance.shape[3], directions))
    inverse, sums = np.empty((len(used), len(used)), np.complex128), np.empty(lags, np.complex128)
    for cell in range(len(power)):
        _invert(inverse, covariance, cell, used, loading)
        row = power[cell]
        row[:] = _sum_lags(sums, inverse, of_pair)
        for lag in range(lags):
            re, im, cos, sin = sums[lag].real, sums[lag].imag, phases[0, lag], phases[1, lag]
            for direction in range(directions):
                row[direction] += re * cos[direction] - im * sin[direction]
        for direction in range(directions):
            row[direction] = 1 / row[direction]
    return power


@kernel
def _scan_upward(
    power: NDArray[np.float64],
    trace: float,
    sums: NDArray[np.complex128],
    sideways: NDArray[np.complex128],
    upward: NDArray[np.complex128],
) -> None:
    """Fills `power` for one direction sideways and each row of `upward`."""
    turned = sums * sideways
    for step in range(len(power)):
        total = trace
        for lag in range(len(turned)):
            total += turned[lag].real * upward[step, lag].real - turned[lag].imag * upward[step, lag].imag
        power[step] = 1 / total


@kernel
def _elevations(
    inverses: NDArray[np.complex128],
    of_cell: NDArray[np.int64],
    u_step: NDArray[np.int64],
    w: NDArray[np.float64],
    of_pair: NDArray[np.int64],
    sideways: NDArray[np.complex128],
    upward: NDArray[np.complex128],
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """For each cell: the strongest step of elevation, and the mean sine of it and its two neighbours."""
    steps, sines = np.empty(len(of_cell), np.int64), np.empty(len(of_cell))
    power, sums = np.empty(len(w)), np.empty(sideways.shape[1], np.complex128)
    for cell in range(len(of_cell)):
        trace = _sum_lags(sums, inverses[of_cell[cell]], of_pair)
        _scan_upward(power, trace, sums, sideways[u_step[cell]], upward)
        steps[cell] = peak = np.argmax(power)
        around = slice(max(0, peak - 1), peak + 2)
        sines[cell] = (power[around] * w[around]).sum() / power[around].sum()
    return steps, sines


@kernel
def _zoomed(
    inverses: NDArray[np.complex128],
    of_cell: NDArray[np.int64],
    rows: NDArray[np.int64],
    columns: NDArray[np.int64],
    snr: NDArray[np.float64],
    noise: NDArray[np.float64],
    zoom: int,
    reach: int,
    ratio: float,
    least_snr: float,
    of_pair: NDArray[np.int64],
    sideways: NDArray[np.complex128],
    upward: NDArray[np.complex128],
) -> tuple[NDArray[Any], ...]:
    """A finer scan around each cell, whose peak may become several points: cell, u step, w step and SNR."""
    side = 2 * zoom + 1
    most = len(of_cell) * (2 * reach + 1) ** 2
    found, ratios, count = np.empty((3, most), np.int64), np.empty(most), 0
    power, sums = np.empty((side, side)), np.empty(sideways.shape[1], np.complex128)
    for cell in range(len(of_cell)):
        trace = _sum_lags(sums, inverses[of_cell[cell]], of_pair)
        left, low, first = columns[cell] * zoom, rows[cell] * zoom, count
        for u in range(side):
            _scan_upward(power[u], trace, sums, sideways[left + u], upward[low : low + side])
        peak_u, peak_w = divmod(np.argmax(power), side)
        peak, least = power[peak_u, peak_w], power.min()
        span, bar = reach * (peak > least_snr * noise[cell]), peak * (ratio - (peak - least) / (peak + least))
        for w in range(max(0, peak_w - span), min(side, peak_w + span + 1)):
            for u in range(max(0, peak_u - span), min(side, peak_u + span + 1)):
                if power[u, w] > bar or (u == peak_u and w == peak_w):
                    found[0, count], found[1, count], found[2, count] = cell, left + u, low + w
                    ratios[count] = power[u, w] / noise[cell]
                    count += 1
        if count == first + 1:
            ratios[first] = snr[cell]
    return found[0, :count], found[1, :count], found[2, :count], ratios[:count]


@kernel
def _filtered(
    moving: NDArray[np.float32],
    bins: NDArray[np.int64],
    inverses: NDArray[np.complex128],
    of_point: NDArray[np.int64],
    steering: NDArray[np.complex128],
) -> NDArray[np.complex64]:
    """(point, loop): each point's range bin through the weights R⁻¹a of its direction."""
    loops, channels = moving.shape[:2]
    gathered = np.empty((len(bins), channels, loops), np.complex64)
    for loop in range(loops):
        for channel in range(channels):
            for index, cell in enumerate(bins):
                gathered[index, channel, loop] = complex(
                    moving[loop, channel, 0, cell], moving[loop, channel, 1, cell]
                )
    series = np.zeros((len(of_point), loops), np.complex64)
    for point, index in enumerate(of_point):
        for channel in range(channels):
            total = 0j
            for other in range(channels):
                total += inverses[index, channel, other] * steering[point, other]
            weight, row, out = np.complex64(total.conjugate()), gathered[index, channel], series[point]
            for loop in range(loops):
                out[loop] += weight * row[loop]
    return series
