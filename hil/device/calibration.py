"""A board's range bias and channel weights, and where they are kept."""

import itertools
import math
from pathlib import Path
from typing import Literal, Self

import tomli_w
from platformdirs import user_data_path
from pydantic import Field

from simradar.files import safe_name, write_text
from simradar.radar import Radar
from simradar.settings import Frozen, read_toml
from simradar.ti.boards import calibration_slots


class Calibration(Frozen):
    format_version: Literal[1] = 1
    range_bias_m: float = Field(ge=-1, le=1)
    # Real and imaginary, in the firmware's order: TX1 RX1..4, TX2 RX1..4, TX3 RX1..4.
    # They leave out the signs that an AOP's or ODS's receivers have by design.
    weights: tuple[tuple[float, float], ...] = Field(min_length=12, max_length=12)

    @property
    def phases_deg(self) -> list[float]:
        return [math.degrees(math.atan2(imaginary, real)) for real, imaginary in self.weights]

    @staticmethod
    def path(identity: str) -> Path:
        return user_data_path("simradar") / "boards" / f"{safe_name(identity)}.toml"

    @classmethod
    def stored(cls, identity: str | None) -> Self | None:
        if identity is None or not (path := cls.path(identity)).exists():
            return None
        return cls.checked(read_toml(path), path)

    def store(self, identity: str) -> Path:
        """The one before is kept beside it."""
        path = self.path(identity)
        if path.exists():
            write_text(path.with_suffix(".previous"), path.read_text(encoding="utf-8"))
        write_text(path, tomli_w.dumps(self.model_dump()))
        return path

    def write_radar(self, folder: Path, preset: str = "iwr1443") -> Path:
        """A new radar file: the preset with this calibration."""
        radar = self.applied_to(Radar.load(preset))
        detection = radar.detection.model_dump(include={"range_bias_m", "channel_weights"})
        path = next(p for n in itertools.count(1) if not (p := folder / f"calibrated-{n}.toml").exists())
        write_text(path, tomli_w.dumps({"base": radar.name, "name": radar.name, "detection": detection}))
        return path

    def applied_to(self, radar: Radar) -> Radar:
        if radar.board is None:
            return radar
        weights = [self.weights[slot] for slot in calibration_slots(radar.board)]
        return radar.changed(detection={"range_bias_m": self.range_bias_m, "channel_weights": weights})


def as_simulated(radar: Radar) -> Radar:
    """A calibration undoes the errors of one real board, which a simulated board does not have."""
    return radar.changed(detection={"range_bias_m": 0, "channel_weights": ()})
