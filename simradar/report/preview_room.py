"""A recording as it lay in its room, whatever the radar's mount: the scene, and a picture of all of it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy.spatial import ConvexHull

from simradar.data.recording import Recording
from simradar.report.page import new_figure
from simradar.scene.furnishing import BuiltIn
from simradar.scene.solids import Solids

TALLEST_M = 2.0
VIEWS = {"From above": (0, 1), "From the side": (1, 2)}
_AXES = ("x, right (m)", "y, forward (m)", "z, up (m)")


@dataclass(frozen=True)
class RoomView:
    """In the room frame, or in the radar's if the mount is not known."""

    radar_m: NDArray[np.float64]  # (3,)
    points_m: NDArray[np.float64] | None  # (total, 3)
    joints_m: NDArray[np.float64] | None  # (frame, person, joint, 3)
    boxes_m: NDArray[np.float64]  # (box, corner, 3), of the furniture

    @classmethod
    def of(cls, recording: Recording) -> Self:
        mount = recording.mount
        radar_m = np.array([0, 0, mount.height_m if mount else 0.0])
        rotation = np.array(mount.rotation) if mount else np.eye(3)
        points_m, joints_m = (
            None if seen is None else seen[..., :3] @ rotation + radar_m
            for seen in (recording.points, recording.joints_m)
        )
        entries = (recording.recipe or {}).get("furniture", ())
        pieces = [BuiltIn.checked(entry).piece(np.random.default_rng(0)) for entry in entries]
        return cls(radar_m, points_m, joints_m, Solids.of(pieces).corners_m)

    @property
    def bounds_m(self) -> NDArray[np.float64]:
        """(2, 3). Ghosts land far away, so the view fits the skeleton where there is one."""
        shown = [np.reshape(a, (-1, 3)) for a in (self.joints_m, self.points_m) if a is not None and a.size]
        spans_m = [np.nanquantile(a, [0.02, 0.98], axis=0) for a in shown[:1]]
        if self.joints_m is None and spans_m:
            spans_m[0][:, 2] = spans_m[0][:, 2].clip(*(self.radar_m[2] + np.array([-1, 1]) * TALLEST_M))
        held_m = np.vstack([*spans_m, self.radar_m, np.zeros(3), self.boxes_m.reshape(-1, 3)])
        return np.array([held_m.min(axis=0) - 0.4, held_m.max(axis=0) + 0.4])

    def outlines_m(self, axes: tuple[int, int]) -> list[NDArray[np.float64]]:
        """Each box's outline (corner, 2), seen along the third axis."""
        return [flat_m[ConvexHull(flat_m).vertices] for flat_m in self.boxes_m[..., axes]]

    def figure(self) -> Figure:
        """The furniture, every point, and the way that each person's first joint went."""
        figure, bounds_m = new_figure(height_in=3.6), self.bounds_m
        for panel, (title, axes) in zip(figure.subplots(1, 2), VIEWS.items(), strict=True):
            for outline_m in self.outlines_m(axes):
                panel.fill(*outline_m.T, facecolor="#d9c7a866", edgecolor="#a08a60")
            if self.points_m is not None:
                panel.plot(*self.points_m[:, axes].T, ".", color="#0072b2", markersize=2, alpha=0.35)
            if self.joints_m is not None:
                panel.plot(*(self.joints_m[:, :, 0, axis] for axis in axes), color="#d7301f")
            panel.plot(*self.radar_m[list(axes)], "ks")
            panel.set(title=title, aspect="equal", xlabel=_AXES[axes[0]], ylabel=_AXES[axes[1]])
            panel.set(xlim=bounds_m[:, axes[0]], ylim=bounds_m[:, axes[1]])
        return figure
