"""The data-port packets of TI's out-of-box demo: xWR14xx, 16xx, 18xx and 68xx, SDK 1 to 3."""

import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simradar.data.frames import cloud_recording, peak_db
from simradar.data.recording import Recording
from simradar.radar import Radar

MAGIC = bytes([2, 1, 4, 3, 6, 5, 8, 7])
HEADER = struct.Struct("<8x7I")  # version, length, platform, frame, clock, points, TLVs
TLV = struct.Struct("<2I")  # type, and length without these eight bytes
COUNT_AND_Q = struct.Struct("<2H")
XWR14XX = 0xA1443  # the only platform whose header has no sub-frame number
POINTS, STATS, SIDE_INFO = 1, 6, 7
FIXED_POINT = np.dtype([("range_bin", "<u2"), ("doppler_bin", "<i2"), ("peak", "<u2"), ("xyz", "<i2", 3)])
ALIGNMENT = 32
CLOCK_HZ = 200e6
MAX_PACKET_BYTES = 1 << 20
MAX_GAP_FRAMES = 10_000  # a longer jump is a damaged number or another run


class Packet(NamedTuple):
    version: int
    platform: int
    frame: int
    clock: int
    point_count: int
    tlvs: dict[int, bytes]

    @property
    def has_floats(self) -> bool:
        """SDK 3 sends metres, m/s and SNR. Earlier ones send bins, fixed point and the peak's height."""
        return self.version >> 24 >= 3


class PacketParser:
    """Bytes in, whole packets out. How the stream is cut into chunks never changes the result.

    Packets have no checksum. One is taken as cut when the next begins inside its stated length.
    """

    def __init__(self) -> None:
        self.damaged = 0  # packets that began, but were cut or did not add up
        self.junk_bytes = 0  # all that belonged to no whole packet
        self._buffer = b""

    def feed(self, chunk: bytes, *, idle: bool = False) -> list[Packet]:
        """`idle` says that no more is on its way, which frees a packet that ends as a magic word begins."""
        data, packets, at, used = self._buffer + chunk, [], 0, 0
        while (start := data.find(MAGIC, at)) >= 0:
            if len(data) < start + HEADER.size:
                break
            version, length, platform, frame, clock, _, tlv_count = HEADER.unpack_from(data, start)
            end = start + length
            plausible = HEADER.size <= length <= MAX_PACKET_BYTES and platform >> 16 == 0xA
            if plausible and data.find(MAGIC, start + 1, end + 7) < 0:
                if len(data) < end or (not idle and len(data) < end + 7 and _may_be_cut(data, end)):
                    break
                first_tlv = start + HEADER.size + 4 * (platform != XWR14XX)
                tlvs = _tlvs(data, first_tlv, end, tlv_count)
                if tlvs is not None and (count := _point_count(tlvs, version >> 24 >= 3)) is not None:
                    packets.append(Packet(version, platform, frame, clock, count, tlvs))
                    at, used = end, used + length
                    continue
            self.damaged += 1
            at = start + 1
        else:
            start = max(at, len(data) - len(MAGIC) + 1)
        self.junk_bytes += start - used
        self._buffer = data[start:]
        return packets


def _may_be_cut(data: bytes, end: int) -> bool:
    return any(MAGIC.startswith(data[at:]) for at in range(len(data) - 7, end) if data[at] == MAGIC[0])


def _tlvs(data: bytes, at: int, end: int, count: int) -> dict[int, bytes] | None:
    tlvs = {}
    for _ in range(count):
        if at + TLV.size > end:
            return None
        kind, length = TLV.unpack_from(data, at)
        at += TLV.size + length
        if at > end or kind in tlvs or not 0 < kind < 4096:
            return None
        tlvs[kind] = data[at - length : at]
    return tlvs if 0 <= end - at <= ALIGNMENT else None


def _point_count(tlvs: dict[int, bytes], has_floats: bool) -> int | None:
    """None where the count and the length disagree, as they do under another SDK's layout."""
    payload = tlvs.get(POINTS, b"")
    if has_floats or not payload:
        count, rest = divmod(len(payload), 16)
        return None if rest or len(tlvs.get(SIDE_INFO, b"")) not in (0, 4 * count) else count
    if len(payload) < COUNT_AND_Q.size:
        return None
    count, q = COUNT_AND_Q.unpack_from(payload)
    return count if len(payload) == COUNT_AND_Q.size + FIXED_POINT.itemsize * count and q < 16 else None


