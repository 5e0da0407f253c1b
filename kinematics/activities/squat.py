"""Squatting and standing up, from quick dips to the slow, held squats of rehabilitation."""

import numpy as np

from kinematics.activities import stand
from kinematics.activity import Exercise, Style
from kinematics.curves import cycles, smooth, wander
from kinematics.pose import OUTWARD, Pose

# Degrees (forward, twist, elbow) when standing, and at the bottom.
_ARM_STYLES = (
    ((5, 0, 20), (85, 0, 10)),  # raised on the way down
    ((80, 0, 10), (90, 0, 10)),  # held out
    ((25, 40, 115), (45, 40, 110)),  # clasped before the chest
    ((0, 0, 15), (15, 10, 35)),  # hanging
    ((-5, 40, 50), (-10, 40, 75)),  # on the thighs
)


def animate(style: Style, time_s: np.ndarray) -> Pose:
    subject, rng = style.subject, style.rng
    pose = stand.animate(style, time_s)
    tempo = max(style.uniform("squat period", 0.0, 1.0), 0.9 * subject.frailty)
    period_s = float(np.interp(tempo, [0.0, 0.7, 1.0], [1.4, 3.3, 6.0]))
    phase = cycles(period_s * (1 + 0.06 * wander(time_s, rng, period_s)), rng) % 1
    # The slower the squats, the more of their time is spent waiting at the top and at the bottom.
    slowness = max(0.0, period_s - 2.5) / 3.5
    busy_share = min(style.uniform("squat busy share", 0.7 - 0.2 * slowness, 1.1 - 0.2 * slowness), 1.0)
    held = slowness * style.uniform("squat hold", 0.0, 0.4)
    busy = np.interp(phase / busy_share, [0, (1 - held) / 2, (1 + held) / 2, 1], [0, 0.5, 0.5, 1])
    down = smooth(np.sin(np.pi * busy ** style.uniform("squat skew", 0.85, 1.2)) ** 2, 0.04)

    deepest = min(0.33, 0.12 + 0.11 * period_s) * (1 - 0.5 * subject.frailty)  # a deep squat takes time
    shallowest = 0.13 - 0.05 * slowness
    depth = style.uniform("squat depth", shallowest, deepest) * (1 + 0.05 * wander(time_s, rng, period_s))
    drop = depth * down  # in statures
    bent = np.tanh(drop / 0.16)
    pose.ankle_m[:, 1] = OUTWARD * style.uniform("squat width", 0.11, 0.23)
    pose.foot_yaw += OUTWARD * style.uniform("squat toe out", 0.0, 0.25)
    pose.pelvis_m[2] -= 0.008 + drop * subject.stature_m

    # Sitting back needs a forward lean for balance; upright squatters lift their heels instead.
    sitting_back = style.uniform("squat hinge", 0.1, 1.0)
    pose.pelvis_m[0] += 0.03 - (0.05 + 0.2 * sitting_back) * bent
    lean = np.radians(6 + 40 * sitting_back) * bent
    pose.lean += lean
    pose.nod -= 0.5 * lean
    pose.lift_heels(max(0.0, 0.4 - sitting_back) * 6 * drop)

    top, bottom = np.radians(_ARM_STYLES[int(style.uniform("squat arms", 0, 4.999))])[..., None]
    forward, twist, elbow = top + (bottom - top) * down
    pose.arm_forward += forward + lean
    pose.arm_twist += twist
    pose.elbow += elbow - np.radians(15)
    return pose


ACTIVITY = Exercise(animate)
