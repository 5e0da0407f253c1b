"""One recording in memory, whatever its source."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from simradar.errors import InputError
from simradar.radar import Radar
from simradar.radar.parts import Mount
from simradar.radar.paths import GHOST as GHOST
from simradar.radar.paths import ROOM as ROOM

EMPTY = "empty"  # the activity of a recording with nobody in it
PER_FRAME = ("time_s", "spectrogram", "point_counts", "joints_m", "person_activity", "adc")
PER_POINT = ("points", "point_owner")


@dataclass(frozen=True, kw_only=True, eq=False)
class Recording:
    """Positions are in the radar frame (x right, y forward, z up); positive velocity is receding."""

    frame_rate_hz: float
    time_s: NDArray[np.float64]  # (frame,)
    source: Literal["synthetic", "real", "emulated", ""] = ""
    subject: str = ""
    activity: str = ""
    session: str = ""
    split: str = ""
    radar: Radar | None = None
    recipe: dict[str, Any] | None = None  # all else needed to make the recording again

    points: NDArray[np.float32] | None = None  # (total, 5): x, y, z, radial velocity, intensity in dB
    point_counts: NDArray[np.int32] | None = None  # (frame,)
    intensity: Literal["peak_db", "snr_db"] = "peak_db"

    spectrogram: NDArray[np.float32] | None = None  # (frame, bin)
    velocity_mps: NDArray[np.float64] | None = None  # (bin,), ascending
    scale: Literal["db_sum", "db"] = "db_sum"

    joints_m: NDArray[np.float32] | None = None  # (frame, person, joint, 3)
    joint_names: tuple[str, ...] = ()
    person_subject: tuple[str, ...] = ()
    person_activity: NDArray[np.str_] | None = None  # (frame, person)
    point_owner: NDArray[np.int16] | None = None  # (total,): a person's index, ROOM or GHOST

    adc: NDArray[np.int16] | None = None  # (frame, loop, tx, rx, sample, 2 for I and Q or 1 for real)
    path: Path | None = None  # where it was loaded from

    def __post_init__(self) -> None:
        if not 0 < self.frame_rate_hz < np.inf:
            raise InputError(f"the frame rate must be positive, not {self.frame_rate_hz}")
        if self.points is None and self.spectrogram is None:
            raise InputError("a recording needs points or a spectrogram")
        for name in PER_FRAME:
            if (array := getattr(self, name)) is not None and len(array) != self.frames:
                raise InputError(f"{name} has {len(array)} frames, but time_s has {self.frames}")
        if self.points is not None:
            counts = self.point_counts
            if counts is None or (counts < 0).any() or self.points.shape != (counts.sum(), 5):
                raise InputError("points must have five columns, and as many rows as point_counts adds up to")
        if self.spectrogram is not None and (
            self.velocity_mps is None or self.spectrogram.shape[1:] != self.velocity_mps.shape
        ):
            raise InputError("velocity_mps must have one value per spectrogram bin")

    @property
    def frames(self) -> int:
        return len(self.time_s)

    @property
    def seconds(self) -> float:
        return self.frames / self.frame_rate_hz

    @property
    def mount(self) -> Mount | None:
        """The radar's, or else the one given to an import that knew no radar. None if it is not known."""
        if self.radar:
            return self.radar.mount
        options = (self.recipe or {}).get("options") or {}
        given = {name: options[name] for name in Mount.model_fields if name in options}
        return Mount.checked(given, self.path or "") if "height_m" in given else None

    @cached_property
    def point_offsets(self) -> NDArray[np.int64]:
        """(frame + 1,): frame i owns rows `point_offsets[i]` up to `point_offsets[i + 1]`."""
        counts = np.zeros(self.frames) if self.point_counts is None else self.point_counts
        return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])

    @property
    def point_frames(self) -> NDArray[np.int64]:
        """(total,): the frame of each point."""
        return np.repeat(np.arange(self.frames), np.diff(self.point_offsets))

    def frame_points(self, frame: int) -> NDArray[np.float32]:
        if self.points is None:
            raise InputError(f"{self.path or 'this recording'} holds a spectrogram and no points.")
        return self.points[self.point_offsets[frame] : self.point_offsets[frame + 1]]

    def cut(self, start: int, stop: int | None = None) -> Self:
        """Frames `start` up to `stop`, sharing memory with this recording."""
        start, stop, _ = slice(start, stop).indices(self.frames)
        rows = slice(self.point_offsets[start], self.point_offsets[stop])
        spans = dict.fromkeys(PER_FRAME, slice(start, stop)) | dict.fromkeys(PER_POINT, rows)
        arrays = {name: getattr(self, name) for name in spans}
        return replace(self, **{name: a[spans[name]] for name, a in arrays.items() if a is not None})


def joined(pieces: Iterable[Recording]) -> Recording:
    """Consecutive pieces as one recording; the first gives the labels."""
    first, *rest = pieces
    names = [name for name in (*PER_FRAME, *PER_POINT) if getattr(first, name) is not None]
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(p, name) for p in (first, *rest)]) for name in names
    }
    return replace(first, **arrays)
