"""An area with furniture in it: where there is room to stand, and the way from one place to another."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numba import njit

from kinematics.furniture import Piece
from kinematics.navigation.area import Area

PASSING_M = 0.3  # the gap that a walker's pelvis likes to keep from furniture
_CORNER_M = 0.38  # ways bend this far from a piece's corners
_CELL_M, _MOST_CELLS = 0.1, 120  # of the grid, along one side


class Detours(NamedTuple):
    """What the kernels need to find a way."""

    outlines: np.ndarray  # (piece, 6): the centre, the heading's cosine and sine, and half of each side
    bends_m: np.ndarray  # (bend, 2)
    costs_m: np.ndarray  # (bend, bend), by the best way


@dataclass(frozen=True, eq=False)
class Floor:
    """Furniture may stand partly or wholly outside the area. Where there is no room, people squeeze by."""

    area: Area
    furniture: tuple[Piece, ...] = ()

    def clearance_m(self, points_m: np.ndarray) -> np.ndarray:
        """Distance from places (..., 2) to the nearest furniture; negative inside it."""
        nothing = np.full(np.shape(points_m)[:-1], np.inf)
        return np.min([nothing, *(piece.clearance_m(points_m) for piece in self.furniture)], axis=0)

    @cached_property
    def _grid(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Places (row, column, 2), which of them lie in the area, and which in its largest open part."""
        from scipy.ndimage import label

        low_m, high_m = np.min(self.area.corners_m, axis=0), np.max(self.area.corners_m, axis=0)
        cells = np.clip((high_m - low_m) / _CELL_M, 8, _MOST_CELLS).astype(int)
        axes_m = (np.linspace(low_m[axis], high_m[axis], 2 * cells[axis] + 1)[1::2] for axis in range(2))
        places_m = np.stack(np.meshgrid(*axes_m), axis=-1)
        inside = self.area.clearance_m(places_m) >= 0
        parts = label(inside & (self.clearance_m(places_m) >= PASSING_M))[0]
        return places_m, inside, parts == 1 + np.argmax(np.bincount(parts.ravel(), minlength=2)[1:])

    @property
    def open_share(self) -> float:
        """How much of the area people can reach."""
        _, inside, reached = self._grid
        return float(reached.sum() / max(inside.sum(), 1))

    def open_m(self, margin_m: float = PASSING_M) -> np.ndarray:
        """(n, 2): a grid of the places that can be reached and are `margin_m` from furniture.

        If there are none, it gives those with the most room.
        """
        places_m, inside, reached = self._grid
        places_m = places_m[reached] if reached.any() else np.vstack([places_m[inside], self.area.centre_m])
        clearance_m = self.clearance_m(places_m)
        return places_m[clearance_m >= min(margin_m, clearance_m.max() - _CELL_M / 2)]

    def sample_m(self, count: int, rng: np.random.Generator, margin_m: float = PASSING_M) -> np.ndarray:
        """(count, 2) places spread evenly over `open_m`, or over the whole area if it is bare."""
        return self.nearest_open_m(self.area.sample_m(count, rng), margin_m, rng)

    def nearest_open_m(
        self, points_m: np.ndarray, margin_m: float = PASSING_M, rng: np.random.Generator | None = None
    ) -> np.ndarray:
        """Places (n, 2), with each that is not open moved to the nearest that is, or with `rng` to any."""
        from scipy.spatial import KDTree

        if not self.furniture:
            return points_m
        open_m = self.open_m(margin_m)
        away_m, nearest = KDTree(open_m).query(points_m)
        stays = (away_m < PASSING_M) & (self.clearance_m(points_m) >= margin_m)
        stays &= self.area.clearance_m(points_m) >= -1e-9
        moved_m = open_m[nearest] if rng is None else rng.choice(open_m, len(points_m))
        return np.where(stays[:, None], points_m, moved_m)

    @cached_property
    def detours(self) -> Detours:
        outlines = np.zeros((len(self.furniture), 6))
        for row, piece in zip(outlines, self.furniture, strict=True):
            row[:4] = *piece.position_m, math.cos(piece.heading_rad), math.sin(piece.heading_rad)
            row[4:] = np.array(piece.size_m[:2]) / 2
        corners_m = np.reshape([piece.outline_m(_CORNER_M) for piece in self.furniture], (-1, 2))
        bends_m = self.area.confined_m(corners_m)
        bends_m = np.ascontiguousarray(bends_m[self.clearance_m(bends_m) > 0])
        return Detours(outlines, bends_m, _best_costs_m(outlines, bends_m))

    def way_m(self, start_m: np.ndarray, end_m: np.ndarray) -> np.ndarray:
        """(n, 2): the start, the bends of the best way round the furniture, and the end."""
        way_m, (x_m, y_m) = [np.asarray(start_m, float)], map(float, end_m)
        onward_m = costs_to_m(self.detours, x_m, y_m)
        while (bend := next_bend(self.detours, onward_m, way_m[-1][0], way_m[-1][1], x_m, y_m)) >= 0:
            way_m.append(self.detours.bends_m[bend])
            onward_m[bend] = np.inf
        return np.array([*way_m, (x_m, y_m)])


