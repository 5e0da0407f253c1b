"""Files that appear whole or not at all, under names that are safe on every system."""

import hashlib
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from simradar.errors import InputError

PARTIAL_SUFFIX = ".partial"
MAX_SETTINGS_BYTES = 1_000_000


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except FileExistsError, NotADirectoryError:
        raise InputError(f"{folder}: a file is in the way of this folder. Choose another --out.") from None


@contextmanager
def _owning(scratch: Path) -> Iterator[None]:
    """Hold the lock that marks a scratch file as in use. The system drops it when its process dies."""
    marker = scratch.with_suffix(".writing")
    lock = FileLock(marker, thread_local=False).acquire(timeout=0)
    try:
        with lock:
            yield
    finally:
        scratch.unlink(missing_ok=True)
        marker.unlink(missing_ok=True)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only if the block finishes."""
    make_folder(path.parent)
    scratch = path.with_name(f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}")
    with _owning(scratch):
        scratch.touch()
        yield scratch
        scratch.replace(path)


def check_ours(path: Path, mark: bytes) -> None:
    """Refuse to go on where a file is in the way that lacks the mark of those that we write there."""
    if path.exists() and not (path.is_file() and mark in path.read_bytes()):
        raise InputError(f"{path}: exists, and is not from a run like this. Move it, or use another --out.")


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Be the only run writing into `folder`, and clear what a killed run left half written there."""
    make_folder(folder)
    try:
        lock = FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout:
        raise InputError(
            f"{folder}: another run is writing here. Wait for it, or use another --out."
        ) from None
    with lock:
        unlocked = [sub for sub in folder.iterdir() if sub.is_dir() and not (sub / ".lock").exists()]
        for place in (folder, *unlocked):  # a folder with its own lock may be another run's
            for scratch in place.glob(f".{'[0-9a-f]' * 32}{PARTIAL_SUFFIX}"):
                # Owning it, which only works once its writer is dead, removes it.
                with suppress(Timeout, PermissionError), _owning(scratch):
                    pass
        yield


def file_sha256(path: Path) -> str:
    if not path.is_file():
        raise InputError(f"{path}: no such file.")
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def safe_name(text: str) -> str:
    """A file name for a user's label. Labels that had to be changed get a hash, so they stay distinct."""
    name = re.sub(r"[^\w.-]+", "_", text).strip("._-")[:60]
    if name and name == text and not re.fullmatch(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?", name):
        return name
    return f"{hashlib.sha256(text.encode()).hexdigest()[:6]}_{name}".rstrip("_")


def read_settings_text(path: Path) -> str:
    """The text of a small settings file."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder. Name a settings file.")
    if not path.is_file():
        raise InputError(f"{path}: no such file.")
    if path.stat().st_size > MAX_SETTINGS_BYTES:
        raise InputError(
            f"{path}: over {MAX_SETTINGS_BYTES:,} bytes, which is too large for a settings file."
        )
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text. Save it as UTF-8.") from None


def visible_files(root: Path) -> Iterator[tuple[Path, list[str]]]:
    """Each folder with the names of its files, in order. Linked folders count, unless they lead back up.

    Hidden ones hold an editor's or the bin's copies.
    """
    for folder, subfolders, names in os.walk(root, followlinks=True):
        above = {path.resolve() for path in Path(folder, "_").parents}
        shown = (name for name in subfolders if name[0] != "." and name != "__MACOSX")
        subfolders[:] = sorted(name for name in shown if Path(folder, name).resolve() not in above)
        yield Path(folder), sorted(name for name in names if name[0] != ".")
