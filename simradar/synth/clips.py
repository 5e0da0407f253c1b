"""The motion capture files that a recipe names, and the activity that each shows."""

from collections import Counter
from pathlib import Path

from kinematics.mocap.bvh import OTHER_FORMATS
from simradar.errors import InputError
from simradar.files import visible_files
from simradar.settings import Frozen, unknown


class ClipFile(Frozen):
    file: Path
    # Its path under the recipe's `motion`, as in `walk/a`. Recordings of release 0.1 store none, and
    # let joints pass through the floor.
    name: str | None = None

    @property
    def activity(self) -> str:
        """Its sub-folder, or else its own name."""
        return (self.name or self.file.stem).partition("/")[0]


def find_clips(motion: Path) -> list[ClipFile]:
    if not motion.exists():
        raise InputError(f"{motion}: no such motion file or folder.")
    if motion.is_file():
        return [ClipFile(file=motion, name=motion.stem)]
    files = _files(motion, (".bvh",))
    if not files:
        raise InputError(f"{motion}: holds no .bvh files, and only BVH motion is read.")
    names = [file.relative_to(motion).with_suffix("").as_posix() for file in files]
    if (commonest := Counter(names).most_common(1)[0])[1] > 1:
        raise InputError(f"{motion}: two clips are called {commonest[0]}. Rename one.")
    return [ClipFile(file=file, name=name) for file, name in zip(files, names, strict=True)]


def unread_files(motion: Path) -> list[Path]:
    """What a folder of clips holds in other motion formats."""
    return _files(motion, OTHER_FORMATS)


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
