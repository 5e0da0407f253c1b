"""Shadow boxing, from steady alternating punches on flat feet to bursts with weaving and footwork."""

import numpy as np

from kinematics.activities import stand
from kinematics.activities._footwork import relocate, roam, shuffle
from kinematics.activity import Exercise, Style
from kinematics.curves import RATE_HZ, ease, wander
from kinematics.pose import OUTWARD, Pose


def _punches(style: Style, time_s: np.ndarray) -> np.ndarray:
    """How far each arm is out, (2, t), from 0 in guard to about 1."""
    rng = style.rng
    gap_s = 0.28 + 0.55 * style.uniform("punch gap", 0.0, 1.0) ** 2
    out_s = min(style.uniform("punch duration", 0.18, 0.45), 0.8 * gap_s)
    burstiness = max(0.0, style.uniform("punch bursts", -1.5, 1.0))
    reach = np.zeros((2, len(time_s)))
    start_s, side = time_s[0], int(rng.integers(2))
    while start_s < time_s[-1]:
        this_out_s = out_s * rng.uniform(0.88, 1.15)
        back_s = this_out_s * rng.uniform(1.2, 1.7)
        first = int((start_s - time_s[0]) * RATE_HZ)
        span = slice(first, first + int((this_out_s + back_s) * RATE_HZ) + 3)
        since_s = time_s[span] - start_s
        shape = ease(since_s / this_out_s) - ease((since_s - this_out_s) / back_s)
        reach[side, span] += rng.uniform(0.85, 1.0) * shape * (1 - reach[side, span])
        start_s += gap_s * rng.uniform(0.88, 1.12)
        if rng.random() < 0.35 * burstiness:
            start_s += rng.uniform(0.3, 1.6)
        if rng.random() < 0.25 * burstiness:
            start_s += max(0.0, this_out_s + back_s - gap_s)
        else:
            side = 1 - side
    return reach.clip(0)  # rounding can leave it just below


def animate(style: Style, time_s: np.ndarray) -> Pose:
    rng = style.rng
    pose = stand.animate(style, time_s)
    reach = _punches(style, time_s)
    lead = 1 if style.habit("southpaw") < 1.2 else -1
    stagger_m = lead * style.uniform("boxing stagger", 0.0, 0.22)
    pose.ankle_m[:, 0] += OUTWARD * stagger_m
    pose.ankle_m[:, 1] = OUTWARD * style.uniform("boxing width", 0.12, 0.22)
    pose.pelvis_yaw -= 1.5 * stagger_m

    liveliness = style.uniform("boxing footwork", 0.2, 1.1) ** 2
    pose.pelvis_m[0] += 0.03 * liveliness * wander(time_s, rng, 0.3) + 0.02 * reach.sum(axis=0)
    pose.pelvis_m[1] += 0.035 * liveliness * wander(time_s, rng, 0.4)
    pose.pelvis_m[2] -= 0.015 + liveliness * (0.06 + 0.015 * wander(time_s, rng, 0.2))
    roaming_m = max(0.0, style.uniform("boxing roaming", -0.12, 0.3))
    course_m = roam(time_s, rng, roaming_m, style.uniform("boxing roaming time", 0.45, 0.9))
    course_m += relocate(style, time_s, 0.3)
    shuffle(pose, course_m, style.uniform("boxing stride", 0.45, 0.7), rng)
    pose.side_lean += 0.06 * liveliness * wander(time_s, rng, 0.4)
    pose.lean += style.uniform("boxing lean", 0.0, 0.1) * (1 + reach.sum(axis=0))

    turn = style.uniform("punch turn", 0.15, 0.75) * (reach[1] - reach[0])
    pose.chest_yaw += turn - stagger_m
    pose.pelvis_yaw += 0.4 * turn
    pose.side_lean += style.uniform("punch rock", -0.05, 0.25) * turn
    guard = np.radians(style.uniform("guard height", 0, 40))
    target = np.radians(style.uniform("punch height", 68, 95)) + pose.lean
    pose.arm_forward += guard + (target - guard) * reach
    pose.arm_outward += style.uniform("punch flare", 0.0, 0.35) * reach
    pose.arm_twist += 0.3
    folded, opened = np.radians([style.uniform("guard", 105, 135), style.uniform("punch", 5, 45)])
    pose.elbow[:] = folded + (opened - folded) * reach**1.6
    return pose


ACTIVITY = Exercise(animate)
