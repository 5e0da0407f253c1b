"""Speed, cadence, stride length and asymmetry from one person's track."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from simradar.dsp.rhythm import STEP_RATES_HZ
from simradar.tracking.fragments import SMOOTHING_S
from simradar.tracking.tracks import Track

TRAVELLING_MPS = 0.2
RUNNING_MPS = 1.7
MIN_TRAVEL_S, MIN_TRAVEL_M = 3.0, 1.0
COHERENT_S = 2.0  # steps keep their phase over a bell this wide
DRIFT_S = 0.5  # slower changes are those of range and aspect
RATES_HZ = np.geomspace(*STEP_RATES_HZ, 240)
USUAL_RATE = (0.5, 1.2, 2.2), (1.35, 1.8, 2.6)  # speeds in m/s, and the step rates that people take at them
USUAL_SPREAD = 0.17  # of the rate's logarithm
FACING_COSINE = 0.6

Series = NDArray[np.float64]


@dataclass(frozen=True)
class Gait:
    speed_mps: float
    cadence_hz: float  # steps a second
    stride_length_m: float  # two steps
    asymmetry: float | None  # 1 − slower / faster of the two steps; None if never in line with the radar
    seconds: float  # of travel that these rest on


def gait_measures(track: Track) -> Gait | None:
    """Over the frames in which the person is seen travelling; None if there are too few."""
    rate_hz = track.frame_rate_hz
    if track.frames < MIN_TRAVEL_S * rate_hz or rate_hz < 2 * STEP_RATES_HZ[1]:
        return None
    speed_mps = _speed_mps(track)
    seen = maximum_filter1d(track.point_counts, round(0.5 * rate_hz) | 1) > 0
    travelling = seen & (gaussian_filter1d(speed_mps, SMOOTHING_S * rate_hz) > TRAVELLING_MPS)
    if travelling.sum() < MIN_TRAVEL_S * rate_hz or np.ptp(track.centre_m, axis=0).max() < MIN_TRAVEL_M:
        return None
    mean_mps, cruising_mps = float(speed_mps[travelling].mean()), np.quantile(speed_mps[travelling], 0.8)
    # Walkers step more slowly while they slow down; runners hardly do. On a clock that keeps their pace,
    # the rhythm is steady.
    pace = (speed_mps + cruising_mps) ** (0.5 if cruising_mps < RUNNING_MPS else 0.05)
    clock_s = np.cumsum(pace) / pace[travelling].mean() / rate_hz

    each_step, each_stride = (series * travelling for series in _series(track))
    evidence = (_power(each_step, clock_s, RATES_HZ) ** 2).sum(axis=0)
    evidence += 0.5 * (_power(each_stride, clock_s, RATES_HZ / 2) ** 2).sum(axis=0)
    usual = np.exp(-0.5 * (np.log(RATES_HZ / np.interp(cruising_mps, *USUAL_RATE)) / USUAL_SPREAD) ** 2)
    # What is usual only picks among the peaks, and does not move the one that it picks.
    likeliest_hz = RATES_HZ[np.argmax((evidence - np.quantile(evidence, 0.3)) * usual)]
    cadence_hz = float(RATES_HZ[np.argmax(evidence * (np.abs(RATES_HZ / likeliest_hz - 1) < 0.05))])
    asymmetry = _asymmetry(track, travelling, clock_s, cadence_hz / 2)
    return Gait(mean_mps, cadence_hz, 2 * mean_mps / cadence_hz, asymmetry, float(travelling.sum() / rate_hz))


def _speed_mps(track: Track) -> Series:
    """Smoothing cuts corners. A brisk path gets back what it lost; a slow one loses the body's sway too."""
    velocity = track.velocity_mps.astype(float)
    detail = velocity - gaussian_filter1d(velocity, SMOOTHING_S * track.frame_rate_hz, axis=0, mode="nearest")
    cruising_mps = np.quantile(np.linalg.norm(velocity, axis=1), 0.8)
    return np.linalg.norm(
        velocity + np.interp(cruising_mps, (0.5, 1.0, 2.0), (-0.7, 1.2, 1.5)) * detail, axis=1
    )


