"""The parts of a radar's settings."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, model_validator

from simradar.settings import Frozen, Span, within

SPEED_OF_LIGHT_MPS = 299_792_458.0
Offset = Annotated[float, Field(ge=-0.2, le=0.2)]
Decibels = Annotated[float, Field(ge=-100, le=100)]
Cfar = Literal["average", "greatest", "smallest"]


def _stored_if_set(default: Any) -> Any:
    """For a setting that most radars lack, so that adding one leaves their stored form as it was."""
    return Field(default, exclude_if=lambda value: value == default)


class Chirp(Frozen):
    start_hz: float = Field(ge=1e9, le=3e11)
    slope_hz_per_s: float = Field(ge=1e9, le=1e15)
    sample_rate_hz: float = Field(ge=1e4, le=1e9)
    samples: int = Field(ge=16, le=4096)
    adc_start_s: NonNegativeFloat = 0.0
    ramp_s: PositiveFloat
    idle_s: NonNegativeFloat = 0.0
    complex_samples: bool = True

    @property
    def period_s(self) -> float:
        return self.idle_s + self.ramp_s

    @property
    def sampled_s(self) -> float:
        return self.samples / self.sample_rate_hz

    @property
    def middle_s(self) -> float:
        """Time from the ramp's start to the middle of its samples."""
        return self.adc_start_s + (self.samples - 1) / (2 * self.sample_rate_hz)

    @property
    def middle_hz(self) -> float:
        return self.start_hz + self.slope_hz_per_s * self.middle_s

    @property
    def range_bins(self) -> int:
        """Length of the range FFT: the samples, rounded up to a power of two."""
        return 1 << (self.samples - 1).bit_length()

    @property
    def range_bin_m(self) -> float:
        return self.range_resolution_m * self.samples / self.range_bins

    @property
    def range_resolution_m(self) -> float:
        """c / 2B, where B counts only the sampled part of the ramp."""
        return SPEED_OF_LIGHT_MPS / (2 * self.slope_hz_per_s * self.sampled_s)


class Frame(Frozen):
    loops: int = Field(ge=1, le=4096)
    period_s: float = Field(ge=1e-3, le=10)


class Antennas(Frozen):
    """Element positions in the radar frame, and the two-way pattern as (degrees, dB below the peak)."""

    tx_m: tuple[tuple[Offset, Offset, Offset], ...] = Field(min_length=1, max_length=16)  # in firing order
    rx_m: tuple[tuple[Offset, Offset, Offset], ...] = Field(min_length=1, max_length=16)
    two_way_gain_db: Decibels
    azimuth_pattern: tuple[tuple[float, Decibels], ...] = Field(min_length=2)
    elevation_pattern: tuple[tuple[float, Decibels], ...] = Field(min_length=2)
    # Binary phase modulation: both fire in both turns, and in the later one the second is negated.
    bpm_pair: tuple[NonNegativeInt, NonNegativeInt] | None = _stored_if_set(None)

    @model_validator(mode="after")
    def _angles_ascend(self) -> Self:
        for pattern in (self.azimuth_pattern, self.elevation_pattern):
            angles = [angle for angle, _ in pattern]
            if angles != sorted(set(angles)):
                raise ValueError("a pattern's angles must ascend")
        if self.bpm_pair and not self.bpm_pair[0] < self.bpm_pair[1] < len(self.tx_m):
            raise ValueError("bpm_pair must name two of tx_m, counted from 0, in ascending order")
        return self


class Receiver(Frozen):
    """The link budget, and the IF chain up to the ADC."""

    tx_power_dbm: Decibels = 12.0
    losses_db: Decibels = 8.0
    noise_figure_db: Decibels = 15.0
    gain_db: Decibels = 30.0
    full_scale_dbm: Decibels = -3.0  # after the gain, a tone of this power reaches 32768 counts
    high_pass_hz: tuple[PositiveFloat, ...] = ()  # one first-order section per corner

    def counts(self, power_dbm: float) -> float:
        """ADC amplitude of a tone that has this power at the receiver's input."""
        return 32768 * 10 ** ((power_dbm + self.gain_db - self.full_scale_dbm) / 20)


