"""A coarse time-Doppler spectrogram from a point cloud."""

import numpy as np
from numpy.typing import NDArray


def point_spectrogram(
    points: NDArray[np.float32], point_counts: NDArray[np.integer], velocity_mps: NDArray[np.float64]
) -> NDArray[np.float32]:
    """(frame, bin): log(1 + points near each velocity), on an evenly spaced axis.

    Each point is shared between its two nearest bins; those beyond the axis count at its ends. Counting, not
    summing power, makes the picture independent of range and of the unit of intensity.
    """
    frames, bins = len(point_counts), len(velocity_mps)
    place = np.interp(points[:, 3], velocity_mps, np.arange(bins))
    below = np.minimum(place.astype(np.int64), bins - 2)
    cell = np.repeat(np.arange(frames) * bins, point_counts) + below
    share = place - below
    density = np.bincount(cell, 1 - share, frames * bins) + np.bincount(cell + 1, share, frames * bins)
    return np.log1p(density).reshape(frames, bins).astype(np.float32)
