"""Direction of arrival by beam scanning, in azimuth and then elevation, or in both at once."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from simradar.radar import Radar

Peaks = tuple[NDArray[np.int64], NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]
PLANAR_PEAKS = 3
PLANAR_REACH = 2  # a peak is the largest cell this many steps around


def channel_places(radar: Radar) -> NDArray[np.float64]:
    """(channel, 2): x and z of each pair of antennas, in wavelengths."""
    virtual = (np.array(radar.antennas.tx_m)[:, None] + radar.antennas.rx_m).reshape(-1, 3)
    return virtual[:, [0, 2]] / radar.wavelength_m


def scanned_sines(radar: Radar) -> NDArray[np.float64]:
    """In FFT order. SDK 3 steps evenly in the phase between antennas, whatever their pitch."""
    sines = np.fft.fftfreq(radar.detection.angle_bins, 0.5).astype(np.float64)
    gaps = np.diff(np.unique(channel_places(radar)[:, 0].round(6)))
    return sines / (2 * gaps.min()) if radar.detection.sdk3 and len(gaps) else sines


class BeamScanner:
    """On 64 steps of sine this is the chip's angle FFT; more steps scan more finely."""

    def __init__(self, radar: Radar) -> None:
        x, z = channel_places(radar).T
        heights, row, sizes = np.unique(z.round(3), return_inverse=True, return_counts=True)
        main, *others = np.argsort(-sizes, kind="stable")
        raised = min(others, key=lambda other: abs(heights[other] - heights[main]), default=-1)
        self._sines = scanned_sines(radar)
        steering = np.exp(2j * np.pi * np.outer(x, self._sines))
        self._azimuth = steering * (row == main)[:, None] / sizes[main]
        self._raised = steering * (row == raised)[:, None]
        if np.ptp(x[row == main]) < 1e-6:  # with no aperture, everything is straight ahead
            self._azimuth = self._azimuth[:, :1].copy()
        self._sine_per_rad = 1 / (2 * np.pi * (z[row == raised][0] - z[row == main][0])) if others else 0.0

    def scan(self, channels: NDArray[np.complex64], second_peak_ratio: float) -> Peaks:
        """For snapshots (detection, channel): each peak's detection, x / r, z / r and amplitude.

        All first peaks come before the second peaks.
        """
        beams = _steered(channels, self._azimuth)
        magnitude = np.abs(beams)
        detection, step = _peaks(magnitude, second_peak_ratio)
        raised = (channels[detection] * self._raised[:, step].T).sum(axis=1)
        upward = np.angle(beams[detection, step] * raised.conj()) * self._sine_per_rad
        return detection, self._sines[step], upward, magnitude[detection, step]


class PlanarScanner:
    """The 2-D angle FFT of the boards with single patches."""

    def __init__(self, radar: Radar) -> None:
        x, z = channel_places(radar).T
        heights, self._rows = np.unique(z.round(6), return_inverse=True)
        self._sines = scanned_sines(radar)
        self._sideways, self._upward = (
            np.ascontiguousarray([np.cos(turns), np.sin(turns)], np.float32)
            for turns in (2 * np.pi * np.outer(places, self._sines) for places in (x, heights))
        )

    def scan(self, channels: NDArray[np.complex64], second_peak_ratio: float) -> Peaks:
        """As `BeamScanner.scan`, with up to three peaks for each detection in turn, the strongest first."""
        found, power = _planar_peaks(channels, self._rows, self._sideways, self._upward, second_peak_ratio**2)
        return (
            found[:, 0],
            self._sines[found[:, 1]],
            self._sines[found[:, 2]],
            np.sqrt(power) / len(self._rows),
        )


