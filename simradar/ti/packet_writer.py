"""A frame's points to the packet that its firmware would send."""

import struct

import numpy as np
from numpy.typing import NDArray

from simradar.radar import Radar
from simradar.ti.boards import board_of
from simradar.ti.firmwares import Firmware, processing_s
from simradar.ti.packets import (
    ALIGNMENT,
    HEADER,
    MAGIC,
    PLANAR_HEAT_MAP,
    POINTS,
    PRESENCE,
    SIDE_INFO,
    SPHERICAL_POINTS,
    STATS,
    TEMPERATURES,
    TLV,
    TLV_TYPES,
    UART_S_PER_BYTE,
    XWR14XX,
    payload_bytes,
)
from simradar.ti.points import metric_tlvs, points_payload

PLATFORMS = {"xWR14xx": XWR14XX, "xWR16xx": 0xA1642, "xWR18xx": 0xA1843, "xWR68xx": 0xA6843}
TEMPERATURE_BYTES = 28


def write_packet(
    radar: Radar,
    firmware: Firmware,
    points: NDArray[np.float32],
    frame: int,
    clock: int,
    rng: np.random.Generator,
) -> bytes:
    """Profiles, heat maps and temperatures hold zeros, and the tracking firmware's tracks are left out."""
    assert radar.board is not None
    if firmware.tracks:
        tlvs = metric_tlvs(radar, points, SPHERICAL_POINTS) | {PRESENCE: bytes(4)}
    else:
        tlvs = _demo_tlvs(radar, firmware, points)
    platform = PLATFORMS[radar.board.chip]
    body = bytes(4 * (platform != XWR14XX))  # the sub-frame
    body += b"".join(TLV.pack(kind, len(payload)) + payload for kind, payload in tlvs.items())
    body += rng.bytes(-(HEADER.size + len(body)) % ALIGNMENT)  # the firmware pads with whatever is in memory
    version, clock = int.from_bytes(bytes(firmware.version)), 0 if firmware.tracks else clock % 2**32
    header = HEADER.pack(version, HEADER.size + len(body), platform, frame, clock, len(points), len(tlvs))
    return MAGIC + header[len(MAGIC) :] + body


def _demo_tlvs(radar: Radar, firmware: Firmware, points: NDArray[np.float32]) -> dict[int, bytes]:
    assert radar.board is not None
    if firmware.chain == "sdk3":
        located = metric_tlvs(radar, points, POINTS)
        if radar.board.arguments_of("guiMonitor").get("points") == 2:
            located.pop(SIDE_INFO, None)
    else:
        located = {POINTS: points_payload(radar, points)} if len(points) else {}
    kinds = TLV_TYPES | (
        {"azimuth_heat_map": PLANAR_HEAT_MAP} if board_of(radar.board).single_patches else {}
    )
    tlvs = {kinds[output]: bytes(size) for output, size in payload_bytes(radar).items()}
    if tlvs.pop(POINTS, None) is not None:
        tlvs = located | tlvs
    if STATS in tlvs:
        sending_s = (HEADER.size + sum(TLV.size + len(tlv) for tlv in tlvs.values())) * UART_S_PER_BYTE
        busy_s = processing_s(radar, len(points))
        margin_s = max(0, radar.frame.period_s - radar.chirping_s - busy_s)
        tlvs[STATS] = struct.pack("<3I12x", *(round(s * 1e6) for s in (busy_s, sending_s, margin_s)))
        if firmware.version >= (3, 4):
            tlvs[TEMPERATURES] = bytes(TEMPERATURE_BYTES)
    return tlvs
