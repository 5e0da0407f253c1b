"""One recording to be made: who does what, in front of which radar."""

import hashlib
import zlib
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

import simradar
from simradar.errors import InputError
from simradar.files import safe_name
from simradar.radar import Radar
from simradar.settings import Frozen
from simradar.synth.recipe import Recipe

# These only choose which recordings exist, so a data set may grow by changing them.
SELECTION = {"subjects", "first_subject", "recordings", "activities", "radars", "motion"}


class Take(Frozen):
    recipe: Recipe
    radar: Radar
    activity: str
    subject: int
    number: int
    clip: Path | None = None

    @property
    def subjects(self) -> list[int]:
        """People share a scene with their neighbours in the population, however many subjects there are."""
        people = self.recipe.people
        first = self.subject - self.subject % people
        return [first + (self.subject + step) % people for step in range(people)]

    @property
    def session(self) -> str:
        """One person's visit: the room, the board's faults and the clothes serve every activity."""
        return f"s{self.subject + 1:03}-take{self.number + 1:03}"

    @property
    def file(self) -> Path:
        name = f"s{self.subject + 1:03}_{safe_name(self.activity)}_take{self.number + 1:03}.h5"
        return Path(safe_name(self.radar.name), name)

    def rng(self, purpose: str, per_activity: bool = False) -> np.random.Generator:
        """A stream for each purpose, so that switching one part of the physics changes no other."""
        name = f"{purpose}/{self.activity}" if per_activity else purpose
        key = (self.subject, self.number, zlib.crc32(name.encode()))
        return np.random.Generator(np.random.SFC64(np.random.SeedSequence(self.recipe.seed, spawn_key=key)))

    @cached_property
    def stored(self) -> dict[str, Any]:
        """The `recipe` attribute of its file."""
        return {
            "settings": shared_settings(self.recipe, self.radar),
            "activity": self.activity,
            "subject": self.subject,
            "number": self.number,
            "clip": self.clip and {"file": str(self.clip), "sha256": _digest(self.clip)},
        }

    @classmethod
    def from_stored(cls, stored: dict[str, Any] | None, source: object) -> Self:
        if not stored or not isinstance(stored.get("settings"), dict):
            raise InputError(f"{source}: has no recipe, so it cannot be rendered again.")
        settings = dict(stored["settings"])
        version, radar, _ = (settings.pop(key, None) for key in ("version", "radar", "mesh_sha256"))
        if version != simradar.__version__:
            raise InputError(
                f"{source}: made by simradar {version}. Install that version to render it again."
            )
        who = {key: stored.get(key) for key in ("activity", "subject", "number")}
        clip = (stored.get("clip") or {}).get("file")
        take = cls.checked({"recipe": settings, "radar": radar, "clip": clip, **who}, source)
        if (take.stored["clip"], take.stored["settings"]["mesh_sha256"]) != (stored["clip"], _):
            raise InputError(f"{source}: a motion or mesh file has changed since it was made.")
        return take


def shared_settings(recipe: Recipe, radar: Radar) -> dict[str, Any]:
    """What all recordings in one radar's folder have in common."""
    return {
        "version": simradar.__version__,
        **recipe.model_dump(mode="json", exclude=SELECTION),
        "radar": radar.model_dump(mode="json"),
        "mesh_sha256": [_digest(piece.file) for piece in recipe.room.furniture],
    }


def _digest(path: Path) -> str:
    if not path.is_file():
        raise InputError(f"{path}: no such file.")
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
