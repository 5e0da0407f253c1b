"""The other common spectrogram: a range gate, then an STFT over the chirps joined end to end.

Joining ignores the pause between frames, so the phase leaps at every seam and draws vertical streaks.
Many published pictures are made in this way, and a simulation of them needs the same streaks.
"""

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from simradar.dsp.cube import windowed
from simradar.radar import Radar

WINDOWS_PER_FRAME = 2


class JoinedStft:
    """Takes the frames of one recording in order, as `radar.spectrogram` sets it up."""

    def __init__(self, radar: Radar) -> None:
        settings, samples = radar.spectrogram, radar.chirp.samples
        assert settings.joined_chirps
        self._radar = radar
        self._window = np.hanning(settings.joined_chirps).astype(np.float32)
        bins = settings.joined_bins or settings.joined_chirps
        self.velocity_mps = np.fft.fftshift(np.fft.fftfreq(bins)) * 2 * radar.max_speed_mps
        gate_m = np.minimum(settings.range_m, radar.max_range_m - radar.chirp.range_resolution_m)
        first, last = np.rint(gate_m / radar.chirp.range_resolution_m).astype(int)
        # The gate adds its range bins as complex numbers, which is one dot product with the samples.
        self._gate = scipy.fft.fft(np.isin(np.arange(samples), range(first, last + 1))).astype(np.complex64)
        self._chirps: NDArray[np.complex64] | None = None

    def column(self, adc: ArrayLike) -> NDArray[np.float32]:
        """(velocity,) in dB over one ADC count: the mean amplitude of the windows that end in this frame."""
        loops, _, _, samples = self._radar.cube_shape
        flat = np.ones(loops, np.float32), np.ones(samples, np.float32)
        new = windowed(self._radar, adc, *flat, samples)[0] @ self._gate
        length = len(self._window)
        # Before the first frame its own chirps stand in, which keeps a still room's echo continuous.
        earlier = np.resize(new, length) if self._chirps is None else self._chirps[-length:]
        self._chirps = np.concatenate([earlier, new])
        hop = loops // WINDOWS_PER_FRAME
        starts = loops - hop // 2 - hop * np.arange(WINDOWS_PER_FRAME)
        pieces = sliding_window_view(self._chirps, length)[starts] * self._window
        amplitude = np.abs(scipy.fft.fft(pieces, len(self.velocity_mps))).mean(axis=0)
        return 20 * np.log10(np.fft.fftshift(amplitude) / (samples * self._window.sum()) + 1e-12)
