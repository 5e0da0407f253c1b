"""TI's data-port packets, and their parser: the out-of-box demos, people tracking and the IWRL6432."""

import struct
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simradar.radar import Radar
from simradar.ti.commands import OUTPUTS

MAGIC = bytes([2, 1, 4, 3, 6, 5, 8, 7])
HEADER = struct.Struct("<8x7I")  # version, length, platform, frame, clock, points, TLVs
TLV = struct.Struct("<2I")  # type, and length without these eight bytes
COUNT_AND_Q = struct.Struct("<2H")
XWR14XX = 0xA1443  # the only platform whose header has no sub-frame number
TLV_TYPES = {output: kind for kind, output in enumerate(OUTPUTS, 1)}
POINTS, STATS, SIDE_INFO, PLANAR_HEAT_MAP, TEMPERATURES = 1, 6, 7, 8, 9
SPHERICAL_POINTS, PRESENCE, PACKED_POINTS = 1020, 1021, 301
TRACKING_TLVS = frozenset({1010, 1011, 1012, SPHERICAL_POINTS, PRESENCE})
KNOWN_TLVS = TRACKING_TLVS.union(range(1, TEMPERATURES + 1), range(PACKED_POINTS, 316))
FIXED_POINT = np.dtype([("range_bin", "<u2"), ("doppler_bin", "<i2"), ("peak", "<u2"), ("xyz", "<i2", 3)])
# The tracking firmware and the IWRL6432 send whole numbers, after the size of one step of each.
SPHERICAL_UNITS = np.dtype([(name, "<f4") for name in ("elevation", "azimuth", "velocity", "range", "snr")])
SPHERICAL_POINT = np.dtype(
    list(zip(SPHERICAL_UNITS.names or (), ("i1", "i1", "<i2", "<u2", "<u2"), strict=True))
)
PACKED_UNITS = np.dtype(
    [*((name, "<f4") for name in ("xyz", "velocity", "snr", "noise")), ("counts", "<u2", 2)]
)
PACKED_POINT = np.dtype([("xyz", "<i2", 3), ("velocity", "<i2"), ("snr", "u1"), ("noise", "u1")])
SCALED_LAYOUTS = {
    SPHERICAL_POINTS: (SPHERICAL_UNITS, SPHERICAL_POINT),
    PACKED_POINTS: (PACKED_UNITS, PACKED_POINT),
}
FLOAT_POINT_BYTES = 20  # with its SNR and noise
ALIGNMENT = 32
CLOCK_HZ = 200e6
UART_S_PER_BYTE = 11.2e-6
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
    def is_metric(self) -> bool:
        """From SDK 3 on, points come in metres, m/s and SNR. Before, in bins, fixed point and peak height."""
        return self.version >> 24 >= 3


