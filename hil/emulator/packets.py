"""Points to the bytes that an xWR14xx demo sends."""

import math
import struct

import numpy as np
from numpy.typing import NDArray

from simradar.data.packets import (
    ALIGNMENT,
    COUNT_AND_Q,
    FIXED_POINT,
    HEADER,
    MAGIC,
    POINTS,
    STATS,
    TLV,
    XWR14XX,
)
from simradar.radar import Radar
from simradar.radar.limits import PROCESSING_S, UART_S_PER_BYTE

VERSION_WORDS = {"1.2": 0x01020005, "2.1": 0x02010004}


def write_packet(
    radar: Radar, points: NDArray[np.float32], frame: int, clock: int, sdk: str, rng: np.random.Generator
) -> bytes:
    """One frame. Profiles and heat maps have their true size, but are not computed: they hold zeros."""
    assert radar.board is not None
    points, bins, outputs = points[: radar.detection.max_points], radar.range_bins, radar.board.outputs
    azimuth_channels = radar.rx * sum(mask != 2 for mask in radar.board.tx_masks)
    tlvs = {POINTS: _points(radar, points)} if len(points) and "points" in outputs else {}
    sizes = {"range_profile": 2, "noise_profile": 2, "azimuth_heat_map": 4 * azimuth_channels}
    for kind, (output, size) in enumerate([*sizes.items(), ("doppler_heat_map", 2 * radar.frame.loops)], 2):
        if output in outputs:
            tlvs[kind] = bytes(size * bins)
    if "stats" in outputs:
        sending_s = (HEADER.size + 32 + sum(TLV.size + len(tlv) for tlv in tlvs.values())) * UART_S_PER_BYTE
        margin_s = max(0, radar.frame.period_s - radar.chirping_s - PROCESSING_S)
        tlvs[STATS] = struct.pack("<3I12x", *(round(s * 1e6) for s in (PROCESSING_S, sending_s, margin_s)))
    body = b"".join(TLV.pack(kind, len(payload)) + payload for kind, payload in tlvs.items())
    body += rng.bytes(-(HEADER.size + len(body)) % ALIGNMENT)  # the firmware pads with whatever is in memory
    length = HEADER.size + len(body)
    header = HEADER.pack(VERSION_WORDS[sdk], length, XWR14XX, frame, clock % 2**32, len(points), len(tlvs))
    return MAGIC + header[len(MAGIC) :] + body


def _points(radar: Radar, points: NDArray[np.float32]) -> bytes:
    q, loops = math.ceil(math.log2(16 / radar.range_bin_m)), radar.frame.loops
    sent = np.empty(len(points), FIXED_POINT)
    range_m = np.linalg.norm(points[:, :3], axis=1) + radar.detection.range_bias_m
    sent["range_bin"] = np.rint(range_m / radar.range_bin_m).clip(0, 65535)
    sent["doppler_bin"] = (np.rint(points[:, 3] / radar.velocity_bin_mps) + loops // 2) % loops - loops // 2
    sent["peak"] = np.rint(10 ** (points[:, 4].clip(0, 96.3) / 20))
    sent["xyz"] = np.rint(points[:, :3] * 2**q).clip(-32768, 32767)
    return COUNT_AND_Q.pack(len(points), q) + sent.tobytes()
