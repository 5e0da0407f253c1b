"""How a training window may differ from what was recorded."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from simradar.settings import Frozen

MIRROR, TEMPO, SIZE, SPEED, LIFT_M, DROPOUT, JITTER_M, CONTRAST, BLANK, NOISE, SEED = range(11)
STRETCH, STRAY, FORGET = range(11, 14)
UNCHANGED = np.array([1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0], np.float64)
FORGETFUL_SHARE = 0.35  # of the windows lose their memory or part of it, as at the start of a recording
TELLING = {"tempo": 0, "size": 1, "lift_m": 3}  # what may be all that tells two classes apart, and its draw
UNREAD = {"spectrogram": {"mirror", "lift_m", "jitter_m", "stretch", "stray"}, "points": {"blank", "noise"}}


class Augmentation(Frozen):
    """The most by which a training window may differ from what was recorded."""

    mirror: bool = False  # swap left and right in every class; unset, training finds out where it may
    tempo: float = Field(0.2, ge=0, le=1)  # this and the next two are natural logarithms of a factor
    size: float = Field(0.15, ge=0, le=1)
    contrast: float = Field(0.3, ge=0, le=1)  # of intensities; their level is always normalised away
    lift_m: float = Field(0.25, ge=0, le=2)  # an error in the radar's height or tilt
    dropout: float = Field(0.4, ge=0, lt=1)  # the share of points lost, or of a spectrogram's faint end
    jitter_m: float = Field(0.05, ge=0, le=1)
    stretch: float = Field(0.0, ge=0, le=1)  # log of a factor on heights: radars misjudge elevation
    stray: float = Field(0.0, ge=0, lt=1)  # the share of points that become clutter or ghosts
    # The rest are for spectrograms.
    blank: float = Field(0.0, ge=0, lt=1)  # the share of frames blanked, in one stretch
    noise: float = Field(0.0, ge=0, le=1)  # as a share of the peak

    def draw(
        self, rng: np.random.Generator, windows: int, unchanged: Mapping[str, NDArray[np.bool_]] | None = None
    ) -> NDArray[np.float64]:
        """(window, 14), indexed by the constants above. `unchanged` marks the windows a setting skips."""
        either, some = rng.uniform(-1, 1, (6, windows)), rng.random((6, windows))
        for name, skipped in (unchanged or {}).items():
            either[TELLING[name], skipped] = 0
        return self._changes(either, some, rng.integers(1 << 31, size=windows))

    def extreme(self, setting: str, sign: int, windows: int) -> NDArray[np.float64]:
        """As `draw`, with one of the `TELLING` settings at its least or its most, and no other change."""
        either = np.zeros((6, windows))
        either[TELLING[setting]] = sign
        return self._changes(either, np.zeros((6, windows)), np.zeros(windows))

    def _changes(self, either: np.ndarray, some: np.ndarray, seeds: np.ndarray) -> NDArray[np.float64]:
        tempo, size = np.exp(self.tempo * either[0]), np.exp(self.size * either[1])
        return np.column_stack(
            [
                np.where(self.mirror & (either[2] < 0), -1, 1),
                tempo,
                size,
                tempo * size,
                self.lift_m * either[3],
                self.dropout * some[0] ** 2,
                self.jitter_m * some[1],
                np.exp(self.contrast * either[4]),
                self.blank * some[2],
                self.noise * some[3] ** 2,
                seeds,
                np.exp(self.stretch * either[5]),
                self.stray * some[4] ** 3,
                (1.5 * (some[5] - 1 + FORGETFUL_SHARE) / FORGETFUL_SHARE).clip(0, 1),
            ]
        )
