"""Walking: the timing of Boulic's model, with planted feet and measured curves.

With frailty the walk slows, as far as the 0.46 m/s of older patients in acute care (Peel et al. 2013). The
steps shorten more than the cadence falls, and the feet stay nearer the floor. Some of the frailest shuffle.
"""

import numpy as np

from kinematics.activities._gait import Cycle, Leg, cruising_speed_mps, take_steps
from kinematics.activity import Gait, Style
from kinematics.navigation.steering import Path
from kinematics.pose import Pose

# Means over walkers of the CMU motion capture database, with the flat foot held exactly still.
# fmt: off
WALK = Cycle(
    speed_mps=1.16, stride_m=1.36, flat_phase=0.26, lift_off_phase=0.63,
    lead=0.0, step_width_m=0.13, lean=2.0, crouch_m=0.02,
    ankle_speed=(0.99, 0.31, 0.2, 0.04, 0, 0, 0, 0, 0.03, 0.07,
                 0.12, 0.28, 0.8, 1.54, 1.95, 2.27, 2.59, 2.93, 3.05, 2.53),
    ankle_rise_cm=(2, 0.7, 0.1, 0, 0, 0, 0, 0.2, 0.6, 1.2, 2.2, 4, 8, 12, 16, 17, 14, 9, 4, 2.4),
    foot_pitch=(26, 17, 6, 1, 0, 0, 0, -1, -3, -5, -9, -16, -32, -58, -69, -58, -40, -20, 0, 18),
    upper_arm=(-17, -17, -16, -14, -11, -8, -4, -1, 3, 5, 7, 7, 5, 2, -1, -3, -6, -9, -13, -15),
    elbow=(24, 22, 21, 20, 22, 24, 27, 31, 35, 39, 41, 42, 41, 39, 35, 31, 29, 28, 27, 25),
    bob_cm=(-0.6, -1.2, -0.9, -0.3, 0.5, 1.0, 0.9, 0.5, 0.3, 0.0) * 2,
    sway_cm=(-2.5, -1.8, -0.7, 0.5, 1.5, 2.1, 2.6, 2.8, 2.9, 2.8,
             2.5, 1.8, 0.7, -0.5, -1.5, -2.1, -2.6, -2.8, -2.9, -2.8),
    surge_cm=(-1.65, -1.04, 0.3, 1.32, 1.48, 1.01, 0.22, -0.59, -1.24, -1.63) * 2,
    pelvis_yaw=(3.9, 4.3, 4.0, 3.2, 3.1, 2.2, 0.7, -0.6, -1.6, -2.7,
                -4.0, -4.4, -4.0, -3.3, -3.3, -2.4, -0.9, 0.6, 1.7, 2.9),
    chest_yaw=(-2.9, -3.2, -3.6, -3.6, -2.2, -0.7, 0.7, 1.7, 2.3, 2.7,
               2.9, 3.1, 3.6, 3.7, 2.3, 0.7, -0.7, -1.7, -2.2, -2.5),
)
# fmt: on


def speed_mps(style: Style) -> float:
    leg_factor = np.sqrt(style.subject.hip_height_m / 0.88)
    aged = np.interp(style.subject.frailty, [0.0, 0.4, 0.75, 1.0], [1.0, 0.79, 0.5, 0.39])
    return float(leg_factor * aged * style.normal("walking speed", 1.18, 0.14, 0.05))


def stride_period_s(style: Style, path: Path, slowest: float = 0.6) -> np.ndarray:
    """Boulic's T = K / sqrt(v / hip height). A brief slowing mostly shortens the steps.

    Below `slowest` hip heights a second, only the steps shorten.
    """
    felt_mps = (path.speed_mps + cruising_speed_mps(path)) / 2
    constant = style.normal("stride constant", 1.29, 0.075, 0.025)
    constant *= np.interp(style.subject.frailty, [0.0, 0.4, 1.0], [1.0, 0.89, 0.84])
    return constant / np.sqrt(np.maximum(felt_mps / (0.53 * style.subject.stature_m), slowest))


def shuffling(style: Style) -> float:
    """From 0 to 1. Each person starts to shuffle at a frailty of their own, and many never do."""
    onset = max(0.5, 0.95 + 0.25 * style.habit("onset of shuffling"))
    return float(np.clip((style.subject.frailty - onset) / 0.1, 0, 1))


def animate(style: Style, path: Path) -> Pose:
    frailty, shuffle = style.subject.frailty, shuffling(style)
    stance = np.clip(0.63 - 0.06 * (path.speed_mps - WALK.speed_mps), 0.58, 0.68)
    # In a stroll, some draw their steps out and others shorten them.
    period_s = stride_period_s(style, path, 0.68 + 0.22 * np.tanh(style.habit("strolling cadence")))
    period_s += shuffle * (1.05 + 0.08 * np.tanh(style.habit("stride constant")) - period_s)
    leg = Leg(
        lift=(1 - 0.3 * frailty) * (1 - 0.6 * shuffle),
        roll=(1 - 0.35 * frailty) * (1 - 0.65 * shuffle),
        arm_swing=(1 - 0.4 * frailty) * (1 - 0.6 * shuffle),
    )
    pose, _ = take_steps(style, path, WALK, period_s, stance, (leg, leg))
    pose.pelvis_m[2] -= 0.015 * frailty * np.tanh(8 * path.speed_mps)
    return pose


ACTIVITY = Gait(speed_mps, animate)
