"""Puts furniture at random places, such that people can walk round it and use it."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kinematics.furniture import Kind, Piece
from kinematics.navigation.area import Area
from kinematics.navigation.floor import PASSING_M, Floor

AISLE_M = 0.75  # between two pieces
_OVERHANG_M = 0.3  # how far a piece may stand out of an area that has no walls round it
_SKIRTING_M = 0.03
_LEAST_OPEN_SHARE = 0.3
_BACKS_ONTO_A_WALL = {"bed": 0.9, "chair": 0.5, "sofa": 0.8, "table": 0.5}  # how often
_CANDIDATES, _TRIES = 300, 12


def arrange(
    kinds: Sequence[Kind],
    area: Area,
    rng: np.random.Generator,
    among: Sequence[Piece] = (),
    walls: Area | None = None,
) -> tuple[Piece, ...]:
    """A new piece of each kind in turn, placed as by `place`. One that finds no room is left out."""
    pieces = tuple(among)
    for kind in kinds:
        piece, fits = place(Piece.draw(kind, rng), area, rng, pieces, walls)
        pieces += (piece,) * fits
    return pieces[len(among) :]


def place(
    piece: Piece,
    area: Area,
    rng: np.random.Generator,
    among: Sequence[Piece] = (),
    walls: Area | None = None,
    turns: bool = True,
) -> tuple[Piece, bool]:
    """The piece at a random place, and whether it fits there. If none does, it is the least bad place.

    It fits if its centre is in or close to `area`, it stays within the `walls` and an aisle from the pieces
    that it stands `among`, and each of them can still be reached. It keeps its heading unless it `turns`.
    """
    centres, facings = _candidates(piece, area, rng, walls, turns)

    def in_room_m(own_m: np.ndarray) -> np.ndarray:
        """(candidate, point, 2)."""
        points = centres[:, None] + facings[:, None] * (own_m @ [1, 1j])
        return np.stack([points.real, points.imag], axis=-1)

    home = replace(piece, position_m=(0.0, 0.0), heading_rad=0.0)
    corners_m = home.outline_m()
    edge_m = np.linspace(corners_m, np.roll(corners_m, 1, axis=0), 8, endpoint=False).reshape(-1, 2)
    edge_m, approaches_m = in_room_m(np.vstack([edge_m, [0, 0]])), in_room_m(home.approaches_m)
    before = Floor(area, tuple(among))
    inside_m = walls.clearance_m(edge_m) if walls else area.clearance_m(edge_m) + _OVERHANG_M
    gap_m = before.clearance_m(edge_m).min(axis=1)
    usable_m = np.minimum(area.clearance_m(approaches_m), before.clearance_m(approaches_m) - PASSING_M)
    weighted_room_m = (
        4 * inside_m.min(axis=1),
        4 * gap_m,
        gap_m - AISLE_M,
        2 * usable_m.max(axis=1),
        area.clearance_m(edge_m[:, -1]) + _OVERHANG_M,
    )
    faults_m = -np.minimum(weighted_room_m, 0).sum(axis=0)

    ranked = np.argsort(faults_m, kind="stable")[:_TRIES]
    pieces = [
        replace(piece, position_m=(centre.real, centre.imag), heading_rad=float(np.angle(facing)))
        for centre, facing in zip(centres[ranked], facings[ranked], strict=True)
    ]
    in_use = [other for other in among if is_reached(other, before)]
    least_share = min(_LEAST_OPEN_SHARE, 0.8 * before.open_share)
    for placed in pieces[: np.count_nonzero(faults_m == 0)]:
        floor = Floor(area, (*among, placed))
        if floor.open_share >= least_share and all(is_reached(one, floor) for one in (*in_use, placed)):
            return placed, True
    return pieces[0], False


def is_reached(piece: Piece, floor: Floor) -> bool:
    """Whether people can walk up to it."""
    return bool(np.linalg.norm(floor.open_m()[:, None] - piece.approaches_m, axis=-1).min() < PASSING_M / 2)


def _candidates(
    piece: Piece, area: Area, rng: np.random.Generator, walls: Area | None, turns: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Centres and unit headings as complex numbers, those that are preferred first."""
    centres_m = area.sample_m(_CANDIDATES, rng)
    if not turns:
        return centres_m @ [1, 1j], np.full(_CANDIDATES, np.exp(1j * piece.heading_rad))
    sides = rng.choice((walls or area).walls, _CANDIDATES)
    centres, facings = centres_m @ [1, 1j], sides[:, :2] @ [1, 1j]
    to_wall_m = (centres_m * sides[:, :2]).sum(axis=1) + sides[:, 2] + (0 if walls else _OVERHANG_M)
    # A bed may also lie with its long side along the wall.
    sideways = (piece.kind == "bed") & (rng.random(_CANDIDATES) < 0.4)
    depth_m = np.where(sideways, piece.size_m[1], piece.size_m[0]) / 2 + _SKIRTING_M
    backed = (np.arange(_CANDIDATES) < _CANDIDATES / 2) == (rng.random() < _BACKS_ONTO_A_WALL[piece.kind])
    centres -= backed * (to_wall_m - depth_m) * facings
    askew_rad = rng.uniform(-1, 1, _CANDIDATES) * (math.pi if piece.kind == "chair" else 0.1)
    turn_rad = np.where(backed, sideways * rng.choice([-0.5, 0.5], _CANDIDATES) * math.pi, askew_rad)
    return centres, facings * np.exp(1j * turn_rad)
