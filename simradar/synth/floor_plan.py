"""Where people may go, given the recipe, the radar's reach and the walls."""

import numpy as np
from scipy.spatial import ConvexHull

from kinematics import Area
from simradar.errors import InputError
from simradar.radar import Radar
from simradar.render.receiver import PASS_BAND
from simradar.scene.room import ELBOW_ROOM_M
from simradar.synth.recipe import Placement, Recipe

NEAREST_M = 1.0
FARTHEST_M = {"points": 6.0, "spectrogram": 8.0}
OVERHEAD_TILT_DEG = -60.0  # a radar that looks down more steeply has people all around the spot below it
TRUNK_HEIGHT_M = 1.0
OVERHEAD_VIEW_DEG = 50.0  # how far from straight down a trunk is still well seen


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
    recipe: Recipe, radar: Radar, draw: tuple[float, float]
) -> tuple[tuple[float, float], Area, Area]:
    """The side walls' x, the area to walk in and the area for staying on the spot.

    `draw` places the left and right walls within their ranges, from 0 to 1.
    """
    placement, room = recipe.placement, recipe.room
    given = np.reshape([*(placement.area_m or ()), *(placement.spot_m or ())], (-1, 2))
    needed = np.max(np.outer(given[:, 0], [-1, 1]), axis=0, initial=0) + ELBOW_ROOM_M
    sides = []
    for name, (low, high), least, share in zip(
        ("left", "right"), (room.left_m, room.right_m), needed, draw, strict=True
    ):
        if room.walls and least > high:
            raise InputError(
                f"people need {least:.1f} m to the {name}, but room.{name}_m is at most {high:g}."
            )
        sides.append(max(least, low + share * (high - low)) if room.walls else np.inf)

    back_m = room.back_m[0] - ELBOW_ROOM_M if room.walls and room.back_m else np.inf
    if placement.area_m:
        area = Area(placement.area_m)
    elif is_overhead(radar) and placement.range_m is None:
        area = _disc(recipe, radar, sides, back_m)
    else:
        area = _wedge(recipe, radar, sides, back_m)
    spot = Area(placement.spot_m) if placement.spot_m else area
    corners = np.array([*area.corners_m, *spot.corners_m])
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
    return (-sides[0], sides[1]), area, spot


def _disc(recipe: Recipe, radar: Radar, sides_m: list[float], back_m: float) -> Area:
    """Around the spot below the radar, as far as it sees and the walls allow."""
    drop_m, seen_m = radar.assumed_mount.height_m - TRUNK_HEIGHT_M, reach_m(radar, recipe.spectrogram)
    radius_m = min(
        drop_m * np.tan(np.radians(OVERHEAD_VIEW_DEG)), np.sqrt(max(0, seen_m**2 - drop_m**2)) - ELBOW_ROOM_M
    )
    if radius_m < 0.5:
        raise InputError(
            f"radar '{radar.name}' looks down from {radar.assumed_mount.height_m:g} m and reaches "
            f"{seen_m:.1f} m, which leaves people no space below it. Change --height."
        )
    if recipe.placement.azimuth_deg != Placement().azimuth_deg:
        raise InputError("below a radar on the ceiling, placement.azimuth_deg needs placement.range_m too.")
    turns = np.arange(12) * np.pi / 6
    corners = radius_m * np.column_stack([np.cos(turns), np.sin(turns)])
    corners = corners.clip((ELBOW_ROOM_M - sides_m[0], -np.inf), (sides_m[1] - ELBOW_ROOM_M, back_m)).round(7)
    return Area(tuple(map(tuple, corners[ConvexHull(corners).vertices].tolist())))


def _wedge(recipe: Recipe, radar: Radar, sides_m: list[float], back_m: float) -> Area:
    seen_m = reach_m(radar, recipe.spectrogram)
    farthest_m = min(FARTHEST_M[radar.product], seen_m - ELBOW_ROOM_M, back_m)
    near_m, far_m = recipe.placement.range_m or (min(NEAREST_M, max(0.5, farthest_m / 2)), farthest_m)
    if far_m < near_m + 0.3:
        setting = "room.back_m" if far_m == back_m else "placement.range_m"
        raise InputError(
            f"there is no space to move between {near_m:g} and {far_m:.2g} m; "
            f"radar '{radar.name}' reaches {seen_m:.1f} m. Change {setting}."
        )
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
