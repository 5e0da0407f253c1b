"""Jumping jacks: one hop opens the legs and raises the arms, the next closes them."""

import numpy as np

from kinematics.activities import stand
from kinematics.activities._footwork import hop, relocate, roam
from kinematics.activity import Exercise, Style
from kinematics.curves import cycles, ease, wander
from kinematics.pose import OUTWARD, Pose


def animate(style: Style, time_s: np.ndarray) -> Pose:
    rng = style.rng
    pose = stand.animate(style, time_s)
    hop_s = style.uniform("jack period", 0.8, 1.4) / 2 * (1 + 0.025 * wander(time_s, rng, 2.0))
    flight_s = style.uniform("jack flight", 0.15, 0.29) * (1 + 0.04 * wander(time_s, rng, 1.0))
    hops = 2 * cycles(2 * hop_s, rng)
    pose.ankle_m[:, 1] = OUTWARD * 0.07
    course_m = roam(time_s, rng, style.uniform("hop drift", 0.02, 0.16), 2.0)
    course_m += relocate(style, time_s, 0.3)
    crouch_m = hop(pose, hops, hop_s, flight_s, course_m)
    pose.lean += 0.5 * crouch_m

    # The feet start to part as they unload, a little before they leave the floor.
    lead = 0.06 / hop_s
    whole, part = np.divmod(hops + lead, 1.0)
    crossed = ease(part / (flight_s / hop_s + 2 * lead))
    apart = np.where(whole % 2 == 0, crossed, 1 - crossed)
    half_width_m = style.uniform("jack width", 0.14, 0.25) * style.subject.stature_m
    pose.ankle_m[:, 1] += OUTWARD * (half_width_m - 0.07) * apart
    pose.foot_yaw += OUTWARD * 0.2 * apart

    lag = style.uniform("jack arm timing", 0.55, 0.85)
    raised = (1 + np.cos(np.pi * (hops - lag))) / 2
    top = np.radians(style.uniform("jack reach", 85, 160) + 3 * wander(time_s, rng, 1.0))
    pose.arm_outward += np.radians(style.uniform("jack arm rest", 0, 15))
    pose.arm_outward += (top - pose.arm_outward) * raised
    pose.arm_forward += np.radians(style.uniform("jack arm plane", -15, 25)) * raised
    pose.arm_twist -= np.radians(style.uniform("jack arm twist", 55, 90)) * ease(0.3 + raised)
    pose.elbow += (np.pi - top) * style.uniform("jack elbow", 0.2, 0.9) * raised
    return pose


ACTIVITY = Exercise(animate)
