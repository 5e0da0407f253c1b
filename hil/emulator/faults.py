"""What can go wrong with the emulated board."""

from typing import Self

from pydantic import Field

from simradar.errors import InputError
from simradar.settings import Frozen, unknown

BY_NAME: dict[str, dict[str, float]] = {
    "stray": {"stray_share": 0.05},
    "cut": {"cut_share": 0.05},
    "stall": {"stall_share": 0.005},
    "exception": {"exception_after": 100},
    "unplug": {"unplug_after": 100},
    "supply": {"weak_supply": True},
}


class Faults(Frozen):
    """Shares are of frames, and counts are frames since the last start."""

    stray_share: float = Field(0.0, ge=0, le=1)  # also leaves stray bytes in the command line at power-up
    cut_share: float = Field(0.0, ge=0, le=1)
    stall_share: float = Field(0.0, ge=0, le=1)  # frames are held back, then come at once
    stall_s: float = Field(1.0, ge=0, le=60)
    exception_after: int | None = Field(None, ge=0)
    unplug_after: int | None = Field(None, ge=0)
    weak_supply: bool = False

    @classmethod
    def named(cls, names: list[str]) -> Self:
        for name in names:
            if name not in BY_NAME:
                raise InputError(unknown("fault", name, list(BY_NAME)))
        return cls.checked({key: value for name in names for key, value in BY_NAME[name].items()})