@njit(cache=True)
def in_frame(outline: np.ndarray, x: float, y: float) -> tuple[float, float]:
    """A place in a piece's own frame."""
    x, y = x - outline[0], y - outline[1]
    return x * outline[2] + y * outline[3], y * outline[2] - x * outline[3]


@njit(cache=True)
def _cost_m(outlines: np.ndarray, x0: float, y0: float, x1: float, y1: float) -> float:
    """A straight leg's length, plus the detour that is worth making so as not to brush past furniture."""
    cost_m = length_m = math.hypot(x1 - x0, y1 - y0) + 1e-9
    for outline in outlines:
        (u0, v0), (u1, v1) = in_frame(outline, x0, y0), in_frame(outline, x1, y1)
        half_u, half_v = outline[4], outline[5]
        # The widest gap along any separating axis: the piece's two, and the leg's normal.
        gap_m = max(
            max(min(u0, u1), -max(u0, u1)) - half_u,
            max(min(v0, v1), -max(v0, v1)) - half_v,
            (abs(u0 * v1 - u1 * v0) - half_u * abs(v1 - v0) - half_v * abs(u1 - u0)) / length_m,
        )
        short_m = max(PASSING_M - gap_m, 0.0)
        cost_m += short_m * (20 + 300 * short_m)
    return cost_m


@njit(cache=True)
def _best_costs_m(outlines: np.ndarray, bends_m: np.ndarray) -> np.ndarray:
    count = len(bends_m)
    costs_m = np.zeros((count, count))
    for a in range(count):
        for b in range(a):
            cost_m = _cost_m(outlines, bends_m[a, 0], bends_m[a, 1], bends_m[b, 0], bends_m[b, 1])
            costs_m[a, b] = costs_m[b, a] = cost_m
    for via in range(count):
        for a in range(count):
            for b in range(count):
                costs_m[a, b] = min(costs_m[a, b], costs_m[a, via] + costs_m[via, b])
    return costs_m


@njit(cache=True)
def costs_to_m(detours: Detours, x: float, y: float) -> np.ndarray:
    """(bend,): the cost of the best way from each bend to a goal."""
    outlines, bends_m, costs_m = detours
    onward_m = np.full(len(bends_m), np.inf)
    for last in range(len(bends_m)):
        leg_m = _cost_m(outlines, bends_m[last, 0], bends_m[last, 1], x, y)
        for bend in range(len(bends_m)):
            onward_m[bend] = min(onward_m[bend], costs_m[last, bend] + leg_m)
    return onward_m


@njit(cache=True)
def next_bend(detours: Detours, onward_m: np.ndarray, x: float, y: float, to_x: float, to_y: float) -> int:
    """The bend to make for, given the goal's `costs_to_m`, or -1 to go straight there."""
    outlines, bends_m, _ = detours
    best, best_m = -1, _cost_m(outlines, x, y, to_x, to_y)
    for bend in range(len(bends_m)):
        cost_m = _cost_m(outlines, x, y, bends_m[bend, 0], bends_m[bend, 1]) + onward_m[bend]
        if cost_m < best_m - 1e-6:
            best, best_m = bend, cost_m
    return best
