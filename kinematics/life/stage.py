"""The floor and furniture that people share, and how well a movement fits them.

Places on the floor are complex numbers, x + iy.
"""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kinematics.furniture import Kind, Piece
from kinematics.navigation.area import Area
from kinematics.navigation.floor import Floor
from kinematics.seats import SUPPORTS, Seat

SWAY_ROOM_M = 0.08  # between a walker's path and the edge of the area
_LIMB_ROOM_M = 0.35  # how far beyond the area a head or a foot may go
_TRIES = 40


def xy_m(places: complex | np.ndarray) -> np.ndarray:
    """Complex places as (..., 2)."""
    return np.stack([np.real(places), np.imag(places)], axis=-1)


@dataclass(frozen=True, eq=False)
class Stage:
    """`route`, `facing_spread_rad` and `pace` are as in `perform`."""

    area: Area
    furniture: tuple[Piece, ...]
    route: str
    facing_spread_rad: float
    pace: float

    @cached_property
    def floor(self) -> Floor:
        return Floor(self.area.inset(SWAY_ROOM_M), self.furniture)

    @cached_property
    def _inner(self) -> Floor:
        return Floor(self.area.inset(0.35), self.furniture)

    @cached_property
    def usable(self) -> tuple[Piece, ...]:
        """The seats and beds that people can get to."""
        rng = np.random.default_rng(0)
        pieces = [piece for piece in self.furniture if piece.kind in SUPPORTS]
        return tuple(piece for piece in pieces if self._cramped_m(self.seat(piece, rng)) < 0.3)

    def open_place(self, rng: np.random.Generator) -> complex:
        """Somewhere with elbow room."""
        return complex(*self._inner.sample_m(1, rng, 0.55)[0])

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

    def with_a(self, kind: Kind, rng: np.random.Generator) -> "Stage":
        """With one more piece, on which someone sits in the area and faces as people do here."""
        home, ranked = Piece.draw(kind, rng), []
        for _ in range(_TRIES):
            seat, edge = Seat.draw(home, rng), complex(*self.area.sample_m(1, rng)[0])
            turn = cmath.rect(1.0, self.facing_rad(edge, rng) - seat.heading_rad)
            centre = edge - turn * seat.edge
            piece = replace(home, position_m=(centre.real, centre.imag), heading_rad=cmath.phase(turn))
            ahead = np.array([-0.45, 0.4]) * cmath.rect(1.0, seat.heading_rad)
            used_m = xy_m(centre + turn * np.array([seat.berth, *(seat.edge + ahead)]))
            outline_m = np.vstack([piece.outline_m(), piece.position_m, used_m])
            faults_m = (
                3 * -self.area.clearance_m(used_m).min(),
                -self.area.clearance_m(outline_m).min() - _LIMB_ROOM_M,
                3 * (0.4 - self.floor.clearance_m(outline_m).min()),
            )
            ranked.append((sum(max(fault_m, 0.0) for fault_m in faults_m), piece))
            if not ranked[-1][0]:
                break
        return replace(self, furniture=(*self.furniture, min(ranked, key=lambda one: one[0])[1]))

    def misfit_m(self, outline: np.ndarray, in_use: Sequence[Piece]) -> float:
        """How far a body (t, point), its pelvis first, strays out of the area or into furniture."""
        points_m = xy_m(outline)
        outside_m = -self.area.clearance_m(points_m)
        outside_m[:, 0] = 3 * (outside_m[:, 0] + 0.02)
        outside_m[:, 1:] -= _LIMB_ROOM_M
        misfit_m = 0.0
        for piece in self.furniture:
            gap_m = piece.clearance_m(points_m)
            if piece in in_use:
                outside_m[gap_m < 0] = -math.inf
            else:
                misfit_m = max(misfit_m, 2 * (0.05 - gap_m.min()))
        return max(misfit_m, float(outside_m.max()))
