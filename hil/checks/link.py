"""Is the board sending what it was configured to send?"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hil.checks.findings import Finding
from hil.device.stream import Arrival
from simradar.radar import Radar
from simradar.ti.packets import Packet
from simradar.ti.points import (
    doppler_fits,
    fixed_points,
    grid_step,
    measured_range_bin_m,
    packet_points,
    shows_grid,
)
from simradar.tracking.tracks import Track

RATE_TOLERANCE = 0.10
MAX_LOST_SHARE = 0.01
RANGE_TOLERANCE = 0.02
VELOCITY_TOLERANCE = 0.01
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
    if any(packet.is_metric != (radar.intensity == "snr_db") for packet in packets):
        return [Finding("packets", False, f"they have another SDK's layout than radar '{radar.name}' is for")]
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
    points = packet_points(packets, radar)
    points = points[np.isfinite(points).all(axis=1)]
    findings.append(_range_step(radar, packets, points))
    if len(points):
        findings.append(_doppler_bins(radar, packets, points))
        findings += _blind_spots(radar, moves=bool(points[:, 3].any()), has_height=bool(points[:, 2].any()))
    return findings


def _range_step(radar: Radar, packets: Sequence[Packet], points: NDArray[np.float32]) -> Finding:
    """Before SDK 3 from the bins that are sent, and later from the steps in which the ranges lie."""
    configured = f"configured {100 * radar.range_bin_m:.3f} cm, within {RANGE_TOLERANCE:.0%}"
    range_m, bin_m = np.linalg.norm(points[:, :3], axis=1), measured_range_bin_m(packets)
    if packets[0].is_metric and shows_grid(range_m, radar.range_bin_m):
        bin_m = grid_step(range_m, radar.range_bin_m)
        if not bin_m:
            return Finding("range step", False, f"the ranges lie in other steps; {configured}")
    if not bin_m:
        return Finding("range step", None, "too few points to measure it")
    return Finding(
        "range step",
        abs(bin_m / radar.range_bin_m - 1) <= RANGE_TOLERANCE,
        f"{100 * bin_m:.3f} cm; {configured}",
    )


def _doppler_bins(radar: Radar, packets: Sequence[Packet], points: NDArray[np.float32]) -> Finding:
    if packets[0].is_metric:
        steps = points[:, 3] / radar.velocity_bin_mps
        bins = np.rint(steps).astype(int)
        in_step = abs(steps - bins) <= VELOCITY_TOLERANCE * abs(bins) + 0.05
        fits = in_step.all() and abs(bins).max() <= radar.doppler_bins * radar.speed_spans / 2
    else:
        bins = fixed_points(packets)[0]["doppler_bin"]
        fits = doppler_fits(bins, radar).all()
    detail = f"{bins.min()} to {bins.max()}, of the {radar.doppler_bins} configured"
    return Finding("Doppler bins", bool(fits), f"{detail}, at {radar.velocity_bin_mps:.3f} m/s each")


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
        heights = {tx[2] + rx[2] for tx in radar.antennas.tx_m for rx in radar.antennas.rx_m}
        cause = (
            "though a raised antenna is in use"
            if len(heights) > 1
            else "as no raised antenna (TX2) is in use"
        )
        findings.append(Finding("height", None, f"z is always 0, {cause}"))
    return findings


def check_velocity_step(radar: Radar, tracks: Sequence[Track]) -> Finding:
    """No packet shows that a Doppler bin has the size that it should, but a walker's change of range does."""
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
