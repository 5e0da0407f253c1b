"""The envelopes of a time-Doppler spectrogram, and the four statistical features that MCL takes from them."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

TAIL_SHARE = 0.03  # of a frame's energy lies beyond each envelope
NOISE_SHARE = 0.15  # of a frame's peak is discounted as noise first
RATES_HZ = (0.5, 4.0)  # of limbs, from a squat to a run
TREND_S = 0.7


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

    The period is the time per extremum of the envelopes: one step of a walk. Counting extrema one by one
    would count noise and miss the steps taken across the beam, so it comes from their strongest rhythm.
    """
    kept = envelope_mps[~np.isnan(envelope_mps[:, 0])]
    if len(kept) < 3:
        return np.zeros(4, np.float32)
    torso, lower, upper = kept[:, 0], kept[:, 1], kept[:, 2]
    width = np.nan_to_num(envelope_mps[:, 2] - envelope_mps[:, 1], nan=upper.mean() - lower.mean())
    features = np.empty(4, np.float32)
    features[0], features[1], features[2] = np.abs(torso).mean(), upper.max() - lower.min(), width.mean()
    features[3] = _period_s(width, frame_rate_hz)
    return features


@njit(cache=True, fastmath=True)
def _period_s(series: NDArray[np.float32], frame_rate_hz: float) -> float:
    """Of the highest peak in the periodogram, after the slow changes of a turn are taken out."""
    reach, swing = max(1, round(TREND_S * frame_rate_hz / 2)), np.empty(len(series))
    for frame in range(len(series)):
        swing[frame] = series[frame] - series[max(0, frame - reach) : frame + reach + 1].mean()
    step_hz = frame_rate_hz / (8 * len(series))
    rates_hz = np.arange(
        RATES_HZ[0], max(min(RATES_HZ[1], frame_rate_hz / 2), RATES_HZ[0] + step_hz), step_hz
    )
    # Goertzel's recurrence, for all rates at once.
    twice_cos = 2 * np.cos(2 * np.pi * rates_hz / frame_rate_hz)
    last, before = np.zeros(len(rates_hz)), np.zeros(len(rates_hz))
    for value in swing:
        for rate in range(len(rates_hz)):
            last[rate], before[rate] = value + twice_cos[rate] * last[rate] - before[rate], last[rate]
    return 1 / rates_hz[np.argmax(last**2 + before**2 - twice_cos * last * before)]
