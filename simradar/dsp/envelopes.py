"""The envelopes of a time-Doppler spectrogram, and the four statistical features that MCL takes from them."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

TAIL_SHARE = 0.03  # of a frame's energy lies beyond each envelope
NOISE_SHARE = 0.15  # of a frame's peak is discounted as noise first
SWING_SPREADS = 0.5  # an extremum must stand this many standard deviations above the next dip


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
            result[frame, 0] = velocity_mps[row.argmax()]
            result[frame, 1] = velocity_mps[np.searchsorted(energy, TAIL_SHARE * energy[-1])]
            result[frame, 2] = velocity_mps[np.searchsorted(energy, (1 - TAIL_SHARE) * energy[-1])]
    return result


@njit(cache=True)
def statistical_features(envelope_mps: NDArray[np.float32], frame_rate_hz: float) -> NDArray[np.float32]:
    """Torso speed, Doppler bandwidth and torso bandwidth in m/s, and the limbs' period in s.

    The period is the time per maximum of the leading envelope, the one farther from zero: one step of a walk.
    """
    kept = envelope_mps[~np.isnan(envelope_mps[:, 0])]
    if len(kept) < 3:
        return np.zeros(4, np.float32)
    torso, lower, upper = kept[:, 0], kept[:, 1], kept[:, 2]
    leading = np.maximum(upper, -lower) - np.abs(torso).mean()
    leading = (leading[:-2] + 2 * leading[1:-1] + leading[2:]) / 4
    period_s = len(kept) / frame_rate_hz / max(1, _maxima(leading, SWING_SPREADS * leading.std()))
    features = np.abs(torso).mean(), upper.max() - lower.min(), upper.mean() - lower.mean()
    return np.array([float(features[0]), float(features[1]), float(features[2]), period_s], np.float32)


@njit(cache=True)
def _maxima(series: NDArray[np.float64], swing: float) -> int:
    count, rising, extreme = 0, True, series[0]
    for value in series:
        if (value > extreme) == rising:
            extreme = value
        elif abs(value - extreme) > swing:
            count, rising, extreme = count + rising, not rising, value
    return count
