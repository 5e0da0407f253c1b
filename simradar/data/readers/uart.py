"""Bytes captured from the data port of a TI board, as its visualizers record them."""

import itertools
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from simradar.data.frames import cloud_recording, note_counted
from simradar.data.options import ImportOptions, Note
from simradar.data.recording import Recording
from simradar.data.sources import blocks, note_lone_part, parts_of
from simradar.errors import InputError
from simradar.radar import Radar
from simradar.ti.packets import POINTS, SIDE_INFO, FrameCounter, Packet, PacketParser, measured_frame_rate_hz
from simradar.ti.points import (
    doppler_fits,
    fixed_points,
    grid_step,
    measured_range_bin_m,
    packet_points,
    shows_grid,
)

PIECE_BYTES = 1 << 20
TOLERANCE = 0.03
FIRMWARES = "TI's out-of-box demos, its 3D people tracking and the IWRL6432's demo"
REPEAT_PACKETS = 32  # how far back a visualizer's repeat of earlier packets may reach


def read(path: Path, options: ImportOptions, note: Note) -> Iterator[Recording]:
    parser, counter, first, points = PacketParser(), FrameCounter(), None, 0
    for packets in _batches(path, parser, note):
        if first is None:
            first = packets[0]
            radar, frame_rate_hz = _timing(path, packets, options, note)
            if any(p.is_metric and p.tlvs.get(POINTS) and SIDE_INFO not in p.tlvs for p in packets):
                note("the packets hold no SNR, as guiMonitor's first setting was 2; it is stored as 0 dB")
        if any(packet.is_metric != first.is_metric for packet in packets):
            raise InputError("holds packets of two SDK generations. Split it into one file per board")
        if radar:
            _check_bins(packets, radar)
        start, points = counter.frames, points + sum(packet.point_count for packet in packets)
        places = [counter.place(packet.frame) for packet in packets]
        piece = packets_recording(packets, places, range(start, counter.frames), radar, frame_rate_hz)
        yield replace(
            piece, recipe={"platform": f"{first.platform:X}", "sdk_version": f"{first.version:08X}"}
        )
    if first is None or (not points and parser.damaged > 2):
        raise InputError(_why_nothing(path, parser.damaged))
    note_counted(counter, parser.damaged, note)
    note_lone_part(path, "uart", note)


def _batches(path: Path, parser: PacketParser, note: Note) -> Iterator[list[Packet]]:
    """About a megabyte of packets at a time. After a cut packet, a visualizer may save the last few again."""
    recent, repeats = deque[Packet](maxlen=REPEAT_PACKETS), 0
    packets, size = list[Packet](), 0
    for block in itertools.chain(blocks(path), [b""]):
        for packet in parser.feed(block, idle=not block):
            if packet.clock and recent and packet.frame != recent[-1].frame + 1 and packet in recent:
                repeats += 1
            else:
                recent.append(packet)
                packets.append(packet)
        size += len(block)
        if size >= PIECE_BYTES or not block:
            if reason := parser.unreadable():
                raise InputError(f"{reason}. {FIRMWARES} can be imported")
            if packets:
                yield packets
            packets, size = [], 0
    if repeats:
        note(f"skipped {repeats} packets that were saved twice")


def packets_recording(
    packets: Sequence[Packet], places: Sequence[int], span: range, radar: Radar | None, frame_rate_hz: float
) -> Recording:
    """The frames in `span`, with each packet at its place and the others empty."""
    points = packet_points(packets, radar)
    frames = np.repeat(np.array(places, np.int64), [packet.point_count for packet in packets])
    finite = np.isfinite(points).all(axis=1)
    is_metric = packets[0].is_metric if packets else radar is not None and radar.intensity == "snr_db"
    intensity = "snr_db" if is_metric else "peak_db"
    return cloud_recording(
        frames[finite], points[finite], frame_rate_hz, span=span, radar=radar, intensity=intensity
    )


def _why_nothing(path: Path, damaged: int) -> str:
    needed = "It must be the data port of a TI board, saved as binary at the board's baud rate"
    if damaged:
        return f"holds {damaged} packets whose lengths do not add up, and no points. {needed}"
    for dtype in ("float64", "float32"):
        sizes = np.abs(np.fromfile(parts_of(path)[0], dtype, 1000))
        if sizes.any() and ((sizes == 0) | ((sizes > 1e-6) & (sizes < 1e6))).all():
            return (
                f"holds no packets, but a bare array of {dtype} numbers, as in MM-Fi. "
                "Give its folder to `simradar import array`"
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
    if options.radar is None and packets[0].is_metric:
        if rate_hz := given_hz or round(measured_hz or 0, 2):
            return None, rate_hz
        options = options.model_copy(update={"radar": _radar_beside(path, packets, note)})
    radar = options.needed_radar("these packets do not give the size of a Doppler bin")
    chip = f"{packets[0].platform:X}"[1:]
    if (
        packets[0].is_metric
        and not (given_hz or measured_hz)
        and radar.board
        and chip[:2] not in radar.board.chip
    ):
        raise InputError(
            f"its packets are an xWR{chip}'s and have no clock, and '{radar.name}' is an {radar.board.chip}. "
            "Give this capture's own .cfg, or --frame-rate"
        )
    if packets[0].is_metric and _on_range_grid(packets, radar) is False:
        fault = f"its points do not lie in the {100 * radar.range_bin_m:.2f} cm range bins of '{radar.name}'"
        kept = (
            "the points are kept as sent"
            if given_hz or measured_hz
            else "check its frame rate, which is used"
        )
        note(f"{fault}, so that may not be the capture's own radar; {kept}")
    if given_hz:
        radar = radar.changed(frame={"period_s": 1 / given_hz})
    elif measured_hz and abs(measured_hz / radar.frame_rate_hz - 1) > TOLERANCE:
        note(
            f"the chip's clock shows {measured_hz:.1f} frames a second, not the {radar.frame_rate_hz:.1f} "
            f"of '{radar.name}'; time follows the clock"
        )
        radar = radar.changed(frame={"period_s": round(1 / measured_hz, 4)})
    return radar, radar.frame_rate_hz


def _radar_beside(path: Path, packets: list[Packet], note: Note) -> Radar:
    """For packets that cannot be timed: the only `.cfg` in their folder, if their range bins bear it out."""
    if len(files := list(path.parent.glob("*.cfg"))) == 1:
        with suppress(InputError):
            if _on_range_grid(packets, radar := Radar.load(files[0])):
                note(f"its packets have no clock, so it is read with {files[0]}, whose range bins they fit")
                return radar.changed(mount=None)  # range bins bear out nothing else in the file
    raise InputError("its packets are too few, or have no clock, to be timed. Give --frame-rate or --radar")


def _on_range_grid(packets: list[Packet], radar: Radar) -> bool | None:
    """None if the points are too few to tell."""
    ranges_m = np.linalg.norm(packet_points(packets, radar)[:, :3].astype(np.float64), axis=1)
    ranges_m = ranges_m[(ranges_m > 0) & (ranges_m < 1000)]
    return bool(grid_step(ranges_m, radar.range_bin_m)) if shows_grid(ranges_m, radar.range_bin_m) else None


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
