"""Jumping on the spot, from quick small hops to single jumps with a rest between."""

import numpy as np

from kinematics.activities import stand
from kinematics.activities._footwork import hop, relocate, roam
from kinematics.activity import Exercise, Style
from kinematics.curves import cycles, wander
from kinematics.pose import Pose


def animate(style: Style, time_s: np.ndarray) -> Pose:
    rng = style.rng
    pose = stand.animate(style, time_s)
    # Four in five bounce without a break.
    tempo = style.uniform("jump tempo", 0.0, 1.0)
    usual_period_s = float(np.interp(tempo, [0.0, 0.8, 1.0], [0.42, 0.85, 1.6]))
    period_s = usual_period_s * (1 + 0.03 * wander(time_s, rng, 1.5))
    flight_s = min(usual_period_s, 0.75) * style.uniform("jump flight share", 0.24, 0.54)
    flight_s = flight_s * (1 + 0.05 * wander(time_s, rng, 1.0))
    phase = cycles(period_s, rng)
    course_m = roam(time_s, rng, style.uniform("hop drift", 0.02, 0.16), 2.0)
    course_m += relocate(style, time_s, 0.55)
    crouch_m = hop(pose, phase, period_s, flight_s, course_m)
    pose.lean += style.uniform("jump bow", 0.3, 2.0) * crouch_m

    swing = max(0.0, style.uniform("jump arm swing", -0.2, 1.0)) ** 2 * min(usual_period_s, 0.9)
    raised = np.cos(2 * np.pi * (phase - 0.4 * flight_s / period_s))
    pose.arm_forward += (0.03 + 0.8 * swing) * (raised + 0.3)
    pose.elbow += np.radians(style.uniform("jump elbow", 0, 85)) + 0.3 * swing * (1 + raised)
    pose.arm_outward += style.uniform("jump arm spread", 0.0, 0.15)
    return pose


ACTIVITY = Exercise(animate)
