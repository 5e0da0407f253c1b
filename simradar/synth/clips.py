"""Motion that the user brings: files that a recipe names, each with its class, or what a program holds."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import Field, InstanceOf

import kinematics
from kinematics import Area, Clip, Motion, Script, Subject
from kinematics.mocap.clip import OTHER_FORMATS, READERS
from simradar.errors import InputError, kinematics_errors
from simradar.files import file_sha256, visible_files
from simradar.settings import Frozen, listed, unknown

# AMASS keeps body shapes beside its motions, and HumanML3D the statistics of its features.
_COMPANIONS = ("shape.npz", "_stagei.npz", "/mean.npy", "/std.npy")
InMemory = np.ndarray | Clip | Motion | Sequence[Motion]


class MotionFormat(Frozen):
    """What the motion's files leave open. See `kinematics.load_clip`."""

    layout: str | None = None
    frame_rate_hz: float | None = None
    up: str | None = None

    def __bool__(self) -> bool:
        return any(value is not None for _, value in self)

    def load(self, source: Path | np.ndarray) -> Clip:
        with kinematics_errors():
            return kinematics.load_clip(source, **dict(self))


class ClipFile(Frozen):
    file: Path
    # Its path under the recipe's `motion`, as in `walk/a`. Recordings of release 0.1 store none, and
    # let joints pass through the floor.
    name: str | None = None
    format: MotionFormat = Field(default_factory=MotionFormat, exclude_if=lambda stated: not stated)

    @property
    def activity(self) -> str:
        """Its sub-folder, or else its own name."""
        return (self.name or self.file.stem).partition("/")[0]

    @property
    def stored(self) -> dict[str, Any]:
        return self.model_dump(mode="json") | {"sha256": file_sha256(self.file)}

    def load(self) -> Clip:
        return self.format.load(self.file)

    def motions(
        self, subject: Subject, rng: np.random.Generator, area: Area, facing_rad: float, activity: str
    ) -> list[Motion]:
        clip, solid = self.load(), self.name is not None
        return [kinematics.replay(subject, clip, rng, area, facing_rad, activity=activity, solid_floor=solid)]


class HeldMotion(Frozen):
    """A clip for any subject to perform, or else motions that have their own people and places."""

    name: str = "motion"
    clip: InstanceOf[Clip] | None = None
    placed: tuple[InstanceOf[Motion], ...] = ()

    @classmethod
    def of(cls, motion: InMemory, stated: MotionFormat, activity: str | None) -> Self:
        """`activity`, if given, labels all of it."""
        if isinstance(motion, np.ndarray):
            return cls(name=activity or "motion", clip=stated.load(motion))
        if stated:
            raise InputError("motion_format describes a file or a joint array. Leave it out.")
        if isinstance(motion, Clip):
            return cls(name=activity or motion.name, clip=motion)
        motions = list(motion) if isinstance(motion, list | tuple) else [motion]
        placed = [one for one in motions if isinstance(one, Motion)]
        if len(placed) < len(motions) or len({one.seconds for one in placed}) != 1:
            raise InputError(
                "motion must be a path, a NumPy array of joints, a kinematics.Clip, a kinematics.Motion, "
                "or a list of equally long Motions."
            )
        if activity:
            placed = [replace(one, script=Script(one.seconds, (activity,))) for one in placed]
        return cls(placed=tuple(placed))

    @property
    def activity(self) -> str:
        """Empty if there are several."""
        names = {name for motion in self.placed for name in motion.script.activities} or {self.name}
        return names.pop() if len(names) == 1 else ""

    @property
    def stored(self) -> dict[str, Any]:
        return {"name": self.name, "in_memory": self.clip.read_as if self.clip else "kinematics.Motion"}

    def motions(
        self, subject: Subject, rng: np.random.Generator, area: Area, facing_rad: float, activity: str
    ) -> list[Motion]:
        if self.clip is None:
            return list(self.placed)
        return [kinematics.replay(subject, self.clip, rng, area, facing_rad, activity=activity)]

    def covered_m(self) -> np.ndarray:
        """(n, 2): where the pelvises of the placed motions go."""
        return np.vstack([one.joints_m(np.arange(0, one.seconds, 0.2))[:, 0, :2] for one in self.placed])


def find_clips(motion: Path, stated: MotionFormat = MotionFormat()) -> list[ClipFile]:  # noqa: B008 (frozen)
    if not motion.exists():
        raise InputError(f"{motion}: no such motion file or folder.")
    if motion.is_file():
        return [ClipFile(file=motion, name=motion.stem, format=stated)]
    files = [
        file for file in _files(motion, (*READERS,)) if not file.as_posix().lower().endswith(_COMPANIONS)
    ]
    if not files:
        raise InputError(f"{motion}: holds no motion that can be read, which is {', '.join(READERS)} files.")
    names = [file.relative_to(motion).with_suffix("").as_posix() for file in files]
    if (commonest := Counter(names).most_common(1)[0])[1] > 1:
        raise InputError(f"{motion}: two clips are called {commonest[0]}. Rename one.")
    return [ClipFile(file=file, name=name, format=stated) for file, name in zip(files, names, strict=True)]


def clip_notes(motion: Path, stated: MotionFormat) -> list[str]:
    """How the clips are read, and what a folder holds in other formats."""
    readings = Counter(clip.load().read_as for clip in find_clips(motion, stated))
    notes = [f"Read {count} clip{'s' * (count > 1)} as {how}." for how, count in readings.most_common()]
    if left_out := [file.name for file in _files(motion, OTHER_FORMATS)]:
        notes.append(f"Only {', '.join(READERS)} files are read. Left out: {listed(left_out, 3)}.")
    return notes


def _files(motion: Path, suffixes: tuple[str, ...]) -> list[Path]:
    found = (folder / name for folder, names in visible_files(motion) for name in names)
    return sorted(path for path in found if path.name.lower().endswith(suffixes))


def choose_clip(motion: Path, wanted: str | None) -> ClipFile:
    """The only clip, or the only one with this name or activity."""
    clips = find_clips(motion)
    named = [clip for clip in clips if clip.name == wanted]
    matching = named or [clip for clip in clips if wanted in (None, clip.activity)]
    if not matching:
        raise InputError(f"{motion}: {unknown('clip', str(wanted), [str(clip.name) for clip in clips])}")
    if len(matching) > 1:
        raise InputError(
            f"{motion}: one recording shows one clip. Name it as the activity, such as '{matching[0].name}'."
        )
    return matching[0]
