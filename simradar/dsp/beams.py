"""Direction of arrival by beam scanning, in azimuth and then elevation."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from simradar.radar import Radar


class BeamScanner:
    """On 64 steps of sine this is the chip's angle FFT; more steps scan more finely."""

    def __init__(self, radar: Radar, steps: int) -> None:
        virtual = (np.array(radar.antennas.tx_m)[:, None] + radar.antennas.rx_m).reshape(-1, 3)
        x, z = (virtual[:, [0, 2]] / radar.wavelength_m).T
        heights, row, sizes = np.unique(z.round(3), return_inverse=True, return_counts=True)
        main, *others = np.argsort(-sizes, kind="stable")
        raised = min(others, key=lambda other: abs(heights[other] - heights[main]), default=-1)
        self._sines = np.fft.fftfreq(steps, 0.5).astype(np.float64)
        steering = np.exp(2j * np.pi * np.outer(x, self._sines))
        self._azimuth = steering * (row == main)[:, None] / sizes[main]
        self._raised = steering * (row == raised)[:, None]
        if np.ptp(x[row == main]) < 1e-6:  # with no aperture, everything is straight ahead
            self._azimuth = self._azimuth[:, :1].copy()
        self._sine_per_rad = 1 / (2 * np.pi * (z[row == raised][0] - z[row == main][0])) if others else 0.0

    def scan(
        self, channels: NDArray[np.complex64], second_peak_ratio: float
    ) -> tuple[NDArray[np.int64], NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
        """For snapshots (detection, channel): each peak's detection, x / r, z / r and amplitude.

        All first peaks come before the second peaks.
        """
        beams = _steered(channels, self._azimuth)
        magnitude = np.abs(beams)
        detection, step = _peaks(magnitude, second_peak_ratio)
        raised = (channels[detection] * self._raised[:, step].T).sum(axis=1)
        upward = np.angle(beams[detection, step] * raised.conj()) * self._sine_per_rad
        return detection, self._sines[step], upward, magnitude[detection, step]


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