class Sdk3(Frozen):
    """What the demo of TI's SDK 3 adds: a CFAR along Doppler, limits on the field, and SNR."""

    cfar: Cfar = "average"
    window: int = Field(4, ge=1, le=256)
    guard: int = Field(2, ge=0, le=256)
    noise_shift: int = Field(3, ge=0, le=16)
    cyclic: bool = True
    threshold_db: float = Field(0.0, ge=0, le=2000)  # 0 skips this pass
    velocity_mps: Span = (-1000.0, 1000.0)
    azimuth_deg: Span = (-90.0, 90.0)
    elevation_deg: Span = (-90.0, 90.0)
    processor: Literal["accelerator", "dsp"] = "accelerator"  # they group and compare peaks differently
    planar: bool = False  # both angles come from one scan, as on boards with single patches


class Capon(Frozen):
    """The beam scan of TI's people-tracking firmware. Thresholds are power ratios, as in its files."""

    ceiling: bool = False  # scan both angles at once, in place of azimuth and then elevation
    azimuth_deg: float = Field(70.0, gt=0, le=90)  # to each side
    elevation_deg: float = Field(20.0, gt=0, le=90)
    step_deg: float = Field(0.75, ge=0.1, le=30)
    loading: float = Field(0.001, ge=0, le=10)  # share of the mean power that is added to the diagonal
    skip_left: int = Field(2, ge=0, le=256)
    skip_right: int = Field(2, ge=0, le=256)
    angle_window: int = Field(12, ge=1, le=256)
    angle_guard: int = Field(8, ge=0, le=256)
    angle_threshold: NonNegativeFloat = 8.0
    sidelobe_ratio: NonNegativeFloat = 0.4
    # On a wall
    elevation_step_deg: float = Field(1.5, ge=0.1, le=90)
    elevation_loading: float = Field(0.03, ge=0, le=10)
    # On a ceiling
    local_maximum: int = Field(2, ge=0, le=2)  # 1 compares along elevation, 2 with all eight neighbours
    zoom: int = Field(5, ge=1, le=32)
    expansion_cells: int = Field(1, ge=0, le=32)
    expansion_ratio: NonNegativeFloat = 1.0
    expansion_snr: NonNegativeFloat = 15.0

    @model_validator(mode="after")
    def _has_cells(self) -> Self:
        narrowest_deg = min(self.azimuth_deg, self.elevation_deg) if self.ceiling else self.azimuth_deg
        if narrowest_deg < 2 * self.step_deg:
            raise ValueError("the field must be at least two steps wide to each side")
        if self.ceiling and self.step_deg < 1:
            raise ValueError("a scan of both angles needs a step of at least 1 degree")
        return self


_NOT_FOR_CAPON = (
    "cfar", "noise_shift", "cyclic", "group_range", "group_doppler", "clutter_removal", "second_peak_ratio",
    "angle_bins", "extended_velocity", "sdk3",
)  # fmt: skip


