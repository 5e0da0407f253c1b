"""The receiver: IF filters, leakage, channel errors, phase and thermal noise, and the ADC."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from simradar.radar import Radar
from simradar.radar.parts import SPEED_OF_LIGHT_MPS
from simradar.radar.paths import ROOM, EchoPaths, knot_times_s
from simradar.render.gridding import f32, kernel, phasor
from simradar.render.tones import ToneRenderer

PASS_BAND = 0.9  # share of the sampled band that the anti-alias filter leaves alone
LEAKAGE_RANGE_M = 0.04
HEADROOM_COUNTS = 30_000


@dataclass(frozen=True)
class Impairments:
    """How one board differs from an ideal receiver."""

    high_pass: bool = True
    noise_gain: float = 1.0  # on the link budget's amplitude
    leakage_db: float | None = None  # received over transmitted power
    range_bias_m: float = 0.0
    gain_error_db: float = 0.0  # RMS over channels
    phase_error_deg: float = 0.0  # RMS over channels
    phase_noise_deg: float = 0.0  # RMS from chirp to chirp
    clipping: bool = True  # off scales a frame that would clip down until it fits


class Receiver:
    """Turns each frame's paths into int16 samples. What never moves is rendered once."""

    def __init__(
        self,
        radar: Radar,
        faults: Impairments,
        still: EchoPaths,
        board_rng: np.random.Generator,
        noise_rng: np.random.Generator,
    ) -> None:
        self._radar, self._faults, self._rng = radar, faults, noise_rng
        self._tones = ToneRenderer(radar)
        self._corners_hz = np.array(radar.receiver.high_pass_hz if faults.high_pass else (), np.float32)
        self._hz_per_m = radar.chirp.slope_hz_per_s / SPEED_OF_LIGHT_MPS
        self._band_hz = 2 * radar.max_range_m * self._hz_per_m
        self._noise_counts = radar.noise_counts * faults.noise_gain
        errors = board_rng.standard_normal((2, radar.tx, radar.rx))
        self._channels = 10 ** (errors[0] * faults.gain_error_db / 20) * np.exp(
            1j * np.radians(errors[1] * faults.phase_error_deg)
        )
        self._still = self._signal(still)
        if faults.leakage_db is not None:
            self._still += self._signal(self._leakage(faults.leakage_db))

    def _leakage(self, coupling_db: float) -> EchoPaths:
        knots, link = len(knot_times_s(self._radar)), self._radar.receiver
        direction = np.array([-0.5, 0.866, 0.0])  # where real boards report it
        index = np.zeros(1, np.int32)
        counts = np.full((knots, 1), link.counts(link.tx_power_dbm + coupling_db))
        return EchoPaths(
            np.tile(LEAKAGE_RANGE_M * direction, (knots, 1, 1)), index, index, counts, index + ROOM
        )

    def _signal(self, paths: EchoPaths) -> NDArray[np.complex64]:
        delay_m = 2 * self._faults.range_bias_m
        amplitude = paths.amplitude.astype(np.float32, copy=False)
        geometry = paths.points_m, paths.outbound, paths.inbound, amplitude, delay_m
        filtered = _filtered(*geometry, self._hz_per_m, self._corners_hz, self._band_hz)
        return self._tones.render(replace(paths, amplitude=filtered), delay_m)

    def sample(self, moving: EchoPaths) -> NDArray[np.int16]:
        """(loop, tx, rx, sample, 2 for I and Q or 1 for real)."""
        signal = self._signal(moving)
        loops, tx, rx, samples = signal.shape
        jitter = self._rng.standard_normal((loops, tx, 1)) * np.radians(self._faults.phase_noise_deg)
        gains = (self._channels * np.exp(1j * jitter)).astype(np.complex64)
        if not self._faults.clipping:
            gains *= min(1, HEADROOM_COUNTS / (abs(signal + self._still).max() * abs(gains).max() + 1))
        # Box-Muller from raw bits is several times faster than the generator's own normals.
        bits = self._rng.bit_generator.random_raw(signal.size).view(np.int32).reshape(2, -1, samples)
        log_uniform = _magnitudes(bits[0])
        noise = np.log(log_uniform, out=log_uniform), bits[1], self._noise_counts
        adc = np.empty((*signal.shape, 1 + self._radar.chirp.complex_samples), np.int16)
        rows = (loops * tx * rx, -1)
        moving_rows, still_rows = (part.reshape(rows).view(np.float32) for part in (signal, self._still))
        _digitise(adc.reshape(rows), moving_rows, still_rows, gains.ravel(), *noise)
        return adc


