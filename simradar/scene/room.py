"""Rooms: flat surfaces that mirror the people, and reflectors that never move."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from kinematics import Area, Piece
from simradar.scene.furnishing import BuiltIn, Furniture
from simradar.scene.meshes import MeshFile
from simradar.scene.solids import POINTS, Solids
from simradar.settings import Frozen, Span, within

PERMITTIVITY = 4.5  # between plasterboard and concrete
ROUGHNESS_M = 0.25e-3
ELBOW_ROOM_M = 0.4
OPEN_REACH_M = 10.0
NEAREST_CLUTTER_M = 1.2
GLARE_POINTS = 12
GLARE_SPREAD_RAD = 0.12
Distance = Annotated[Span, within(0.5, 100)]


def _sometimes(**chances: float) -> list[dict[str, Any]]:
    return [{"kind": kind, "chance": chance} for kind, chance in chances.items()]


_MOVING = {"curtain": 0.4, "fan": 0.06, "oscillating_fan": 0.06, "ceiling_fan": 0.08}
PRESETS: dict[str, dict[str, Any]] = {
    "lab": {"left_m": (2.5, 4.5), "right_m": (2.5, 4.5), "reflectors": 250},
    "corridor": {"left_m": (0.9, 1.4), "right_m": (0.9, 1.4), "back_m": (15, 25), "reflectors": 120},
    "open": {"walls": False, "reflectors": 60, "reflector_dbsm": (-45, -25)},
    "bedroom": {
        "left_m": (1.6, 2.6),
        "right_m": (1.6, 2.6),
        "reflectors": 150,
        "furniture": _sometimes(bed=1, chair=0.8, table=0.4, **_MOVING),
    },
    "living_room": {
        "left_m": (1.9, 3.2),
        "right_m": (1.9, 3.2),
        "reflectors": 150,
        "furniture": _sometimes(sofa=1, chair=0.9, table=0.8, **_MOVING) + _sometimes(chair=0.4),
    },
}
# From the front wall to the back wall. In these rooms the walls settle where people go, not the reverse.
HOME_LENGTHS_M = {"bedroom": (4.0, 5.4), "living_room": (4.6, 6.8)}


class Room(Frozen):
    """Distances are from the radar, which stands at x = y = 0 and looks along y."""

    preset: Literal["lab", "corridor", "open", "bedroom", "living_room"] = "lab"
    walls: bool = True
    left_m: Distance = (3.5, 3.5)
    right_m: Distance = (3.5, 3.5)
    back_m: Distance | None = None  # None suits the preset, or lies a little beyond where people go
    ceiling_m: Annotated[Span, within(1.5, 50)] = (2.4, 3.2)
    reflectors: int = Field(250, ge=0, le=20_000)  # placed at random, clear of where people go
    reflector_dbsm: Annotated[Span, within(-100, 40)] = (-35, -12)
    # Known reflectors, as x, y, height above the floor and dBsm.
    fixed: tuple[tuple[float, float, float, Annotated[float, Field(le=60)]], ...] = Field(
        (), max_length=20_000
    )
    furniture: tuple[Furniture, ...] = Field((), max_length=200)

    @model_validator(mode="before")
    @classmethod
    def _start_from_preset(cls, values: Any) -> Any:
        return (
            PRESETS.get(str(values.get("preset", "lab")), {}) | values if isinstance(values, dict) else values
        )

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        if len(set(self.names)) < len(self.names):
            raise ValueError("two pieces of furniture have the same name")
        return self

    @property
    def built_in(self) -> list[BuiltIn]:
        return [piece for piece in self.furniture if isinstance(piece, BuiltIn)]

    @property
    def names(self) -> list[str]:
        return [piece.name for piece in self.built_in if piece.name]

    @property
    def meshes(self) -> list[MeshFile]:
        return [piece for piece in self.furniture if isinstance(piece, MeshFile)]


@dataclass(frozen=True)
class FloorPlan:
    """Where one room's walls stand, and where people go in it. A wall that is not there is infinitely far."""

    sides_m: tuple[float, float]  # x
    ends_m: tuple[float, float]  # y; the first is 0 unless the radar is overhead
    area: Area
    spot: Area  # for activities on the spot

    @property
    def walls(self) -> Area | None:
        return Area.rectangle(self.sides_m, self.ends_m) if np.isfinite(self.sides_m).all() else None


