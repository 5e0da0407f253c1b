"""The points in a packet, read and written: bins before SDK 3, then floats or scaled whole numbers."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simradar.radar import Radar
from simradar.ti.packets import (
    COUNT_AND_Q,
    FIXED_POINT,
    PACKED_POINT,
    PACKED_POINTS,
    PACKED_UNITS,
    POINTS,
    SCALED_LAYOUTS,
    SIDE_INFO,
    SPHERICAL_POINT,
    SPHERICAL_POINTS,
    SPHERICAL_UNITS,
    Packet,
)

TRACKING_STEPS = (0.01, 0.01, 0.00028, 0.00025, 0.04)  # rad, rad, m/s, m and a ratio of powers
SNR_STEP_DB = 0.25  # of the IWRL6432
GRID_TOLERANCE = 0.03
GRID_VALUES = 400


def fixed_points(packets: Sequence[Packet]) -> tuple[NDArray[Any], NDArray[np.float64]]:
    """Before SDK 3: every point as sent, and its x, y, z in metres."""
    payloads = [packet.tlvs[POINTS] for packet in packets if packet.point_count and not packet.is_metric]
    sent = np.frombuffer(b"".join(payload[COUNT_AND_Q.size :] for payload in payloads), FIXED_POINT)
    count, q = np.array([COUNT_AND_Q.unpack_from(p) for p in payloads], np.int64).reshape(-1, 2).T
    return sent, sent["xyz"] / np.repeat(2.0**q, count)[:, None]


def packet_points(packets: Sequence[Packet], radar: Radar | None) -> NDArray[np.float32]:
    """(total, 5) for packets of one SDK: x, y, z, velocity and dB. Before SDK 3, velocity needs the radar."""
    points = np.empty((sum(packet.point_count for packet in packets), 5), np.float32)
    if len(points) and not packets[0].is_metric:
        assert radar is not None
        sent, points[:, :3] = fixed_points(packets)
        bins, count = sent["doppler_bin"].astype(np.int64), radar.frame.loops * radar.speed_spans
        points[:, 3] = (bins - count * (bins >= count / 2)) * radar.velocity_bin_mps  # SDK 1.0 counts from 0
        points[:, 4] = 20 * np.log10(np.maximum(sent["peak"], 1))
    elif len(located := b"".join(packet.tlvs.get(POINTS, b"") for packet in packets)) == 16 * len(points):
        side = b"".join(packet.tlvs.get(SIDE_INFO) or bytes(4 * packet.point_count) for packet in packets)
        points[:, :4] = np.frombuffer(located, "<f4").reshape(-1, 4)
        points[:, 4] = np.frombuffer(side, "<i2")[::2] / 10
    else:
        runs = itertools.groupby((packet for packet in packets if packet.point_count), _points_tlv)
        with np.errstate(all="ignore"):  # a damaged unit gives points that are not finite
            points[:] = np.concatenate(
                [
                    packet_points([*run], radar) if kind == POINTS else _scaled_points([*run], kind)
                    for kind, run in runs
                ]
            )
    return points


def _points_tlv(packet: Packet) -> int:
    if packet.tlvs.get(POINTS):
        return POINTS
    return SPHERICAL_POINTS if SPHERICAL_POINTS in packet.tlvs else PACKED_POINTS


def _scaled_points(packets: Sequence[Packet], kind: int) -> NDArray[np.float32]:
    unit_type, point_type = SCALED_LAYOUTS[kind]
    payloads, start = [packet.tlvs[kind] for packet in packets], unit_type.itemsize
    units = np.frombuffer(b"".join(payload[:start] for payload in payloads), unit_type)
    sent = np.frombuffer(b"".join(payload[start:] for payload in payloads), point_type)
    counts = [packet.point_count for packet in packets]
    values = {name: (sent[name].T * units[name].repeat(counts)).T for name in point_type.names or ()}
    if kind == PACKED_POINTS:
        return np.column_stack([values["xyz"], values["velocity"], values["snr"]])
    level_m, z_m = (values["range"] * part(values["elevation"]) for part in (np.cos, np.sin))
    x_m, y_m = (level_m * part(values["azimuth"]) for part in (np.sin, np.cos))
    return np.column_stack([x_m, y_m, z_m, values["velocity"], ratio_db(values["snr"])])


def ratio_db(snr: NDArray[Any]) -> NDArray[Any]:
    """The tracking firmware's SNR is a ratio of powers. Zero has no level, and takes one step."""
    return 10 * np.log10(np.maximum(snr, TRACKING_STEPS[-1]))


