"""A person's movement over one recording, to be read at any instant."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from kinematics.body import skeleton
from kinematics.body.subject import Subject
from kinematics.curves import RATE_HZ, spline
from kinematics.errors import KinematicsError
from kinematics.furniture import Piece
from kinematics.script import Script

MARGIN_S = 0.3  # a motion runs this long before 0 and after its end
_WALKING_MPS = 0.15


@dataclass(frozen=True)
class GaitTruth:
    """Means over the time spent under way, turns included."""

    speed_mps: float
    cadence_hz: float  # steps, not strides, per second
    stride_length_m: float  # two steps
    asymmetry: float  # 1 - the slower foot's mean peak forward speed / the faster foot's


@dataclass(frozen=True, eq=False)
class Motion:
    """Knots (k, channel) from `-MARGIN_S` on, and the solver that turns them into joints.

    `progress` (2, k) is the speed along the path and the steps per second. `furniture` is all that stands
    in the room while it lasts: what it was given, and what its activities brought along to sit or lie on.
    People who move together have the same.
    """

    subject: Subject
    script: Script
    knots: np.ndarray = field(repr=False)
    solve: Callable[[Subject, np.ndarray], np.ndarray] = field(repr=False)
    progress: np.ndarray | None = field(default=None, repr=False)
    furniture: tuple[Piece, ...] = ()

    @property
    def seconds(self) -> float:
        return self.script.seconds

    def joints_m(self, time_s: np.ndarray) -> np.ndarray:
        """(t, joint, 3) in the room frame, with continuous velocity and acceleration."""
        position = (np.atleast_1d(np.asarray(time_s, dtype=np.float64)) + MARGIN_S) * RATE_HZ
        if np.isnan(position).any():
            raise KinematicsError("times must be numbers, not NaN")
        return self.solve(self.subject, spline(self.knots, position))

    def activity_at(self, time_s: np.ndarray) -> np.ndarray:
        """The activity's name at each time."""
        return self.script.activity_at(time_s)

    def gait(self, start_s: float = 0.0, end_s: float | None = None) -> GaitTruth | None:
        """The truth for gait measures, or None with under a second of travel in that time."""
        if self.progress is None:
            return None
        end_s = self.seconds if end_s is None else min(end_s, self.seconds)
        time_s = np.arange(max(start_s, 0.0), end_s, 1 / RATE_HZ)
        knots = np.rint((time_s + MARGIN_S) * RATE_HZ).astype(np.intp)
        forward_mps, step_rate_hz = self.progress[:, knots]
        under_way = (forward_mps > _WALKING_MPS) & (step_rate_hz > 0)
        if under_way.sum() < RATE_HZ:
            return None
        velocity_mps = (self.joints_m(time_s + 5e-4) - self.joints_m(time_s - 5e-4)) / 1e-3
        ankles = [skeleton.ANKLE, skeleton.ANKLE + skeleton.RIGHT]
        foot_mps = velocity_mps[under_way][:, ankles, :2] @ [1, 1j]
        stride = (np.cumsum(step_rate_hz[under_way]) / (2 * RATE_HZ)).astype(np.intp)
        starts = np.unique(stride, return_index=True)[1]
        # Only speed along the stride counts: a lame foot that is swung round is no quicker for that.
        along = np.exp(-1j * np.angle(np.add.reduceat(foot_mps, starts)))
        peaks_mps = np.maximum.reduceat((foot_mps * along[stride]).real, starts)
        slower, faster = np.sort(peaks_mps[: max(1, stride[-1])].mean(axis=0))  # whole strides, if any
        speed_mps, cadence_hz = forward_mps[under_way].mean(), step_rate_hz[under_way].mean()
        return GaitTruth(
            float(speed_mps),
            float(cadence_hz),
            float(2 * speed_mps / cadence_hz),
            float(1 - slower / faster),
        )


def knot_times_s(seconds: float, margin_s: float = MARGIN_S) -> np.ndarray:
    """The planning grid of a recording, with a margin on either side."""
    margin = round(margin_s * RATE_HZ)
    return np.arange(-margin, np.ceil(seconds * RATE_HZ) + margin + 1) / RATE_HZ
