"""People in a room, in front of a radar, as echo paths."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from kinematics import JOINTS, SEGMENTS, Motion, Piece, segment_poses
from simradar.radar import Radar
from simradar.radar.antenna import leg_gains
from simradar.radar.paths import GHOST, ROOM, EchoPaths, knot_times_s, pattern_tables
from simradar.scene.body import Scatterers
from simradar.scene.movers import Mover
from simradar.scene.room import Layout, Mirror
from simradar.scene.shadows import hide, moving_transmission, transmission
from simradar.scene.solids import Solids

GHOST_STRIDE = 4  # ghosts are too faint for fewer, stronger skin points to show
KNOTS_PER_BATCH = 48  # spreads Python's overhead, yet stays in the cache
NEGLIGIBLE = 0.1  # a path under this share of the noise in its range-Doppler cell is left out
Legs = tuple[NDArray[np.float64], NDArray[np.float32]]  # points (time, point, 3) and their one-way gains
Poses = tuple[NDArray[np.float64], NDArray[np.float64]]  # each part's centre and rotation, over time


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
        furniture: Sequence[Piece] = (),
        furniture_shadows: bool = True,
        movers: Sequence[Mover] = (),
    ) -> None:
        """The echoes of `furniture` are among the layout's; here it only hides things."""
        self.furniture, self.movers = tuple(furniture), tuple(movers)
        self._solids = Solids.of(furniture if furniture_shadows else ())
        self._mirrored_solids = [self._solids.with_image(mirror.axis, mirror.at_m) for mirror in mirrors]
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
        hide(self._still_gains, self._room_m, self._eye_m, self._solids)
        knots, index = len(self._knots_s), np.arange(len(still_m), dtype=np.int32)
        amplitude = np.tile(np.float32(self._counts) * self._still_gains**2, (knots, 1))
        self.still = EchoPaths(
            np.tile(still_m, (knots, 1, 1)), index, index, amplitude, np.full_like(index, ROOM)
        )
        self._route_paths()

    def _route_paths(self) -> None:
        """Pair up the legs. Points are listed as: the bodies, their mirror images, the room, the movers."""
        routes = self._body_routes(self._body) if self._body else []
        first = 1 + max((there.max(initial=-1) for there, *_ in routes), default=-1)
        moved = first + np.arange(sum(mover.count for mover in self.movers))
        routes.append((moved, moved, np.ones(len(moved)), np.full(len(moved), ROOM)))
        outbound, inbound, weight, owner = map(np.concatenate, zip(*routes, strict=True))
        self._routes = np.array([outbound, inbound, owner], np.int32)
        self._weights = (weight * self._counts).astype(np.float32)

    def _body_routes(self, body: Scatterers) -> list[tuple[NDArray[Any], ...]]:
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
        return routes

    def to_radar_frame(self, room_m: NDArray[np.float64]) -> NDArray[np.float64]:
        return (room_m - self._eye_m) @ self._view.T

    def joints_m(self, time_s: NDArray[np.float64]) -> NDArray[np.float64]:
        """(time, person, joint, 3), in the room frame."""
        return np.stack([motion.joints_m(time_s) for motion in self.motions], axis=1)

    def moving(self, frames: int) -> Iterator[EchoPaths]:
        """What changes, for each frame in turn. Add `still` to it."""
        knots = len(self._knots_s)
        if self._body is None and not self.movers:
            nothing = np.empty(0, np.int32)
            empty = EchoPaths(
                np.empty((knots, 0, 3)), nothing, nothing, np.empty((knots, 0), np.float32), nothing
            )
            yield from (empty for _ in range(frames))
            return
        batch = max(1, KNOTS_PER_BATCH // knots)
        for first in range(0, frames, batch):
            starts_s = np.arange(first, min(first + batch, frames)) * self._radar.frame.period_s
            points_m, gains = self._legs((starts_s[:, None] + self._knots_s).ravel())
            for start in range(0, len(points_m), knots):
                span = slice(start, start + knots)
                amplitude, routes = _audible(gains[span], self._routes, self._weights, self._faintest)
                yield EchoPaths(points_m[span], routes[0], routes[1], amplitude, routes[2])

    def _legs(self, time_s: NDArray[np.float64]) -> Legs:
        legs: list[Legs] = []
        poses = np.empty((len(time_s), 0, 3)), np.empty((len(time_s), 0, 3, 3))
        if self._body:
            centres_m, rotations = segment_poses(self.joints_m(time_s).reshape(-1, len(JOINTS), 3))
            poses = centres_m.reshape(len(time_s), -1, 3), rotations.reshape(len(time_s), -1, 3, 3)
            legs += self._body_legs(self._body, poses)
        legs += [self._mover_legs(mover, time_s, poses) for mover in self.movers]
        points, gains = zip(*legs, strict=True)
        return np.concatenate(points, axis=1), np.concatenate(gains, axis=1, dtype=np.float32)

    def _gains(self, points_m: NDArray[np.float64]) -> NDArray[np.float32]:
        return leg_gains(points_m.reshape(-1, 3), self._pattern).reshape(points_m.shape[:2])

    def _mover_legs(self, mover: Mover, time_s: NDArray[np.float64], poses: Poses) -> Legs:
        room_m, rcs_m2 = mover.scatterers(time_s, self._eye_m)
        targets_m = np.ascontiguousarray(room_m.transpose(0, 2, 1), np.float32)
        semi_axes_m = self._body.semi_axes_m if self._body and self._room_shadows else np.empty((0, 3))
        clear = moving_transmission(targets_m, self._eye_m, *poses, semi_axes_m, self._solids)
        points_m = self.to_radar_frame(room_m)
        return points_m, self._gains(points_m) * clear * np.sqrt(np.sqrt(rcs_m2, dtype=np.float32))

    def _body_legs(self, body: Scatterers, poses: Poses) -> list[Legs]:
        def seen(
            scatterers: Scatterers, eye_m: NDArray[np.float64], view: NDArray[np.float64], solids: Solids
        ) -> Legs:
            points_m, roots = scatterers.seen_from(eye_m, view, *poses, self._body_shadows, solids)
            return points_m, roots * self._gains(points_m)

        legs = [seen(body, self._eye_m, self._view, self._solids)]
        for mirror, solids in zip(self._mirrors, self._mirrored_solids, strict=True):
            eye_m, flip = mirror.image(self._eye_m), np.where(np.arange(3) == mirror.axis, -1, 1)
            points_m, gains = seen(self._ghost_body, eye_m, self._view * flip, solids)
            ray_m = poses[0] - eye_m
            cosine = abs(ray_m[..., mirror.axis]) / np.sqrt(np.einsum("tpd,tpd->tp", ray_m, ray_m))
            bounce = mirror.reflection(cosine.astype(np.float32), self._radar.wavelength_m)
            legs.append((points_m, gains * bounce[:, self._ghost_body.part]))
        if self._room_shadows:
            clear = transmission(self._room_m, self._eye_m, *poses, body.semi_axes_m)
            still_m = np.broadcast_to(self.still.points_m[0], (*clear.shape, 3))
            legs.append((still_m, self._still_gains * np.sqrt(np.maximum(0, 1 - clear * clear))))
        return legs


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
