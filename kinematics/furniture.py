"""Beds, chairs, sofas and tables: where they stand, how large they are, and the boxes they are made of."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Literal, NamedTuple, Self

import numpy as np

from kinematics.errors import KinematicsError

Kind = Literal["bed", "chair", "sofa", "table"]
Span = tuple[float, float]

# The ranges of length, width and height in homes.
SIZES_M: dict[Kind, tuple[Span, Span, Span]] = {
    "bed": ((1.98, 2.15), (0.9, 1.6), (0.45, 0.65)),
    "chair": ((0.48, 0.56), (0.44, 0.56), (0.43, 0.48)),
    "sofa": ((0.82, 0.95), (1.9, 2.3), (0.38, 0.45)),
    "table": ((0.6, 0.9), (0.8, 1.5), (0.7, 0.76)),
}
# The thickness of a back or a headboard, and how far it rises above the seat or the mattress.
_BACKS_M = {"bed": (0.05, 0.4), "chair": (0.05, 0.42), "sofa": (0.25, 0.42), "table": (0.0, 0.0)}
_ARM_M = (0.15, 0.18)  # a sofa's, likewise
_BOARD_M = 0.04  # the thickness of a chair's seat, a table's top, and their legs
_APPROACH_M = 0.35
_BED_LEGS = 0.3  # of its height
_LEAST_M, _MOST_M = (0.35, 0.35, 0.1), (6.0, 6.0, 1.5)


class Box(NamedTuple):
    """A solid part, in its piece's own frame."""

    name: str
    along_m: Span
    across_m: Span
    up_m: Span


@dataclass(frozen=True)
class Piece:
    """One piece of furniture. Its own frame has its centre at the origin, and its heading along +x.

    The heading is the way that a sitter faces; for a bed, it runs from the head to the foot. `size_m` is
    the whole outline along the heading and across it, and the height of the seat, mattress or top.
    """

    kind: Kind
    position_m: tuple[float, float]
    heading_rad: float
    size_m: tuple[float, float, float]

    def __post_init__(self) -> None:
        _check_kind(self.kind)
        object.__setattr__(self, "position_m", tuple(map(float, self.position_m)))
        object.__setattr__(self, "size_m", tuple(map(float, self.size_m)))
        if len(self.position_m) != 2 or not np.isfinite([*self.position_m, self.heading_rad]).all():
            raise KinematicsError(f"a {self.kind} needs a place (x, y) and a heading, in finite numbers")
        if len(self.size_m) != 3 or not np.array_equal(np.clip(self.size_m, _LEAST_M, _MOST_M), self.size_m):
            raise KinematicsError(
                f"a {self.kind}'s length, width and height must lie between {_LEAST_M} and {_MOST_M} m, "
                f"not {self.size_m}"
            )

    @classmethod
    def draw(
        cls,
        kind: Kind,
        rng: np.random.Generator,
        position_m: tuple[float, float] = (0.0, 0.0),
        heading_rad: float = 0.0,
    ) -> Self:
        """A piece of a usual size."""
        _check_kind(kind)
        along_m, across_m, height_m = (rng.uniform(*span) for span in SIZES_M[kind])
        return cls(kind, position_m, float(heading_rad), (along_m, across_m, height_m))

    @property
    def height_m(self) -> float:
        """Of the seat, mattress or top."""
        return self.size_m[2]

    @cached_property
    def axes(self) -> np.ndarray:
        """(2, 2): its heading and its left, as directions on the room's floor."""
        cos, sin = math.cos(self.heading_rad), math.sin(self.heading_rad)
        return np.array([[cos, sin], [-sin, cos]])

    def to_room_m(self, own_m: np.ndarray) -> np.ndarray:
        """Places (..., 2) in its own frame, as places on the room's floor."""
        return np.asarray(own_m) @ self.axes + self.position_m

    def to_own_m(self, room_m: np.ndarray) -> np.ndarray:
        """The inverse of `to_room_m`."""
        return (np.asarray(room_m) - self.position_m) @ self.axes.T

    def outline_m(self, margin_m: float = 0.0) -> np.ndarray:
        """(4, 2): its corners on the room's floor, anticlockwise, with each side moved out by `margin_m`."""
        corners = np.array([[1, -1], [1, 1], [-1, 1], [-1, -1]])
        return self.to_room_m(corners * (np.array(self.size_m[:2]) / 2 + margin_m))

    def clearance_m(self, points_m: np.ndarray) -> np.ndarray:
        """Distance from places (..., 2) on the floor to its outline; negative inside."""
        beyond_m = np.abs(self.to_own_m(points_m)) - np.array(self.size_m[:2]) / 2
        return np.linalg.norm(beyond_m.clip(0), axis=-1) + beyond_m.max(axis=-1).clip(None, 0)

    @property
    def approaches_m(self) -> np.ndarray:
        """(n, 2): where people stand before they use it, which is at a bed's two sides and a seat's front."""
        along_m, across_m = np.array(self.size_m[:2]) / 2 + _APPROACH_M
        return self.to_room_m(
            np.array([[0, across_m], [0, -across_m]] if self.kind == "bed" else [[along_m, 0]])
        )

    @cached_property
    def surface(self) -> Box:
        """The seat, mattress or top: what is left free between the back and the arms."""
        along_m, across_m, height_m = self.size_m
        half_m = across_m / 2 - _ARM_M[0] * (self.kind == "sofa")
        name, underside_m = {
            "bed": ("mattress", _BED_LEGS * height_m),
            "chair": ("seat", height_m - _BOARD_M),
            "sofa": ("seat", 0.0),
            "table": ("top", height_m - _BOARD_M),
        }[self.kind]
        rear_m = _BACKS_M[self.kind][0] - along_m / 2
        return Box(name, (rear_m, along_m / 2), (-half_m, half_m), (underside_m, height_m))

    @cached_property
    def boxes(self) -> tuple[Box, ...]:
        """All its solid parts, `surface` first."""
        surface, (along_m, across_m, height_m) = self.surface, self.size_m
        boxes, underside_m = [surface], surface.up_m[0]
        if self.kind != "table":
            name, up_m = "headboard" if self.kind == "bed" else "back", height_m + _BACKS_M[self.kind][1]
            rear_m = (-along_m / 2, surface.along_m[0])
            boxes.append(Box(name, rear_m, (-across_m / 2, across_m / 2), (underside_m, up_m)))
        if self.kind == "sofa":
            sides_m = _both_ends(across_m, _ARM_M[0])
            boxes += [Box("arm", surface.along_m, side_m, (0.0, height_m + _ARM_M[1])) for side_m in sides_m]
        else:
            corners_m = product(_both_ends(along_m, _BOARD_M), _both_ends(across_m, _BOARD_M))
            boxes += [Box("leg", *corner_m, (0.0, underside_m)) for corner_m in corners_m]
        return tuple(boxes)


def _both_ends(length_m: float, thickness_m: float) -> tuple[Span, Span]:
    return (-length_m / 2, thickness_m - length_m / 2), (length_m / 2 - thickness_m, length_m / 2)


def _check_kind(kind: str) -> None:
    if kind not in SIZES_M:
        raise KinematicsError(f"unknown kind of furniture {kind!r}; use {', '.join(SIZES_M)}")
