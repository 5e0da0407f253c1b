"""Echo paths: the seam between geometry and signal."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simradar.radar.model import Radar

BLOCK_ROWS = 64  # a row is one chirp at one receiver; a block of them fills a few SIMD registers
MAX_PIECE_S = 0.017  # a cubic follows a swinging foot this long to a small part of a wavelength
PATTERN_STEPS = 512
ROOM, GHOST = -1, -2  # owners that are not a person's index


@dataclass(frozen=True)
class EchoPaths:
    """Every way that a chirp returns during one frame, sampled at `knot_times_s(radar)`.

    A path runs from the transmitter to one point and back from another. They are the same point for
    a direct echo; a leg that bounces off a wall ends at the scatterer's mirror image.
    """

    points_m: NDArray[np.float64]  # (knot, point, 3), radar frame
    outbound: NDArray[np.int32]  # (path,), an index into the points
    inbound: NDArray[np.int32]  # (path,)
    amplitude: NDArray[Any]  # (knot, path), in ADC counts; real, or complex once filtered
    owner: NDArray[np.int32]  # (path,): a person's index, ROOM or GHOST


def piece_rows(radar: Radar) -> int:
    """Rows that share one cubic: whole blocks, as many as fit in MAX_PIECE_S."""
    block_s = BLOCK_ROWS / radar.rx * radar.chirp.period_s
    rows = radar.frame.loops * radar.tx * radar.rx
    return BLOCK_ROWS * min(max(1, int(MAX_PIECE_S / block_s)), math.ceil(rows / BLOCK_ROWS))


@lru_cache(maxsize=16)
def knot_times_s(radar: Radar) -> NDArray[np.float64]:
    """Times from the frame's start: four even knots per piece, with neighbours sharing their ends."""
    rows = piece_rows(radar)
    pieces = math.ceil(radar.frame.loops * radar.tx * radar.rx / rows)
    return np.arange(3 * pieces + 1, dtype=float) * (rows / radar.rx * radar.chirp.period_s / 3)


@lru_cache(maxsize=16)
def pattern_tables(radar: Radar) -> NDArray[np.float32]:
    """(2, step + 2): one-way voltage gain against the sine of azimuth and of elevation, from -1 to 1."""
    degrees = np.degrees(np.arcsin(np.clip(np.arange(PATTERN_STEPS + 2) * 2 / PATTERN_STEPS - 1, -1, 1)))
    patterns = radar.antennas.azimuth_pattern, radar.antennas.elevation_pattern
    return np.array([10 ** (np.interp(degrees, *np.transpose(p)) / 40) for p in patterns], np.float32)
