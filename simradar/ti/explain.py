"""What a radar's settings mean, on its board if it has one."""

from typing import Any

from simradar.radar import Radar
from simradar.ti.boards import board_of
from simradar.ti.firmwares import firmware_of
from simradar.ti.limits import points_that_fit, unmodelled


def explain(radar: Radar) -> dict[str, Any]:
    """What it can resolve and reach, and under `problems` each limit that it breaks."""
    chirp = radar.chirp
    return {
        "name": radar.name,
        "chip": radar.board.chip if radar.board else None,
        "board": board_of(radar.board).name if radar.board else None,
        "firmware": (radar.board.firmware or firmware_of(radar).name) if radar.board else None,
        "product": radar.product,
        "tx": radar.tx,
        "rx": radar.rx,
        "samples": chirp.samples,
        "complex_samples": chirp.complex_samples,
        "loops": radar.frame.loops,
        "frame_rate_hz": radar.frame_rate_hz,
        "start_hz": chirp.start_hz,
        "sampled_bandwidth_hz": chirp.slope_hz_per_s * chirp.sampled_s,
        "range_resolution_m": chirp.range_resolution_m,
        "range_bin_m": radar.range_bin_m,
        "max_range_m": radar.max_range_m,
        "velocity_resolution_mps": radar.velocity_resolution_mps,
        "velocity_bin_mps": radar.velocity_bin_mps,
        "max_speed_mps": radar.max_speed_mps * radar.speed_spans,
        "duty_cycle": radar.chirping_s * radar.frame_rate_hz,
        "height_m": radar.assumed_mount.height_m,
        "tilt_deg": radar.assumed_mount.tilt_deg,
        "blind_spots": _blind_spots(radar),
        "not_simulated": unmodelled(radar),
        "problems": radar.problems(),
    }


def _blind_spots(radar: Radar) -> list[str]:
    spots = [f"radial speeds beyond ±{radar.max_speed_mps * radar.speed_spans:.2g} m/s alias"]
    if radar.product == "points" and radar.detection.clutter_removal:
        spots.append("clutter removal hides a still person")
    if (
        radar.product == "points"
        and len({z for _, _, z in (*radar.antennas.tx_m, *radar.antennas.rx_m)}) == 1
    ):
        spots.append("no antenna is raised, so z is always 0")
    if (capon := radar.detection.capon) is not None:
        spots.append(f"it scans ±{capon.azimuth_deg:g}° sideways and ±{capon.elevation_deg:g}° up and down")
    is_sdk_3_demo = radar.board and radar.detection.sdk3 and not radar.board.firmware
    if is_sdk_3_demo and 0 < (most := points_that_fit(radar)) < radar.detection.max_points:
        spots.append(f"a board halts if a frame has more than about {most} points to send")
    return spots
