"""Where people may go, given the recipe, the radar's reach and beam, and the walls."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import ConvexHull

from kinematics import Area
from kinematics.seats import SUPPORTS
from simradar.errors import InputError
from simradar.radar import Radar
from simradar.radar.parts import Mount
from simradar.render.receiver import PASS_BAND
from simradar.scene.room import ELBOW_ROOM_M, HOME_LENGTHS_M, FloorPlan, Room
from simradar.synth.recipe import Placement, Recipe
from simradar.synth.scripts import floor_places_m

NEAREST_M = 1.0
FARTHEST_M = {"points": 6.0, "spectrogram": 8.0}
OVERHEAD_TILT_DEG = -60.0  # a radar that looks down more steeply has people all around the spot below it
TRUNK_HEIGHT_M = 1.0
OVERHEAD_VIEW_DEG = 50.0  # how far from straight down a trunk is still well seen
BEAM_EDGE_DB = -12.0  # there and back
BODY_M = (0.7, 1.75)  # the heights of which the beam must take in some
LEAST_DEPTH_M = 2.4  # that people keep, however narrow the beam
BACK_WALL_M = (0.6, 2.0)  # beyond where people go


def is_overhead(radar: Radar) -> bool:
    return radar.assumed_mount.tilt_deg <= OVERHEAD_TILT_DEG


def reach_m(radar: Radar, spectrogram: bool = False) -> float:
    """The farthest that the radar reports anything, and that a `spectrogram` shows it too."""
    limits_m = [PASS_BAND * radar.max_range_m]
    if radar.product == "points":
        limits_m.append(radar.detection.last_bin * radar.range_bin_m)
    if spectrogram or radar.product == "spectrogram":
        limits_m.append(radar.spectrogram.range_m[1])
    return min(limits_m)


def floor_plan(
    recipe: Recipe, radar: Radar, draw: tuple[float, float, float], mount: Mount | None = None
) -> FloorPlan:
    """`draw` places the left, right and back walls within their ranges, from 0 to 1.

    People go where the beam of this session's `mount` falls. What is refused depends on the radar's own.
    """
    placement, room, mount = recipe.placement, recipe.room, mount or radar.assumed_mount
    given_m = np.reshape(
        [*(placement.area_m or ()), *(placement.spot_m or ()), *floor_places_m(recipe.script)], (-1, 2)
    )
    needed_m, furnished_m = _extents_m(given_m) + ELBOW_ROOM_M, _furnished_m(room)
    sides = [np.inf, np.inf]
    for side, (name, (low, high)) in enumerate({"left": room.left_m, "right": room.right_m}.items()):
        if room.walls and needed_m[side] > high:
            raise InputError(
                f"people need {needed_m[side]:.1f} m to the {name}, but room.{name}_m is at most {high:g}."
            )
        if room.walls:
            sides[side] = max(needed_m[side], min(furnished_m[side], high), low + draw[side] * (high - low))

    front_m, back_m = np.inf, room.back_m[0] if room.walls and room.back_m else np.inf
    if home := room.walls and room.preset in HOME_LENGTHS_M:
        if placement.range_m:
            needed_m[3] = max(needed_m[3], placement.range_m[1] + ELBOW_ROOM_M)
        front_m, back_m = _home_ends_m(room, is_overhead(radar), draw[2], np.maximum(needed_m, furnished_m))
    limits_m = np.array([*sides, front_m, back_m]) - ELBOW_ROOM_M
    if placement.area_m:
        area = Area(placement.area_m)
    elif is_overhead(radar) and placement.range_m is None:
        area = _disc(recipe, radar, mount, limits_m)
    else:
        area = _wedge(recipe, radar, mount, sides, limits_m[3])
    if not placement.area_m and not placement.range_m and placement.azimuth_deg == Placement().azimuth_deg:
        area = _widened(area, recipe, radar, limits_m)
    spot = Area(placement.spot_m) if placement.spot_m else area
    _check_seen(recipe, radar, np.array([*area.corners_m, *spot.corners_m]), limits_m[3])

    if not home:
        nearest_m, farthest_m = (end(y for _, y in area.corners_m) for end in (min, max))
        low, high = room.back_m or (farthest_m + BACK_WALL_M[0], farthest_m + BACK_WALL_M[1])
        back_m = max(low + (high - low) * draw[2], min(furnished_m[3], high if room.back_m else np.inf))
        front_m = max(-nearest_m + BACK_WALL_M[1], needed_m[2], furnished_m[2], NEAREST_M)
    return FloorPlan((-sides[0], sides[1]), (-front_m if is_overhead(radar) else 0.0, back_m), area, spot)


def _extents_m(places_m: NDArray[np.float64]) -> NDArray[np.float64]:
    """How far places (n, 2) go to the left, to the right, behind the radar and ahead of it."""
    return np.max(places_m @ [[-1, 1, 0, 0], [0, 0, -1, 1]], axis=0, initial=0.0)


def _furnished_m(room: Room) -> NDArray[np.float64]:
    """The extents of the furniture whose place is given. Walls give way to it, within their ranges."""
    corners_m = [np.empty((0, 2))]
    for entry in room.built_in:
        if entry.position_m:
            most_m = room.left_m[1], room.right_m[1], np.inf, room.back_m[1] if room.back_m else np.inf
            if room.walls and (_extents_m(np.array([entry.position_m])) > most_m).any():
                raise InputError(
                    f"the {entry.kind} at {list(entry.position_m)} stands beyond a wall. "
                    "Move it, or change room.left_m, right_m or back_m."
                )
            corners_m.append(entry.largest.outline_m())
    return _extents_m(np.vstack(corners_m))


def _home_ends_m(
    room: Room, overhead: bool, draw: float, least_m: NDArray[np.float64]
) -> tuple[float, float]:
    """How far the front and back walls are. A radar on the ceiling is near the middle."""
    length_m = float(np.interp(draw, (0, 1), HOME_LENGTHS_M[room.preset]))
    back_m = max(least_m[3], length_m * (0.5 if overhead else 1))
    if room.back_m:
        back_m = float(np.clip(least_m[3], np.interp(draw, (0, 1), room.back_m), room.back_m[1]))
    return max(least_m[2], length_m / 2), back_m


def _widened(area: Area, recipe: Recipe, radar: Radar, limits_m: NDArray[np.float64]) -> Area:
    """To take in the script's places, and the way up to each seat and bed whose place is given."""
    places_m = np.reshape(floor_places_m(recipe.script), (-1, 2))
    for entry in recipe.room.built_in:
        if entry.position_m and entry.kind in SUPPORTS:
            approaches_m = entry.largest.approaches_m
            places_m = np.vstack([places_m, approaches_m[np.argmax(area.clearance_m(approaches_m))]])
    around_m = (places_m[:, None] + ELBOW_ROOM_M * np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])).reshape(
        -1, 2
    )
    nearest_m = -limits_m[2] if is_overhead(radar) else ELBOW_ROOM_M
    around_m = around_m.clip((-limits_m[0], nearest_m), limits_m[1::2])
    seen = np.hypot(*around_m.T) <= reach_m(radar, recipe.spectrogram)
    outside_m = around_m[seen & (area.clearance_m(around_m) < 0)]
    return _hull(np.vstack([area.corners_m, outside_m])) if len(outside_m) else area


