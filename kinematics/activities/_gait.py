"""Turns a path into steps: footprints first, then the body carried over them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kinematics.activities.stand import stoop_deg
from kinematics.activity import Style
from kinematics.curves import RATE_HZ, accumulated, cycles, periodic, rounded, smooth, wander
from kinematics.navigation.steering import Path
from kinematics.pose import OUTWARD, Pose


@dataclass(frozen=True)
class Cycle:
    """One leg's mean stride at `speed_mps`, sampled evenly from the moment its foot lands.

    Angles are in degrees. Sway and yaw are positive towards, and ahead on, that leg's side.
    """

    speed_mps: float
    stride_m: float
    flat_phase: float  # the foot lies flat and still
    lift_off_phase: float
    lead: float  # of the flat foot over the hip, in stride lengths
    step_width_m: float
    lean: float
    crouch_m: float
    ankle_speed: Sequence[float]  # as multiples of the body's speed
    ankle_rise_cm: Sequence[float]
    foot_pitch: Sequence[float]
    upper_arm: Sequence[float]
    elbow: Sequence[float]
    bob_cm: Sequence[float]
    sway_cm: Sequence[float]
    surge_cm: Sequence[float]
    pelvis_yaw: Sequence[float]
    chest_yaw: Sequence[float]


@dataclass(frozen=True)
class Leg:
    """How one leg departs from the mean stride."""

    delay: float = 0.0  # of its landing, in strides
    extra_stance: float = 0.0  # in strides
    lead: float = 0.0  # of its footprints, in stride lengths
    lift: float = 1.0
    roll: float = 1.0  # of the foot from heel to toe
    swing_out_m: float = 0.0
    toe_out_rad: float = 0.0
    arm_swing: float = 1.0  # on the same side


def cruising_speed_mps(path: Path) -> float:
    """The speed held between turns and stops."""
    moving = path.speed_mps[path.speed_mps > 0.1]
    return float(np.quantile(moving, 0.75)) if len(moving) else 0.1


def take_steps(
    style: Style,
    path: Path,
    cycle: Cycle,
    period_s: np.ndarray,
    stance: np.ndarray,
    legs: tuple[Leg, Leg] = (Leg(), Leg()),
    lively_mps: np.ndarray | float = 0.0,
) -> tuple[Pose, np.ndarray]:
    """The pose along a path, and each leg's phase (2, t) in `cycle`.

    `period_s` is a stride's duration, and `stance` the share of it that a foot is down. However slow
    the path, the feet, trunk and arms move as much as they would at `lively_mps`.
    """
    time_s, rng, frailty = path.time_s, style.rng, style.subject.frailty
    strides = cycles(period_s * (1 + (0.018 + 0.04 * frailty) * wander(time_s, rng, 1.0)), rng)
    stance = stance + 0.03 * frailty + style.normal("stance", 0.0, 0.011, 0.004)
    uneven_stance = style.normal("uneven stance", 0.0, 0.006, 0.002)
    uneven_timing = style.normal("uneven timing", 0.0, 0.004, 0.002)
    pose = Pose(style.subject, len(time_s))
    phase = np.empty((2, len(time_s)))
    for side, (leg, sign) in enumerate(zip(legs, OUTWARD[:, 0], strict=True)):
        down = stance + leg.extra_stance + sign * uneven_stance
        down += 0.006 * wander(time_s, rng, 1.0)
        whole, part = np.divmod(strides - side / 2 - leg.delay - sign * uneven_timing, 1.0)
        swung = (part - down) / (1 - down)
        lift_off = cycle.lift_off_phase
        part = np.where(swung < 0, part / down * lift_off, lift_off + swung * (1 - lift_off))
        phase[side] = smooth(whole + part, 0.025)
    effort = (path.speed_mps**4 + lively_mps**4) ** 0.25 / cycle.speed_mps
    _place_feet(pose, style, path, cycle, phase, legs, lively_mps * period_s)
    _carry_trunk(pose, style, path, cycle, phase, period_s, effort)
    _swing_arms(pose, style, path, cycle, phase, legs, smooth(effort, 0.2))
    pose.step_rate_hz[:] = 2 * RATE_HZ * np.gradient(strides)
    return pose, phase


def _place_feet(
    pose: Pose,
    style: Style,
    path: Path,
    cycle: Cycle,
    phase: np.ndarray,
    legs: tuple[Leg, Leg],
    lively_stride_m: np.ndarray,
) -> None:
    subject, rng = style.subject, style.rng
    half_width_m = (
        cycle.step_width_m / 2 * style.factor("step width", 0.22, 0.08) * (1 + 0.3 * subject.frailty)
    )
    toe_out_rad = np.radians(style.normal("toe out", 7.0, 4.0, 1.0))
    lift = style.factor("foot lift", 0.09, 0.04) * subject.stature_m / 1.72
    roll = style.factor("foot roll", 0.08, 0.03)
    # Above 0 the foot is quickest late in its swing; below 0, early.
    kick = style.normal("kick", 0.0, 0.07, 0.025)
    swing = np.linspace(0, 1, len(cycle.ankle_speed), endpoint=False) - cycle.lift_off_phase
    swing = swing.clip(0) / (1 - cycle.lift_off_phase)
    late_speed = np.array(cycle.ankle_speed) * (1 - np.sin(2 * np.pi * swing) / 2)

    for side, (leg, sign) in enumerate(zip(legs, OUTWARD[:, 0], strict=True)):
        # Footprint k lies under the hip at the moment this leg's count reaches k.
        count = phase[side] - cycle.flat_phase
        count -= np.floor(count[0])
        step = count.astype(np.intp)
        marks = np.arange(step[-1] + 2)
        x_m, y_m, heading = (np.interp(marks, count, row) for row in (*path.position_m, path.heading_rad))
        moving = np.interp(marks, count, path.speed_mps) / cycle.speed_mps
        scatter_m = 0.012 * np.tanh(moving) * rng.standard_normal((2, len(marks)))
        ahead_m = (cycle.lead + leg.lead) * cycle.stride_m * moving + scatter_m[0]
        aside_m = sign * half_width_m * (1.3 - 0.3 * np.tanh(2 * moving)) + scatter_m[1]
        prints = x_m + 1j * y_m + (ahead_m + 1j * aside_m) * np.exp(1j * heading)
        # Steps shrink with the distance they cover, so someone who stops also stands still.
        covered_m = np.abs(np.diff(prints)) + 0.12 * np.abs(np.diff(heading))
        size = np.maximum(covered_m, np.interp(marks[:-1] + 0.5, count, lively_stride_m)) / cycle.stride_m
        height = np.tanh(1.9 * size) / np.tanh(1.9) * rng.normal(1, 0.04, len(size))

        progress = np.zeros(len(count))
        for weight, speeds in ((1 - 2 * kick, cycle.ankle_speed), (2 * kick, late_speed)):
            since_flat = accumulated(speeds, cycle.flat_phase + count - step)
            progress += weight * (since_flat - accumulated(speeds, np.array([cycle.flat_phase])))
        yaw = heading[step] + progress * np.diff(heading)[step]
        ankle = prints[step] + progress * np.diff(prints)[step]
        arc = height[step] * np.sin(np.pi * progress) ** 2
        ankle += 1j * np.exp(1j * yaw) * sign * (0.012 + leg.swing_out_m) * arc

        rolled = np.tanh(1.1 * size[step]) / np.tanh(1.1) * roll * leg.roll
        pitch = rolled * np.radians(periodic(cycle.foot_pitch, phase[side]))
        rise_m = height[step] * lift * leg.lift * periodic(cycle.ankle_rise_cm, phase[side]) / 100
        pose.ankle_m[side, :2] = ankle.real, ankle.imag
        pose.ankle_m[side, 2] += smooth(np.maximum(rise_m, pose.toe_pivot_m(pitch)[1]), 0.012)
        pose.foot_yaw[side] = yaw + sign * (toe_out_rad + leg.toe_out_rad)
        pose.foot_pitch[side] = pitch


def _carry_trunk(
    pose: Pose,
    style: Style,
    path: Path,
    cycle: Cycle,
    phase: np.ndarray,
    period_s: np.ndarray,
    effort: np.ndarray,
) -> None:
    time_s, rng = path.time_s, style.rng
    under_way = np.tanh(3 * effort)

    def shared(samples: Sequence[float]) -> np.ndarray:
        return rounded(samples, phase, 4).mean(axis=0) * (1 + 0.18 * wander(time_s, rng, 0.7))

    def alternating(samples: Sequence[float]) -> np.ndarray:
        curve = (OUTWARD * rounded(samples, phase, 3)).mean(axis=0)
        return curve * (1 + 0.1 * wander(time_s, rng, 1.0))

    advancing = np.tanh(3 * path.speed_mps / cycle.speed_mps)
    surge_m = style.factor("surge", 0.22, 0.09) * advancing * shared(cycle.surge_cm) / 100
    surge_m *= period_s * cycle.speed_mps / cycle.stride_m  # the ripple in speed is alike at any cadence
    sway_m = style.factor("sway", 0.2, 0.09) * under_way * alternating(cycle.sway_cm) / 100
    sway_m *= 1.3 - 0.3 * np.minimum(effort, 2)
    bob_m = style.factor("bob", 0.18, 0.08) * under_way * shared(cycle.bob_cm) / 100
    # Nobody is ever quite still.
    surge_m += 0.003 * wander(time_s, rng, 1.2) + 0.008 * under_way * wander(time_s, rng, 0.4)
    sway_m += 0.002 * wander(time_s, rng, 1.5)
    offset = (surge_m + 1j * sway_m) * np.exp(1j * path.heading_rad)
    pose.pelvis_m[:2] = path.position_m + np.array([offset.real, offset.imag])
    pose.pelvis_m[2] += bob_m - cycle.crouch_m * under_way
    pose.heading[:] = path.heading_rad

    twist = -np.radians(np.tanh(1.3 * effort) / np.tanh(1.3))
    pose.pelvis_yaw[:] = style.factor("hip twist", 0.3, 0.1) * twist * alternating(cycle.pelvis_yaw)
    pose.chest_yaw[:] = style.factor("chest twist", 0.3, 0.1) * twist * alternating(cycle.chest_yaw)
    loading = (OUTWARD * np.sin(2 * np.pi * (phase + 0.1))).mean(axis=0) * under_way
    pose.pelvis_roll[:] = np.radians(2.0) * style.factor("hip drop", 0.3, 0.1) * loading
    pose.side_lean[:] = np.radians(style.normal("trunk rock", 0.3, 0.7, 0.25)) * loading

    # The body leans into changes of speed and direction, and the chest leads a turn.
    turn_rate = RATE_HZ * np.gradient(path.heading_rad)
    pose.chest_yaw += 0.08 * turn_rate
    pose.side_lean += 0.04 * turn_rate * path.speed_mps
    pose.lean[:] = np.radians(stoop_deg(style) + cycle.lean * advancing)
    pose.lean += 0.03 * smooth(RATE_HZ * np.gradient(path.speed_mps), 0.1)
    # The trunk pitches against the surge, which steadies the head.
    pose.lean -= style.normal("head steadying", 0.25, 0.25, 0.06) * surge_m / style.subject.trunk_m
    pose.nod[:] = np.radians(style.normal("head carriage", 8, 5, 3) + 2 * wander(time_s, rng, 1.5))


def _swing_arms(
    pose: Pose,
    style: Style,
    path: Path,
    cycle: Cycle,
    phase: np.ndarray,
    legs: tuple[Leg, Leg],
    effort: np.ndarray,
) -> None:
    time_s, rng = path.time_s, style.rng
    under_way = np.tanh(4 * effort)
    # Hanging arms are pendulums and differ hugely between people; bent ones are driven.
    median, spread = (0.6, 0.55) if np.mean(cycle.elbow) < 60 else (1.0, 0.2)
    vigour = median * style.factor("arm swing", spread, 0.09) * np.tanh(1.2 * effort) / np.tanh(1.2)
    vigour = vigour * np.exp(OUTWARD * style.normal("uneven arms", 0.0, 0.23, 0.06))
    vigour *= 1 + 0.09 * np.array([wander(time_s, rng, 1.2) for _ in range(2)])
    vigour *= [[leg.arm_swing] for leg in legs]
    phase = phase + style.normal("arm timing", 0.0, 0.025, 0.008)
    for angle, samples, reach, carriage in (
        (pose.arm_forward, cycle.upper_arm, 1.0, style.normal("arm carriage", 0, 3, 1)),
        (
            pose.elbow,
            cycle.elbow,
            style.factor("elbow swing", 0.28, 0.08),
            style.normal("elbow carriage", 0, 6, 2),
        ),
    ):
        mean = np.mean(samples)
        angle += under_way * (np.radians(mean + carriage) - angle)
        angle += vigour * reach * np.radians(rounded(samples, phase, 2) - mean)
    pose.arm_forward += np.radians(10) * style.subject.frailty  # arms hang ahead of a stooped trunk
    pose.elbow[:] = np.logaddexp(0, 12 * pose.elbow) / 12  # an elbow does not bend backwards
    pose.arm_outward += np.radians(style.normal("arm spread", 1.0, 2.0, 0.7))
    pose.arm_twist[:] = np.radians(style.normal("arm twist", 18, 8, 3))