@kernel
def _filtered(
    points_m: NDArray[np.float64],
    outbound: NDArray[np.int32],
    inbound: NDArray[np.int32],
    amplitude: NDArray[np.float32],
    delay_m: float,
    hz_per_m: float,
    corners_hz: NDArray[np.float32],
    band_hz: float,
) -> NDArray[np.complex64]:
    """Each path times the IF chain's steady response at its beat frequency."""
    result = np.empty(amplitude.shape, np.complex64)
    work = np.empty((3, len(outbound)), f32)
    hz, real, imag = work[0], work[1], work[2]
    for knot in range(len(amplitude)):
        p = points_m[knot]
        for path in range(len(hz)):
            a, b = outbound[path], inbound[path]
            there = np.sqrt(f32(p[a, 0] ** 2 + p[a, 1] ** 2 + p[a, 2] ** 2))
            hz[path] = (there + np.sqrt(f32(p[b, 0] ** 2 + p[b, 1] ** 2 + p[b, 2] ** 2)) + delay_m) * hz_per_m
        for path in range(len(hz)):
            margin = (f32(1) - hz[path] / f32(band_hz)) / f32(1 - PASS_BAND)
            real[path], imag[path] = amplitude[knot, path] * min(f32(1), max(f32(0), margin)), 0
        for corner in corners_hz:
            for path in range(len(hz)):
                f = hz[path]
                scale = f / (f * f + corner * corner)  # jf / (jf + corner)
                re, im = real[path] * scale, imag[path] * scale
                real[path], imag[path] = re * f - im * corner, im * f + re * corner
        for path in range(len(hz)):
            result[knot, path] = complex(real[path], imag[path])
    return result


@kernel
def _magnitudes(bits: NDArray[np.int32]) -> NDArray[np.float32]:
    return np.abs(bits.astype(f32)) + f32(0.5)


@kernel
def _digitise(
    adc: NDArray[np.int16],
    signal: NDArray[np.float32],
    still: NDArray[np.float32],
    gains: NDArray[np.complex64],
    log_uniform: NDArray[np.float32],
    angle_bits: NDArray[np.int32],
    noise_counts: float,
) -> None:
    """Rows hold I and Q in turn. `log_uniform` is the logarithm of a number uniform up to 2³¹."""
    analog = np.empty(signal.shape[1], f32)
    for row in range(len(adc)):
        re, im = gains[row].real, gains[row].imag
        moving, room, out = signal[row], still[row], adc[row]
        for sample in range(log_uniform.shape[1]):
            radius = f32(noise_counts) * np.sqrt(max(f32(0), f32(31 * np.log(2)) - log_uniform[row, sample]))
            cos, sin = phasor(f32(angle_bits[row, sample]) * f32(2.0**-32))
            i, q = moving[2 * sample] + room[2 * sample], moving[2 * sample + 1] + room[2 * sample + 1]
            analog[2 * sample] = i * re - q * im + radius * cos
            analog[2 * sample + 1] = i * im + q * re + radius * sin
        if len(out) < len(analog):  # real sampling keeps only I
            for sample in range(len(out)):
                analog[sample] = analog[2 * sample]
        for index in range(len(out)):
            out[index] = np.int32(np.rint(min(f32(32767), max(f32(-32768), analog[index]))))
