"""What the user says of a clip that its file leaves open."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from kinematics.errors import KinematicsError

_LARGEST_BYTES = 8000  # the time that tomllib takes grows with the square of a key's length
_SETTINGS = {"layout": str, "frame_rate_hz": int | float, "up": str, "mirrored": bool, "array": str}
_FLAGS = {"layout": "--layout", "frame_rate_hz": "--frame-rate", "up": "--up"}


@dataclass(frozen=True)
class Notes:
    """`path` is the clip's, if it has a file. `joints` says which of the file's joints are ours."""

    path: Path | None
    joints: Mapping[str, Any]
    layout: str | None = None
    frame_rate_hz: float | None = None
    up: str | None = None
    mirrored: bool | None = None
    array: str | None = None  # which one in an .npz file

    @classmethod
    def of(cls, path: Path | None, given: Mapping[str, Any] | None, overrides: Mapping[str, Any]) -> Self:
        """`given`, or else the TOML file beside the clip, with the overrides that are not None."""
        stated = dict(_beside(path) if given is None and path else given or {})
        stated |= {key: value for key, value in overrides.items() if value is not None}
        settings = {key: stated.pop(key) for key in _SETTINGS if key in stated}
        for key, value in settings.items():
            if not isinstance(value, _SETTINGS[key]):
                raise KinematicsError(f"{path or 'the joint array'}: {key} cannot be {value!r}")
        return cls(path, stated, **settings)

    def error(self, cause: str) -> KinematicsError:
        return KinematicsError(f"{self.path or 'the joint array'}: {cause}")

    def ask(self, cause: str, setting: str, *values: object) -> KinematicsError:
        """The error for a setting that is needed, with the values to choose from or an example."""
        written = (f'"{value}"' if isinstance(value, str) else str(value).lower() for value in values)
        lines = " or ".join(f"{setting} = {value}" for value in written)
        if self.path is None:
            return self.error(f"{cause}. Say so with {lines}, which `simulate` takes in `motion_format`")
        flag = f"with {_FLAGS[setting]}, or " if setting in _FLAGS else ""
        return self.error(f"{cause}. Say so {flag}in {self.path.stem}.joints.toml beside it, with {lines}")

    def refuse(self, reason: str, *settings: str) -> None:
        """Refuse settings that this kind of file has no use for."""
        if idle := [setting for setting in settings if getattr(self, setting)]:
            raise self.error(
                f"{reason}, so leave out {idle[0]}. Other clips can each be given theirs in CLIP.joints.toml"
            )


def _beside(clip: Path) -> Mapping[str, Any]:
    for path in (clip.with_name(f"{clip.stem}.joints.toml"), clip.parent / "joints.toml"):
        if path.is_file():
            try:
                if path.stat().st_size > _LARGEST_BYTES:
                    raise ValueError(f"over {_LARGEST_BYTES:,} bytes")
                return tomllib.loads(path.read_text(encoding="utf-8-sig"))
            except (ValueError, OSError, RecursionError) as error:
                raise KinematicsError(f'{path}: {error}; write lines such as left_hip = "NAME"') from None
    return {}