@njit(cache=True, fastmath=True, nogil=True)
def _planar_peaks(
    channels: NDArray[np.complex64],
    rows: NDArray[np.int64],
    sideways: NDArray[np.float32],
    upward: NDArray[np.float32],
    power_ratio: float,
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Each peak's detection, step sideways and step upward; and its power."""
    heights, steps = upward.shape[1:]
    found = np.empty((PLANAR_PEAKS * len(channels), 3), np.int64)
    powers, peaks = np.empty(len(found)), np.empty((steps * steps, 2), np.int64)
    real, imag = np.empty((heights, steps), np.float32), np.empty((heights, steps), np.float32)
    power, bounds = np.empty((steps, steps), np.float32), np.empty(steps, np.float32)
    work, count = np.empty((2, steps), np.float32), 0
    for detection in range(len(channels)):
        real[:], imag[:], bounds[:], power[:] = 0, 0, 0, 0
        for channel, row in enumerate(rows):
            re, im = channels[detection, channel].real, channels[detection, channel].imag
            for u in range(steps):
                real[row, u] += re * sideways[0, channel, u] - im * sideways[1, channel, u]
                imag[row, u] += re * sideways[1, channel, u] + im * sideways[0, channel, u]
        for row in range(heights):
            for u in range(steps):
                bounds[u] += np.sqrt(real[row, u] ** 2 + imag[row, u] ** 2)
        # No elevation gives more than the rows in phase, so most azimuths need no second scan.
        best = _scan_column(power, int(np.argmax(bounds)), real, imag, upward, work)
        for u in range(steps):
            if bounds[u] ** 2 * 1.001 >= power_ratio * best:
                best = max(best, _scan_column(power, u, real, imag, upward, work))
        candidates = 0
        for u in range(steps):
            for w in range(steps if bounds[u] ** 2 * 1.001 >= power_ratio * best else 0):
                if power[u, w] >= power_ratio * best and _is_peak(power, u, w):
                    peaks[candidates, 0], peaks[candidates, 1] = u, w
                    candidates += 1
        for _ in range(min(candidates, PLANAR_PEAKS if power_ratio < 1 else 1)):
            powers[count] = -1
            for u, w in peaks[:candidates]:
                if power[u, w] > powers[count]:
                    found[count, 0], found[count, 1], found[count, 2] = detection, u, w
                    powers[count] = power[u, w]
            power[found[count, 1], found[count, 2]] = -1
            count += 1
    return found[:count], powers[:count]


@njit(cache=True, fastmath=True, nogil=True)
def _scan_column(
    power: NDArray[np.float32],
    u: int,
    real: NDArray[np.float32],
    imag: NDArray[np.float32],
    upward: NDArray[np.float32],
    work: NDArray[np.float32],
) -> float:
    """Fills one azimuth's row of `power` from the beams of each height, and returns its largest."""
    work[:] = 0
    for row in range(len(real)):
        re, im = real[row, u], imag[row, u]
        for w in range(len(power)):
            work[0, w] += re * upward[0, row, w] - im * upward[1, row, w]
            work[1, w] += re * upward[1, row, w] + im * upward[0, row, w]
    largest = np.float32(0)
    for w in range(len(power)):
        power[u, w] = work[0, w] ** 2 + work[1, w] ** 2
    for w in range(len(power)):
        largest = max(largest, power[u, w])
    return float(largest)


@njit(cache=True, nogil=True)
def _is_peak(power: NDArray[np.float32], u: int, w: int) -> bool:
    steps, value = len(power), power[u, w]
    if power[u, w - 1] > value or power[u, w + 1 - steps] > value:  # settles most cells at once
        return False
    for row in range(u - PLANAR_REACH, u + PLANAR_REACH + 1):
        for column in range(w - PLANAR_REACH, w + PLANAR_REACH + 1):
            if power[row % steps, column % steps] > value:
                return False
    return True


@njit(cache=True, fastmath=True, nogil=True)
def _steered(channels: NDArray[np.complex64], steering: NDArray[np.complex128]) -> NDArray[np.complex128]:
    """A matrix product, kept out of BLAS: on a busy machine its threads make one this small far slower."""
    beams = np.zeros((len(channels), steering.shape[1]), np.complex128)
    for detection in range(len(channels)):
        for channel in range(len(steering)):
            for step in range(steering.shape[1]):
                beams[detection, step] += channels[detection, channel] * steering[channel, step]
    return beams


@njit(cache=True, nogil=True)
def _peaks(magnitude: NDArray[np.float64], ratio: float) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    detections, steps = magnitude.shape
    owner, place = np.arange(2 * detections), np.empty(2 * detections, np.int64)
    count = detections
    for detection in range(detections):
        beam = magnitude[detection]
        first = right = left = int(np.argmax(beam))
        place[detection] = first
        while right - left < steps and beam[(right + 1) % steps] <= beam[right % steps]:
            right += 1
        while right - left < steps and beam[(left - 1) % steps] <= beam[left % steps]:
            left -= 1
        best, second = ratio * beam[first], -1
        for step in range(right + 1, left + steps):
            if beam[step % steps] > best:
                best, second = beam[step % steps], step % steps
        if second >= 0:
            owner[count], place[count] = detection, second
            count += 1
    return owner[:count], place[:count]
