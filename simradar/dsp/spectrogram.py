"""Range-Doppler maps and time-Doppler spectrograms, and the IDRad data set's recipe for both."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Literal

import numpy as np
import scipy.fft
from numba import njit
from numpy.typing import ArrayLike, NDArray

from simradar.dsp.cube import windowed
from simradar.dsp.gated_doppler import gated_doppler
from simradar.dsp.joined_stft import JoinedStft
from simradar.errors import InputError
from simradar.radar import Radar

PADDING = 4
FLOOR_DB = -45.0


def _kept_bins(radar: Radar) -> slice:
    bin_m = radar.range_bin_m / PADDING
    nearest_m, farthest_m = radar.spectrogram.range_m
    farthest = max(1, round(min(farthest_m, radar.max_range_m) / bin_m))
    return slice(min(round(nearest_m / bin_m), farthest - 1), farthest)


def range_doppler_axes(radar: Radar) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The range in m of each row of `range_doppler`, and the velocity in m/s of each column."""
    range_m = np.arange(PADDING * radar.range_bins)[_kept_bins(radar)] * radar.range_bin_m / PADDING
    return range_m, radar.velocity_axis_mps


@lru_cache(maxsize=16)
def _windows(loops: int, samples: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    fast = np.r_[0, np.hanning(samples - 1)]  # IDRad's sample 0 is a counter
    return np.hanning(loops).astype(np.float32), fast.astype(np.float32)


def _power(radar: Radar, adc: ArrayLike) -> NDArray[np.float32]:
    """(Doppler in FFT order, range), summed over channels."""
    cube = windowed(radar, adc, *_windows(radar.frame.loops, radar.chirp.samples), PADDING * radar.range_bins)
    transform = scipy.fft.fft if np.iscomplexobj(cube) else scipy.fft.rfft
    spectrum = scipy.fft.fft(transform(cube, overwrite_x=True)[..., _kept_bins(radar)], axis=1)
    return _summed_power(spectrum.view(np.float32))


@njit(cache=True, fastmath=True, nogil=True)
def _summed_power(spectrum: NDArray[np.float32]) -> NDArray[np.float32]:
    power = np.full((spectrum.shape[1], spectrum.shape[2] // 2), 1e-12, np.float32)
    for channel in range(len(spectrum)):
        for doppler in range(len(power)):
            row, out = spectrum[channel, doppler], power[doppler]
            for cell in range(len(out)):
                out[cell] += row[2 * cell] * row[2 * cell] + row[2 * cell + 1] * row[2 * cell + 1]
    return power


def range_doppler(radar: Radar, adc: ArrayLike) -> NDArray[np.float32]:
    """One frame's map (range, velocity), in dB below its strongest cell. See `range_doppler_axes`."""
    power = _power(radar, adc)
    return 10 * np.log10(np.fft.fftshift(power, axes=0).T / power.max())


def spectrogram(radar: Radar, adc: ArrayLike) -> NDArray[np.float32]:
    """One frame's column, along `radar.velocity_axis_mps`: the moving person in dB, or IDRad's sum of dB."""
    if radar.spectrogram.joined_chirps:
        raise InputError(
            f"radar '{radar.name}' joins frames for its spectrogram, so one frame has none. "
            "Leave out its spectrogram.joined_chirps."
        )
    return (idrad_column if _is_like_idrad(radar) else gated_doppler)(radar, adc)


def _is_like_idrad(radar: Radar) -> bool:
    """By its hardware and not its name, which a radar file or a calibration may change."""
    return radar.board is None and radar.tx * radar.rx == 1 and not radar.chirp.complex_samples


def idrad_column(radar: Radar, adc: ArrayLike) -> NDArray[np.float32]:
    """The frame's map, floored at −45 dB and summed over range."""
    power = _power(radar, adc)
    power /= power.max()
    np.log(np.maximum(power, np.float32(10 ** (FLOOR_DB / 10)), out=power), out=power)
    return np.fft.fftshift(power.sum(axis=1)) * np.float32(10 / np.log(10))


class Spectrograph:
    """Gives a `column` for each frame of one recording in turn, in the way that the radar's settings ask."""

    column: Callable[[ArrayLike], NDArray[np.float32]]
    velocity_mps: NDArray[np.float64]
    scale: Literal["db_sum", "db"]

    def __init__(self, radar: Radar) -> None:
        if radar.spectrogram.range_m[0] >= radar.max_range_m:
            raise InputError(
                f"radar '{radar.name}' reaches {radar.max_range_m:.1f} m. Lower spectrogram.range_m."
            )
        if radar.spectrogram.joined_chirps:
            stft = JoinedStft(radar)
            self.column, self.velocity_mps, self.scale = stft.column, stft.velocity_mps, "db"
        else:
            self.column = partial(spectrogram, radar)
            self.velocity_mps, self.scale = (
                radar.velocity_axis_mps,
                "db_sum" if _is_like_idrad(radar) else "db",
            )
