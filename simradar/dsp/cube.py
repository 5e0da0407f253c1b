"""One frame of samples, however it is stored."""

from typing import Any

import numpy as np
import scipy.fft
from numba import njit
from numpy.typing import ArrayLike, NDArray

from simradar.errors import InputError
from simradar.radar import Radar


def windowed(
    radar: Radar, adc: ArrayLike, slow: NDArray[np.float32], fast: NDArray[np.float32], length: int
) -> NDArray[Any]:
    """(channel, loop, length): the frame times a window along loops and one along samples, padded with zeros.

    Takes (loop, tx, rx, sample), real or complex, or a recording's layout with a last axis of
    I and Q or of one real value. Gives float32 for real samples, else complex64.
    Channels come first so that each one's Doppler FFT stays in the cache.
    """
    cube = np.asarray(adc)
    if cube.shape == radar.cube_shape and np.iscomplexobj(cube):
        cube = np.ascontiguousarray(cube, np.complex64)[..., None].view(np.float32)
    elif cube.shape == radar.cube_shape:
        cube = cube[..., None]
    if cube.shape[:-1] != radar.cube_shape or cube.shape[-1] > 2 or np.iscomplexobj(cube):
        raise InputError(
            f"one frame of radar '{radar.name}' has shape {radar.cube_shape} (loop, tx, rx, sample), "
            f"not {np.shape(adc)}."
        )
    loops, tx, rx, samples, parts = cube.shape
    rows = np.ascontiguousarray(cube, np.int16 if cube.dtype == np.int16 else np.float32)
    padded = _windowed(
        rows.reshape(loops, tx * rx, samples * parts), slow, fast.repeat(parts), length * parts
    )
    return padded.view(np.complex64) if parts == 2 else padded


def range_profiles(radar: Radar, adc: ArrayLike, window: NDArray[np.float32]) -> NDArray[np.complex64]:
    """(channel, loop, range)."""
    cube = windowed(radar, adc, np.ones(radar.frame.loops, np.float32), window, radar.range_bins)
    return (scipy.fft.fft if np.iscomplexobj(cube) else scipy.fft.rfft)(cube, overwrite_x=True)


def channel_weights(radar: Radar) -> NDArray[Any]:
    """The calibration's weight for each channel, or one weight of 1."""
    return np.array([complex(*pair) for pair in radar.detection.channel_weights] or [1])


def decoded(radar: Radar, channels: NDArray[np.complex64]) -> NDArray[np.complex64]:
    """(channel, ...), changed in place: BPM's two turns become their two transmitters."""
    if pair := radar.antennas.bpm_pair:
        first, second = (channels[turn * radar.rx : (turn + 1) * radar.rx] for turn in pair)
        first[:], second[:] = (first + second) / 2, (first - second) / 2
    return channels


@njit(cache=True, fastmath=True, nogil=True)
def _windowed(rows: NDArray[Any], slow: NDArray[np.float32], fast: NDArray[np.float32], length: int) -> Any:
    padded = np.empty((rows.shape[1], rows.shape[0], length), np.float32)
    for loop in range(rows.shape[0]):
        for channel in range(rows.shape[1]):
            row, out = rows[loop, channel], padded[channel, loop]
            for index in range(len(fast)):
                out[index] = np.float32(row[index]) * fast[index] * slow[loop]
            out[len(fast) :] = 0
    return padded
