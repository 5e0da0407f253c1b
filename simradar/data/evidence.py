"""What a table's points show of its own units, axes and sign: people move as their Doppler says."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from simradar.data.point_tables import LENGTHS_M, PointTable

MAX_RANGE_M = 50  # of a typical point
MAX_DB = 120  # a 16-bit peak reaches 96 dB
SAMPLE_POINTS = 1000
BLOCK_S, BLOCK_POINTS, MAX_BLOCKS = 0.25, 12, 2400
BODY_M = 0.7
PASS_BLOCKS = 4
PASS_SPEEDS_MPS = (0.4, 5.0)
MAX_PASSES = 200


@dataclass(frozen=True)
class Evidence:
    """A small summary of one table. A pass is a second in which a body moves steadily in range."""

    points: int
    in_metres: bool
    in_mps: bool
    unit: str  # of length: as given, or else as the size of the numbers suggests
    typical_range: float  # in the table's unit
    behind: NDArray[np.float64]  # (3,): the share of points with a negative x, y and z
    alignment: NDArray[np.float64]  # (3,): the typical cosine of the angle from each axis

    velocity_name: str
    moving: int
    high_speed: float  # nine in ten moving points are slower; in the table's unit
    speed_levels: int
    whole_speeds: bool
    signed: bool
    passes: NDArray[np.float64]  # (pass, 3): range rate in m/s, Doppler, and where Doppler wraps (or inf)

    intensity_name: str
    lowest: float
    highest: float
    over_max_db: int
    tail: float  # the 99th percentile of intensity over its median


def evidence_of(table: PointTable, unit: str | None) -> Evidence:
    velocity, intensity = table.points[:, 3], table.points[:, 4]
    sample = table.points[_spread(len(velocity), SAMPLE_POINTS)]
    ranges = np.linalg.norm(sample[:, :3], axis=1)
    typical_range = _quantile(ranges, 0.75)
    if table.in_metres:
        unit = "m"
    unit = unit or ("m" if typical_range <= MAX_RANGE_M else "cm" if typical_range < 900 else "mm")
    far = ranges > typical_range / 4  # leakage near the antennas comes from any angle
    directions = sample[far, :3] / ranges[far, None] if far.any() else np.array([[0, 1.0, 0]])
    moving = np.flatnonzero(velocity)
    speeds = np.abs(velocity[moving[_spread(len(moving), SAMPLE_POINTS)]])
    return Evidence(
        points=len(velocity),
        in_metres=table.in_metres,
        in_mps=table.in_mps,
        unit=unit,
        typical_range=typical_range,
        behind=(directions < 0).mean(axis=0),
        alignment=np.sort(directions, axis=0)[len(directions) // 2],
        velocity_name=table.names["velocity"],
        moving=len(moving),
        high_speed=_quantile(speeds, 0.9),
        speed_levels=len(np.unique(speeds)),
        whole_speeds=bool((speeds == np.round(speeds)).all()),
        signed=bool(velocity.min() < 0),
        passes=_passes(table, moving, LENGTHS_M[unit], _quantile(speeds, 0.998)),
        intensity_name=table.names.get("intensity", ""),
        lowest=float(intensity.min()),
        highest=float(intensity.max()),
        over_max_db=int((intensity > MAX_DB).sum()),
        tail=_quantile(sample[:, 4], 0.99) / (_quantile(sample[:, 4], 0.5) or np.inf),
    )


def _spread(count: int, most: int) -> NDArray[np.intp]:
    return np.arange(min(count, most)) * count // max(1, min(count, most))


def _quantile(values: NDArray[np.float64], share: float) -> float:
    return float(np.sort(values)[int(share * len(values))]) if len(values) else 0.0


def _passes(table: PointTable, moving: NDArray[np.intp], unit_m: float, top: float) -> NDArray[np.float64]:
    block_frames = max(1, round(BLOCK_S * table.frame_rate_hz))
    blocks = table.frames[moving] // block_frames
    starts = np.flatnonzero(np.diff(blocks, prepend=-1))
    counts = np.diff(starts, append=len(blocks))[:MAX_BLOCKS]
    starts = starts[:MAX_BLOCKS]
    if len(starts) < PASS_BLOCKS:
        return np.empty((0, 3))
    # The golden ratio spreads the picks over a frame's rows, which radars send in order of range.
    shares = (np.arange(BLOCK_POINTS) * 0.618034 + 0.3) % 1
    rows = moving[starts[:, None] + (counts[:, None] * shares).astype(int)]  # (block, point)
    position = (table.points[:, :3].T[:, rows] * unit_m).astype(np.float32)  # (3, block, point)
    doppler = table.points[:, 3][rows]

    # Each block follows its densest group of points, which leaves out ghosts and other people.
    near = np.square(position[..., None] - position[:, :, None]).sum(axis=0) < BODY_M**2
    body = near[np.arange(len(rows)), near.sum(axis=2).argmax(axis=1)]
    weights = body / body.sum(axis=1, keepdims=True)
    range_m = (np.linalg.norm(position, axis=0) * weights).sum(axis=1)
    time_s = (table.frames[rows] * weights).sum(axis=1) / table.frame_rate_hz

    spans = np.arange(len(starts) - PASS_BLOCKS + 1)[:, None] + np.arange(PASS_BLOCKS)  # (pass, block)
    seconds = time_s[spans] - time_s[spans[:, :1]]
    metres = range_m[spans] - range_m[spans[:, :1]]
    rate_mps = metres[:, -1] / seconds[:, -1]
    steady = np.abs(metres - rate_mps[:, None] * seconds).max(axis=1) < 0.2 * np.abs(metres[:, -1])
    steady &= (abs(rate_mps) > PASS_SPEEDS_MPS[0]) & (abs(rate_mps) < PASS_SPEEDS_MPS[1])
    steady &= np.ptp(blocks[starts][spans], axis=1) == PASS_BLOCKS - 1
    if not steady.any():
        return np.empty((0, 3))
    spans, rate_mps = spans[steady], rate_mps[steady]

    # Where Doppler wraps, one body shows both ends of its span at once.
    both_ends = (body & (doppler > 0.7 * top)).any(axis=1) & (body & (doppler < -0.7 * top)).any(axis=1)
    if wraps := both_ends[spans].mean() > 0.1:
        turns = (np.exp(1j * np.pi * doppler / top) * weights).sum(axis=1)[spans].mean(axis=1)
        mean, clear = np.angle(turns) * top / np.pi, abs(turns) > 0.3
    else:
        means = (doppler * weights).sum(axis=1)[spans]
        mean = means.mean(axis=1)
        clear = (means * mean[:, None] > 0.3 * mean[:, None] ** 2).all(axis=1)
        clear &= abs(mean) > 0.5 * (abs(doppler) * weights).sum(axis=1)[spans].mean(axis=1)
    passes = np.stack([rate_mps, mean, np.full(len(mean), top if wraps else np.inf)], axis=1)[clear]
    return passes[_spread(len(passes), MAX_PASSES)]