class Detection(Frozen):
    """How a cube becomes points. The defaults are those of the `iwr1443` preset."""

    cfar: Cfar = "smallest"
    window: int = Field(8, ge=1, le=256)
    guard: int = Field(4, ge=0, le=256)
    noise_shift: int = Field(3, ge=0, le=16)  # the noise is the window's sum divided by 2 to this power
    cyclic: bool = False
    threshold_db: float = Field(10.03, ge=0, le=2000)
    group_range: bool = False
    group_doppler: bool = True
    first_bin: NonNegativeInt = 1
    last_bin: NonNegativeInt = 229
    clutter_removal: bool = True
    second_peak_ratio: float = Field(0.5, ge=0, le=1)  # 1 turns the second peak off
    max_points: int = Field(64, ge=1, le=10_000)
    angle_bins: int = Field(64, ge=8, le=4096, multiple_of=2)  # the beam scan's steps in sine, from -1 to 1
    range_bias_m: float = Field(0.0, ge=-1, le=1)
    channel_weights: tuple[tuple[float, float], ...] = ()  # real and imaginary, by firing slot then receiver
    # The Doppler FFT's length is this many times the loops, rounded up to a power of two. 0 adds nothing.
    doppler_padding: Annotated[int, Field(ge=0, le=2)] = _stored_if_set(0)
    extended_velocity: bool = _stored_if_set(False)  # unfold speeds by the transmitters' phases
    sdk3: Sdk3 | None = _stored_if_set(None)
    capon: Capon | None = _stored_if_set(None)

    @model_validator(mode="after")
    def _is_one_chain(self) -> Self:
        usual = type(self).model_fields
        if self.capon and (idle := [n for n in _NOT_FOR_CAPON if getattr(self, n) != usual[n].default]):
            raise ValueError(f"the tracking firmware's Capon scan has no use for {', '.join(idle)}")
        return self

    def stricter(self, by_db: float) -> Self:
        """With the threshold of each CFAR pass raised."""
        changes: dict[str, Any] = {"threshold_db": max(0, self.threshold_db + by_db)}
        if self.sdk3 and self.sdk3.threshold_db:
            changes["sdk3"] = {"threshold_db": max(0, self.sdk3.threshold_db + by_db)}
        if self.capon:
            changes["capon"] = {"angle_threshold": self.capon.angle_threshold * 10 ** (by_db / 10)}
        return self.changed(**changes)


class Spectrogram(Frozen):
    """How cubes become a spectrogram. By default as IDRad's: from each frame's range-Doppler map."""

    range_m: Annotated[Span, within(0, 1000)] = (0.5, 10.0)  # the range gate
    joined_chirps: int | None = Field(None, ge=4, le=8192)  # the window of an STFT that runs across frames
    joined_bins: int | None = Field(None, le=8192)  # its FFT's length; None is the window's

    @model_validator(mode="after")
    def _bins_hold_the_window(self) -> Self:
        if self.joined_bins is not None and not (
            self.joined_chirps and self.joined_bins >= self.joined_chirps
        ):
            raise ValueError("joined_bins needs joined_chirps, and may not be smaller")
        return self


class Mount(Frozen):
    height_m: float = Field(0.8, gt=0, le=10)
    tilt_deg: float = Field(0.0, ge=-90, le=90)  # positive looks up

    @property
    def rotation(self) -> tuple[tuple[float, float, float], ...]:
        """Turns room directions into radar directions."""
        cos, sin = math.cos(math.radians(self.tilt_deg)), math.sin(math.radians(self.tilt_deg))
        return (1.0, 0.0, 0.0), (0.0, cos, sin), (0.0, -sin, cos)


class BoardSetup(Frozen):
    """What a board needs to know beyond the physics. It is only stored here; the vendor gives it meaning."""

    chip: Literal["xWR14xx", "xWR16xx", "xWR18xx", "xWR68xx", "xWRL6432", "xWRL1432"] = "xWR14xx"
    tx_masks: tuple[Annotated[int, Field(ge=1, le=7)], ...]  # in firing order
    tx_enabled_mask: int = Field(ge=1, le=7)
    rx_mask: int = Field(ge=1, le=15)
    low_power: bool = True
    outputs: tuple[
        Literal["points", "range_profile", "noise_profile", "azimuth_heat_map", "doppler_heat_map", "stats"],
        ...,
    ] = ("points", "stats")
    name: str = _stored_if_set("")  # if it is not the chip's usual board
    arguments: tuple[tuple[str, float], ...] = _stored_if_set(())
    firmware: str = _stored_if_set("")  # if it is one of which only the chirps are read
    left_out: tuple[str, ...] = _stored_if_set(())  # what its file asks for that a `Radar` cannot hold

    def arguments_of(self, command: str) -> dict[str, float]:
        """Those that the board's file gave this command and no other setting holds, if they are unusual."""
        pairs = ((*key.partition("."), value) for key, value in self.arguments)
        return {name: value for owner, _, name, value in pairs if owner == command}
