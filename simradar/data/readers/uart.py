"""Bytes captured from the data port of TI's out-of-box demo, as the Demo Visualizer records them."""

from collections.abc import Iterator
from pathlib import Path

from simradar.data.options import ImportOptions, Note
from simradar.data.packets import (
    FrameCounter,
    Packet,
    PacketParser,
    measured_frame_rate_hz,
    measured_range_bin_m,
    packets_recording,
)
from simradar.data.recording import Recording
from simradar.errors import InputError
from simradar.radar import Radar

BLOCK_BYTES = 1 << 20
TOLERANCE = 0.03


def read(path: Path, options: ImportOptions, note: Note) -> Iterator[Recording]:
    parser, counter, first = PacketParser(), FrameCounter(), None
    with path.open("rb") as file:
        while block := file.read(BLOCK_BYTES):
            packets = parser.feed(block, idle=not file.peek(1))
            if not packets:
                continue
            if first is None:
                first = packets[0]
                radar, frame_rate_hz = _timing(packets, options, note)
            if any(packet.has_floats != first.has_floats for packet in packets):
                raise InputError("holds packets of two SDK generations. Split it into one file per board")
            start = counter.frames
            places = [counter.place(packet) for packet in packets]
            recipe = {"platform": f"{first.platform:X}", "sdk_version": f"{first.version:08X}"}
            span = range(start, counter.frames)
            yield packets_recording(packets, places, span, radar, frame_rate_hz, recipe=recipe)
    if first is None:
        cause = f"{parser.damaged} packets, but none is whole" if parser.damaged else "no packets"
        raise InputError(
            f"holds {cause}. It must be the data port of TI's out-of-box demo, saved as binary at 921600 baud"
        )
    if parser.damaged or counter.lost:
        note(f"skipped {parser.damaged} damaged packets; {counter.lost} missing frames are left empty")
    if counter.restarts:
        note(f"the frame counter restarts {counter.restarts} times; the runs are joined end to end")


def _timing(packets: list[Packet], options: ImportOptions, note: Note) -> tuple[Radar | None, float]:
    """The radar and the frame rate, held against what the packets show."""
    measured_hz = measured_frame_rate_hz(packets)
    if options.radar is None and packets[0].has_floats and measured_hz:
        return None, round(measured_hz, 2)
    radar = options.needed_radar("these packets do not give the size of a Doppler bin or a frame")
    bin_m = measured_range_bin_m(packets)
    if bin_m and abs(bin_m / radar.range_bin_m - 1) > TOLERANCE:
        raise InputError(
            f"its range bins are {100 * bin_m:.2f} cm, not the {100 * radar.range_bin_m:.2f} cm of "
            f"'{radar.name}', so velocities would be scaled wrongly. Give this capture's own .cfg"
        )
    if measured_hz and abs(measured_hz / radar.frame_rate_hz - 1) > TOLERANCE:
        note(
            f"the chip's clock shows {measured_hz:.1f} frames a second, not the {radar.frame_rate_hz:.1f} "
            f"of '{radar.name}'; time follows the clock"
        )
        radar = radar.changed(frame={"period_s": round(1 / measured_hz, 4)})
    return radar, radar.frame_rate_hz
