"""Where the real people went, and what stood around them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import ConvexHull, HalfspaceIntersection

from simradar.dsp.point_cloud import point_cloud, snr_scale
from simradar.radar import Radar
from simradar.radar.parts import Mount
from simradar.render.points import render_points
from simradar.scene.room import ELBOW_ROOM_M
from simradar.sim2real.calibration.levels import noise_level_db
from simradar.synth.floor_plan import TRUNK_HEIGHT_M, is_overhead, reach_m
from simradar.synth.recipe import Recipe
from simradar.synth.simulation import Simulation
from simradar.tracking.people import People
from simradar.tracking.tracks import Track

TRAVEL_MPS = 0.28
SKIN_M = 0.12  # echoes come from the near side of the body
WALKING_MARGIN_M, SPOT_MARGIN_M = 0.1, 0.35  # exercises keep this far inside their outline
LANE_MARGIN_M = 0.22  # people turn short of a lane's ends
STRAY_SHARE = 0.03
LANE_M = 0.9
LEAKAGE_M = 0.4
MAX_REFLECTORS = 100
BODY_M = (0.2, 1.7)  # above the floor; the median of a walker's points lies between these
NEAREST_M = 0.5
TRIAL_WALKS, TRIAL_S = 12, 20.0
LOG_MEAN_DB = 2.5  # the CFAR averages logarithms, whose mean for noise lies this far below its power
FEWEST_POINTS = 500
LEVELLING_PATH_M = 1.5  # a shorter walk does not show the tilt


def travels(track: Track) -> bool:
    """Whether the person is mostly on the move. Exercising people change their spot only now and then."""
    return bool(np.median(np.linalg.norm(track.velocity_mps[track.point_counts > 0], axis=1)) > TRAVEL_MPS)


def contradicting_mount(walkers: Sequence[Track], mount: Mount) -> Mount | None:
    """The mount that levels the walkers' path, if `mount` would put their points where no body is."""
    points_m = np.concatenate([np.empty((0, 3)), *(track.points[:, :3] for track in walkers)])
    if len(points_m) < FEWEST_POINTS:
        return None
    if BODY_M[0] < np.median(points_m @ mount.rotation, axis=0)[2] + mount.height_m < BODY_M[1]:
        return None
    if np.ptp(np.quantile(points_m[:, 1], [0.1, 0.9])) > LEVELLING_PATH_M:
        rise = np.polyfit(points_m[:, 1], points_m[:, 2], 1)[0]
        mount = mount.changed(tilt_deg=round(-np.degrees(np.arctan(rise))))
    below_m = -np.median(points_m @ mount.rotation, axis=0)[2]
    return mount.changed(height_m=round(float(np.clip(TRUNK_HEIGHT_M + below_m, 0.1, 10)), 2))


def placement_of(walkers: Sequence[Track], stayers: Sequence[Track], radar: Radar) -> dict[str, Any]:
    """A recipe's `placement` for where people were seen to walk, and to stay on the spot."""
    placement: dict[str, Any] = {"route": "any", "facing_deg": 30.0}
    if stayers:
        placement["spot_m"] = _outline(
            np.concatenate([track.centre_m[track.point_counts > 0] for track in stayers]),
            radar,
            SPOT_MARGIN_M,
        )
    if walkers:
        centres_m = np.concatenate([track.centre_m[track.point_counts > 0] for track in walkers])
        placement["area_m"] = _outline(centres_m, radar, WALKING_MARGIN_M)
        floor_m = (centres_m @ np.array(radar.assumed_mount.rotation))[:, :2]
        if 4 * np.sqrt(np.linalg.eigvalsh(np.cov(floor_m.T))[0]) < LANE_M:
            placement |= {"route": "straight", "area_m": _outline(centres_m, radar, LANE_MARGIN_M)}
    return placement


def _outline(centres_m: NDArray[Any], radar: Radar, margin_m: float) -> list[list[float]]:
    """An octagon around most of the positions, within the radar's reach."""
    floor_m = _on_floor(centres_m, radar)
    normals = _normals(floor_m)
    return _octagon(floor_m, normals, _extents_m(floor_m, normals) + margin_m, radar, NEAREST_M)


def widened(recipe: Recipe, activity: str, walkers: Sequence[Track]) -> list[list[float]]:
    """The recipe's area, with each side moved out by as much as its walkers turn short of the real ones."""
    radar, time_s = recipe.radars[0], np.arange(0, TRIAL_S, 0.2)
    trial = recipe.changed(seconds=TRIAL_S)
    walks = (Simulation(recipe=trial, radar=radar, activity=activity, subject=s) for s in range(TRIAL_WALKS))
    walked_m = np.concatenate([walk.scene.joints_m(time_s)[:, 0, 0, :2] for walk in walks])
    floor_m = _on_floor(np.concatenate([track.centre_m[track.point_counts > 0] for track in walkers]), radar)
    normals = _normals(floor_m)
    short_m = (_extents_m(floor_m, normals) - _extents_m(walked_m, normals)).clip(0, 2 * ELBOW_ROOM_M)
    edges_m = (np.array(recipe.placement.area_m) @ normals.T).max(axis=0) + short_m
    return _octagon(floor_m, normals, edges_m, radar, NEAREST_M / 2)


