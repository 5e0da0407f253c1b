"""Whether someone who is no longer seen is still there.

Clutter removal hides whoever keeps still, and without it they become background. So a person is gone only
if they were last seen walking on: through a door, or out of the radar's view.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from simradar.tracking.fragments import Fragment
from simradar.tracking.paths import LOST_S, SAME_SPOT_M
from simradar.tracking.plan import AT_RIM, UP

HOLD_S = 20.0  # for something that was hardly seen to move
PROOF_S = (1.0, 3.0)  # of movement keep a place for good: alone, and beside someone stronger
WAY_S, WAY_M = 5.0, 1.3  # a walk covers this much; turning over in bed does not
PARTING_S, LAST_STEP_S = 2.5, 0.5
SLOWEST_WALK_MPS, USUAL_WALK_MPS = 0.25, 1.2
SLOWED = 0.6  # of their speed before
DROP_M = 0.4  # sitting down lowers the top of a body by about this much
JOLT_MPS = 0.8  # a change in Doppler that a steady walk does not make
QUIET_SHARE = 0.3  # of the frames show movement

Place = tuple[float, float]  # on the tracker's plan


@dataclass(frozen=True)
class Stay:
    """How someone's time in a cloud begins and ends."""

    came_m: Place
    waits_m: Place | None  # None if they were last seen walking on
    seen_until: int  # a frame
    moved_s: float
    proven: bool  # whether they moved enough to be no passing echo
    quiet: bool  # whether they hardly move at the cloud's end

    @classmethod
    def of(cls, person: Fragment, stronger: Sequence[Fragment], frames: int) -> Self:
        rate_hz, path = person.frame_rate_hz, person.path
        moved = person.start + np.flatnonzero(person.moving)
        return cls(
            came_m=(path[0, 0], path[0, 1]),
            waits_m=(path[-1, 0], path[-1, 1]) if stays(person) else None,
            seen_until=person.stop,
            moved_s=len(moved) / rate_hz,
            proven=len(moved) >= PROOF_S[any(map(person.overlaps, stronger))] * rate_hz,
            quiet=bool(np.sum(moved >= frames - LOST_S * rate_hz) < QUIET_SHARE * LOST_S * rate_hz),
        )

    def until(self, frame_rate_hz: float) -> float:
        """The frame up to which they are taken to be there."""
        if self.waits_m is None:
            return self.seen_until
        return math.inf if self.proven else self.seen_until + round(HOLD_S * frame_rate_hz)


def stays(fragment: Fragment) -> bool:
    """Whether it was going nowhere, slowed down, went down or lurched, when it was last seen."""
    rate_hz = fragment.frame_rate_hz
    last = fragment.part(int(np.searchsorted(fragment.frames, fragment.stop - WAY_S * rate_hz)))
    parting = round(PARTING_S * rate_hz)
    away_m = np.hypot(*(last.path[:, :2] - last.path[-1, :2]).T)
    if away_m.max() < WAY_M or away_m[-parting:].max() < SLOWEST_WALK_MPS * PARTING_S:
        return True
    speed_mps = np.hypot(*last.path[-parting:, 2:].T)
    ending_mps = speed_mps[-max(1, round(LAST_STEP_S / 2 * rate_hz)) :].mean()
    if ending_mps < max(SLOWEST_WALK_MPS, SLOWED * min(np.median(speed_mps), USUAL_WALK_MPS)):
        return True
    ago_s, radial_mps, up_m = (last.stop - 1 - last.frames) / rate_hz, last.points[:, 3], last.points[:, UP]
    end, before = ago_s < LAST_STEP_S, (ago_s >= LAST_STEP_S) & (ago_s < 3 * LAST_STEP_S)
    if not before.any():
        return True
    now_mps, then_mps = radial_mps[end].mean(), radial_mps[before].mean()
    # Whoever walks out from under a radar is lost head first, which only looks like going down.
    steady = 0 < then_mps * 0.7 < now_mps < then_mps * 1.4 and now_mps > SLOWEST_WALK_MPS
    if steady and ending_mps > 0.8 * np.median(speed_mps) and last.points[end, AT_RIM].mean() > 0.5:
        return False
    dropped = np.quantile(up_m[~end], 0.8) - np.quantile(up_m[ago_s < LAST_STEP_S / 2], 0.8) > DROP_M
    return bool(dropped or abs(now_mps - then_mps) > JOLT_MPS)


def waiting_at(place_m: Place, waiting_m: Sequence[Place]) -> int | None:
    """Which of those who wait unseen it is that starts to move at this place, if any."""
    apart_m = [math.dist(place_m, other_m) for other_m in waiting_m]
    return int(np.argmin(apart_m)) if apart_m and min(apart_m) < SAME_SPOT_M else None
