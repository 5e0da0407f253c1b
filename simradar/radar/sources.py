"""A radar's settings from a preset's name, a vendor's file or a TOML file."""

from collections.abc import Mapping
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from simradar.errors import InputError
from simradar.files import read_settings_text
from simradar.radar.vendor import vendor
from simradar.settings import merged, read_toml, unknown

BROAD_BEAM = ((-90, -30), (-60, -12), (-30, -3), (0, 0), (30, -3), (60, -12), (90, -30))
# IDRad's published chirps. The mount, beam, link budget and high-pass are our own choices.
IDRAD = {
    "name": "idrad",
    "product": "spectrogram",
    "chirp": {
        "start_hz": 77e9,
        "slope_hz_per_s": 11.71875e12,
        "sample_rate_hz": 2e6,
        "samples": 256,
        "ramp_s": 128e-6,
        "idle_s": 128e-6,
        "complex_samples": False,
    },
    "frame": {"loops": 256, "period_s": 1 / 15},
    "antennas": {
        "tx_m": [(0, 0, 0)],
        "rx_m": [(0, 0, 0)],
        "two_way_gain_db": 19,
        "azimuth_pattern": BROAD_BEAM,
        "elevation_pattern": BROAD_BEAM,
    },
    "receiver": {"high_pass_hz": [40e3, 40e3]},
    "mount": {"height_m": 1.0},
}


def settings_from(source: str | Path, folder: Path, board: str | None = None) -> Mapping[str, Any]:
    """A relative path is looked up in `folder`."""
    presets, name = [*vendor().preset_names(), "idrad"], str(source).lower()
    if name in presets:
        return IDRAD if name == "idrad" else vendor().preset(name)
    path = folder / source
    if not path.suffix and not path.is_file():
        likeness = {preset: SequenceMatcher(None, name, preset).ratio() for preset in presets}
        nearest = max(presets, key=likeness.__getitem__)  # the names are so alike that ties go to the first
        choices = [nearest] if likeness[nearest] > 0.6 else presets
        raise InputError(f"{unknown('radar', str(source), choices)} A .cfg or .toml file works too.")
    if path.suffix.lower() == ".toml":
        return with_base({"name": path.stem, **read_toml(path)}, path, board)
    return vendor().settings(read_settings_text(path), path.stem, path, board)


def with_base(table: Mapping[str, Any], path: Path, board: str | None = None) -> Mapping[str, Any]:
    """A TOML table holds a whole radar, or changes to the preset or `.cfg` named by `base`."""
    settings = dict(table)
    if "base" in settings:
        base = str(settings.pop("base"))
        if base.lower().endswith(".toml"):
            raise InputError(f"{path}: base must be a preset or a .cfg file.")
        return merged(settings_from(base, path.parent, board), settings)
    if settings.keys() & {"radar", "radars", "activities", "room", "placement"}:
        raise InputError(f"{path}: is a recipe, not a radar. Use it as in `simradar generate RECIPE.toml`.")
    if not settings.keys() & {"chirp", "frame", "antennas"}:
        raise InputError(f'{path}: say which radar it changes, with base = "iwr1443" or a .cfg at the top.')
    return settings
