"""People in a room, in front of a radar, as echo paths."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from kinematics import JOINTS, SEGMENTS, Motion, segment_poses
from simradar.radar import Radar
from simradar.radar.antenna import leg_gains
from simradar.radar.paths import GHOST, ROOM, EchoPaths, knot_times_s, pattern_tables
from simradar.scene.body import Scatterers
from simradar.scene.room import Layout, Mirror
from simradar.scene.shadows import transmission

GHOST_STRIDE = 4  # ghosts are too faint for fewer, stronger skin points to show
KNOTS_PER_BATCH = 48  # spreads Python's overhead, yet stays in the cache
NEGLIGIBLE = 0.1  # a path under this share of the noise in its range-Doppler cell is left out
Legs = tuple[NDArray[np.float64], NDArray[np.float32]]  # points (time, point, 3) and their one-way gains


class Scene:
    def __init__(
        self,
        radar: Radar,
        layout: Layout,
        motions: Sequence[Motion] = (),
        body: Scatterers | None = None,
        *,
        signal_gain: float = 1.0,
        mirrors: Sequence[Mirror] = (),
        body_shadows: bool = True,
        room_shadows: bool = True,
    ) -> None:
        self._radar, self.motions, self._body, self._mirrors = radar, motions, body, mirrors
        self._body_shadows, self._room_shadows = body_shadows, room_shadows
        self._eye_m = np.array([0, 0, radar.assumed_mount.height_m])
        self._view = np.array(radar.assumed_mount.rotation)
        self._knots_s, self._pattern = knot_times_s(radar), pattern_tables(radar)
        self._counts = radar.echo_counts * signal_gain
        self._faintest = NEGLIGIBLE * radar.noise_counts / np.sqrt(radar.chirp.samples * radar.frame.loops)

        self._room_m = np.ascontiguousarray(layout.reflectors_m.T, np.float32)
        still_m = self.to_radar_frame(layout.reflectors_m)
        self._still_gains = leg_gains(still_m, self._pattern) * (layout.rcs_m2**0.25).astype(np.float32)
        knots, index = len(self._knots_s), np.arange(len(still_m), dtype=np.int32)
        amplitude = np.tile(np.float32(self._counts) * self._still_gains**2, (knots, 1))
        self.still = EchoPaths(
            np.tile(still_m, (knots, 1, 1)), index, index, amplitude, np.full_like(index, ROOM)
        )
        if body is not None:
            self._route_paths(body)

    def _route_paths(self, body: Scatterers) -> None:
        """Pair up the legs. Points are listed as: the bodies, each mirror's image of them, the room."""
        self._ghost_body, kept, boost = body.thinned(GHOST_STRIDE)
        direct = np.arange(len(body.part))
        routes: list[tuple[NDArray[Any], ...]] = [
            (direct, direct, np.ones(len(direct)), body.part // len(SEGMENTS))
        ]
        for mirror in range(len(self._mirrors)):
            image = len(direct) + mirror * len(kept) + np.arange(len(kept))
            pairs = (kept, image), (image, kept), (image, image)
            routes += [(there, back, boost, np.full(len(kept), GHOST)) for there, back in pairs]
        if self._room_shadows:  # a shadow is the missing part of a still echo, so it is added with a minus
            room = len(direct) + len(self._mirrors) * len(kept) + self.still.outbound
            routes.append((room, room, -np.ones(len(room)), np.full(len(room), ROOM)))
        outbound, inbound, weight, owner = map(np.concatenate, zip(*routes, strict=True))
        self._routes = np.array([outbound, inbound, owner], np.int32)
        self._weights = (weight * self._counts).astype(np.float32)

    def to_radar_frame(self, room_m: NDArray[np.float64]) -> NDArray[np.float64]:
        return (room_m - self._eye_m) @ self._view.T

    def joints_m(self, time_s: NDArray[np.float64]) -> NDArray[np.float64]:
        """(time, person, joint, 3), in the room frame."""
        return np.stack([motion.joints_m(time_s) for motion in self.motions], axis=1)

    def moving(self, frames: int) -> Iterator[EchoPaths]:
        """What changes, for each frame in turn. Add `still` to it."""
        knots = len(self._knots_s)
        if self._body is None:
            nothing = np.empty(0, np.int32)
            empty = EchoPaths(
                np.empty((knots, 0, 3)), nothing, nothing, np.empty((knots, 0), np.float32), nothing
            )
            yield from (empty for _ in range(frames))
            return
        batch = max(1, KNOTS_PER_BATCH // knots)
        for first in range(0, frames, batch):
            starts_s = np.arange(first, min(first + batch, frames)) * self._radar.frame.period_s
            points_m, gains = self._legs(self._body, (starts_s[:, None] + self._knots_s).ravel())
            for start in range(0, len(points_m), knots):
                span = slice(start, start + knots)
                amplitude, routes = _audible(gains[span], self._routes, self._weights, self._faintest)
                yield EchoPaths(points_m[span], routes[0], routes[1], amplitude, routes[2])

    def _legs(self, body: Scatterers, time_s: NDArray[np.float64]) -> Legs:
        centres_m, rotations = segment_poses(self.joints_m(time_s).reshape(-1, len(JOINTS), 3))
        poses = centres_m.reshape(len(time_s), -1, 3), rotations.reshape(len(time_s), -1, 3, 3)

        def seen(scatterers: Scatterers, eye_m: NDArray[np.float64], view: NDArray[np.float64]) -> Legs:
            points_m, roots = scatterers.seen_from(eye_m, view, *poses, self._body_shadows)
            return points_m, roots * leg_gains(points_m.reshape(-1, 3), self._pattern).reshape(roots.shape)

        legs = [seen(body, self._eye_m, self._view)]
        for mirror in self._mirrors:
            eye_m = mirror.image(self._eye_m)
            points_m, gains = seen(
                self._ghost_body, eye_m, self._view * np.where(np.arange(3) == mirror.axis, -1, 1)
            )
            ray_m = poses[0] - eye_m
            cosine = abs(ray_m[..., mirror.axis]) / np.sqrt(np.einsum("tpd,tpd->tp", ray_m, ray_m))
            bounce = mirror.reflection(cosine.astype(np.float32), self._radar.wavelength_m)
            legs.append((points_m, gains * bounce[:, self._ghost_body.part]))
        if self._room_shadows:
            clear = transmission(self._room_m, self._eye_m, *poses, body.semi_axes_m)
            still_m = np.broadcast_to(self.still.points_m[0], (*clear.shape, 3))
            legs.append((still_m, self._still_gains * np.sqrt(np.maximum(0, 1 - clear * clear))))
        points, all_gains = zip(*legs, strict=True)
        return np.concatenate(points, axis=1), np.concatenate(all_gains, axis=1, dtype=np.float32)


@njit(cache=True, fastmath=True, nogil=True)
def _audible(
    gains: NDArray[np.float32], routes: NDArray[np.int32], weights: NDArray[np.float32], faintest: float
) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
    """Amplitudes (knot, path) and routes (3, path) of the paths that are strong enough to matter."""
    amplitude = np.empty((len(gains), len(weights)), np.float32)
    peak = np.zeros(len(weights), np.float32)
    for knot in range(len(gains)):
        for path in range(len(weights)):
            there, back = np.uint32(routes[0, path]), np.uint32(routes[1, path])
            amplitude[knot, path] = weights[path] * gains[knot, there] * gains[knot, back]
            peak[path] = max(peak[path], abs(amplitude[knot, path]))
    kept = np.flatnonzero(peak > faintest)
    return np.ascontiguousarray(amplitude[:, kept]), np.ascontiguousarray(routes[:, kept])
