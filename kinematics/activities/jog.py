"""Jogging: a near-constant period, a flight phase, and the pelvis lowest in mid-stance.

Indoors most people jog no faster than they walk, and some hardly leave the spot. They keep the cadence, the
bounce and the bent arms.
"""

import numpy as np

from kinematics.activities._gait import Cycle, Leg, cruising_speed_mps, take_steps
from kinematics.activity import Gait, Style
from kinematics.curves import RATE_HZ, smooth
from kinematics.navigation.steering import Path
from kinematics.pose import Pose

# Subject 35 of the CMU motion capture database, with the flat foot held exactly still.
# fmt: off
JOG = Cycle(
    speed_mps=3.38, stride_m=2.5, flat_phase=0.125, lift_off_phase=0.3,
    lead=-0.055, step_width_m=0.09, lean=7.0, crouch_m=0.02,
    ankle_speed=(0.2, 0, 0, 0, 0.2, 0.46, 0.63, 0.68, 0.84, 1.13,
                 1.41, 1.6, 1.67, 1.67, 1.75, 1.91, 2.01, 1.86, 1.34, 0.7),
    ankle_rise_cm=(1, 0, 0, 0, 4, 8, 12, 17, 22, 28, 32, 34, 33, 29, 24, 17, 11, 6, 5, 3),
    foot_pitch=(6, 2, 0, 0, -12, -28, -51, -68, -76, -85,
                -93, -95, -89, -75, -56, -36, -17, -2, 8, 10),
    upper_arm=(-42, -35, -23, -14, -8, -5, -4, -4, -5, -8,
               -11, -16, -23, -30, -36, -41, -46, -49, -50, -48),
    elbow=(102, 101, 101, 104, 110, 114, 116, 116, 113, 109,
           103, 97, 94, 94, 96, 98, 100, 102, 103, 102),
    bob_cm=(0.5, -2.2, -4.2, -4.5, -3.0, -0.4, 2.3, 3.9, 4.1, 3.0) * 2,
    sway_cm=(0.0, 0.9, 1.3, 1.1, 0.6, 0.0, -0.9, -1.3, -1.1, -0.6),
    surge_cm=(1.15, 0.8, -0.05, -0.93, -1.3, -1.0, -0.3, 0.38, 0.85, 1.1) * 2,
    pelvis_yaw=(-5.8, -6.0, -4.8, -3.5, -2.6, -0.7, 2.0, 3.4, 3.4, 4.0,
                5.6, 6.3, 5.3, 3.3, 2.0, 0.5, -1.7, -2.9, -3.0, -4.2),
    chest_yaw=(-10.5, -9.3, -7.3, -4.2, 0.2, 4.3, 7.5, 9.9, 11.0, 11.2,
               10.8, 9.5, 7.7, 4.7, 0.0, -4.3, -7.4, -9.6, -10.9, -10.7),
)
# fmt: on


def speed_mps(style: Style) -> float:
    rank = style.uniform("jogging speed", 0.0, 1.0, habit_share=0.6)
    return float(np.interp(rank, [0, 0.12, 0.6, 1], [0.2, 0.8, 1.6, 3.2]) * (1 - 0.5 * style.subject.frailty))


def animate(style: Style, path: Path) -> Pose:
    period_s = style.normal("jogging period", 0.77, 0.04, 0.015) - 0.007 * path.speed_mps
    period_s *= np.sqrt(style.subject.stature_m / 1.75)
    stance = np.clip(0.54 - 0.072 * path.speed_mps, 0.26, 0.48)
    # The bounce goes on through every turn, and dies away at a stop.
    cruise_mps = cruising_speed_mps(path)
    going = path.speed_mps / cruise_mps + np.abs(RATE_HZ * np.gradient(path.heading_rad))
    lively_mps = style.uniform("jogging vigour", 0.9, 1.9) * (1 - 0.4 * style.subject.frailty)
    lift = np.interp(cruise_mps, [1.5, 2.8], [style.uniform("slow jog lift", 0.5, 0.95), 1.0])
    legs = (Leg(lift=lift, roll=(1 + lift) / 2),) * 2
    return take_steps(style, path, JOG, period_s, stance, legs, lively_mps * np.tanh(4 * smooth(going, 0.3)))[
        0
    ]


ACTIVITY = Gait(speed_mps, animate)
