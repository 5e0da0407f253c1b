"""Where on a piece of furniture a person sits and lies. Places on the floor are complex numbers, x + iy."""

import cmath
import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from kinematics.furniture import Piece

_PELVIS_TO_PILLOW_END_M = 0.92
_STANDING_GAP_M = 0.2  # from the edge to the pelvis of someone about to sit
_GIVE_M = {"chair": 0.0, "sofa": 0.03, "bed": 0.03}
SUPPORTS = tuple(_GIVE_M)


@dataclass(frozen=True)
class Seat:
    """A point on the `edge` of a piece, and the way that someone who sits there faces.

    Someone who lies down from it has their pelvis at `berth` and their head towards `pillow_rad`.
    """

    piece: Piece
    edge: complex
    heading_rad: float
    berth: complex
    pillow_rad: float

    @classmethod
    def draw(cls, piece: Piece, rng: np.random.Generator) -> Self:
        """Anywhere along a sofa, or on either side of a bed."""
        (rear_m, front_m), (_, half_m) = piece.surface.along_m, piece.surface.across_m
        side = 1 if rng.random() < 0.5 else -1
        if piece.kind == "bed":
            along_m = min(rear_m + _PELVIS_TO_PILLOW_END_M + rng.uniform(0.0, 0.1), front_m)
            edge = complex(along_m + rng.uniform(-0.15, 0.15), side * half_m)
            berth = complex(along_m, side * max(half_m - rng.uniform(0.4, 0.65), 0.0))
            facing_rad, pillow_rad = side * math.pi / 2, math.pi
        else:
            edge = complex(front_m, -side * rng.random() ** 2 * max(half_m - 0.3, 0.0))
            berth = complex(0.55 * front_m + 0.45 * rear_m, side * (half_m - _PELVIS_TO_PILLOW_END_M + 0.08))
            facing_rad, pillow_rad = 0.0, side * math.pi / 2
        centre, turn = complex(*piece.position_m), cmath.exp(1j * piece.heading_rad)
        heading_rad = piece.heading_rad
        return cls(
            piece,
            centre + turn * edge,
            heading_rad + facing_rad,
            centre + turn * berth,
            heading_rad + pillow_rad,
        )

    @property
    def height_m(self) -> float:
        return loaded_height_m(self.piece)

    @property
    def depth_m(self) -> float:
        """From the edge to the back, or to the far side of a bed."""
        low_m, high_m = (
            self.piece.surface.across_m if self.piece.kind == "bed" else self.piece.surface.along_m
        )
        return high_m - low_m

    @property
    def front(self) -> complex:
        """Where someone stands to sit down."""
        return self.edge + cmath.rect(_STANDING_GAP_M, self.heading_rad)


def loaded_height_m(piece: Piece) -> float:
    """Of a seat or a mattress that gives under someone."""
    return piece.height_m - _GIVE_M[piece.kind]
