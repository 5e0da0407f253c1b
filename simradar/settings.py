"""Frozen, validated settings, and how they are read from TOML."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from simradar.errors import InputError
from simradar.files import read_settings_text

# The time and memory that tomllib needs grow with the square of a dotted key's depth.
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){32}""")


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _name_typos(cls, values: Any) -> Any:
        if isinstance(values, Mapping):
            for name, value in values.items():
                if name not in cls.model_fields:
                    raise ValueError(unknown("setting", name, list(cls.model_fields)))
                if isinstance(value, bool) and "bool" not in str(cls.model_fields[name].annotation):
                    raise ValueError(f"{name} is no switch, so it cannot be true or false")
        return values

    @classmethod
    def checked(cls, values: Mapping[str, Any], source: object = "") -> Self:
        """Build from plain values, with a short error that names `source` and each wrong setting."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            faults = [
                ": ".join(
                    filter(None, [".".join(map(str, e["loc"])), e["msg"].removeprefix("Value error, ")])
                )
                for e in error.errors()
            ]
            raise InputError((f"{source}: " if source else "") + "; ".join(faults[:5])) from None

    def changed(self, **changes: Any) -> Self:
        """A validated copy. A dict changes part of a nested setting: `changed(mount={"height_m": 1.3})`."""
        return self.checked(merged(self.model_dump(), changes))


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    result = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        result[key] = merged(base[key], value) if nested else value
    return result


def unknown(kind: str, name: str, choices: list[str]) -> str:
    close = get_close_matches(str(name).lower(), choices, n=1)
    listing = f" Choose from {', '.join(choices)}." if len(choices) <= 24 else ""
    return f"unknown {kind} '{name}'." + (f" Did you mean '{close[0]}'?" if close else listing)


def read_toml(path: Path) -> dict[str, Any]:
    text = read_settings_text(path)
    if _DEEP_KEY.search(text):
        raise InputError(f"{path}: has a key of over 32 dotted parts, which no setting has.")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None


def _as_span(value: Any) -> Any:
    if isinstance(value, str | bool) or (isinstance(value, list | tuple) and len(value) != 2):
        raise ValueError("write a number or [low, high], without quotes or units")
    return (value, value) if isinstance(value, int | float) else value


def _ascending(span: tuple[float, float]) -> tuple[float, float]:
    if span[0] > span[1]:
        raise ValueError(f"write the lower end first, as in [{span[1]:g}, {span[0]:g}]")
    return span


# A number, or [low, high] to draw one evenly for each recording.
Span = Annotated[tuple[float, float], BeforeValidator(_as_span), AfterValidator(_ascending)]


def within(low: float, high: float) -> AfterValidator:
    """Bounds for both ends of a Span."""

    def check(span: tuple[float, float]) -> tuple[float, float]:
        if not low <= span[0] <= span[1] <= high:
            raise ValueError(f"must lie between {low:g} and {high:g}")
        return span

    return AfterValidator(check)


def listed(names: Sequence[str], most: int = 12) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")