class PacketParser:
    """Bytes in, whole packets out. How the stream is cut into chunks never changes the result.

    Packets have no checksum. One is taken as cut when the next begins inside its stated length.
    """

    def __init__(self) -> None:
        self.damaged = 0  # packets that began, but were cut or did not add up
        self.junk_bytes = 0  # all that belonged to no whole packet
        self.unread = Counter[str]()  # packets whose points could not be read, by the reason
        self._with_points = 0
        self._buffer = b""

    def unreadable(self) -> str | None:
        """Why this stream's points cannot be read, if that goes for most of its packets that have any."""
        if self.unread.total() <= self._with_points:
            return None
        return self.unread.most_common(1)[0][0]

    def feed(self, chunk: bytes, *, idle: bool = False) -> list[Packet]:
        """`idle` says that no more is on its way, which frees a packet that ends as a magic word begins."""
        data, packets, at, used = self._buffer + chunk, [], 0, 0
        while (start := data.find(MAGIC, at)) >= 0:
            if len(data) < start + HEADER.size:
                break
            version, length, platform, frame, clock, stated, tlv_count = HEADER.unpack_from(data, start)
            end = start + length
            plausible = HEADER.size <= length <= MAX_PACKET_BYTES and platform >> 16 == 0xA
            if plausible and data.find(MAGIC, start + 1, end + 7) < 0:
                if len(data) < end or (not idle and len(data) < end + 7 and _may_be_cut(data, end)):
                    break
                first_tlv = start + HEADER.size + 4 * (platform != XWR14XX)
                tlvs = _tlvs(data, first_tlv, end, tlv_count)
                if tlvs is not None and (count := _point_count(tlvs, version >> 24 >= 3)) is not None:
                    if not count and POINTS not in tlvs and (reason := self._hidden_points(tlvs, stated)):
                        self.unread[reason] += 1
                        self.damaged += 1
                    else:
                        packets.append(Packet(version, platform, frame, clock, count, tlvs))
                        self._with_points += count > 0 or POINTS in tlvs
                    at, used = end, used + length
                    continue
            self.damaged += 1
            at = start + 1
        else:
            start = max(at, len(data) - len(MAGIC) + 1)
        self.junk_bytes += start - used
        self._buffer = data[start:]
        return packets

    def _hidden_points(self, tlvs: dict[int, bytes], stated_count: int) -> str | None:
        """For a packet without points in a known layout: why it may not be an empty frame."""
        if (strange := tlvs.keys() - KNOWN_TLVS) and (stated_count or not self._with_points):
            return f"the packets are another firmware's, whose points are not read (TLV type {min(strange)})"
        return (
            "the packets count points but hold none, as guiMonitor leaves them off" if stated_count else None
        )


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


def _point_count(tlvs: dict[int, bytes], is_metric: bool) -> int | None:
    """None where the count and the length disagree, as they do under another SDK's layout."""
    payload = tlvs.get(POINTS, b"")
    if not payload and is_metric:
        for kind, (units, point) in SCALED_LAYOUTS.items():
            if kind in tlvs:
                count, rest = divmod(len(tlvs[kind]) - units.itemsize, point.itemsize)
                return None if rest or count < 0 else count
    if is_metric or not payload:
        count, rest = divmod(len(payload), 16)
        return None if rest or len(tlvs.get(SIDE_INFO, b"")) not in (0, 4 * count) else count
    if len(payload) < COUNT_AND_Q.size:
        return None
    count, q = COUNT_AND_Q.unpack_from(payload)
    return count if len(payload) == COUNT_AND_Q.size + FIXED_POINT.itemsize * count and q < 16 else None


def payload_bytes(radar: Radar) -> dict[str, int]:
    """The largest size of each output that an out-of-box demo has been asked for."""
    assert radar.board is not None
    bins, sdk3 = radar.range_bins, radar.detection.sdk3
    point_bytes = FLOAT_POINT_BYTES if sdk3 else FIXED_POINT.itemsize
    level_tx = (
        radar.tx
        if sdk3 and sdk3.planar
        else min(2, radar.tx)
        if sdk3
        else sum(m != 2 for m in radar.board.tx_masks)
    )
    sizes = {
        "points": COUNT_AND_Q.size + point_bytes * radar.detection.max_points,
        "range_profile": 2 * bins,
        "noise_profile": 2 * bins,
        "azimuth_heat_map": 4 * bins * radar.rx * level_tx,
        "doppler_heat_map": 2 * bins * radar.doppler_bins,
        "stats": 24,
    }
    return {output: size for output, size in sizes.items() if output in radar.board.outputs}


def fullest_packet_bytes(radar: Radar) -> int:
    return HEADER.size + sum(TLV.size + size for size in payload_bytes(radar).values())


def measured_frame_rate_hz(packets: Sequence[Packet]) -> float | None:
    """By the chip's own clock, which the tracking firmware and the IWRL6432 leave at zero.

    Before SDK 3, only the xWR14xx is known to count it at 200 MHz.
    """
    stamps = np.array([(p.frame, p.clock) for p in packets if p.platform == XWR14XX or p.is_metric])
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

    def place(self, number: int) -> int:
        step = 1 if self._last is None else number - self._last
        if not 0 < step <= MAX_GAP_FRAMES:
            step, self.restarts = 1, self.restarts + 1
        self._last = number
        self.lost += step - 1
        self.frames += step
        return self.frames - 1
