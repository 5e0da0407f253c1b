"""From a recipe to the takes still to be made, with every check that can come before the work."""

import shutil
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

import kinematics
from simradar.data.store import read_header
from simradar.errors import InputError
from simradar.files import safe_name
from simradar.radar import Radar
from simradar.radar.limits import physical_limits
from simradar.synth.floor_plan import floor_plan
from simradar.synth.recipe import Recipe
from simradar.synth.take import Take, shared_settings

DEFAULT_RADARS = ("iwr1443", "idrad")
DEFAULT_ACTIVITIES = {"points": ("walk", "jog", "limp", "squat"), "spectrogram": ("walk",)}
MAX_RECORDINGS = 5_000_000
BYTES_PER_FRAME = 1500  # points or a spectrogram, with the skeleton


class Plan:
    """Takes are made on demand, so a plan of any size is small."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.radars = list(dict.fromkeys(recipe.radars or map(Radar.load, DEFAULT_RADARS)))
        folders = [safe_name(radar.name).lower() for radar in self.radars]
        if len(set(folders)) < len(folders):
            raise InputError("two different radars have the same name, and would share a folder. Rename one.")
        try:
            self._clips = _clips(recipe)
            for radar in self.radars:
                _check_radar(recipe, radar)
        except kinematics.KinematicsError as error:
            raise InputError(str(error)) from None
        for piece in recipe.room.furniture:
            piece.mesh()
        if len(self) > MAX_RECORDINGS:
            raise InputError(
                f"that is {len(self):,} recordings; the limit for one run is {MAX_RECORDINGS:,}."
            )

    def _activities(self, radar: Radar) -> tuple[str, ...]:
        return tuple(self._clips) or self.recipe.activities or DEFAULT_ACTIVITIES[radar.product]

    def __len__(self) -> int:
        return (
            sum(len(self._activities(r)) for r in self.radars) * self.recipe.subjects * self.recipe.recordings
        )

    def __iter__(self) -> Iterator[Take]:
        first = self.recipe.first_subject
        for radar in self.radars:
            activities = self._activities(radar)
            recipe = self.recipe
            if recipe.people > 1 and not recipe.company:
                recipe = recipe.changed(
                    company=[name for name in activities if name in kinematics.ACTIVITIES]
                )
            who = product(range(first, first + recipe.subjects), activities, range(recipe.recordings))
            for subject, activity, number in who:
                clip = self._clips[activity][0] if self._clips else None
                yield Take.model_construct(
                    recipe=recipe, radar=radar, activity=activity, subject=subject, number=number, clip=clip
                )

    def frames(self, take: Take) -> float:
        return (
            self._clips[take.activity][1] if take.clip else take.recipe.seconds
        ) * take.radar.frame_rate_hz

    def check_folder(self, out: Path) -> None:
        """Refuse a folder that holds recordings made from other settings."""
        firsts: dict[str, Take] = {}
        for take in self:
            firsts.setdefault(take.file.parent.name, take)
            if take.clip and (out / take.file).exists():
                _same(out / take.file, {"clip": take.stored["clip"]}, read_header(out / take.file).recipe)
        wanted = {folder: shared_settings(take.recipe, take.radar) for folder, take in firsts.items()}
        for path in out.glob("*/*.h5"):
            stored = (read_header(path).recipe or {}).get("settings")
            if path.parent.name in wanted:
                _same(path, wanted[path.parent.name], stored)
            elif stored:  # under another seed, s001 is another person
                _same(path, {"seed": self.recipe.seed}, stored)

    def check_space(self, out: Path) -> None:
        needed = 0.0
        for take in self:
            if not (out / take.file).exists():
                raw = 2 * np.prod(take.radar.cube_shape) * (1 + take.radar.chirp.complex_samples)
                needed += self.frames(take) * (BYTES_PER_FRAME + raw * take.recipe.raw)
        if needed * 1.02 > (free := shutil.disk_usage(out).free):
            raise InputError(
                f"{out}: this needs {needed / 1e9:,.2f} GB, but the disk has {free / 1e9:,.2f} GB free. "
                "Ask for less"
                + (", or leave out --raw: chirps can be rendered again." if self.recipe.raw else ".")
            )


def _same(path: Path, wanted: dict[str, object], stored: dict[str, object] | None) -> None:
    if different := [key for key, value in wanted.items() if (stored or {}).get(key) != value]:
        cause = (
            f"was made with other settings ({', '.join(different)})" if stored else "was not made by generate"
        )
        raise InputError(f"{path} {cause}. Choose another --out, or remove the old recordings.")


def _check_radar(recipe: Recipe, radar: Radar) -> None:
    if broken := [message for is_broken, message in physical_limits(radar) if is_broken]:
        raise InputError(f"radar '{radar.name}' cannot exist: {'; '.join(broken)}.")
    if recipe.seconds < radar.frame.period_s:
        raise InputError(f"{recipe.seconds:g} s is less than one frame of radar '{radar.name}'.")
    for walls in (0.0, 1.0):
        floor_plan(recipe, radar, (walls, walls))


def _clips(recipe: Recipe) -> dict[str, tuple[Path, float]]:
    """Each motion file and its length in seconds, by the label that its recordings get."""
    if recipe.motion is None:
        return {}
    if recipe.people > 1:
        raise InputError("--motion moves one person. Leave out --people.")
    if not recipe.motion.exists():
        raise InputError(f"{recipe.motion}: no such motion file or folder.")
    root = recipe.motion if recipe.motion.is_dir() else recipe.motion.parent
    files = [recipe.motion] if recipe.motion.is_file() else sorted(root.rglob("[!.]*.[bB][vV][hH]"))
    if not files:
        raise InputError(f"{recipe.motion}: holds no .bvh files.")
    return {
        file.relative_to(root).with_suffix("").as_posix(): (file, kinematics.load_clip(file).seconds)
        for file in files
    }
