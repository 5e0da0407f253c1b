"""One frame of samples, however it is stored."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simradar.errors import InputError
from simradar.radar import Radar


def windowed(radar: Radar, adc: ArrayLike, window: NDArray[np.float32], length: int) -> NDArray[Any]:
    """The frame times a window that spans its last axes, padded with zeros to `length` samples.

    Takes (loop, tx, rx, sample), real or complex, or a recording's layout with a last axis of
    I and Q or of one real value. Gives float32 for real samples, else complex64.
    """
    cube = np.asarray(adc)
    if cube.shape == (*radar.cube_shape, 1):
        cube = cube[..., 0]
    elif cube.shape == (*radar.cube_shape, 2) and not np.iscomplexobj(cube):
        cube = np.ascontiguousarray(cube, np.float32).view(np.complex64)[..., 0]
    if cube.shape != radar.cube_shape:
        raise InputError(
            f"one frame of radar '{radar.name}' has shape {radar.cube_shape} (loop, tx, rx, sample), not {cube.shape}."
        )
    padded = np.zeros((*cube.shape[:-1], length), np.complex64 if np.iscomplexobj(cube) else np.float32)
    np.multiply(cube, window, out=padded[..., : cube.shape[-1]], casting="same_kind")
    return padded
