"""The recordings that a recipe asks for, and every check that can come before the work."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

import kinematics
from simradar.data.store import read_header
from simradar.errors import InputError, kinematics_errors
from simradar.files import safe_name
from simradar.radar import Radar
from simradar.synth.clips import ClipFile, find_clips
from simradar.synth.floor_plan import floor_plan
from simradar.synth.recipe import Recipe
from simradar.synth.scripts import SCRIPT
from simradar.synth.simulation import Simulation, check_radar, fingerprints

DEFAULT_RADARS = ("iwr1443", "idrad")
DEFAULT_ACTIVITIES = {"points": ("walk", "jog", "limp", "squat"), "spectrogram": ("walk",)}
MAX_RECORDINGS = 5_000_000
BYTES_PER_FRAME = 1500  # points or a spectrogram, with the skeleton


class Plan:
    """Its simulations are made on demand, so a plan of any size is small."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.radars = list(dict.fromkeys(recipe.radars or map(Radar.load, DEFAULT_RADARS)))
        clips = find_clips(recipe.motion, recipe.motion_format) if recipe.motion else []
        self._clip_seconds = {clip: clip.load().seconds for clip in clips}
        if len(self) > MAX_RECORDINGS:
            raise InputError(
                f"that is {len(self):,} recordings; the limit for one run is {MAX_RECORDINGS:,}."
            )

    def _repertoire(self, radar: Radar) -> list[tuple[str, ClipFile | None]]:
        """What each subject does in a session."""
        if self._clip_seconds:
            return [(clip.activity, clip) for clip in self._clip_seconds]
        usual = (SCRIPT,) if self.recipe.script else DEFAULT_ACTIVITIES[radar.product]
        return [(name, None) for name in self.recipe.activities or usual]

    def __len__(self) -> int:
        per_session = sum(len(self._repertoire(radar)) for radar in self.radars)
        return per_session * self.recipe.subjects * self.recipe.recordings

    def __iter__(self) -> Iterator[Simulation]:
        subjects = range(self.recipe.first_subject, self.recipe.first_subject + self.recipe.subjects)
        for radar in self.radars:
            recipe, repertoire = self.recipe, self._repertoire(radar)
            if recipe.people > 1 and not recipe.company:
                recipe = recipe.changed(company=[a for a, _ in repertoire if a in kinematics.ACTIVITIES])
            for subject, (activity, clip), number in product(subjects, repertoire, range(recipe.recordings)):
                yield Simulation.model_construct(
                    recipe=recipe, radar=radar, activity=activity, subject=subject, number=number, clip=clip
                )

    def missing(self, out: Path) -> Iterator[Simulation]:
        return (simulation for simulation in self if not (out / simulation.file).exists())

    def frames(self, simulation: Simulation) -> float:
        """About as many as it will have, without drawing it."""
        clip = simulation.clip
        seconds = self._clip_seconds[clip] if isinstance(clip, ClipFile) else self.recipe.seconds
        return seconds * simulation.radar.frame_rate_hz

    def rehearse(self) -> None:
        """Refuse impossible settings, by rendering a frame of each kind. That also compiles the kernels."""
        folders = [safe_name(radar.name).lower() for radar in self.radars]
        if len(set(folders)) < len(folders):
            raise InputError("two different radars have the same name, and would share a folder. Rename one.")
        for radar in self.radars:
            with kinematics_errors():
                _check_radar(self.recipe, radar)
        seen = set()
        for simulation in self:
            if (kind := (simulation.radar.name, "" if simulation.clip else simulation.activity)) not in seen:
                seen.add(kind)
                seconds = self.recipe.seconds if kind[1] == SCRIPT else simulation.radar.frame.period_s
                brief = simulation.recipe.model_copy(update={"seconds": seconds})
                next(simulation.model_copy(update={"recipe": brief}).pieces(1))

    def check_folder(self, out: Path) -> None:
        """Refuse a folder that holds recordings made from other settings."""
        firsts: dict[str, Simulation] = {}
        for simulation in self:
            firsts.setdefault(simulation.file.parent.name, simulation)
            if (simulation.clip or simulation.added) and (path := out / simulation.file).exists():
                _check_same(path, _sources(simulation.stored), _sources(read_header(path).recipe or {}))
        for path in out.glob("*/*.h5"):
            stored = (read_header(path).recipe or {}).get("settings")
            if first := firsts.get(path.parent.name):
                _check_same(path, first.stored["settings"], stored)
            elif stored:  # under another seed, s001 is another person
                _check_same(path, {"seed": self.recipe.seed}, stored)

    def check_space(self, out: Path) -> None:
        needed = 0.0
        for simulation in self.missing(out):
            radar = simulation.radar
            raw = 2 * np.prod(radar.cube_shape) * (1 + radar.chirp.complex_samples) * self.recipe.raw
            needed += self.frames(simulation) * (BYTES_PER_FRAME + raw)
        if needed * 1.02 > (free := shutil.disk_usage(out).free):
            raise InputError(
                f"{out}: this needs {needed / 1e9:,.2f} GB, but the disk has {free / 1e9:,.2f} GB free. "
                "Ask for less"
                + (", or leave out --raw: chirps can be rendered again." if self.recipe.raw else ".")
            )


def _sources(stored: dict[str, Any]) -> dict[str, Any]:
    """What the user brought to a recording."""
    clip = stored.get("clip") or {}
    return {
        "activity": stored.get("activity"),
        "clip": clip.get("sha256"),
        "motion_format": clip.get("format"),
        "the code of a registered activity": fingerprints(stored),
    }


def _check_same(path: Path, wanted: dict[str, Any], stored: dict[str, Any] | None) -> None:
    if not stored:
        raise InputError(f"{path} was not made by generate. Choose another --out.")
    if "radar" in wanted and stored.get("radar") != wanted["radar"]:
        with suppress(InputError):  # settings that came after the file was made have their defaults
            stored = stored | {"radar": Radar.checked(stored.get("radar") or {}).model_dump(mode="json")}
    keys = {**wanted, **stored} if "radar" in wanted else wanted  # some settings are stored only when set
    if different := [key for key in keys if stored.get(key) != wanted.get(key)]:
        raise InputError(
            f"{path} was made with other settings ({', '.join(different)}). Choose another --out."
        )


def _check_radar(recipe: Recipe, radar: Radar) -> None:
    check_radar(radar)
    if recipe.seconds < radar.frame.period_s:
        raise InputError(f"{recipe.seconds:g} s is less than one frame of radar '{radar.name}'.")
    for walls in (0.0, 1.0):
        floor_plan(recipe, radar, (walls, walls, walls))
