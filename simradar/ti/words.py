"""The order of the 16-bit words in a raw capture (TI's report SWRA581B), and telling it from the samples."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simradar.radar import Radar

# mmWave Studio writes a run of I and then a run of Q. The DCA1000's command line pairs them by default.
Order = Literal["iiqq", "iqiq"]
ORDERS: tuple[Order, Order] = ("iiqq", "iqiq")
MAX_CHIRPS = 64
CLEAR_DB = (
    3.0  # summed over the bins, for each root of their number; noise gives up to 1, real captures over 25
)
CLEAR_RATIO = 4.0  # in power; real leakage is 30 to 50 times its mirror


class Spectrum(NamedTuple):
    power: NDArray[np.float64]  # (range bin,), the mean over chirps and receivers
    flatness: float  # 1 where the strongest echo crosses the receivers as a plane wave

    @property
    def floor(self) -> float:
        return float(np.quantile(self.power, 0.2))

    @property
    def spread_db(self) -> float:
        """For the same total power, this grows as the power is spread over more bins."""
        return float(10 * np.log10(self.power).sum() / np.sqrt(len(self.power)))


def decode(words: NDArray[np.int16], radar: Radar, lanes: int, order: Order) -> NDArray[np.int16]:
    """(frame, loop, tx, channel, sample, part). With four lanes there are four channels, used or not."""
    loops, tx, rx, samples = radar.cube_shape
    parts = 2 if radar.chirp.complex_samples else 1
    if lanes == 2:
        paired = words.reshape(-1, 2, 2).swapaxes(1, 2) if parts == 2 and order == "iiqq" else words
        return paired.reshape(-1, loops, tx, rx, samples, parts)
    if order == "iiqq":
        return words.reshape(-1, loops, tx, samples, parts, 4).transpose(0, 1, 2, 5, 3, 4)
    return words.reshape(-1, loops, tx, samples, 4, parts).swapaxes(3, 4)


def range_spectrum(adc: NDArray[np.int16]) -> Spectrum:
    """Of complex samples (..., channel, sample, 2), with the first part taken as I."""
    chirps = adc.reshape(-1, *adc.shape[-3:])
    chirps = chirps[np.random.default_rng(0).permutation(len(chirps))[:MAX_CHIRPS]] @ np.array([1, 1j])
    window = np.blackman(chirps.shape[-1])
    chirps -= (chirps @ window / window.sum())[..., None]  # the ADC's offset looks the same in every order
    profiles = np.fft.fft(chirps * window)
    power = (np.abs(profiles) ** 2).mean(axis=(0, 1))
    strongest = profiles[..., power.argmax()]
    steps = strongest[:, 1:] * strongest[:, :-1].conj()
    flatness = np.abs(steps.sum(axis=1)).sum() / max(np.abs(steps).sum(), 1)
    return Spectrum(power + 1, flatness)


def order_shown(spectra: dict[Order, Spectrum]) -> Order | None:
    """The wrong order gives every echo a copy, which spreads the spectrum."""
    sharper, other = sorted(spectra, key=lambda order: spectra[order].spread_db)
    if spectra[sharper].power.max() < 2 * spectra[sharper].floor:
        return None
    if spectra[other].spread_db - spectra[sharper].spread_db > CLEAR_DB:
        return sharper
    # On four lanes the wrong order mixes receivers. At some angles that makes no copy, but it bends the wave.
    bent, flat = sorted(spectra, key=lambda order: spectra[order].flatness)
    return flat if spectra[flat].flatness > 0.9 and spectra[bent].flatness < 0.7 else None


def q_first_by_leakage(spectrum: Spectrum) -> bool | None:
    """The transmitter leaks into the nearest bins, and a swap of I and Q mirrors it into the farthest."""
    nearest = np.arange(1, 1 + min(3, len(spectrum.power) // 16))  # clear of echoes that the IF filter passes
    near, far = spectrum.power[nearest].mean(), spectrum.power[-nearest].mean()
    return bool(far > near) if max(near, far) > CLEAR_RATIO * min(near, far) else None


def q_first_by_echoes(spectrum: Spectrum) -> bool | None:
    """No room is silent for two thirds of the radar's reach and loud beyond. A far wall is no proof."""
    is_loud = spectrum.power > max(CLEAR_RATIO * spectrum.floor, 1e-3 * spectrum.power.max())
    thirds = set((3 * np.flatnonzero(is_loud) // len(is_loud)).tolist())
    return thirds == {2} if thirds in ({0}, {2}) else None


def repeats_each_loop(adc: NDArray[np.int16]) -> bool:
    """Whether a frame's chirps are like those a loop later, as they are if cut at the right places."""
    samples = adc @ np.array([1, 1j][: adc.shape[-1]])
    samples -= samples.mean(axis=-1, keepdims=True)
    return bool(abs(np.vdot(samples[:-1], samples[1:])) > 0.3 * np.vdot(samples[1:], samples[1:]).real)