def _radial_mps(track: Track) -> Series:
    return (track.velocity_mps * track.centre_m).sum(axis=1) / np.linalg.norm(track.centre_m, axis=1)


def _series(track: Track) -> tuple[Series, Series]:
    """(series, frame): what rises and falls with each step, and what does with each stride."""
    body_mps = _radial_mps(track)[track.point_frames]
    forward, limb_mps = np.sign(body_mps), track.points[:, 3] - body_mps
    across, along, up = track.offsets_m.T
    weight, drift = np.sqrt(track.point_counts), DRIFT_S * track.frame_rate_hz
    sideways = [across, np.abs(across)]
    both = [up, track.points[:, 4], np.abs(up)]
    lengthways = [along * forward, limb_mps * forward, np.abs(along), np.abs(limb_mps)]
    rows = [
        _without_drift(track, values) / np.maximum(weight, 1) for values in (*sideways, *both, *lengthways)
    ]
    series = np.insert(rows, len(sideways), weight - gaussian_filter1d(weight, drift), axis=0)
    spread = np.sqrt(gaussian_filter1d(series**2, 2 * drift)) + 0.3 * series.std(axis=1, keepdims=True)
    series /= spread + 1e-9
    return series[len(sideways) :], series[: -len(lengthways)]


def _without_drift(
    track: Track, values: NDArray[np.floating], weights: NDArray[np.bool_] | float = 1.0
) -> Series:
    """(frame,): the sum of each frame's points, taken from their slowly changing mean."""
    sums, counts = (
        np.bincount(track.point_frames, v * weights, track.frames) for v in (values, np.ones(len(values)))
    )
    slow_sums, slow_counts = gaussian_filter1d(np.array([sums, counts]), DRIFT_S * track.frame_rate_hz)
    return sums - counts * slow_sums / (slow_counts + 1e-9)


def _power(series: Series, clock_s: Series, rates_hz: Series) -> Series:
    """(series, rate): power summed over overlapping bells."""
    power = np.zeros((len(series), len(rates_hz)))
    for middle_s in np.arange(clock_s[0], clock_s[-1], COHERENT_S):
        span = slice(*np.searchsorted(clock_s, [middle_s - 2.5 * COHERENT_S, middle_s + 2.5 * COHERENT_S]))
        time_s = clock_s[span] - middle_s
        tapered = series[:, span] * np.exp(-0.5 * (time_s / COHERENT_S) ** 2)
        power += np.abs(tapered @ np.exp(-2j * np.pi * np.outer(time_s, rates_hz))) ** 2
    return power


def _asymmetry(
    track: Track, travelling: NDArray[np.bool_], clock_s: Series, stride_hz: float
) -> float | None:
    """Even steps repeat at the step rate alone. Uneven ones also swing the forward speed once a stride."""
    radial_mps, frames = _radial_mps(track), track.point_frames
    cosine = radial_mps / (np.linalg.norm(track.velocity_mps, axis=1) + 1e-9)
    facing = travelling & (np.abs(cosine) > FACING_COSINE) & (track.point_counts > 0)
    if facing.sum() < track.frame_rate_hz:
        return None
    forward_mps = track.points[:, 3] / np.where(facing, cosine, 1)[frames]
    swing_mps = _without_drift(track, forward_mps, facing[frames]) / np.maximum(track.point_counts, 1)
    power = _power(swing_mps[None], clock_s, stride_hz * np.array([1, 0.7, 1.35, 1.6]))[0]
    full = _power(facing[None].astype(float), clock_s, np.zeros(1))[0, 0]
    amplitude_mps = 2 * np.sqrt(max(power[0] - power[1:].mean(), 0) / full)
    half_difference = 2 / np.pi * amplitude_mps / np.abs(forward_mps[facing[frames]]).mean()
    return float(2 * half_difference / (1 + half_difference))
