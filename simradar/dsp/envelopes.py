"""The envelopes of a time-Doppler spectrogram, and the four statistical features that MCL takes from them."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from simradar.dsp.rhythm import strongest_rate_hz

TAIL_SHARE = 0.03  # of a frame's energy lies beyond each envelope
NOISE_SHARE = 0.15  # of a frame's peak is discounted as noise first
RATES_HZ = (0.5, 4.0)  # of limbs, from a squat to a run
COURSE_S = 0.27  # the deviation of the bell that parts the course of a walk from its steps
ALONG_BEAM = 0.75  # of the highest steady speed


@njit(cache=True)
def envelopes(strength: NDArray[np.float32], velocity_mps: NDArray[np.float64]) -> NDArray[np.float32]:
    """(frame, 3): the velocity of the torso, the lower envelope and the upper one; NaN for a blank frame.

    `strength` is (frame, bin), with the noise floor at zero. The envelopes are percentiles of each frame's
    energy, which a stray noise bin cannot move as it would a threshold crossing.
    """
    result = np.full((len(strength), 3), np.nan, np.float32)
    for frame in range(len(strength)):
        row = strength[frame]
        if row.max() > 0:
            energy = np.cumsum(np.maximum(row - NOISE_SHARE * row.max(), 0))
            weight = (row / row.max()) ** 4  # the peak alone would leap between the limbs
            result[frame, 0] = (weight * velocity_mps).sum() / weight.sum()
            result[frame, 1] = velocity_mps[np.searchsorted(energy, TAIL_SHARE * energy[-1])]
            result[frame, 2] = velocity_mps[np.searchsorted(energy, (1 - TAIL_SHARE) * energy[-1])]
    return result


@njit(cache=True)
def statistical_features(envelope_mps: NDArray[np.float32], frame_rate_hz: float) -> NDArray[np.float32]:
    """Torso speed, Doppler bandwidth and torso bandwidth in m/s, and the limbs' period in s.

    They come from the frames in which the person moves most nearly along the beam. Means over all frames
    would measure the route rather than the walker.
    """
    seen = ~np.isnan(envelope_mps[:, 0])
    if seen.sum() < 3:
        return np.zeros(4, np.float32)
    torso, lower, upper = np.nan_to_num(envelope_mps).T
    course = _trend(torso, seen, frame_rate_hz)
    speed = np.abs(course) * seen
    along = seen & (speed >= ALONG_BEAM * np.sort(speed)[len(speed) * 19 // 20])
    leading = np.where(course > 0, upper, -lower)
    features = np.empty(4, np.float32)
    features[0], features[1] = speed[along].mean(), (upper - lower)[along].mean()
    features[2] = np.sqrt(8) * (torso - course)[along].std()  # from crest to trough, if it were a sine
    swing = (leading - _trend(leading, seen, frame_rate_hz)) * (speed + 0.05 * seen)
    features[3] = 1 / strongest_rate_hz(swing, frame_rate_hz, *RATES_HZ)
    return features


@njit(cache=True, fastmath=True)
def _trend(series: NDArray[np.float32], seen: NDArray[np.bool_], frame_rate_hz: float) -> NDArray[np.float64]:
    reach = int(3 * COURSE_S * frame_rate_hz)
    bell = np.exp(-0.5 * (np.arange(-reach, reach + 1) / (COURSE_S * frame_rate_hz)) ** 2)
    trend = np.empty(len(series))
    for frame in range(len(series)):
        total, weight = 0.0, 1e-9
        for near in range(max(0, frame - reach), min(len(series), frame + reach + 1)):
            share = bell[near - frame + reach] * seen[near]
            total, weight = total + share * series[near], weight + share
        trend[frame] = total / weight
    return trend
