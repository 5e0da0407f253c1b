"""A radar from a preset's name, a TI `.cfg` or a TOML file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from simradar.errors import InputError
from simradar.files import read_settings_text
from simradar.radar.model import Radar
from simradar.radar.presets import PRESETS
from simradar.settings import merged, read_toml, unknown
from simradar.ti.cfg_reader import read_cfg


def load_radar(source: str | Path, folder: Path = Path()) -> Radar:
    """A relative path is looked up in `folder`."""
    if str(source).lower() in PRESETS:
        return PRESETS[str(source).lower()]()
    path = folder / source
    if not path.suffix and not path.is_file():
        raise InputError(f"{unknown('radar', str(source), list(PRESETS))} A .cfg or .toml file works too.")
    if path.suffix.lower() == ".toml":
        return radar_from_table({"name": path.stem, **read_toml(path)}, path)
    return read_cfg(read_settings_text(path), path.stem, path)


def radar_from_table(table: Mapping[str, Any], path: Path) -> Radar:
    """A whole radar, or changes to the preset or `.cfg` named by `base`."""
    settings = dict(table)
    if "base" in settings:
        base = str(settings.pop("base"))
        if base.lower().endswith(".toml"):
            raise InputError(f"{path}: base must be a preset or a .cfg file.")
        settings = merged(load_radar(base, path.parent).model_dump(), settings)
    elif settings.keys() & {"radar", "radars", "activities", "room", "placement"}:
        raise InputError(f"{path}: is a recipe, not a radar. Use it as in `simradar generate RECIPE.toml`.")
    elif not settings.keys() & {"chirp", "frame", "antennas"}:
        raise InputError(f'{path}: say which radar it changes, with base = "iwr1443" or a .cfg at the top.')
    return Radar.checked(settings, path)
