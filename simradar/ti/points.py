"""The points in a packet, read and written: floats from SDK 3, and bins with fixed point before it."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simradar.radar import Radar
from simradar.ti.boards import board_of
from simradar.ti.packets import COUNT_AND_Q, FIXED_POINT, POINTS, SIDE_INFO, Packet


def speed_spans(radar: Radar) -> int:
    """`extendedMaxVelocity` multiplies the top speed by the number of transmitters, where it works."""
    setup = radar.board
    is_on = (
        setup and setup.arguments_of("extendedMaxVelocity").get("on") and not board_of(setup).single_patches
    )
    return radar.tx if is_on else 1


def fixed_points(packets: Sequence[Packet]) -> tuple[NDArray[Any], NDArray[np.float64]]:
    """Before SDK 3: every point as sent, and its x, y, z in metres."""
    payloads = [packet.tlvs[POINTS] for packet in packets if packet.point_count and not packet.has_floats]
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
        bins, count = sent["doppler_bin"].astype(np.int64), radar.frame.loops * speed_spans(radar)
        points[:, 3] = (bins - count * (bins >= count / 2)) * radar.velocity_bin_mps  # SDK 1.0 counts from 0
        points[:, 4] = 20 * np.log10(np.maximum(sent["peak"], 1))
    return points


def points_payload(radar: Radar, points: NDArray[np.float32]) -> bytes:
    """Points (n, 5) as an xWR14xx sends them."""
    q, loops = math.ceil(math.log2(16 / radar.range_bin_m)), radar.frame.loops
    sent = np.empty(len(points), FIXED_POINT)
    range_m = np.linalg.norm(points[:, :3], axis=1) + radar.detection.range_bias_m
    sent["range_bin"] = np.rint(range_m / radar.range_bin_m).clip(0, 65535)
    sent["doppler_bin"] = (np.rint(points[:, 3] / radar.velocity_bin_mps) + loops // 2) % loops - loops // 2
    sent["peak"] = np.rint(10 ** (points[:, 4].clip(0, 96.3) / 20))
    sent["xyz"] = np.rint(points[:, :3] * 2**q).clip(-32768, 32767)
    return COUNT_AND_Q.pack(len(points), q) + sent.tobytes()


def measured_range_bin_m(packets: Sequence[Packet]) -> float | None:
    """The slope of range against bin number, which a range bias does not change."""
    sent, xyz_m = fixed_points(packets)
    usable = (sent["xyz"][:, 1] > 0) & (sent["range_bin"] > 0)  # y is zeroed where the angles conflict
    bins, range_m = sent["range_bin"][usable].astype(float), np.linalg.norm(xyz_m[usable], axis=1)
    if len(bins) < 10 or bins.std() < 3:
        return None
    return float(np.polyfit(bins, range_m, 1)[0])


def doppler_fits(bins: NDArray[np.int16], radar: Radar) -> NDArray[np.bool_]:
    """For each Doppler bin that was sent, whether this radar has it, counted about zero or up from it."""
    count = radar.frame.loops * speed_spans(radar)
    return (-count // 2 <= bins) & (bins < (count // 2 if (bins < 0).any() else count))
