"""One validated radar, and everything that follows from its settings."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from simradar.errors import InputError
from simradar.radar.parts import (
    SPEED_OF_LIGHT_MPS,
    Antennas,
    BoardSetup,
    Chirp,
    Detection,
    Frame,
    Mount,
    Receiver,
    Spectrogram,
)
from simradar.radar.sources import settings_from, with_base
from simradar.radar.vendor import vendor
from simradar.settings import Frozen

MAX_SAMPLES_PER_FRAME = 2**23
THERMAL_NOISE_DBM_PER_HZ = -174.0


class Radar(Frozen):
    name: str = Field(min_length=1)
    chirp: Chirp
    frame: Frame
    antennas: Antennas
    receiver: Receiver = Field(default_factory=Receiver)
    detection: Detection = Field(default_factory=Detection)
    spectrogram: Spectrogram = Field(default_factory=Spectrogram)
    mount: Mount | None = Field(default_factory=Mount)  # None for a real radar whose mount is not known
    board: BoardSetup | None = None
    product: Literal["points", "spectrogram"] = "points"

    @classmethod
    def load(cls, source: str | Path | Radar, board: str | None = None) -> Radar:
        """A preset's name, a TI `.cfg` file, a set-up of mmWave Studio or a TOML file.

        `board`, such as `IWR6843AOP`, settles which board a file is for. It is refused if the source is
        plainly for another.
        """
        radar = source if isinstance(source, Radar) else load_radar(source, board=board)
        if board is not None:
            vendor().confirm_board(radar, board)
        return radar

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if math.prod(self.cube_shape) > MAX_SAMPLES_PER_FRAME:
            raise ValueError(f"a frame may hold at most {MAX_SAMPLES_PER_FRAME:,} samples")
        if len(self.detection.channel_weights) not in (0, self.tx * self.rx):
            raise ValueError(f"detection.channel_weights needs {self.tx * self.rx} pairs, one per channel")
        if self.board and (len(self.board.tx_masks), self.board.rx_mask.bit_count()) != (self.tx, self.rx):
            raise ValueError("board.tx_masks and board.rx_mask must match the antennas")
        return self

    def mounted(self, height_m: float | None = None, tilt_deg: float | None = None) -> Self:
        given = {"height_m": height_m, "tilt_deg": tilt_deg}
        return self.changed(
            mount=self.assumed_mount.model_dump() | {k: v for k, v in given.items() if v is not None}
        )

    def as_installed(self, height_m: float | None = None, tilt_deg: float | None = None) -> Self:
        """For a real recording: with the mount given here or stated by the radar's file, and else none."""
        if height_m is not None or self.mount not in (None, Mount()):
            return self.mounted(height_m, tilt_deg)
        if tilt_deg is not None:
            raise InputError("--tilt needs --height: heights above the floor rest on both.")
        return self.changed(mount=None)

    @property
    def assumed_mount(self) -> Mount:
        """Where a simulation puts this radar."""
        return self.mount or Mount()

    @property
    def tx(self) -> int:
        return len(self.antennas.tx_m)

    @property
    def rx(self) -> int:
        return len(self.antennas.rx_m)

    @property
    def cube_shape(self) -> tuple[int, int, int, int]:
        """(loop, tx, rx, sample)."""
        return self.frame.loops, self.tx, self.rx, self.chirp.samples

    @property
    def frame_rate_hz(self) -> float:
        return 1 / self.frame.period_s

    @property
    def chirping_s(self) -> float:
        return self.frame.loops * self.tx * self.chirp.period_s

    @property
    def wavelength_m(self) -> float:
        """At the middle of the sampled sweep, which is what sets the Doppler shift."""
        return SPEED_OF_LIGHT_MPS / self.chirp.middle_hz

    @property
    def range_bins(self) -> int:
        return self.chirp.range_bins

    @property
    def range_bin_m(self) -> float:
        return self.chirp.range_bin_m

    @property
    def max_range_m(self) -> float:
        """Real samples cannot tell a frequency from its negative, so they reach half as far."""
        return self.range_bin_m * self.range_bins / (1 if self.chirp.complex_samples else 2)

    @property
    def doppler_bins(self) -> int:
        """Length of the Doppler FFT behind the points."""
        padded = self.frame.loops * self.detection.doppler_padding
        return 1 << (padded - 1).bit_length() if padded else self.frame.loops

    @property
    def velocity_resolution_mps(self) -> float:
        return self.wavelength_m / (2 * self.chirping_s)

    @property
    def velocity_bin_mps(self) -> float:
        """The step between the velocities of points."""
        return self.velocity_resolution_mps * (self.frame.loops / self.doppler_bins)

    @property
    def max_speed_mps(self) -> float:
        """Beyond this, Doppler aliases."""
        return self.velocity_resolution_mps * self.frame.loops / 2

    @property
    def speed_spans(self) -> int:
        """How many times `max_speed_mps` a point's speed can be."""
        return self.tx if self.detection.extended_velocity else 1

    @property
    def intensity(self) -> Literal["peak_db", "snr_db"]:
        """What the last column of `point_cloud` holds."""
        return "snr_db" if self.detection.sdk3 or self.detection.capon else "peak_db"

    @property
    def velocity_axis_mps(self) -> NDArray[np.float64]:
        """Ascending centres of the bins of a Doppler FFT without padding; positive is receding."""
        return np.multiply(np.arange(self.frame.loops) - self.frame.loops // 2, self.velocity_resolution_mps)

    @property
    def echo_counts(self) -> float:
        """ADC amplitude of 1 m² at 1 m on the boresight: P G λ² σ / ((4π)³ r⁴ L)."""
        spreading_db = 10 * math.log10(self.wavelength_m**2 / (4 * math.pi) ** 3)
        link = self.receiver
        return link.counts(link.tx_power_dbm + self.antennas.two_way_gain_db + spreading_db - link.losses_db)

    @property
    def noise_counts(self) -> float:
        """RMS of one complex sample of thermal noise: k T B F, with B the sample rate."""
        bandwidth_db = 10 * math.log10(self.chirp.sample_rate_hz)
        return self.receiver.counts(THERMAL_NOISE_DBM_PER_HZ + bandwidth_db + self.receiver.noise_figure_db)

    def problems(self, sdk: str | None = None) -> list[str]:
        """Each limit of physics or of the device that these settings break, by default on its usual SDK."""
        return [message for broken, message in physical_limits(self) if broken] + vendor().problems(self, sdk)


def physical_limits(radar: Radar) -> Iterator[tuple[bool, str]]:
    """Whether each is broken, and what to say. No radar can break these, so neither can a simulation."""
    chirp = radar.chirp
    last_sample_s = chirp.adc_start_s + chirp.sampled_s
    yield (
        last_sample_s > chirp.ramp_s + 0.5 / chirp.sample_rate_hz,
        f"sampling ends at {last_sample_s * 1e6:.2f} µs, after the ramp ({chirp.ramp_s * 1e6:.2f} µs)",
    )
    yield (
        radar.chirping_s > radar.frame.period_s * (1 + 1e-9),
        f"the chirps take {radar.chirping_s * 1e3:.1f} ms, longer than the frame period",
    )


def load_radar(source: str | Path, folder: Path = Path(), board: str | None = None) -> Radar:
    """A relative path is looked up in `folder`."""
    return Radar.checked(settings_from(source, folder, board), folder / source)


def radar_from_table(table: Mapping[str, Any], path: Path) -> Radar:
    """From a table inside the TOML file at `path`."""
    return Radar.checked(with_base(table, path), path)
