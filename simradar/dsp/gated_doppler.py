"""A frame's Doppler spectrum of the person alone: without what stands still, and only near their range."""

from functools import lru_cache

import numpy as np
import scipy.fft
from numpy.typing import ArrayLike, NDArray
from scipy.special import gammainccinv

from simradar.dsp.cube import windowed
from simradar.radar import Radar

GATE_M = 1.6  # holds a runner's stride, and a body from head to foot as a high radar sees it
NOISE_SHARE = 1e-4  # of the cells that hold only noise, so many pass for an echo
FLOOR_DB = -60.0  # far below the rounding of the samples; only an ideal, still scene reaches it


@lru_cache(maxsize=16)
def _windows(loops: int, samples: int, bins: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Scaled so that the power of an echo, added over range, is that of its samples."""
    slow, fast = np.hanning(loops + 2)[1:-1], np.blackman(samples)
    return (slow / slow.sum()).astype(np.float32), (fast / np.sqrt(bins * fast @ fast)).astype(np.float32)


@lru_cache(maxsize=16)
def _threshold_over_median(channels: int) -> float:
    """The power of noise, added over channels, has a gamma distribution."""
    return float(gammainccinv(channels, NOISE_SHARE) / gammainccinv(channels, 0.5))


def gated_doppler(radar: Radar, adc: ArrayLike) -> NDArray[np.float32]:
    """(velocity,) in dB over one ADC count, as a mean over channels."""
    slow, fast = _windows(radar.frame.loops, radar.chirp.samples, radar.range_bins)
    cube = windowed(radar, adc, slow, fast, radar.range_bins)
    # Weighted by the window, the mean over the loops holds the room and next to nothing of a moving body.
    cube -= cube.sum(axis=1, keepdims=True) * slow[:, None]
    nearest, farthest = (
        round(min(m, radar.max_range_m) / radar.range_bin_m) for m in radar.spectrogram.range_m
    )
    transform = scipy.fft.fft if np.iscomplexobj(cube) else scipy.fft.rfft
    profiles = transform(cube, overwrite_x=True)[..., max(0, min(nearest, farthest - 1)) : max(1, farthest)]

    half = round(GATE_M / 2 / radar.range_bin_m)
    parts = profiles.view(np.float32)
    moving = np.einsum("clr,clr->r", parts, parts).reshape(-1, 2).sum(axis=1)
    centre = int(np.convolve(np.pad(moving, half), np.hanning(2 * half + 3)[1:-1], "valid").argmax())
    # At either end the gate shifts and keeps its width, so that the noise keeps its level.
    start = max(0, min(centre - half, len(moving) - 2 * half - 1))
    spectrum = scipy.fft.fft(
        profiles[..., start : start + 2 * half + 1], len(radar.velocity_axis_mps), axis=1
    )

    parts = spectrum.view(np.float32)
    cells = np.einsum("cdr,cdr->dr", parts, parts) / len(spectrum)
    cells = cells[:, ::2] + cells[:, 1::2]
    # A body fills few of the gate's cells, and the noise of all the others would bury its limbs.
    is_echo = cells > _threshold_over_median(len(spectrum)) * np.median(cells)
    power = np.maximum((cells * is_echo).sum(axis=1), cells.max(axis=1))
    power[0] = min(power[1 % len(power)], power[-1])  # removing the mean has emptied it, even of noise
    return np.fft.fftshift(10 * np.log10(np.maximum(power, np.float32(10 ** (FLOOR_DB / 10)))))
