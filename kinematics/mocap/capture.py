"""What every reader gives: our joints frame by frame, still in the file's own unit and axes."""

from dataclasses import dataclass

import numpy as np

from kinematics.body.skeleton import HIP, JOINTS, RIGHT, SHOULDER
from kinematics.mocap.notes import Notes

LARGEST_BYTES = 200_000_000
# The pelvis and the neck are taken midway between the hips and between the shoulders.
MAPPED_JOINTS = JOINTS[2:]
_RATES_HZ = (9.9, 1000.1)
_SHORTEST_S, _LONGEST_S = 0.5, 3600.0


@dataclass(frozen=True, eq=False)
class Capture:
    format: str  # for people to read
    joints: np.ndarray  # (frame, joint, 3); a toe that the file lacks lies on its ankle
    frame_s: float
    rest: np.ndarray | None = None  # (joint, 3): a pose that is probably upright
    usual_up: str | None = None  # of this format
    may_be_mirrored: bool = False
    pinned: bool = False  # the joints are given about the body, not the room
    filmed: bool = False  # estimated by a camera, which may be tilted, and whose joints jitter


def our_joints(mapped: np.ndarray) -> np.ndarray:
    """(frame, joint, 3) from the positions of `MAPPED_JOINTS`."""
    middles = [mapped[:, [joint - 2, joint - 2 + RIGHT]].mean(axis=1) for joint in (HIP, SHOULDER)]
    return np.concatenate([np.stack(middles, axis=1), mapped], axis=1, dtype=float)


def checked_frame_s(notes: Notes, stated_s: float | None, frames: int, called: str = "a frame") -> float:
    """The time between frames: the user's, or else the file's."""
    if notes.frame_rate_hz is not None:
        stated_s, called = 1 / (notes.frame_rate_hz or np.inf), "at this frame rate, a frame"
    if stated_s is None:
        raise notes.ask("it does not say how many frames make a second", "frame_rate_hz", 30)
    if not 1 / _RATES_HZ[1] <= stated_s <= 1 / _RATES_HZ[0]:
        raise notes.error(f"{called} lasts {stated_s:g} s; use 10 to 1000 frames a second")
    checked_seconds(notes, frames, stated_s)
    return stated_s


def checked_seconds(notes: Notes, frames: int, frame_s: float) -> float:
    if not _SHORTEST_S <= (seconds := (frames - 1) * frame_s) <= _LONGEST_S:
        raise notes.error(f"use a clip that lasts from {_SHORTEST_S} to {_LONGEST_S:g} s")
    return seconds
