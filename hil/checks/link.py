"""Is the board sending what it was configured to send?"""

from collections.abc import Sequence

import numpy as np

from hil.checks.findings import Finding
from hil.device.stream import Arrival
from simradar.radar import Radar
from simradar.ti.points import doppler_fits, fixed_points, measured_range_bin_m
from simradar.tracking.tracks import Track

RATE_TOLERANCE = 0.10
MAX_LOST_SHARE = 0.01
RANGE_TOLERANCE = 0.02
VELOCITY_RATIO = 1.4  # limbs, and the loss of slow points, bias a body's mean Doppler
MIN_WALKING_MPS = 0.5
MIN_WALKING_FRAMES = 60

Run = Sequence[Arrival]  # packets without a pause between them


def check_link(radar: Radar, runs: Sequence[Run], speed: float = 1.0) -> list[Finding]:
    """`speed` is how much faster than real time the far end runs."""
    runs = [run for run in runs if len(run) > 1]
    if not runs:
        return [Finding("packets", False, "too few arrived to measure anything")]
    packets = [arrival.packet for run in runs for arrival in run]
    if any(packet.is_metric for packet in packets):
        return [Finding("packets", False, "they have the layout of SDK 3, which no xWR14xx demo sends")]
    frames = sum(run[-1].place - run[0].place + 1 for run in runs)
    lost, rate_hz = frames - len(packets), _rate_hz(runs) / speed
    is_whole = lost <= max(1, MAX_LOST_SHARE * frames)
    findings = [
        Finding(
            "frame rate",
            bool(abs(rate_hz / radar.frame_rate_hz - 1) <= RATE_TOLERANCE),
            f"{rate_hz:.2f} a second; configured {radar.frame_rate_hz:.2f}, within {RATE_TOLERANCE:.0%}",
        ),
        Finding(
            "lost frames",
            is_whole,
            f"{lost} of {frames}; at most {MAX_LOST_SHARE:.0%}, or one"
            + ("" if is_whole else ". Try another USB cable, without a hub or a virtual machine"),
        ),
    ]
    if bin_m := measured_range_bin_m(packets):
        detail = (
            f"{100 * bin_m:.3f} cm; configured {100 * radar.range_bin_m:.3f}, within {RANGE_TOLERANCE:.0%}"
        )
        findings.append(Finding("range step", abs(bin_m / radar.range_bin_m - 1) <= RANGE_TOLERANCE, detail))
    else:
        findings.append(Finding("range step", None, "too few points to measure it"))
    sent, _ = fixed_points(packets)
    if len(sent):
        low, high, loops = sent["doppler_bin"].min(), sent["doppler_bin"].max(), radar.frame.loops
        fits = doppler_fits(sent["doppler_bin"], radar).all()
        findings.append(Finding("Doppler bins", bool(fits), f"{low} to {high}, of the {loops} configured"))
        findings += _blind_spots(radar, moves=bool(low or high), has_height=bool(sent["xyz"][:, 2].any()))
    return findings


def _rate_hz(runs: Sequence[Run]) -> float:
    """By the host's clock. A median over long spans, so that a stall or a burst changes nothing."""
    periods_s = []
    for run in runs:
        place, time_s = np.array([(arrival.place, arrival.time_s) for arrival in run]).T
        span = len(run) // 2
        periods_s.append((time_s[span:] - time_s[:-span]) / (place[span:] - place[:-span]))
    return 1 / max(float(np.median(np.concatenate(periods_s))), 1e-6)


def _blind_spots(radar: Radar, moves: bool, has_height: bool) -> list[Finding]:
    findings = []
    if not moves:
        detail = f"always 0: nothing moved at over {radar.velocity_bin_mps / 2:.2f} m/s, half a Doppler bin"
        findings.append(Finding("velocity", None, detail))
    if not has_height:
        fires = radar.board is not None and 2 in radar.board.tx_masks
        cause = "though TX2 is configured" if fires else "as no chirp fires TX2, the raised transmitter"
        findings.append(Finding("height", None, f"z is always 0, {cause}"))
    return findings


def check_velocity_step(radar: Radar, tracks: Sequence[Track]) -> Finding:
    """Packets carry only a Doppler bin's number, so its size is measured by a walker's change of range."""
    pairs = [np.empty((0, 2))]
    for track in tracks:
        direction = track.points[:, :3] / np.linalg.norm(track.points[:, :3], axis=1, keepdims=True).clip(
            1e-6
        )
        range_rate = (track.velocity_mps[track.point_frames] * direction).sum(axis=1)
        sums = [np.bincount(track.point_frames, v, track.frames) for v in (range_rate, track.points[:, 3])]
        pairs.append(np.column_stack(sums) / np.maximum(track.point_counts, 1)[:, None])
    range_rate, doppler = np.concatenate(pairs).T
    # Faster than this, limbs alias.
    walking = (abs(range_rate) > MIN_WALKING_MPS) & (abs(range_rate) < radar.max_speed_mps / 2)
    if walking.sum() < MIN_WALKING_FRAMES:
        return Finding("velocity step", None, "nobody walked towards or away for long enough to measure it")
    ratio = float(np.median(doppler[walking] / range_rate[walking]))
    return Finding(
        "velocity step",
        1 / VELOCITY_RATIO <= ratio <= VELOCITY_RATIO,
        f"at {radar.velocity_bin_mps:.3f} m/s a bin, Doppler is {ratio:.2f} times the walker's range rate; "
        f"within a factor of {VELOCITY_RATIO}",
    )
