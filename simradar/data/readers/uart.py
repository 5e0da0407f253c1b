"""Bytes captured from the data port of TI's out-of-box demo, as the Demo Visualizer records them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from simradar.data.frames import cloud_recording
from simradar.data.options import ImportOptions, Note
from simradar.data.recording import Recording
from simradar.errors import InputError
from simradar.radar import Radar
from simradar.ti.packets import SIDE_INFO, FrameCounter, Packet, PacketParser, measured_frame_rate_hz
from simradar.ti.points import doppler_fits, fixed_points, measured_range_bin_m, packet_points

BLOCK_BYTES = 1 << 20
TOLERANCE = 0.03
JOIN_PARTS = "Join them in the order of their numbers: cat $(ls -v pHistBytes_*.bin) > whole.bin"


def read(path: Path, options: ImportOptions, note: Note) -> Iterator[Recording]:
    parser, counter, first, points = PacketParser(), FrameCounter(), None, 0
    with path.open("rb") as file:
        while block := file.read(BLOCK_BYTES):
            packets = parser.feed(block, idle=not file.peek(1))
            if reason := parser.unreadable():
                raise InputError(f"{reason}. Only the points of TI's out-of-box demo can be imported")
            if not packets:
                continue
            if first is None:
                first = packets[0]
                radar, frame_rate_hz = _timing(path, packets, options, note)
                if any(p.has_floats and p.point_count and SIDE_INFO not in p.tlvs for p in packets):
                    note("the packets hold no SNR, as guiMonitor's first setting was 2; it is stored as 0 dB")
            if any(packet.has_floats != first.has_floats for packet in packets):
                raise InputError("holds packets of two SDK generations. Split it into one file per board")
            if radar:
                _check_bins(packets, radar)
            start, points = counter.frames, points + sum(packet.point_count for packet in packets)
            places = [counter.place(packet) for packet in packets]
            piece = packets_recording(packets, places, range(start, counter.frames), radar, frame_rate_hz)
            yield replace(
                piece, recipe={"platform": f"{first.platform:X}", "sdk_version": f"{first.version:08X}"}
            )
    if first is None or (not points and parser.damaged > 2):
        raise InputError(_why_nothing(path, parser.damaged))
    if parser.damaged or counter.lost:
        note(f"skipped {parser.damaged} damaged packets; {counter.lost} missing frames are left empty")
    if counter.restarts:
        note(f"the frame counter restarts {counter.restarts} times; the runs are joined end to end")
    if _is_part(path):
        note(f"is one part of a longer recording, and is imported by itself. {JOIN_PARTS}")


def packets_recording(
    packets: Sequence[Packet], places: Sequence[int], span: range, radar: Radar | None, frame_rate_hz: float
) -> Recording:
    """The frames in `span`, with each packet at its place and the others empty."""
    points = packet_points(packets, radar)
    frames = np.repeat(np.array(places, np.int64), [packet.point_count for packet in packets])
    finite = np.isfinite(points).all(axis=1)
    intensity = "snr_db" if packets and packets[0].has_floats else "peak_db"
    return cloud_recording(
        frames[finite], points[finite], frame_rate_hz, span=span, radar=radar, intensity=intensity
    )


def _is_part(path: Path) -> bool:
    """Of those into which TI's Industrial Visualizer cuts a recording."""
    is_numbered = re.fullmatch(r"pHistBytes_\d+", path.stem)
    return bool(is_numbered) and any(other != path for other in path.parent.glob("pHistBytes_*.bin"))


def _why_nothing(path: Path, damaged: int) -> str:
    needed = "It must be the data port of TI's out-of-box demo, saved as binary at 921600 baud"
    if damaged:
        return f"holds {damaged} packets whose lengths do not add up, and no points. {needed}"
    for dtype in ("float64", "float32"):
        sizes = np.abs(np.fromfile(path, dtype, 1000))
        if sizes.any() and ((sizes == 0) | ((sizes > 1e-6) & (sizes < 1e6))).all():
            return (
                f"holds no packets, but a bare array of {dtype} numbers, as in MM-Fi. Such arrays are not "
                "read. Save the points as a table with a frame column, and use `simradar import csv`"
            )
    return f"holds no packets. {needed}"


def _timing(
    path: Path, packets: list[Packet], options: ImportOptions, note: Note
) -> tuple[Radar | None, float]:
    """The radar and the frame rate, held against the chip's clock."""
    measured_hz, given_hz = measured_frame_rate_hz(packets), options.frame_rate_hz
    if measured_hz and given_hz and abs(measured_hz / given_hz - 1) > TOLERANCE:
        raise InputError(
            f"its clock shows {measured_hz:.1f} frames a second, not {given_hz:g}. Leave out --frame-rate"
        )
    if options.radar is None and packets[0].has_floats:
        if rate_hz := given_hz or round(measured_hz or 0, 2):
            return None, rate_hz
        if _is_part(path):
            raise InputError(f"is one of the parts of a recording, and too short to be timed. {JOIN_PARTS}")
        raise InputError(
            "its packets are too few, or have no clock, to be timed. Give --frame-rate or --radar"
        )
    radar = options.needed_radar("these packets do not give the size of a Doppler bin")
    if given_hz:
        radar = radar.changed(frame={"period_s": 1 / given_hz})
    elif measured_hz and abs(measured_hz / radar.frame_rate_hz - 1) > TOLERANCE:
        note(
            f"the chip's clock shows {measured_hz:.1f} frames a second, not the {radar.frame_rate_hz:.1f} "
            f"of '{radar.name}'; time follows the clock"
        )
        radar = radar.changed(frame={"period_s": round(1 / measured_hz, 4)})
    return radar, radar.frame_rate_hz


def _check_bins(packets: list[Packet], radar: Radar) -> None:
    """Before SDK 3, the bins that were sent show whether this is the capture's own radar."""
    way_out = "so velocities would be scaled wrongly. Give this capture's own .cfg"
    bin_m, doppler = measured_range_bin_m(packets), fixed_points(packets)[0]["doppler_bin"]
    if bin_m and abs(bin_m / radar.range_bin_m - 1) > TOLERANCE:
        raise InputError(
            f"its range bins are {100 * bin_m:.2f} cm, not the {100 * radar.range_bin_m:.2f} cm of "
            f"'{radar.name}', {way_out}"
        )
    if len(doppler) and doppler_fits(doppler, radar).mean() < 0.99:  # a damaged byte is no evidence
        raise InputError(
            f"its Doppler bins run from {doppler.min()} to {doppler.max()}, beyond the {radar.frame.loops} "
            f"of '{radar.name}', {way_out}"
        )
