"""Echo paths to the ideal IF signal."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from simradar.radar import Radar
from simradar.radar.parts import SPEED_OF_LIGHT_MPS
from simradar.radar.paths import BLOCK_ROWS, EchoPaths, knot_times_s, piece_rows
from simradar.render.gridding import HALF_WIDTH, bump, kernel, spread_tones

TONES_PER_THREAD = 200_000  # with less, starting a thread costs more than it saves


@dataclass(frozen=True)
class Plan:
    """What the kernel needs that depends only on the radar."""

    cells: int
    tables: NDArray[np.float32]  # (block, 7, row): each row's time, transmitter and receiver
    first_knots: NDArray[np.int64]  # (block,)
    # Carrier cycles per metre of path; their loss per metre (S/c²); grid cells per metre; cells per unit of
    # carrier times rate; and the two weights that turn the bump into its share of the t² phase.
    constants: NDArray[np.float64]
    unbump: NDArray[np.float32]  # (sample,): undoes the bump's Fourier transform


@lru_cache(maxsize=16)
def _plan(radar: Radar) -> Plan:
    chirp = radar.chirp
    cells = scipy.fft.next_fast_len(2 * radar.range_bins)
    rows = radar.frame.loops * radar.tx * radar.rx
    row = np.arange(-(-rows // BLOCK_ROWS) * BLOCK_ROWS)
    fired, receiver = np.divmod(np.minimum(row, rows - 1), radar.rx)
    piece, piece_s = row // piece_rows(radar), knot_times_s(radar)[3]
    centre_s = chirp.adc_start_s + chirp.samples // 2 / chirp.sample_rate_hz
    place = (fired * chirp.period_s + centre_s) / piece_s - piece
    table = np.column_stack(
        [place, np.array(radar.antennas.tx_m)[fired % radar.tx], np.array(radar.antennas.rx_m)[receiver]]
    )

    offset = np.arange(chirp.samples) - chirp.samples // 2
    x, dx = np.linspace(-HALF_WIDTH, HALF_WIDTH, 101, retstep=True)
    waves = np.cos(2 * np.pi / cells * np.outer(offset, x)) * [bump.py_func(value) for value in x * x] * dx
    transform = waves.sum(axis=1)
    bend_rad = (
        2 * np.pi * chirp.slope_hz_per_s / SPEED_OF_LIGHT_MPS / piece_s * (offset / chirp.sample_rate_hz) ** 2
    )
    bend = np.polyfit(waves @ x**2 / transform, bend_rad, 1)
    cells_per_hz = cells / chirp.sample_rate_hz
    constants = [
        (chirp.start_hz + chirp.slope_hz_per_s * centre_s) / SPEED_OF_LIGHT_MPS,
        chirp.slope_hz_per_s / SPEED_OF_LIGHT_MPS**2,
        chirp.slope_hz_per_s / SPEED_OF_LIGHT_MPS * cells_per_hz,
        cells_per_hz / piece_s,
        *bend,
    ]
    return Plan(
        cells=cells,
        tables=np.ascontiguousarray(table.reshape(-1, BLOCK_ROWS, 7).transpose(0, 2, 1), np.float32),
        first_knots=3 * piece[::BLOCK_ROWS],
        constants=np.array(constants),
        unbump=(1 / transform).astype(np.float32),
    )


class ToneRenderer:
    """Renders frame after frame for one radar, reusing its scratch memory. Use one per thread."""

    def __init__(self, radar: Radar) -> None:
        self._shape = radar.cube_shape
        self._plan, self._bpm_pair = _plan(radar), radar.antennas.bpm_pair
        if self._bpm_pair:
            (first, second), tx_m = self._bpm_pair, list(radar.antennas.tx_m)
            tx_m[first], tx_m[second] = tx_m[second], tx_m[first]
            self._swapped_plan = _plan(radar.changed(antennas={"tx_m": tx_m}))
        self._spectrum = np.empty((len(self._plan.tables), BLOCK_ROWS, self._plan.cells), np.complex64)

    def render(self, paths: EchoPaths, delay_m: float = 0.0, threads: int = 1) -> NDArray[np.complex64]:
        """(loop, tx, rx, sample). `delay_m` lengthens every path, as the board's own wiring does."""
        signal = self._in_turns(self._plan, paths, delay_m, threads)
        if self._bpm_pair:  # each of the pair also fires in the other's turn
            (first, second), other = (
                self._bpm_pair,
                self._in_turns(self._swapped_plan, paths, delay_m, threads),
            )
            signal[:, first] += other[:, first]
            signal[:, second] = other[:, second] - signal[:, second]
        return signal

    def _in_turns(self, plan: Plan, paths: EchoPaths, delay_m: float, threads: int) -> NDArray[np.complex64]:
        spectrum = self._spectrum
        amplitude = np.ascontiguousarray(paths.amplitude, np.complex64)

        def spread(blocks: slice) -> None:
            geometry = paths.points_m, paths.outbound, paths.inbound, amplitude
            timing = plan.tables[blocks], plan.first_knots[blocks], plan.constants
            spread_tones(spectrum[blocks], *geometry, *timing, delay_m)

        threads = min(
            threads, len(spectrum), len(paths.outbound) * len(spectrum) * BLOCK_ROWS // TONES_PER_THREAD
        )
        if threads > 1:
            edges = np.linspace(0, len(spectrum), threads + 1).astype(int)
            with ThreadPoolExecutor(threads) as pool:
                list(pool.map(spread, map(slice, edges[:-1], edges[1:], strict=True)))
        else:
            spread(slice(None))
        waves = scipy.fft.ifft(spectrum.reshape(-1, plan.cells), norm="forward", overwrite_x=True)
        signal = np.empty(self._shape, np.complex64)
        _take_samples(
            signal.reshape(-1, self._shape[-1]).view(np.float32), waves.view(np.float32), plan.unbump
        )
        return signal


@kernel
def _take_samples(
    signal: NDArray[np.float32], waves: NDArray[np.float32], unbump: NDArray[np.float32]
) -> None:
    """The chirp is centred on the FFT's index 0, so its first half lies at the FFT's end."""
    early = len(unbump) // 2 * 2
    scale = np.repeat(unbump, 2)
    for row in range(len(signal)):
        for out, wave, factor in (
            (signal[row, :early], waves[row, -early:], scale[:early]),
            (signal[row, early:], waves[row, :-early], scale[early:]),
        ):
            for index in range(len(out)):
                out[index] = wave[index] * factor[index]
