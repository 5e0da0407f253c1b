"""Where our joints lie in the arrays that other tools write."""

from dataclasses import dataclass, replace

import numpy as np

from kinematics.body.skeleton import ANKLE, ELBOW, HIP, KNEE, NECK, PARENTS, RIGHT, SHOULDER, WRIST
from kinematics.mocap.capture import our_joints

Limbs = tuple[int, ...]  # hip, knee, ankle, toe, shoulder, elbow, wrist; the ankle again if there is no toe


@dataclass(frozen=True)
class Layout:
    title: str
    sizes: tuple[int, ...]  # how many joints an array may have
    head: tuple[int, ...]  # its middle is the mean of these
    left: Limbs
    right: Limbs
    rate_hz: float | None = None  # where all files have the same
    up: str | None = None
    filmed: bool = False

    def pick(self, positions: np.ndarray) -> np.ndarray:
        """Our joints (frame, joint, 3) from all of the layout's."""
        head = positions[:, self.head].mean(axis=1, keepdims=True, dtype=float)
        return our_joints(np.concatenate([head, positions[:, self.left + self.right]], axis=1))


_SMPL = Layout(
    "SMPL", (22, 24, 45, 52, 55, 73, 127, 144), (15,), (1, 4, 7, 10, 16, 18, 20), (2, 5, 8, 11, 17, 19, 21)
)
_KINECT = Layout(
    "Kinect v1", (20,), (3,), (12, 13, 14, 15, 4, 5, 6), (16, 17, 18, 19, 8, 9, 10), None, "y", True
)
# fmt: off
LAYOUTS = {
    "humanml3d": replace(_SMPL, title="HumanML3D", sizes=(22,), rate_hz=20.0, up="y"),
    "smpl": _SMPL,
    "kit": Layout("KIT-ML", (21,), (4,), (11, 12, 13, 14, 5, 6, 7), (16, 17, 18, 19, 8, 9, 10), 12.5, "y"),
    "kinect1": _KINECT,
    "kinect2": replace(_KINECT, title="Kinect v2", sizes=(25,)),
    "azure": Layout("Azure Kinect", (32,), (26,), (18, 19, 20, 21, 5, 6, 7), (22, 23, 24, 25, 12, 13, 14),
                    up="-y", filmed=True),
    "mediapipe": Layout("MediaPipe", (33,), (7, 8), (23, 25, 27, 31, 11, 13, 15),
                        (24, 26, 28, 32, 12, 14, 16), up="-y", filmed=True),
    "h36m": Layout("Human3.6M", (17,), (9, 10), (4, 5, 6, 6, 11, 12, 13), (1, 2, 3, 3, 14, 15, 16),
                   filmed=True),
    "coco": Layout("COCO", (17,), (3, 4), (11, 13, 15, 15, 5, 7, 9), (12, 14, 16, 16, 6, 8, 10), filmed=True),
    "simradar": Layout("simradar", (17,), (2,), tuple(range(3, 10)), tuple(range(10, 17)), up="z"),
}
# fmt: on

# The shortest and the longest that a bone may be, in leg lengths.
_PROPORTIONS = {
    NECK: (0.3, 1.0),
    HIP: (0.025, 0.28),
    KNEE: (0.35, 0.65),
    ANKLE: (0.35, 0.65),
    SHOULDER: (0.05, 0.4),
    ELBOW: (0.2, 0.52),
    WRIST: (0.17, 0.48),
}


def usual_layouts(size: int) -> list[str]:
    """The names of those that an array of so many joints may have. 22 joints are HumanML3D's."""
    return ["humanml3d"] if size == 22 else [name for name, one in LAYOUTS.items() if size in one.sizes]


def is_a_body(joints: np.ndarray) -> bool:
    """Whether our joints (frame, joint, 3) have a person's proportions, and bones that about keep them."""
    lengths = np.linalg.norm(joints - joints[:, PARENTS], axis=-1)
    usual = np.median(lengths, axis=0)
    scatter, leg = np.median(np.abs(lengths - usual), axis=0), usual[KNEE] + usual[ANKLE]
    return all(
        low * leg < usual[bone] < high * leg and scatter[bone] < 0.08 * leg
        for joint, (low, high) in _PROPORTIONS.items()
        for bone in (joint, joint + RIGHT * (joint >= HIP))
    )
