"""Where the real people went, and what stood around them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import ConvexHull, HalfspaceIntersection

from simradar.dsp.point_cloud import point_cloud
from simradar.radar import Radar
from simradar.render.points import render_points
from simradar.scene.room import ELBOW_ROOM_M
from simradar.synth.floor_plan import reach_m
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


def travels(track: Track) -> bool:
    """Whether the person is mostly on the move. Exercising people change their spot only now and then."""
    return bool(
        np.median(np.linalg.norm(track.velocity_mps[track.point_counts > 0, :2], axis=1)) > TRAVEL_MPS
    )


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
        if 4 * np.sqrt(np.linalg.eigvalsh(np.cov(centres_m[:, :2].T))[0]) < LANE_M:
            placement |= {"route": "straight", "area_m": _outline(centres_m, radar, LANE_MARGIN_M)}
    return placement


def _outline(centres_m: NDArray[Any], radar: Radar, margin_m: float) -> list[list[float]]:
    """An octagon around most of the positions, within the radar's reach."""
    floor_m = (centres_m @ np.array(radar.assumed_mount.rotation))[:, :2]
    floor_m = floor_m * (1 + SKIN_M / np.linalg.norm(floor_m, axis=1, keepdims=True).clip(0.1))
    major = np.linalg.eigh(np.cov(floor_m.T))[1][:, 1]
    angles = np.arctan2(major[1], major[0]) + np.arange(8) * np.pi / 4
    normals = np.column_stack([np.cos(angles), np.sin(angles)])
    edges_m = np.quantile(floor_m @ normals.T, 1 - STRAY_SHARE, axis=0) + margin_m
    deepest = floor_m[np.argmax((edges_m - floor_m @ normals.T).min(axis=1))]
    corners = HalfspaceIntersection(np.column_stack([normals, -edges_m]), deepest).intersections
    corners[:, 1] = corners[:, 1].clip(0.5)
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
    probe = radar.changed(detection={"threshold_db": 10, "window": 8, "noise_shift": 3})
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
