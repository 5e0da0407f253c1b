"""Random key poses of the arms, and the check that a hand can get from one to the next."""

import numpy as np

from kinematics.body import skeleton
from kinematics.body.subject import Subject
from kinematics.pose import Pose, solve_joints

# The lowest and highest degrees of an arm's handles: forward, outward, twist and elbow.
REGIONS = {
    "hanging": ((-4, 5, 0, 8), (8, 12, 25, 28)),
    "forward": ((55, 0, 0, 3), (125, 20, 30, 30)),
    "overhead by the front": ((135, -25, 0, 3), (182, 3, 30, 30)),
    "sideways": ((-10, 55, -50, 3), (30, 125, 0, 35)),
    "overhead by the side": ((-5, 130, -80, 3), (25, 178, -20, 40)),
    "level": ((-15, 70, -20, 3), (110, 100, 20, 100)),
    "hand up": ((0, 45, -100, 45), (45, 130, -55, 110)),
    "in front": ((0, 0, -25, 35), (65, 35, 65, 115)),
    "reaching": ((15, -15, 0, 5), (130, 45, 45, 70)),
    "at the face": ((35, 0, 10, 110), (95, 45, 50, 140)),
    "at the waist": ((-45, 15, 35, 30), (5, 50, 95, 100)),
    "anywhere": ((-40, 0, -90, 3), (90, 160, 80, 135)),
}
_CHECKS = np.linspace(0, 1, 7)[:, None, None, None]
_BACK_AND_INWARD = np.array([[-0.72, -0.62, 0.31], [-0.72, 0.62, 0.31]])  # no forearm points this way


def draw_arm(region: str, rng: np.random.Generator) -> np.ndarray:
    return np.radians(rng.uniform(*REGIONS[region]))


def set_arms(pose: Pose, arms: np.ndarray) -> None:
    """From angles (side, handle, t)."""
    pose.arm_forward[:], pose.arm_outward[:], pose.arm_twist[:], pose.elbow[:] = arms.swapaxes(0, 1)


def trace(subject: Subject, keys: np.ndarray) -> tuple[np.ndarray, bool]:
    """How far the busier wrist goes from each of keys (key, side, handle) to the next.

    Also whether both arms keep out of the trunk and the head on the way.
    """
    arms = (keys[:-1] + _CHECKS * np.diff(keys, axis=0)).reshape(-1, 2, 4)
    pose = Pose(subject, len(arms))
    set_arms(pose, np.moveaxis(arms, 0, -1))
    joints_m = solve_joints(subject, np.ascontiguousarray(pose.channels.T))
    elbow_m, wrist_m = (joints_m[:, [j, j + skeleton.RIGHT]] for j in (skeleton.ELBOW, skeleton.WRIST))
    forearm_m = wrist_m - elbow_m
    points_m = np.array([elbow_m + share * forearm_m for share in (0.0, 0.5, 1.0, 1.3)])
    across = points_m[..., :2] / subject.semi_axes_m[0, :2]
    in_trunk = (np.linalg.norm(across, axis=-1) < 1) & (points_m[..., 2] < joints_m[0, skeleton.NECK, 2])
    in_head = np.linalg.norm(points_m - joints_m[0, skeleton.HEAD], axis=-1) < subject.semi_axes_m[2, 0]
    wrenched = (forearm_m * _BACK_AND_INWARD).sum(axis=-1) > 0.8 * subject.forearm_m
    steps_m = np.linalg.norm(np.diff(wrist_m.reshape(len(_CHECKS), -1, 2, 3), axis=0), axis=-1)
    return steps_m.sum(axis=0).max(axis=-1), not (in_trunk.any() or in_head.any() or wrenched.any())
