"""The rate of a repeating movement. Every cadence in the project rests on this periodogram."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

STEP_RATES_HZ = (0.9, 3.6)  # from a slow limp to a run
OVERSAMPLING = 8  # rates tried in the width of one peak


@njit(cache=True, fastmath=True, nogil=True)
def periodogram(
    series: NDArray[np.float64], frame_rate_hz: float, rates_hz: NDArray[np.float64]
) -> NDArray[np.float64]:
    """(rate,): the power of a per-frame series, by Goertzel's recurrence for all rates at once."""
    twice_cos = 2 * np.cos(2 * np.pi * rates_hz / frame_rate_hz)
    last, before = np.zeros(len(rates_hz)), np.zeros(len(rates_hz))
    for value in series:
        for rate in range(len(rates_hz)):
            last[rate], before[rate] = value + twice_cos[rate] * last[rate] - before[rate], last[rate]
    return last**2 + before**2 - twice_cos * last * before


@njit(cache=True, nogil=True)
def strongest_rate_hz(
    swing: NDArray[np.float64], frame_rate_hz: float, lowest_hz: float, highest_hz: float
) -> float:
    """The highest peak of a series that swings about zero. Counting its extrema would count noise too."""
    step_hz = frame_rate_hz / (OVERSAMPLING * len(swing))
    rates_hz = np.arange(lowest_hz, max(min(highest_hz, frame_rate_hz / 2), lowest_hz + step_hz), step_hz)
    return rates_hz[np.argmax(periodogram(swing, frame_rate_hz, rates_hz))]
