"""Limping: a short quick swing of the sound leg, then a long slow one of the lame leg.

Severity 1 has the timing of the acted stiff-legged gaits of Jun et al. (2020). The lame foot
ranges from dragged along the floor to swung round the side, and the pace from a brisk hobble
to a halting gait whose trunk all but stops in every stride.

After a stroke the lame knee keeps about half its bend, the hip is hitched to swing the leg through, and the
arm on that side is held bent and hardly swings.
"""

from dataclasses import replace

import numpy as np

from kinematics.activities import walk
from kinematics.activities._gait import Leg, cruising_speed_mps, take_steps
from kinematics.activity import Gait, Style
from kinematics.curves import wander
from kinematics.navigation.steering import Path
from kinematics.pose import OUTWARD, Pose


def speed_mps(style: Style) -> float:
    frailty = style.subject.frailty
    if style.subject.stroke:
        return style.uniform("limping speed", 0.3, 0.8, habit_share=0.9) * (1 - 0.3 * frailty)
    return walk.speed_mps(style) * style.uniform("limping speed", 0.27 + 0.3 * frailty, 0.85 + 0.1 * frailty)


def _legs(style: Style, severity: float, stiffness: float) -> tuple[Leg, Leg]:
    """The lame leg and the sound one."""
    short_step = severity * style.uniform("limp short step", 0.0, 0.045)
    lame = Leg(
        delay=0.02 * severity,
        extra_stance=-0.055 * severity,
        lead=-short_step,
        lift=1 - severity * (0.75 - 0.35 * stiffness),
        roll=1 - 0.5 * severity,
        swing_out_m=0.14 * severity * stiffness**2,
        toe_out_rad=0.3 * severity * (1 - stiffness),
    )
    sound = Leg(
        delay=-0.02 * severity, extra_stance=0.075 * severity, lead=short_step, lift=1 - 0.25 * severity
    )
    if style.subject.stroke:
        lame = replace(lame, lift=1 - 0.6 * severity, roll=1 - 0.6 * severity, arm_swing=0.15)
        sound = replace(sound, lift=1.0)
    return lame, sound


def _hold_paretic_side(pose: Pose, style: Style, side: int, phase: np.ndarray, amount: np.ndarray) -> None:
    spasticity = style.uniform("spastic arm", 0.0, 1.0, habit_share=0.95)
    pose.elbow[side] += np.radians(75) * spasticity
    pose.arm_twist[side] += np.radians(30) * spasticity
    pose.arm_forward[side] += np.radians(10) * spasticity
    swinging = (1 + np.cos(2 * np.pi * (phase[side] - 0.8))) / 2
    pose.pelvis_roll += OUTWARD[side] * np.radians(7) * amount * swinging**2


def animate(style: Style, path: Path) -> Pose:
    time_s, rng = path.time_s, style.rng
    severity = style.uniform("limp severity", 0.65, 1.3)
    stiffness = style.uniform("limp stiffness", 0.0, 1.0)
    lame_side = int(style.habit("lame side") > 0)
    lame, sound = _legs(style, severity, stiffness)
    halting = float(np.clip((0.75 - cruising_speed_mps(path)) / 0.5, 0, 1))
    period_s = walk.stride_period_s(style, path) * style.uniform("limping period", 0.75, 1.06 + 0.3 * halting)
    period_s *= 1 + (0.02 + 0.04 * halting) * wander(time_s, rng, 1.5)
    legs = (sound, lame) if lame_side else (lame, sound)
    pose, phase = take_steps(style, path, walk.WALK, period_s, np.full_like(period_s, 0.655), legs)

    # Once a stride the body hurries over the lame leg, ducking towards it, then waits for it.
    since_lame_landing = phase.mean(axis=0) + 0.25 - 0.5 * lame_side
    angle = 2 * np.pi * (since_lame_landing - style.uniform("limp lurch timing", 0.4, 0.6))
    speed_swing = style.uniform("limp lurch", 0.1, 0.42) + 0.35 * halting
    speed_swing *= 1 + 0.15 * wander(time_s, rng, 1.5)
    # Harmonics in phase make the hurry brief and the wait long.
    sharpness = style.uniform("limp lurch sharpness", 0.0, 0.55)
    lurch = sum(sharpness ** (k - 1) * np.sin(k * angle) / k for k in (1, 2, 3))
    lurch_m = speed_swing * path.speed_mps * period_s / (2 * np.pi) * lurch
    pose.pelvis_m[:2] += lurch_m * np.array([np.cos(pose.heading), np.sin(pose.heading)])
    amount = severity * np.tanh(4 * path.speed_mps)
    towards_lame = OUTWARD[lame_side] * amount
    pose.side_lean += towards_lame * style.uniform("limp tilt", 0.0, 0.08) * np.cos(angle)
    pose.lean += amount * style.uniform("limp bow", -0.02, 0.06) * (1 + np.cos(angle))
    pose.pelvis_yaw += towards_lame * 0.3 * (1 - stiffness)
    # Some heave the lame leg along with their shoulders and arms.
    heave = amount * max(0.0, style.uniform("limp heave", -1.0, 1.0)) * np.cos(2 * np.pi * phase)
    pose.arm_forward -= 0.35 * heave * [[leg.arm_swing] for leg in legs]
    pose.chest_yaw += 0.15 * heave[0]
    if style.subject.stroke:
        _hold_paretic_side(pose, style, lame_side, phase, amount)
    return pose


ACTIVITY = Gait(speed_mps, animate)
