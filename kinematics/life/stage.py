"""The floor and furniture that people share, and how well a movement fits them.

Places on the floor are complex numbers, x + iy.
"""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kinematics.furniture import Kind, Piece
from kinematics.navigation.area import Area
from kinematics.navigation.floor import Floor
from kinematics.seats import SUPPORTS, Seat

_STANDING_ROOM_M = 0.16  # between a walker's path and the edge of the area
_LIMB_ROOM_M = 0.35  # how far beyond the area a head or a foot may go
_TRIES = 40


def xy_m(places: complex | np.ndarray) -> np.ndarray:
    """Complex places as (..., 2)."""
    return np.stack([np.real(places), np.imag(places)], axis=-1)


class Fault(NamedTuple):
    """How badly a movement fits, from what matters most to what matters least."""

    crowding_m: float = 0.0  # too close to someone
    straying_m: float = 0.0  # the pelvis out of the area or in furniture, or anything deep in furniture
    brushing_m: float = 0.0  # a head or a foot against furniture, or far out of the area


@dataclass(frozen=True, eq=False)
class Stage:
    """`route`, `facing_spread_rad` and `pace` are as in `perform`."""

    area: Area
    furniture: tuple[Piece, ...]
    route: str
    facing_spread_rad: float
    pace: float
    marks_m: tuple[tuple[float, float], ...] = ()  # places on the floor that scripts name
    movable: Piece | None = None  # brought along, and so no excuse for leaving the area

    @cached_property
    def floor(self) -> Floor:
        return Floor(self.area.inset(_STANDING_ROOM_M), self.furniture)

    @cached_property
    def _inner(self) -> Floor:
        return Floor(self.area.inset(0.35), self.furniture)

    @cached_property
    def _overhang_m(self) -> float:
        """Nobody shrinks to fit an area that is narrower than a body."""
        return max(0.3 - float(self.area.clearance_m(self.area.centre_m)), 0.0)

    @cached_property
    def usable(self) -> tuple[Piece, ...]:
        """The seats and beds that people can get to."""
        rng = np.random.default_rng(0)
        pieces = [piece for piece in self.furniture if piece.kind in SUPPORTS]
        return tuple(piece for piece in pieces if self._cramped_m(self.seat(piece, rng)) < 0.3)

    def open_place(self, rng: np.random.Generator) -> complex:
        """Somewhere with elbow room."""
        return complex(*self._inner.sample_m(1, rng, 0.55)[0])

    def is_open(self, place: complex) -> bool:
        return bool(self.floor.clearance_m(xy_m(place)) > 0.5 and self.area.clearance_m(xy_m(place)) > 0.3)

    def facing_rad(self, place: complex, rng: np.random.Generator) -> float:
        return cmath.phase(-place) + self.facing_spread_rad * rng.uniform(-1, 1)

    def seat(self, piece: Piece, rng: np.random.Generator) -> Seat:
        """A place on a piece, with room to stand before it if any has."""
        return min(
            (Seat.draw(piece, rng) for _ in range(1 if piece.kind == "chair" else 6)), key=self._cramped_m
        )

    def _cramped_m(self, seat: Seat) -> float:
        front_m = xy_m(seat.front)
        return max(
            -float(self.floor.area.clearance_m(front_m)),
            0.5 - 3 * float(self.floor.clearance_m(front_m)),
            0.0,
        )

    def leaves_marks_free(self, piece: Piece) -> bool:
        return all(piece.clearance_m(np.array(mark_m)) > 0.7 for mark_m in self.marks_m)

    def with_a(self, kind: Kind, rng: np.random.Generator) -> Stage:
        """With one more piece, on which someone sits in the area and faces as people do here."""
        home, ranked = Piece.draw(kind, rng), []
        for _ in range(_TRIES):
            seat, edge = Seat.draw(home, rng), complex(*self.area.sample_m(1, rng)[0])
            turn = cmath.rect(1.0, self.facing_rad(edge, rng) - seat.heading_rad)
            centre = edge - turn * seat.edge
            piece = replace(home, position_m=(centre.real, centre.imag), heading_rad=cmath.phase(turn))
            ahead = np.array([-0.42, 0.3]) * cmath.rect(1.0, seat.heading_rad)
            used_m = xy_m(centre + turn * np.array([seat.berth, *(seat.edge + ahead)]))
            outline_m = np.vstack([piece.outline_m(), piece.position_m, used_m])
            faults_m = (
                10.0 * (not self.leaves_marks_free(piece)),
                10 * (0.05 - self._overhang_m - self.area.clearance_m(used_m).min()),
                -self.area.clearance_m(outline_m).min() - _LIMB_ROOM_M,
                3 * (0.4 - self.floor.clearance_m(outline_m).min()),
            )
            ranked.append((sum(max(fault_m, 0.0) for fault_m in faults_m), piece))
            if not ranked[-1][0]:
                break
        piece = min(ranked, key=lambda one: one[0])[1]
        return replace(self, furniture=(*self.furniture, piece), movable=piece)

    def fault(self, outline: np.ndarray, in_use: Sequence[Piece]) -> Fault:
        """Of a body (t, point), its pelvis first. Furniture in use may stand partly outside the area."""
        points_m = xy_m(outline)
        outside_m, inside_m = -self.area.clearance_m(points_m) - self._overhang_m, 0.0
        for piece in self.furniture:
            gap_m = piece.clearance_m(points_m)
            if piece not in in_use:
                inside_m = max(inside_m, 0.04 - gap_m.min())
                outside_m[:, 0] = np.maximum(outside_m[:, 0], -gap_m[:, 0])
            elif piece is not self.movable:
                outside_m[gap_m < 0] = -math.inf
        straying_m = max(outside_m[:, 0].max() + 0.015, 0.0)
        return Fault(
            0.0, float(max(straying_m, inside_m - 0.15)), float(max(inside_m, outside_m.max() - _LIMB_ROOM_M))
        )
