"""Static background, learned without labels.

A chip reports one echo per range-Doppler cell. Where a reflector fills a cell, it comes back with the same
strength and direction frame after frame. A body's echo does not, since a millimetre of sway changes it. So
the background is a list of cells with the level of their reflector, and a point stays if it is clearly
stronger than that level. This keeps someone who exercises on the spot at a reflector's range.
"""

from collections.abc import Iterable
from typing import Self

import numpy as np
from numba import njit
from numpy.typing import NDArray

from simradar.settings import Frozen

Points = NDArray[np.float32]  # (point, 5): x, y, z, radial velocity, intensity in dB
Cloud = tuple[Points, NDArray[np.int32]]  # points in frame order, and how many each frame has

SAME_RANGE_M = 0.016  # under half of the finest range bin, above the rounding of x, y and z
SAME_VELOCITY_MPS = 0.02
SAME_LEVEL_DB = 0.6
SAME_SINE = 0.04
REPEAT_AFTER_S = 0.4
MIN_REPEATS = 4
MIN_SHARE_OF_CELL = 0.1  # of a cell's echoes; a body's repeat by chance about one time in a hundred
MIN_SHARE_OF_FRAMES = 0.02
MARGIN_DB = 4.0  # an echo this far above a reflector's level is mostly something else


class Background(Frozen):
    """Reflectors as (range in m, radial velocity in m/s, level in dB). `a | b` removes what either does."""

    reflectors: tuple[tuple[float, float, float], ...] = ()

    @classmethod
    def learn(cls, clouds: Iterable[Cloud], empty: bool = False, frame_rate_hz: float = 20.0) -> Self:
        """From clouds of one room. If it was `empty`, every cell that keeps echoing counts, steady or not."""
        echoes, frames = [np.empty((0, 4))], 0
        for points, counts in clouds:
            lag = max(1, min(round(REPEAT_AFTER_S * frame_rate_hz), len(counts) // 3))
            echoes.append(_echoes(as_points(points), np.cumsum(counts, dtype=np.int64), lag))
            frames += len(counts)
        table = np.concatenate(echoes)
        range_m, velocity_mps, level_db, repeats = table[np.isfinite(table).all(axis=1)].T
        # Velocities are laid end to end along the range axis, so that one sort groups the cells.
        cell = np.round(velocity_mps / SAME_VELOCITY_MPS) * 1e3 + range_m
        order = np.argsort(cell)
        found = _reflectors(
            cell[order],
            level_db[order],
            empty | (repeats[order] > 0),
            max(MIN_REPEATS, MIN_SHARE_OF_FRAMES * frames),
            np.inf if empty else 2 * SAME_LEVEL_DB,
        )
        rows = np.column_stack([range_m, velocity_mps, level_db])[order[found]]
        return cls(reflectors=tuple(map(tuple, rows.round(3).tolist())))

    def __or__(self, other: Self) -> Self:
        return type(self)(reflectors=self.reflectors + other.reflectors)

    def keep(self, points: Points) -> NDArray[np.bool_]:
        """(point,): true for each point that the background does not explain."""
        return _unexplained(as_points(points), np.array(sorted(self.reflectors)).reshape(-1, 3))


def as_points(points: Points) -> Points:
    """One memory layout, so that each kernel compiles once."""
    return np.require(points, np.float32, ["C", "W"]).reshape(-1, 5)


@njit(cache=True, nogil=True)
def _echoes(points: Points, ends: NDArray[np.int64], lag: int) -> NDArray[np.float64]:
    """(point, 4): range, velocity, level, and 1 if the frame `lag` earlier held the same echo."""
    echoes = np.zeros((len(points), 4))
    for i in range(len(points)):
        echoes[i, 0] = np.sqrt(points[i, 0] ** 2 + points[i, 1] ** 2 + points[i, 2] ** 2)
        echoes[i, 1], echoes[i, 2] = points[i, 3], points[i, 4]
    for frame in range(lag, len(ends)):
        for i in range(ends[frame - 1], ends[frame]):
            across_m = SAME_SINE * echoes[i, 0] + SAME_RANGE_M
            for j in range(ends[frame - lag - 1] if frame > lag else 0, ends[frame - lag]):
                if (
                    abs(echoes[i, 0] - echoes[j, 0]) < SAME_RANGE_M
                    and abs(echoes[i, 1] - echoes[j, 1]) < SAME_VELOCITY_MPS
                    and abs(echoes[i, 2] - echoes[j, 2]) < SAME_LEVEL_DB
                    and abs(points[i, 0] - points[j, 0]) < across_m
                    and abs(points[i, 2] - points[j, 2]) < across_m
                ):
                    echoes[i, 3] = 1
                    break
    return echoes


@njit(cache=True, nogil=True)
def _reflectors(
    cell: NDArray[np.float64],
    level_db: NDArray[np.float64],
    repeats: NDArray[np.bool_],
    needed: float,
    steady_db: float,
) -> NDArray[np.bool_]:
    """Marks one echo in each steady cell: the top of the strongest level that repeats often enough."""
    found = np.zeros(len(cell), np.bool_)
    start = 0
    while start < len(cell):
        stop = start + 1
        while stop < len(cell) and cell[stop] - cell[start] < SAME_RANGE_M:
            stop += 1
        enough = int(max(needed, MIN_SHARE_OF_CELL * (stop - start)))
        rows = start + np.flatnonzero(repeats[start:stop])
        rows = rows[np.argsort(-level_db[rows])]
        for top in range(len(rows) - enough + 1):
            if level_db[rows[top]] - level_db[rows[top + enough - 1]] < steady_db:
                found[rows[top + enough // 2]] = True
                break
        start = stop
    return found


@njit(cache=True, nogil=True)
def _unexplained(points: Points, reflectors: NDArray[np.float64]) -> NDArray[np.bool_]:
    keep = np.ones(len(points), np.bool_)
    ranges_m = reflectors[:, 0].copy()
    for i in range(len(points)):
        range_m = np.sqrt(points[i, 0] ** 2 + points[i, 1] ** 2 + points[i, 2] ** 2)
        for j in range(np.searchsorted(ranges_m, range_m - SAME_RANGE_M), len(ranges_m)):
            if ranges_m[j] > range_m + SAME_RANGE_M:
                break
            same_cell = abs(points[i, 3] - reflectors[j, 1]) < SAME_VELOCITY_MPS
            if same_cell and points[i, 4] < reflectors[j, 2] + MARGIN_DB:
                keep[i] = False
    return keep
