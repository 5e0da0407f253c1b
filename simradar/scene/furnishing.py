"""What a recipe puts in a room, and where each thing ends up in one session."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Discriminator, Field, Tag, model_validator

from kinematics import Area, Piece
from kinematics.furniture import SIZES_M
from kinematics.navigation.arranging import place
from kinematics.navigation.floor import Floor
from simradar.scene.meshes import MeshFile
from simradar.scene.movers import Curtain, Fan, Mover, Trolley
from simradar.settings import Frozen, Span, within

STANDING_FANS = ("fan", "oscillating_fan")
_STAND_M = (0.4, 0.4, 1.2)  # the room that a fan or a standing person takes
_FAN_DROP_M, _LOWEST_BLADES_M = 0.3, 2.1
_FROM_RADAR_M = 1.0  # nobody hangs a fan or a curtain right in front of it
_RAIL_M, _OFF_WALL_M = 2.3, 0.15
_PLACE = ("position_m", "turn_deg")
_SETTINGS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(map(str, SIZES_M), (*_PLACE, "size_m", "name")),
    **dict.fromkeys(STANDING_FANS, (*_PLACE, "rpm")),
    "ceiling_fan": ("position_m", "rpm"),
    "curtain": _PLACE,
    "cart": (),
    "vacuum": (),
}
Coordinate = Annotated[float, Field(ge=-100, le=100)]


class BuiltIn(Frozen):
    """Whatever is left as None is drawn anew for each session."""

    kind: Literal[
        "bed", "chair", "sofa", "table", "fan", "oscillating_fan", "ceiling_fan", "curtain", "cart", "vacuum"
    ]
    name: str | None = Field(None, min_length=1)  # by which a script sends people to it
    position_m: tuple[Coordinate, Coordinate] | None = None  # of its centre
    # Anticlockwise from above. At 0 it faces the radar's wall, which for a bed is with its foot.
    turn_deg: float | None = None  # 0 if only its position is given
    size_m: tuple[float, float, float] | None = (
        None  # as it faces, across, and up to the seat, mattress or top
    )
    rpm: Annotated[Span, within(10, 1500)] | None = None
    chance: float = Field(1.0, gt=0, le=1)  # that a session has it

    @model_validator(mode="after")
    def _suits_its_kind(self) -> Self:
        for name, value in self:
            if value is not None and name not in ("kind", "chance", *_SETTINGS[self.kind]):
                raise ValueError(f"a {self.kind} has no {name}; leave it out")
        if self.kind == "curtain" and self.turn_deg is not None and self.position_m is None:
            raise ValueError("a curtain hangs along a wall unless it has a position_m; give that too")
        if self.name and self.chance < 1:
            raise ValueError("a piece with a name is in every session; leave out its chance or its name")
        if self.size_m:
            self.piece(np.random.default_rng(0))
        return self

    @classmethod
    def of(cls, piece: Piece) -> Self:
        """The entry that puts this piece where it is, to the millimetre."""
        turn_deg = round((math.degrees(piece.heading_rad) + 270) % 360 - 180, 2)
        position_m, size_m = (
            np.round(lengths_m, 3).tolist() for lengths_m in (piece.position_m, piece.size_m)
        )
        return cls(kind=piece.kind, position_m=position_m, turn_deg=turn_deg, size_m=size_m)

    @property
    def stands(self) -> bool:
        """Whether people must walk round it."""
        return self.kind in (*SIZES_M, *STANDING_FANS)

    @property
    def heading_rad(self) -> float:
        return math.radians((self.turn_deg or 0) - 90)

    @property
    def largest(self) -> Piece:
        """The most floor that one whose place is given may cover, whatever size is drawn."""
        piece = self.piece(np.random.default_rng(0))
        if self.size_m or self.kind not in SIZES_M:
            return piece
        (_, along_m), (_, across_m), (_, height_m) = SIZES_M[piece.kind]
        return replace(piece, size_m=(along_m, across_m, height_m))

    def piece(self, rng: np.random.Generator) -> Piece:
        """One that `stands`, at its given place or else at the origin. A fan counts as a small table."""
        place = self.position_m or (0.0, 0.0), self.heading_rad
        match self.kind:
            case "bed" | "chair" | "sofa" | "table":
                drawn = Piece.draw(self.kind, rng, *place)
                return replace(drawn, size_m=self.size_m or drawn.size_m)
        return Piece("table", *place, _STAND_M)


def _form(entry: Any) -> str:
    return "mesh" if "file" in dict(entry if isinstance(entry, dict | Frozen) else {}) else "built-in"


Furniture = Annotated[
    Annotated[BuiltIn, Tag("built-in")] | Annotated[MeshFile, Tag("mesh")], Discriminator(_form)
]


@dataclass(frozen=True)
class Furnishing:
    """One session's things, by their place in the recipe's list."""

    entries: dict[int, BuiltIn]  # those that it has
    standing: dict[int, Piece]

    @classmethod
    def draw(
        cls,
        furniture: Sequence[Furniture],
        area: Area,
        kept_clear_m: Sequence[tuple[float, float]],
        walls: Area | None,
        rng: np.random.Generator,
        sparse: bool = False,
    ) -> Self:
        """What has no place yet is put where people can use it, and off the places `kept_clear_m`.

        One that sessions need not have is left out if it finds no room, or if the room is to be `sparse`.
        """
        entries = {
            index: entry
            for index, entry in enumerate(furniture)
            if isinstance(entry, BuiltIn) and rng.random() < entry.chance
        }
        wanted = {index: entry.piece(rng) for index, entry in entries.items() if entry.stands}
        standing = {index: piece for index, piece in wanted.items() if entries[index].position_m}
        kept_clear = [Piece("table", place_m, 0.0, _STAND_M) for place_m in kept_clear_m]
        for index in sorted(
            wanted.keys() - standing.keys(), key=lambda index: (entries[index].chance < 1, index)
        ):
            turns = entries[index].turn_deg is None
            piece, fits = place(wanted[index], area, rng, [*kept_clear, *standing.values()], walls, turns)
            if (fits and not sparse) or entries[index].chance == 1:
                standing[index] = piece
            else:
                del entries[index]
        return cls(entries, standing)

    def without_drawn(self, pieces: Sequence[Piece]) -> Self:
        """Less those of the pieces whose place the recipe does not give."""
        gone = {i for i, piece in self.standing.items() if piece in pieces and not self.entries[i].position_m}
        entries = {index: entry for index, entry in self.entries.items() if index not in gone}
        return type(self)(entries, {index: one for index, one in self.standing.items() if index not in gone})

    @property
    def obstacles(self) -> tuple[Piece, ...]:
        """All that people walk round."""
        return tuple(self.standing.values())

    @property
    def named(self) -> dict[str, Piece]:
        return {name: piece for index, piece in self.standing.items() if (name := self.entries[index].name)}

    @property
    def fan_stands(self) -> list[Piece]:
        return [piece for index, piece in self.standing.items() if self.entries[index].kind in STANDING_FANS]

    def movers(
        self, floor: Floor, walls: Area | None, ceiling_m: float, rng: np.random.Generator
    ) -> list[Mover]:
        movers: list[Mover] = []
        for index, entry in self.entries.items():
            rpm = rng.uniform(*entry.rpm) if entry.rpm else None
            if entry.kind in STANDING_FANS:
                stand, sweeps = self.standing[index], entry.kind == "oscillating_fan"
                movers.append(
                    Fan.draw(stand.position_m, rng.uniform(0.8, 1.3), stand.heading_rad, sweeps, rpm, rng)
                )
            elif entry.kind == "ceiling_fan":
                places_m = floor.area.sample_m(20, rng)
                position_m = entry.position_m or tuple(places_m[_first_clear_of_radar(places_m)])
                height_m = max(min(ceiling_m, 3.2) - _FAN_DROP_M, min(_LOWEST_BLADES_M, ceiling_m - 0.1))
                movers.append(Fan.draw(position_m, height_m, None, False, rpm, rng))
            elif entry.kind == "curtain":
                position_m, heading_rad = _window(entry, floor.area, walls, rng)
                movers.append(Curtain.draw(position_m, min(_RAIL_M, ceiling_m - 0.1), heading_rad, rng))
            elif entry.kind in ("cart", "vacuum"):
                movers.append(Trolley.draw(floor, entry.kind == "cart", rng))
        return movers


def _first_clear_of_radar(places_m: NDArray[np.float64]) -> int:
    return int(np.argmax(np.minimum(np.hypot(*places_m.T), _FROM_RADAR_M)))


def _window(
    entry: BuiltIn, area: Area, walls: Area | None, rng: np.random.Generator
) -> tuple[tuple[float, float], float]:
    """A curtain's place and heading: as given, or on a wall beside the area, or with no walls at its edge."""
    if entry.position_m:
        return entry.position_m, entry.heading_rad
    sides = (walls or area).walls
    if walls and min(y for _, y in walls.corners_m) == 0:  # the radar cannot see its own wall
        sides = sides[sides[:, 1] < 0.5]
    sides, places_m = rng.choice(sides, 20), area.sample_m(20, rng)
    to_wall_m = (places_m * sides[:, :2]).sum(axis=1) + sides[:, 2] - (_OFF_WALL_M if walls else -0.5)
    places_m -= to_wall_m[:, None] * sides[:, :2]
    chosen = _first_clear_of_radar(places_m)
    return tuple(places_m[chosen]), math.atan2(sides[chosen, 1], sides[chosen, 0])
