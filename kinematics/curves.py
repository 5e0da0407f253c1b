"""Smooth signals on the time grid on which all motion is planned."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numba import njit

RATE_HZ = 100.0
_TABLE_SIZE = 1000


def smooth(values: np.ndarray, sigma_s: float, axis: int = -1) -> np.ndarray:
    """A Gaussian average over time. It never leaves the convex hull of its input."""
    from scipy.ndimage import gaussian_filter1d

    return gaussian_filter1d(values, sigma_s * RATE_HZ, axis=axis, mode="nearest")


def ease(share: np.ndarray) -> np.ndarray:
    """0 up to 0 and 1 from 1 on, joined without a jump in slope or curvature."""
    share = np.clip(share, 0.0, 1.0)
    return share**3 * (10 + share * (6 * share - 15))


def wander(time_s: np.ndarray, rng: np.random.Generator, timescale_s: float) -> np.ndarray:
    """Smooth noise of about unit SD, which forgets its value after `timescale_s`."""
    position = (time_s - time_s[0]) / timescale_s + 1 + rng.random()
    knots = 1.45 * np.clip(rng.standard_normal((int(position[-1]) + 4, 1)), -2.3, 2.3)
    return spline(knots, position)[:, 0]


def cycles(period_s: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Repetitions completed at each instant, from a random phase."""
    return rng.random() + np.cumsum(1 / period_s) / RATE_HZ


def periodic(samples: Sequence[float], phase: np.ndarray) -> np.ndarray:
    """A curve of period 1 through evenly spaced samples, which never overshoots them."""
    return _look_up(_table(tuple(samples)), phase)


def rounded(samples: Sequence[float], phase: np.ndarray, harmonics: int) -> np.ndarray:
    """The first few harmonics of `periodic`, which drops the rounding noise of a measured table."""
    return _look_up(_rounded_table(tuple(samples), harmonics), phase)


def accumulated(rates: Sequence[float], phase: np.ndarray) -> np.ndarray:
    """The integral of `periodic(rates)` from phase 0, scaled to gain exactly 1 per cycle."""
    return np.floor(phase) + _look_up(_integral_table(tuple(rates)), phase)


@cache
def _table(samples: tuple[float, ...]) -> np.ndarray:
    from scipy.interpolate import PchipInterpolator

    three_cycles = PchipInterpolator(np.arange(3 * len(samples)) / len(samples), samples * 3)
    return three_cycles(np.linspace(1, 2, _TABLE_SIZE + 1))


@cache
def _rounded_table(samples: tuple[float, ...], harmonics: int) -> np.ndarray:
    spectrum = np.fft.rfft(samples, norm="forward")[: harmonics + 1]
    table = np.fft.irfft(spectrum, _TABLE_SIZE, norm="forward")
    return np.append(table, table[0])


@cache
def _integral_table(rates: tuple[float, ...]) -> np.ndarray:
    table = _table(rates)
    integral = np.concatenate([[0.0], np.cumsum(table[1:] + table[:-1])])
    return integral / integral[-1]


def _look_up(table: np.ndarray, phase: np.ndarray) -> np.ndarray:
    position = (phase - np.floor(phase)) * _TABLE_SIZE
    below = np.minimum(position.astype(np.intp), _TABLE_SIZE - 1)
    return table[below] + (position - below) * (table[below + 1] - table[below])


@njit(cache=True)
def spline(knots: np.ndarray, position: np.ndarray) -> np.ndarray:
    """The uniform cubic B-spline of knots (k, channel) at fractional indices: (t, channel).

    Its acceleration is continuous, so it draws no line across a Doppler spectrum. It holds
    still beyond the ends.
    """
    values = np.empty((len(position), knots.shape[1]))
    for t in range(len(position)):
        held = min(max(position[t], 1.0), len(knots) - 2.0)
        k = min(int(held), len(knots) - 3)
        u = held - k
        before, beyond = (1 - u) ** 3 / 6, u**3 / 6
        here = 2 / 3 - u * u * (1 - u / 2)
        after = 1 - before - here - beyond
        for channel in range(knots.shape[1]):
            values[t, channel] = (
                before * knots[k - 1, channel]
                + here * knots[k, channel]
                + after * knots[k + 1, channel]
                + beyond * knots[k + 2, channel]
            )
    return values
