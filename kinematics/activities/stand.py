"""Standing: breathing, postural sway and idle arms. The other exercises start from it."""

import numpy as np

from kinematics.activity import Exercise, Style
from kinematics.curves import cycles, wander
from kinematics.pose import OUTWARD, Pose


def animate(style: Style, time_s: np.ndarray) -> Pose:
    subject, rng = style.subject, style.rng
    pose = Pose(subject, len(time_s))
    pose.ankle_m[:, 1] = OUTWARD * style.uniform("stance width", 0.07, 0.14)
    pose.foot_yaw[:] = OUTWARD * np.radians(style.normal("toe out", 9.0, 4.0, 2.0))

    sway_m = style.uniform("standing sway", 0.002, 0.008)
    pose.pelvis_m[0] = 0.03 + sway_m * wander(time_s, rng, 1.5)
    pose.pelvis_m[1] = 0.6 * sway_m * wander(time_s, rng, 2.0)
    pose.lean[:] = np.radians(style.normal("stoop", 1.5, 2.5, 0.8))
    pose.lean += sway_m * wander(time_s, rng, 1.5)
    pose.nod[:] = np.radians(style.normal("head carriage", 6, 5, 3) + 2 * wander(time_s, rng, 2.0))

    # Parts are rigid, so the chest's rise is a rocking of the trunk.
    breath_s = style.uniform("breath period", 3.0, 5.5) * (1 + 0.08 * wander(time_s, rng, 5.0))
    chest_m = style.uniform("breath depth", 0.0015, 0.005)
    pose.lean += chest_m / (0.64 * subject.trunk_m) * np.sin(2 * np.pi * cycles(breath_s, rng))

    for angle in (*pose.arm_forward, *pose.elbow, pose.chest_yaw):
        angle += np.radians(1.2) * wander(time_s, rng, 1.5)
    return pose


ACTIVITY = Exercise(animate)
