"""Speed, cadence and stride length from one person's track."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from simradar.dsp.rhythm import STEP_RATES_HZ, periodogram
from simradar.tracking.machines import is_machine
from simradar.tracking.paths import SMOOTHING_S
from simradar.tracking.tracks import Track

TRAVELLING_MPS = 0.2
MIN_TRAVEL_S, MIN_TRAVEL_M = 3.0, 1.0
COHERENT_S = 2.0  # steps keep their phase over a bell this wide
DRIFT_S = 0.5  # slower changes are those of range and aspect
RATES_HZ = np.geomspace(*STEP_RATES_HZ, 240)
WALKING_RATE = (
    (0.5, 1.2, 1.7),
    (1.35, 1.8, 2.2),
)  # speeds in m/s, and the step rates that walkers take at them
JOGGING_HZ = 2.6
USUAL_SPREAD = 0.17  # of the rate's logarithm

Series = NDArray[np.float64]


@dataclass(frozen=True)
class Gait:
    speed_mps: float
    seconds: float  # of travel that these rest on
    cadence_hz: float | None = None  # steps a second; None for something without limbs
    stride_length_m: float | None = None  # two steps
    asymmetry: None = None  # not known: feet give too few points to tell one step's speed from the other's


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
    seconds = float(travelling.sum() / rate_hz)
    if is_machine(np.linalg.norm(track.points[:, :3], axis=1), track.points[:, 3], track.point_counts):
        return Gait(mean_mps, seconds)
    series = tuple(rows * travelling for rows in _series(track))
    # Walkers step more slowly while they slow down; joggers hardly do, however slowly they go.
    pace = speed_mps + cruising_mps
    walking = _likeliest(
        series, pace**0.5, travelling, rate_hz, float(np.interp(cruising_mps, *WALKING_RATE))
    )
    jogging = _likeliest(series, pace**0.05, travelling, rate_hz, JOGGING_HZ)
    cadence_hz, _ = max(walking, jogging, key=lambda found: found[1])
    return Gait(mean_mps, seconds, cadence_hz, 2 * mean_mps / cadence_hz)


def _likeliest(
    series: tuple[Series, ...], pace: Series, travelling: NDArray[np.bool_], rate_hz: float, usual_hz: float
) -> tuple[float, float]:
    """A step rate and the evidence for it, on a clock that keeps this pace so that the rhythm is steady."""
    (each_step, each_stride), clock_s = series, np.cumsum(pace) / pace[travelling].mean() / rate_hz
    evidence = _evidence(each_step, clock_s, RATES_HZ) + 0.5 * _evidence(each_stride, clock_s, RATES_HZ / 2)
    usual = np.exp(-0.5 * (np.log(RATES_HZ / usual_hz) / USUAL_SPREAD) ** 2)
    # What is usual only picks among the peaks, and does not move the one that it picks.
    likely = (evidence - np.quantile(evidence, 0.3)) * usual
    near = np.abs(RATES_HZ / RATES_HZ[np.argmax(likely)] - 1) < 0.05
    return float(RATES_HZ[np.argmax(evidence * near)]), float(likely.max())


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


def _without_drift(track: Track, values: NDArray[np.floating]) -> Series:
    """(frame,): the sum of each frame's points, taken from their slowly changing mean."""
    sums, counts = np.bincount(track.point_frames, values, track.frames), track.point_counts
    slow_sums, slow_counts = gaussian_filter1d(np.array([sums, counts]), DRIFT_S * track.frame_rate_hz)
    return sums - counts * slow_sums / (slow_counts + 1e-9)


def _evidence(series: Series, clock_s: Series, rates_hz: Series) -> Series:
    """(rate,): how strongly the rows of `series` share each rate, with their power summed over bells."""
    tick_s = np.diff(clock_s).mean() / 2  # fine enough that interpolation hardly smooths
    even_s = np.arange(clock_s[0], clock_s[-1], tick_s)
    even = np.array([np.interp(even_s, clock_s, row) for row in series])
    power = np.zeros((len(series), len(rates_hz)))
    for middle_s in np.arange(clock_s[0], clock_s[-1], COHERENT_S):
        span = slice(*np.searchsorted(even_s, [middle_s - 2.5 * COHERENT_S, middle_s + 2.5 * COHERENT_S]))
        tapered = even[:, span] * np.exp(-0.5 * ((even_s[span] - middle_s) / COHERENT_S) ** 2)
        if not tapered.any():  # they are at rest, as for most of a day
            continue
        power += [periodogram(row, 1 / tick_s, rates_hz) for row in tapered]
    return (power**2).sum(axis=0)