def _hull(corners_m: NDArray[np.float64]) -> Area:
    corners_m = corners_m.round(7)
    return Area(tuple(map(tuple, corners_m[ConvexHull(corners_m).vertices].tolist())))


def _check_seen(recipe: Recipe, radar: Radar, corners: NDArray[np.float64], back_m: float) -> None:
    farthest_m = np.hypot(*corners.T).max()
    seen_m = reach_m(radar, recipe.spectrogram)
    if farthest_m > seen_m + 1e-6:
        raise InputError(
            f"the route goes to {farthest_m:.1f} m; radar '{radar.name}' reaches {seen_m:.1f} m. "
            "Bring the recipe's placement closer."
        )
    gate_m = radar.spectrogram.range_m[0]
    # An STFT adds range bins with no window, so it sees people outside its gate through the side lobes.
    gated = (recipe.spectrogram or radar.product == "spectrogram") and not radar.spectrogram.joined_chirps
    if gated and farthest_m < gate_m:
        raise InputError(
            f"people stay within {farthest_m:.1f} m, but the spectrogram of radar '{radar.name}' starts at "
            f"{gate_m:g} m. Move the recipe's placement away."
        )
    if (corners[:, 1].min() < 0.2 and not is_overhead(radar)) or corners[:, 1].max() > back_m + 1e-6:
        raise InputError(
            "the placement must lie at least 0.2 m in front of the radar, and before room.back_m."
        )


def _beam_rad(radar: Radar, mount: Mount) -> NDArray[np.float64]:
    """The lower and upper edges of the beam, above the level."""
    degrees = np.arange(-90, 91)
    inside = degrees[np.interp(degrees, *np.transpose(radar.antennas.elevation_pattern)) >= BEAM_EDGE_DB]
    return np.radians(mount.tilt_deg + np.array([inside.min(initial=0), inside.max(initial=0)]))