def fixed_points(packets: Sequence[Packet]) -> tuple[NDArray[Any], NDArray[np.float64]]:
    """Before SDK 3: every point as sent, and its x, y, z in metres."""
    payloads = [packet.tlvs[POINTS] for packet in packets if packet.point_count]
    sent = np.frombuffer(b"".join(payload[COUNT_AND_Q.size :] for payload in payloads), FIXED_POINT)
    count, q = np.array([COUNT_AND_Q.unpack_from(p) for p in payloads], np.int64).reshape(-1, 2).T
    return sent, sent["xyz"] / np.repeat(2.0**q, count)[:, None]


def packet_points(packets: Sequence[Packet], radar: Radar | None) -> NDArray[np.float32]:
    """(total, 5) for packets of one layout. Before SDK 3, velocity needs the radar."""
    points = np.empty((sum(packet.point_count for packet in packets), 5), np.float32)
    if packets and packets[0].has_floats:
        located = b"".join(packet.tlvs.get(POINTS, b"") for packet in packets)
        side = b"".join(packet.tlvs.get(SIDE_INFO) or bytes(4 * packet.point_count) for packet in packets)
        points[:, :4] = np.frombuffer(located, "<f4").reshape(-1, 4)
        points[:, 4] = np.frombuffer(side, "<i2")[::2] / 10
    elif len(points):
        assert radar is not None
        sent, points[:, :3] = fixed_points(packets)
        bins, loops = sent["doppler_bin"].astype(np.int64), radar.frame.loops
        points[:, 3] = (bins - loops * (bins >= loops / 2)) * radar.velocity_bin_mps  # SDK 1.0 counts from 0
        points[:, 4] = peak_db(sent["peak"])
    return points


def measured_range_bin_m(packets: Sequence[Packet]) -> float | None:
    """The slope of range against bin number, which a range bias does not change."""
    sent, xyz_m = fixed_points([packet for packet in packets if not packet.has_floats])
    usable = (sent["xyz"][:, 1] > 0) & (sent["range_bin"] > 0)  # y is zeroed where the angles conflict
    bins, range_m = sent["range_bin"][usable].astype(float), np.linalg.norm(xyz_m[usable], axis=1)
    if len(bins) < 10 or bins.std() < 3:
        return None
    return float(np.polyfit(bins, range_m, 1)[0])


def measured_frame_rate_hz(packets: Sequence[Packet]) -> float | None:
    """By the chip's own clock. Before SDK 3, only the xWR14xx is known to count it at 200 MHz."""
    stamps = np.array([(p.frame, p.clock) for p in packets if p.platform == XWR14XX or p.has_floats])
    steps = np.diff(stamps.reshape(-1, 2), axis=0) % 2**32
    ticks = steps[steps[:, 0] == 1, 1]
    rate_hz = CLOCK_HZ / max(np.median(ticks), 1) if len(ticks) >= 3 else 0
    return float(rate_hz) if 0.1 <= rate_hz <= 1000 else None


class FrameCounter:
    """Places packets on an even time line: a lost frame keeps its place, and a restart is one step."""

    def __init__(self) -> None:
        self.frames = 0
        self.lost = 0
        self.restarts = 0
        self._last: int | None = None

    def place(self, packet: Packet) -> int:
        step = 1 if self._last is None else packet.frame - self._last
        if not 0 < step <= MAX_GAP_FRAMES:
            step, self.restarts = 1, self.restarts + 1
        self._last = packet.frame
        self.lost += step - 1
        self.frames += step
        return self.frames - 1


def packets_recording(
    packets: Sequence[Packet],
    places: Sequence[int],
    span: range,
    radar: Radar | None,
    frame_rate_hz: float,
    **labels: Any,
) -> Recording:
    """The frames in `span`, with each packet at its place and the others empty."""
    points = packet_points(packets, radar)
    frames = np.repeat(np.array(places, np.int64), [packet.point_count for packet in packets])
    finite = np.isfinite(points).all(axis=1)
    intensity = "snr_db" if packets and packets[0].has_floats else "peak_db"
    return cloud_recording(
        frames[finite], points[finite], frame_rate_hz, span=span, radar=radar, intensity=intensity, **labels
    )
