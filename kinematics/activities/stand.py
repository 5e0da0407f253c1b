"""Standing: breathing and postural sway, from which the other exercises start, and fidgets."""

import numpy as np

from kinematics.activities._arm_keys import draw_arm, set_arms, trace
from kinematics.activities._keys import Legs, Track
from kinematics.activity import Exercise, Style
from kinematics.curves import cycles, wander
from kinematics.pose import OUTWARD, Pose


def stoop_deg(style: Style) -> float:
    """How far the trunk leans forward at rest."""
    aged = 14 * style.subject.frailty * np.exp(0.3 * np.tanh(style.habit("stoop of age")))
    return float(style.normal("stoop", 1.5, 2.5, 0.8) + aged)


def breathing_rad(style: Style, time_s: np.ndarray) -> np.ndarray:
    """Parts are rigid, so the chest's rise is a rocking of the trunk."""
    breath_s = style.uniform("breath period", 3.0, 5.5) * (1 + 0.08 * wander(time_s, style.rng, 5.0))
    chest_m = style.uniform("breath depth", 0.0015, 0.005)
    return chest_m / (0.64 * style.subject.trunk_m) * np.sin(2 * np.pi * cycles(breath_s, style.rng))


def animate(style: Style, time_s: np.ndarray) -> Pose:
    """Standing quietly."""
    subject, rng = style.subject, style.rng
    pose = Pose(subject, len(time_s))
    pose.ankle_m[:, 1] = OUTWARD * style.uniform("stance width", 0.07, 0.14)
    pose.foot_yaw[:] = OUTWARD * np.radians(style.normal("toe out", 9.0, 4.0, 2.0))

    sway_m = style.uniform("standing sway", 0.002, 0.008) * (1 + 0.7 * subject.frailty)
    pose.pelvis_m[0] = 0.03 + sway_m * wander(time_s, rng, 1.5)
    pose.pelvis_m[1] = 0.6 * sway_m * wander(time_s, rng, 2.0)
    pose.lean[:] = np.radians(stoop_deg(style))
    pose.lean += sway_m * wander(time_s, rng, 1.5)
    pose.nod[:] = np.radians(style.normal("head carriage", 6, 5, 3) + 2 * wander(time_s, rng, 2.0))

    pose.lean += breathing_rad(style, time_s)

    for angle in (*pose.arm_forward, *pose.elbow, pose.chest_yaw):
        angle += np.radians(1.2) * wander(time_s, rng, 1.5)
    return pose


def wait(style: Style, time_s: np.ndarray) -> Pose:
    """Two in three also shift their weight now and then, move a foot, or put their hands elsewhere."""
    pose, rng = animate(style, time_s), style.rng
    restlessness = style.uniform("fidgeting", -0.5, 1.0)
    if restlessness <= 0:
        return pose
    hanging = np.array([pose.arm_forward, pose.arm_outward, pose.arm_twist, pose.elbow]).swapaxes(0, 1)
    rest, gap_s = hanging[..., 0], 16 - 12 * restlessness
    legs, arms, glance = Legs(pose), Track(rest), Track(0.0)
    start_s = time_s[0] + gap_s * rng.random()
    while start_s < time_s[-1]:
        kind, lasts_s = rng.random(), rng.uniform(1.2, 2.4)
        if kind < 0.5:
            legs.shift(complex(rng.uniform(-0.015, 0.015), rng.uniform(-0.05, 0.05)), 0.0, start_s, lasts_s)
        elif kind < 0.62:
            legs.move_stance(complex(*rng.uniform(-0.06, 0.06, 2)), rng.uniform(-0.2, 0.2), start_s, 0.6)
        elif kind < 0.8:
            glance.to(rng.uniform(-0.25, 0.25), start_s, lasts_s)
        else:
            key = np.tile(draw_arm(str(rng.choice(["hanging", "in front", "at the waist"])), rng), (2, 1))
            key = np.where(rng.random((2, 1)) < 0.7, key, rest)
            if trace(style.subject, np.array([arms.last, key]))[1]:
                arms.to(key, start_s, lasts_s)
        start_s += lasts_s + gap_s * rng.uniform(0.2, 1.4)
    set_arms(pose, hanging + arms.at(time_s) - rest[..., None])
    pose.chest_yaw += glance.at(time_s)
    legs.carry(pose, time_s)
    return pose


ACTIVITY = Exercise(wait)