@dataclass(frozen=True)
class Mirror:
    """The plane where coordinate `axis` equals `at_m`."""

    axis: int
    at_m: float

    def image(self, point_m: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.where(np.arange(3) == self.axis, 2 * self.at_m - point_m, point_m)

    def reflection(self, cosine: Any, wavelength_m: float) -> Any:
        """Fresnel's amplitude for vertical polarisation at this incidence, less what roughness scatters."""
        inside = np.sqrt(PERMITTIVITY - 1 + cosine**2)
        outside = cosine * (PERMITTIVITY if self.axis == 2 else 1)
        return (
            (outside - inside)
            / (outside + inside)
            * np.exp(-8 * (np.pi * ROUGHNESS_M * cosine / wavelength_m) ** 2)
        )


@dataclass(frozen=True)
class Layout:
    """One room, in the room frame."""

    mirrors: tuple[Mirror, ...]  # the floor first
    reflectors_m: NDArray[np.float64]  # (reflector, 3)
    rcs_m2: NDArray[np.float64]
    ceiling_m: float

    def with_furniture(
        self, pieces: Sequence[Piece], eye_m: NDArray[np.float64], rng: np.random.Generator
    ) -> Self:
        found = [Solids.of([piece]).reflectors(eye_m, POINTS, rng) for piece in pieces]
        reflectors_m, rcs_m2 = map(np.concatenate, zip((self.reflectors_m, self.rcs_m2), *found, strict=True))
        return replace(self, reflectors_m=reflectors_m, rcs_m2=rcs_m2)


def draw_layout(
    room: Room, plan: FloorPlan, eye_m: NDArray[np.float64], wavelength_m: float, rng: np.random.Generator
) -> Layout:
    """All that echoes in a room but its people and its built-in furniture."""
    sides_m, (front_m, back_m), area = plan.sides_m, plan.ends_m, plan.area
    walls = (Mirror(0, sides_m[0]), Mirror(0, sides_m[1]), Mirror(1, back_m)) if room.walls else ()
    mirrors = (Mirror(2, 0.0), *walls, *([Mirror(1, front_m)] if -np.inf < front_m < 0 else []))

    ceiling_m = max(rng.uniform(*room.ceiling_m), eye_m[2] + 0.2) if room.walls else np.inf
    ceiling = (Mirror(2, ceiling_m),) if room.walls else ()
    found = [_glare(plane, eye_m, wavelength_m, rng) for plane in (*mirrors, *ceiling)]

    # Real rooms leave something in every range bin, and it sets the CFAR's threshold for slow bodies.
    range_m = rng.uniform(NEAREST_CLUTTER_M, back_m + 2 if room.walls else OPEN_REACH_M, room.reflectors)
    azimuth_rad, height_m = rng.uniform((-1.2, 0), (1.2, 2.2 * room.walls), (room.reflectors, 2)).T
    if front_m < 0:  # all round the spot below the radar
        azimuth_rad, range_m = azimuth_rad * np.pi / 1.2, range_m - NEAREST_CLUTTER_M
    clutter = np.column_stack([range_m * np.sin(azimuth_rad), range_m * np.cos(azimuth_rad), height_m])
    if room.walls:
        clutter[:, :2] = clutter[:, :2].clip((sides_m[0], front_m), (sides_m[1], back_m))
    in_the_way = area.clearance_m(clutter[:, :2]) > -ELBOW_ROOM_M
    clutter[in_the_way, 2] = 0  # such things lie on the floor
    found.append((clutter, 10 ** (rng.uniform(*room.reflector_dbsm, room.reflectors) / 10)))

    fixed = np.reshape(room.fixed, (-1, 4))
    found.append((fixed[:, :3], 10 ** (fixed[:, 3] / 10)))
    found += [mesh.reflectors(eye_m, rng) for mesh in room.meshes]
    reflectors_m, rcs_m2 = map(np.concatenate, zip(*found, strict=True))
    return Layout(mirrors, reflectors_m, rcs_m2, ceiling_m)


def _glare(
    plane: Mirror, eye_m: NDArray[np.float64], wavelength_m: float, rng: np.random.Generator
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """A plane returns the radar's own image, as π r² Γ² would. Built surfaces spread that over a patch."""
    foot_m = (plane.image(eye_m) + eye_m) / 2
    distance_m = np.linalg.norm(foot_m - eye_m)
    spread_m = np.where(np.arange(3) == plane.axis, 0.01, GLARE_SPREAD_RAD * distance_m)
    rcs_m2 = np.pi * (distance_m * plane.reflection(1.0, wavelength_m)) ** 2
    return rng.normal(foot_m, spread_m, (GLARE_POINTS, 3)), np.full(GLARE_POINTS, rcs_m2 / GLARE_POINTS)
