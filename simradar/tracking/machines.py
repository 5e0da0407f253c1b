"""Movement that no body makes: a cart's and a fan's."""

import numpy as np
from numpy.typing import NDArray

STEADY_SHARE = 0.8  # of the frames; a few points say too little
SLOWEST_MPS = 0.2
LIMB_SPREAD = 0.12  # of the mean Doppler; the limbs of real people spread it by 0.2 and more
SWING_S = 0.1  # real people's points take 0.18 s and more to cross the ranges that they cover


def is_machine(range_m: NDArray[np.floating], doppler_mps: NDArray[np.floating], counts: np.ndarray) -> bool:
    """From each point's range and radial velocity, and the number of points in each frame.

    A cart has one Doppler in all the points of a frame. A fan's blades are fast, and yet get nowhere.
    """
    seen = np.count_nonzero(counts)
    if seen <= STEADY_SHARE * len(counts) or (speed_mps := np.abs(doppler_mps).mean()) < SLOWEST_MPS:
        return False
    frames, pairs = np.repeat(np.arange(len(counts)), counts), len(doppler_mps) - seen
    apart_mps = doppler_mps - (np.bincount(frames, doppler_mps, len(counts)) / np.maximum(counts, 1))[frames]
    rigid = pairs >= len(counts) and np.sqrt(np.sum(apart_mps**2) / pairs) < LIMB_SPREAD * speed_mps
    return bool(rigid or range_m.std() < SWING_S * speed_mps)
