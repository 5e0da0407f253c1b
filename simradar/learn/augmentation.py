"""How a training window may differ from what was recorded."""

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from simradar.settings import Frozen

MIRROR, TEMPO, SIZE, SPEED, LIFT_M, DROPOUT, JITTER_M, CONTRAST, BLANK, NOISE, SEED = range(11)
UNCHANGED = np.array([1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 0], np.float64)


class Augmentation(Frozen):
    """The most by which a training window may differ from what was recorded."""

    mirror: bool = False  # swap left and right in every class; unset, training finds out where it may
    tempo: float = Field(0.2, ge=0, le=1)  # this and the next two are natural logarithms of a factor
    size: float = Field(0.15, ge=0, le=1)
    contrast: float = Field(0.3, ge=0, le=1)  # of intensities; their level is always normalised away
    lift_m: float = Field(0.25, ge=0, le=2)  # an error in the radar's height or tilt
    dropout: float = Field(0.4, ge=0, lt=1)  # the share of points lost, or of a spectrogram's faint end
    jitter_m: float = Field(0.05, ge=0, le=1)
    # The rest are for spectrograms.
    blank: float = Field(0.0, ge=0, lt=1)  # the share of frames blanked, in one stretch
    noise: float = Field(0.0, ge=0, le=1)  # as a share of the peak

    def draw(self, rng: np.random.Generator, windows: int) -> NDArray[np.float64]:
        """(window, 11), indexed by the constants above."""
        either, some = rng.uniform(-1, 1, (5, windows)), rng.random((4, windows))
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
                rng.integers(1 << 31, size=windows),
            ]
        )