def _disc(recipe: Recipe, radar: Radar, mount: Mount, limits_m: NDArray[np.float64]) -> Area:
    """Around the spot below the radar, as far as it sees and the walls allow."""
    drop_m, seen_m = radar.assumed_mount.height_m - TRUNK_HEIGHT_M, reach_m(radar, recipe.spectrogram)
    reached_m = np.sqrt(max(0, seen_m**2 - drop_m**2)) - ELBOW_ROOM_M
    view_rad = np.radians(OVERHEAD_VIEW_DEG)
    if min(drop_m * np.tan(view_rad), reached_m) < 0.5:
        raise InputError(
            f"radar '{radar.name}' looks down from {radar.assumed_mount.height_m:g} m and reaches "
            f"{seen_m:.1f} m, which leaves people no space below it. Change --height."
        )
    if recipe.placement.azimuth_deg != Placement().azimuth_deg:
        raise InputError("below a radar on the ceiling, placement.azimuth_deg needs placement.range_m too.")
    drop_m = max(mount.height_m - TRUNK_HEIGHT_M, 0.5)
    ahead_rad = np.radians(mount.tilt_deg + 90)
    edges_rad = (_beam_rad(radar, mount) + np.pi / 2).clip(ahead_rad - view_rad, ahead_rad + view_rad)
    near_m, far_m = np.clip(drop_m * np.tan(edges_rad.clip(-1.15, 1.15)), -reached_m, reached_m)
    radii_m = np.array([drop_m * np.tan(view_rad), (far_m - near_m) / 2]).clip(LEAST_DEPTH_M / 2)
    middle_m = min((near_m + far_m) / 2, radii_m[1] / 2)  # the spot below the radar stays inside
    turns = np.arange(12) * np.pi / 6
    corners = radii_m * np.column_stack([np.cos(turns), np.sin(turns)]) + [0, middle_m]
    corners *= np.minimum(1, reached_m / np.linalg.norm(corners, axis=1, keepdims=True))
    return _hull(corners.clip(-limits_m[::2], limits_m[1::2]))


def _in_beam_m(radar: Radar, mount: Mount, near_m: float, far_m: float) -> tuple[float, float]:
    """These distances, less what lies wholly above or below the beam."""
    distances_m = np.linspace(near_m, far_m, 101)
    lowest_rad, highest_rad = np.arctan2(np.array(BODY_M)[:, None] - mount.height_m, distances_m)
    lower_rad, upper_rad = _beam_rad(radar, mount)
    misses_rad = np.maximum(lower_rad - highest_rad, lowest_rad - upper_rad).clip(0)
    first_m, last_m = distances_m[misses_rad == misses_rad.min()][[0, -1]]
    last_m = min(far_m, max(last_m, first_m + LEAST_DEPTH_M))
    return max(near_m, min(first_m, last_m - LEAST_DEPTH_M)), last_m


def _wedge(recipe: Recipe, radar: Radar, mount: Mount, sides_m: list[float], back_m: float) -> Area:
    seen_m = reach_m(radar, recipe.spectrogram)
    farthest_m = min(FARTHEST_M[radar.product], seen_m - ELBOW_ROOM_M, back_m)
    near_m, far_m = recipe.placement.range_m or (min(NEAREST_M, max(0.5, farthest_m / 2)), farthest_m)
    if far_m < near_m + 0.3:
        setting = "room.back_m" if far_m == back_m else "placement.range_m"
        raise InputError(
            f"there is no space to move between {near_m:g} and {far_m:.2g} m; "
            f"radar '{radar.name}' reaches {seen_m:.1f} m. Change {setting}."
        )
    if not recipe.placement.range_m:
        near_m, far_m = _in_beam_m(radar, mount, near_m, far_m)
    half_rad = np.radians(recipe.placement.azimuth_deg)

    def side(limit_m: float) -> list[tuple[float, float]]:
        widest_m = min(limit_m - ELBOW_ROOM_M, far_m * np.sin(half_rad), 0.99 * np.sqrt(far_m**2 - near_m**2))
        return [
            (min(widest_m, near_m * np.tan(half_rad)), near_m),
            (widest_m, max(near_m, widest_m / np.tan(half_rad))),
            (widest_m, np.sqrt(far_m**2 - widest_m**2)),
        ]

    corners = [*side(sides_m[1]), (0.0, far_m), *((-x, y) for x, y in reversed(side(sides_m[0])))]
    return Area(tuple(dict.fromkeys((round(x, 7), round(y, 7)) for x, y in corners)))


def outline_m(places_m: np.ndarray, radar: Radar, spectrogram: bool) -> list[tuple[float, float]] | None:
    """An area round those of the places (n, 2) that people may be given, if there are any."""
    turns = np.exp(2j * np.pi * np.arange(16) / 16)
    around = (places_m @ [1, 1j])[:, None] + 0.1 * turns
    around = around[
        (np.abs(around) < reach_m(radar, spectrogram)) & ((around.imag > 0.2) | is_overhead(radar))
    ]
    if len(around) < len(turns):
        return None
    corners = around[(around[:, None] / turns).real.argmax(axis=0)]
    return list(dict.fromkeys(zip(corners.real.tolist(), corners.imag.tolist(), strict=True)))