def _counts(values: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    return np.rint(values).clip(np.iinfo(dtype.base).min, np.iinfo(dtype.base).max)


def points_payload(radar: Radar, points: NDArray[np.float32]) -> bytes:
    """Points (n, 5) as the demos before SDK 3 send them."""
    q, loops = math.ceil(math.log2(16 / radar.range_bin_m)), radar.frame.loops
    sent = np.empty(len(points), FIXED_POINT)
    range_m = np.linalg.norm(points[:, :3], axis=1) + radar.detection.range_bias_m
    sent["range_bin"] = np.rint(range_m / radar.range_bin_m).clip(0, 65535)
    sent["doppler_bin"] = (np.rint(points[:, 3] / radar.velocity_bin_mps) + loops // 2) % loops - loops // 2
    sent["peak"] = np.rint(10 ** (points[:, 4].clip(0, 96.3) / 20))
    sent["xyz"] = np.rint(points[:, :3] * 2**q).clip(-32768, 32767)
    return COUNT_AND_Q.pack(len(points), q) + sent.tobytes()


def metric_tlvs(radar: Radar, points: NDArray[np.float32], kind: int) -> dict[int, bytes]:
    """Points (n, 5) as SDK 3 and later send them, in the TLV of that type. Noise is sent as zero."""
    x_m, y_m, z_m, velocity_mps, snr_db = points.T.astype(np.float64)
    if kind == POINTS:
        side = np.column_stack([_counts(10 * snr_db, np.dtype("<i2")), 0 * snr_db]).astype("<i2")
        return {POINTS: points[:, :4].astype("<f4").tobytes()} | (
            {SIDE_INFO: side.tobytes()} if len(side) else {}
        )
    if not len(points):
        return {}
    values: tuple[NDArray[Any], ...]
    if kind == SPHERICAL_POINTS:
        units, sent = np.array([TRACKING_STEPS], SPHERICAL_UNITS), np.zeros(len(points), SPHERICAL_POINT)
        level_m = np.hypot(x_m, y_m)
        angles = np.arctan2(z_m, level_m), np.arctan2(x_m, y_m)
        values = (*angles, velocity_mps, np.hypot(level_m, z_m), 10 ** (snr_db / 10))
    else:
        steps = radar.max_range_m / 2**15, radar.max_speed_mps / 2**15, SNR_STEP_DB, 1, (len(points), 0)
        units, sent = np.array([steps], PACKED_UNITS), np.zeros(len(points), PACKED_POINT)
        values = points[:, :3], velocity_mps, snr_db
    for name, value in zip(sent.dtype.names or (), values, strict=False):
        sent[name] = _counts(value / units[name], sent.dtype[name])
    return {kind: units.tobytes() + sent.tobytes()}


def grid_step(values: NDArray[Any], near: float) -> float | None:
    """The spacing of the bins in which these ranges or velocities lie, if it is within 3% of `near`."""
    bins = values[:: len(values) // GRID_VALUES + 1] / near
    scales = np.linspace(1 - GRID_TOLERANCE, 1 + GRID_TOLERANCE, 601)
    in_step = np.abs(np.exp(2j * np.pi * bins / scales[:, None]).mean(axis=1))  # a range bias changes nothing
    return float(near * scales[in_step.argmax()]) if in_step.max() > 0.8 else None


def shows_grid(values: NDArray[Any], near: float) -> bool:
    """Whether the values are spread widely enough for `grid_step` to mean anything."""
    return len(np.unique(np.rint(values / near))) >= 8 and float(np.std(values / near)) > 3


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
    count = radar.frame.loops * radar.speed_spans
    return (-count // 2 <= bins) & (bins < (count // 2 if (bins < 0).any() else count))