def _on_floor(centres_m: NDArray[Any], radar: Radar) -> NDArray[np.float64]:
    floor_m = (centres_m @ np.array(radar.assumed_mount.rotation))[:, :2]
    return floor_m * (1 + SKIN_M / np.linalg.norm(floor_m, axis=1, keepdims=True).clip(0.1))


def _normals(floor_m: NDArray[np.float64]) -> NDArray[np.float64]:
    """Eight directions, starting with that in which the positions spread most."""
    major = np.linalg.eigh(np.cov(floor_m.T))[1][:, 1]
    angles = np.arctan2(major[1], major[0]) + np.arange(8) * np.pi / 4
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _extents_m(floor_m: NDArray[np.float64], normals: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.quantile(floor_m @ normals.T, 1 - STRAY_SHARE, axis=0)


def _octagon(
    floor_m: NDArray[np.float64],
    normals: NDArray[np.float64],
    edges_m: NDArray[np.float64],
    radar: Radar,
    nearest_m: float,
) -> list[list[float]]:
    deepest = floor_m[np.argmax((edges_m - floor_m @ normals.T).min(axis=1))]
    corners = HalfspaceIntersection(np.column_stack([normals, -edges_m]), deepest).intersections
    corners[:, 1] = corners[:, 1].clip(-np.inf if is_overhead(radar) else nearest_m)
    corners *= np.minimum(1, (reach_m(radar) - 0.01) / np.linalg.norm(corners, axis=1, keepdims=True))
    corners = corners.round(3)
    return corners[ConvexHull(corners).vertices].tolist()


def room_of(people: Sequence[People], radar: Radar, placement: dict[str, Any]) -> dict[str, Any]:
    """Walls that clear the placement, and the reflectors that kept echoing in the first session."""
    x_m = np.concatenate([np.array(placement[key])[:, 0] for key in ("area_m", "spot_m") if key in placement])
    nearest_m = [max(1.5, round(side + ELBOW_ROOM_M + 0.1, 1)) for side in (-x_m.min(), x_m.max())]
    room = {"left_m": (nearest_m[0], nearest_m[0] + 2.5), "right_m": (nearest_m[1], nearest_m[1] + 2.5)}
    session = [p for p in people if p.recording.session == people[0].recording.session]
    return room | {"fixed": [] if radar.detection.clutter_removal else _reflectors(session, radar)}


def _reflectors(people: Sequence[People], radar: Radar) -> list[list[float]]:
    """x, y, height and dBsm of each range bin that is steadily stronger than its neighbours."""
    points = np.concatenate(
        [p.recording.points[~p.foreground] for p in people if p.recording.points is not None]
    )
    frames = sum(p.recording.frames for p in people)
    points = points[(points[:, 3] == 0) & (points[:, 1] > 0)]
    cell = np.rint(np.linalg.norm(points[:, :3], axis=1) / radar.range_bin_m).astype(int)
    typical = {}
    for index in np.flatnonzero(np.bincount(cell) > 0.3 * frames):
        here = points[cell == index]
        typical[index] = here[np.argsort(here[:, 4])[len(here) * 3 // 4]]  # above any second peaks
    peaks = [
        point
        for index, point in typical.items()
        if index * radar.range_bin_m > LEAKAGE_M
        and all(point[4] >= typical[near][4] for near in (index - 1, index + 1) if near in typical)
    ]
    found = []
    probe = radar.changed(detection={"threshold_db": 10, "window": 8, "noise_shift": 3, "sdk3": None})
    if people[0].recording.intensity == "snr_db":  # the probe gives peak values
        for point in peaks:
            point[4] = point[4] / snr_scale(radar) + noise_level_db(radar) - LOG_MEAN_DB
    for point in peaks[:MAX_REFLECTORS]:
        seen = point_cloud(probe, render_points(probe, point[None, :3], np.zeros((1, 3)), [1.0]))
        if len(seen):
            beat_hz = (
                np.linalg.norm(point[:3]) / radar.range_bin_m * radar.chirp.sample_rate_hz / radar.range_bins
            )
            high_pass_db = sum(
                10 * np.log10(1 + (corner / beat_hz) ** 2) for corner in radar.receiver.high_pass_hz
            )
            x, y, z = point[:3] @ np.array(radar.assumed_mount.rotation)
            dbsm = min(60, point[4] - seen[:, 4].max() + high_pass_db)
            found.append([round(float(value), 3) for value in (x, y, z + radar.assumed_mount.height_m, dbsm)])
    return found
