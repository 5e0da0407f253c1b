"""The settings that turn any recording into a network's input. They are stored with the model."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import median
from typing import Literal, Self

import numpy as np
from pydantic import Field

import kinematics
from simradar.data.excerpts import Excerpt, classes_of
from simradar.errors import InputError
from simradar.learn.tasks import ACTIVITY, Task
from simradar.radar.parts import Mount
from simradar.settings import Frozen

Product = Literal["points", "spectrogram"]

MAX_POINTS = 64  # a frame keeps its strongest
MAX_FRAME_RATE_HZ = {"points": 30.0, "spectrogram": 25.0}
MAX_BINS = 128
MAX_RATE_RATIO = 3.05  # a frame may be repeated up to three times to reach the model's rate
MIN_AXIS_SHARE = 0.45  # of the model's velocity span must be measured
STATIC_MPS = 0.05  # slower echoes are the room's
POINT_AXIS_MPS = np.linspace(-4, 4, 33)
IDRAD_BINS = np.r_[24:127, 130:232]
SPECTROGRAM_WINDOW_S = 3.0
HOP_S = 0.5
ANY_RADAR_RATE_HZ, ANY_RADAR_POINTS, MEMORY_S = 10.0, 32, 4.0
LONGEST_EVENT = 2.0  # windows; what usually lasts longer is a state


class Preprocessing(Frozen):
    reads: Product  # what it takes from a recording
    sees: Product  # what the network gets; points can be seen as a coarse spectrogram
    frame_rate_hz: float = Field(gt=0, le=1000)
    frames: int = Field(ge=4, le=4096)  # of one window
    feature_frames: int = Field(ge=4, le=4096)  # over which MCL's statistical features are taken
    velocity_mps: tuple[float, ...] = Field((), max_length=4096)  # the spectrogram's bins
    one_way: bool = False  # a spectrogram's approaches are mirrored, so that everyone seems to recede
    mount_height_m: float = 1.0  # these two are assumed for a recording whose mount is not known
    mount_tilt_deg: float = 0.0
    keep: Literal["person", "background"] = "person"  # "background" is a control: all but the person
    # Frames are merged down to the model's rate and thinned evenly, and the network is told the radar.
    any_radar: bool = False
    memory_frames: int = Field(0, ge=0, le=4096)  # before its window, which the network sees too
    events: tuple[str, ...] = ()  # the classes that happen at a moment, such as a fall

    @property
    def memory_s(self) -> float:
        return self.memory_frames / self.frame_rate_hz

    @property
    def point_shapes(self) -> tuple[tuple[int, int, int], tuple[int, int]]:
        """Of one window's two inputs, for a network that sees points. `Network` says what they hold."""
        frames = self.memory_frames + self.frames
        slots, columns = (ANY_RADAR_POINTS, 10) if self.any_radar else (MAX_POINTS, 4)
        return (frames, slots, 5), (frames, columns)

    @property
    def window_s(self) -> float:
        return self.frames / self.frame_rate_hz

    @property
    def hop_s(self) -> float:
        """Between the windows that get a label: about half a second, and a whole share of a window."""
        return self.window_s / max(1, round(self.window_s / HOP_S))

    def seconds_in(self, windows: int) -> float:
        """How long that many consecutive windows last together."""
        return windows and self.window_s + self.hop_s * (windows - 1)

    @property
    def assumed_mount(self) -> Mount:
        return Mount(height_m=self.mount_height_m, tilt_deg=self.mount_tilt_deg)

    @classmethod
    def matching(
        cls,
        excerpts: Sequence[Excerpt],
        sees: Product = "points",
        task: Task = ACTIVITY,
        window_s: float | None = None,
        any_radar: bool = False,
    ) -> Self:
        """The settings that suit these training recordings. Real ones decide, where there are any."""
        leading = [e for e in excerpts if not e.synthetic] or list(excerpts)
        classes = {
            p: classes_of([e for e in leading if p in e.products], task.target) for p in MAX_FRAME_RATE_HZ
        }
        # Points stand in for spectrograms where those are missing, or alone leave nothing to tell apart.
        spectrograms = sees == "spectrogram" and any("spectrogram" in e.products for e in leading)
        spectrograms &= not len(classes["spectrogram"]) < 2 <= len(classes["points"])
        reads: Product = "spectrogram" if spectrograms else "points"
        if not (usable := [e for e in leading if reads in e.products]):
            raise InputError(f"{leading[0].name}: holds a spectrogram and no points. Use --model mcl.")
        rate_hz = _frame_rate_hz(
            usable, [e for e in excerpts if reads in e.products], MAX_FRAME_RATE_HZ[reads]
        )
        rate_hz = ANY_RADAR_RATE_HZ if any_radar else rate_hz
        typical_s = median(e.seconds for e in usable)
        if window_s is None:
            window_s = min(typical_s, SPECTROGRAM_WINDOW_S if spectrograms else task.window_s)
        feature_s = max(window_s, min(task.feature_s, typical_s))
        axis = _shared_axis(usable) if spectrograms else POINT_AXIS_MPS if sees == "spectrogram" else ()
        # Simulation fitted to recordings that state no mount has found it.
        stating = usable if any(e.mount for e in usable) else excerpts
        mounts = [e.mount for e in stating if e.mount and reads in e.products] or [Mount(height_m=1.0)]
        settings = {
            "reads": reads,
            "sees": sees,
            "frame_rate_hz": rate_hz,
            "frames": round(window_s * rate_hz),
            "feature_frames": round((feature_s if sees == "spectrogram" else window_s) * rate_hz),
            "velocity_mps": tuple(axis),
            "one_way": not task.directional and sees == "spectrogram",
            "mount_height_m": median(mount.height_m for mount in mounts),
            "mount_tilt_deg": median(mount.tilt_deg for mount in mounts),
            "any_radar": any_radar,
            "memory_frames": round(any_radar * MEMORY_S * rate_hz),
        }
        checked = cls.checked(settings, f"a window of {window_s:g} s at {rate_hz:g} frames a second")
        return checked.with_events_of(excerpts, task)

    def with_events_of(self, excerpts: Sequence[Excerpt], task: Task) -> Self:
        """Our own events are known by name. Any other class is one if its timed labels are brief."""
        if task.target != "activity":
            return self.changed(events=())
        lengths_s = defaultdict(list)
        for excerpt in excerpts:
            for episode in excerpt.episodes:
                timed = excerpt.start < episode.start or episode.stop < excerpt.stop
                length_s = (episode.stop - episode.start) / excerpt.frame_rate_hz
                lengths_s[episode.activity].append(length_s if timed else np.inf)
        classes = set(classes_of(excerpts, "activity"))
        unknown = classes - {*kinematics.ACTIVITIES, *kinematics.POSTURES}
        brief = {name for name in unknown if median(lengths_s[name]) < LONGEST_EVENT * self.window_s}
        return self.changed(events=sorted({*self.events, *brief, *classes.intersection(kinematics.EVENTS)}))

    def mismatch(
        self, products: Sequence[str], frame_rate_hz: float, axis: tuple[float, float, int] | None = None
    ) -> str:
        """Why such data cannot be brought into this form; empty if it can."""
        if self.reads not in products:
            return f"the model reads {self.reads}, and this holds only {products[0]}"
        if frame_rate_hz * MAX_RATE_RATIO < self.frame_rate_hz:
            return f"{frame_rate_hz:g} frames a second are too few for a model of {self.frame_rate_hz:g}"
        if self.reads == "spectrogram" and axis:
            low, high = self.velocity_mps[0], self.velocity_mps[-1]
            if min(axis[1], high) - max(axis[0], low) < MIN_AXIS_SHARE * (high - low):
                return (
                    f"its velocities span {axis[0]:.2f} to {axis[1]:.2f} m/s, "
                    f"too little of the model's {low:.2f} to {high:.2f}"
                )
        return ""

    def usable(self, excerpts: Sequence[Excerpt]) -> list[Excerpt]:
        """The excerpts in this form. One that cannot be matched is refused, unless it is the other radar's
        half of a synthetic data set."""
        suits = any(self.reads in e.products for e in excerpts)
        kept = [e for e in excerpts if not (suits and e.synthetic and self.reads not in e.products)]
        for excerpt in kept:
            if reason := self.mismatch(excerpt.products, excerpt.frame_rate_hz, excerpt.axis):
                raise InputError(f"{excerpt.name}: {reason}. Use one model for each kind of data.")
        return kept


