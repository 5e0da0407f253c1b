"""What a user can tell a reader that the file itself does not say."""

from collections.abc import Callable
from pathlib import Path, PureWindowsPath
from typing import Literal

from pydantic import Field, PositiveFloat

from simradar.errors import InputError
from simradar.radar import Radar
from simradar.settings import Frozen

Note = Callable[[str], None]  # tells the user what a reader dropped or assumed
Role = Literal["frame", "time", "x", "y", "z", "velocity", "intensity", "activity", "subject"]


class NotData(InputError):
    """Nothing in the file looks like the format. A README that fails in this way is passed over."""


class Companion(InputError):
    """The file's content shows that it belongs beside the data. In a folder it is passed over."""


class ImportOptions(Frozen):
    radar: Radar | None = None
    height_m: float | None = Field(None, gt=0, le=10)
    tilt_deg: float | None = Field(None, ge=-90, le=90)
    subject: str | None = None
    activity: str | None = None
    session: str | None = None
    frame_rate_hz: float | None = Field(None, gt=0, le=1000)
    raw: bool = False

    columns: dict[Role, str | int] | None = None
    variable: str | None = None
    axes: tuple[Literal["frame", "point", "column"], ...] | None = None
    forward: Literal["y", "x", "z"] | None = None  # with x forward, y points left; with z, y points up
    unit: Literal["m", "cm", "mm"] | None = None
    velocity_unit: Literal["m/s", "cm/s", "mm/s", "km/h", "mph", "bin"] | PositiveFloat | None = None
    positive: Literal["receding", "approaching"] | None = None
    intensity: Literal["peak", "power", "peak_db", "snr_db", "snr_tenths"] | None = None

    seconds: float | None = Field(None, gt=0)
    max_speed_mps: float | None = Field(None, gt=0)
    range_db: float | None = Field(None, gt=0)
    colours: str | None = None

    lanes: Literal[2, 4] | None = None
    word_order: Literal["iiqq", "iqiq"] | None = None
    i_first: bool = False
    q_first: bool = False
    whole_frames: bool = False
    spectrogram: bool = False

    def radar_or(self, known: Radar) -> Radar:
        """The user's radar, else the one that the data set is known to use, at the user's mount."""
        return (self.radar or known).as_installed(self.height_m, self.tilt_deg)

    def given_radar(self) -> Radar | None:
        return None if self.radar is None else self.radar_or(self.radar)

    def needed_radar(self, why: str) -> Radar:
        if self.radar is None:
            raise InputError(f"{why}. Give the .cfg that it was captured with: --radar FILE.cfg")
        return self.radar_or(self.radar)


def path_parts(path: Path) -> tuple[str, ...]:
    """Folder and file names. An archive made on Windows can unpack with backslashes inside one name."""
    return PureWindowsPath(path.absolute()).parts
