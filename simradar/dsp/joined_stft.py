"""The other common spectrogram: a range gate, then an STFT over the chirps joined end to end.

Joining ignores the pause between frames, so the phase leaps at every seam and draws vertical streaks.
CI4R's pictures are made in this way, and a simulation of them needs the same streaks.
"""

from collections.abc import Iterable

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from simradar.dsp.cube import windowed
from simradar.radar import Radar

WINDOWS_PER_FRAME = 2
PADDING = 8


def gated_chirps(
    radar: Radar, adc: Iterable[ArrayLike], gate_m: tuple[float, float]
) -> NDArray[np.complex64]:
    """(frame, loop): the first channel's range bins within the gate, added as complex numbers."""
    samples = radar.chirp.samples
    bins = np.arange(*np.rint(np.divide(gate_m, radar.chirp.range_resolution_m)) + np.array([0, 1]))
    # A sum of FFT bins is one dot product, so no FFT is needed.
    weights = (
        np.exp(-2j * np.pi * np.outer(np.arange(samples), bins) / samples).sum(axis=1).astype(np.complex64)
    )
    flat = np.ones(radar.frame.loops, np.float32), np.ones(samples, np.float32)
    return np.array([windowed(radar, cube, *flat, samples)[0] @ weights for cube in adc])


def joined_stft(
    radar: Radar, chirps: NDArray[np.complex64], velocity_mps: NDArray[np.float64], window: int
) -> NDArray[np.float32]:
    """Amplitudes (frame, velocity) from `gated_chirps`, through a Hann window of `window` chirps."""
    frames, loops = chirps.shape
    hop = loops // WINDOWS_PER_FRAME
    centres = (loops * np.arange(frames)[:, None] + hop // 2 + hop * np.arange(WINDOWS_PER_FRAME)).ravel()
    starts = np.clip(centres - window // 2, 0, chirps.size - window)
    pieces = sliding_window_view(chirps.ravel(), window)[starts] * np.hanning(window).astype(np.float32)
    bins = np.rint(velocity_mps / (2 * radar.max_speed_mps) * PADDING * window).astype(int)
    amplitude = np.abs(scipy.fft.fft(pieces, PADDING * window)[:, bins % (PADDING * window)])
    return amplitude.reshape(frames, WINDOWS_PER_FRAME, -1).mean(axis=1)