def _frame_rate_hz(leading: Sequence[Excerpt], everything: Sequence[Excerpt], highest_hz: float) -> float:
    """That of the slowest leading recording, which is refused if it would cost the others most of theirs."""
    slowest = min(leading, key=lambda excerpt: excerpt.frame_rate_hz)
    usual_hz = min(highest_hz, median(excerpt.frame_rate_hz for excerpt in everything))
    if slowest.frame_rate_hz * MAX_RATE_RATIO < usual_hz:
        raise InputError(
            f"{slowest.name}: {slowest.frame_rate_hz:g} frames a second are too few beside the {usual_hz:g} "
            "of the other recordings. Check its --frame-rate, or train on it apart from them."
        )
    return min(highest_hz, slowest.frame_rate_hz)


def _shared_axis(excerpts: Sequence[Excerpt]) -> np.ndarray:
    """The velocities that all have measured, at the coarsest step among them, without the static bins."""
    axes = {e.axis for e in excerpts if e.axis}
    low, high = max(axis[0] for axis in axes), min(axis[1] for axis in axes)
    if high - low < 4 * STATIC_MPS or min(axis[2] for axis in axes) < 4:
        raise InputError(f"{excerpts[0].name}: these spectrograms have too few velocities in common.")
    if {axis[2] for axis in axes} == {256} and all(e.scale == "db_sum" for e in excerpts):
        return np.linspace(low, high, 256)[IDRAD_BINS]
    step = max((high - low) / (MAX_BINS - 1), *((top - bottom) / (bins - 1) for bottom, top, bins in axes))
    axis = np.linspace(low, high, round((high - low) / step) + 1)
    return axis[np.abs(axis) > STATIC_MPS]
