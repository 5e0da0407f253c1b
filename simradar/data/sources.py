"""The files that an import reads, and those that it passes over."""

import os
import re
import zlib
from collections import Counter
from pathlib import Path

from simradar.data.options import Companion, NotData, Note
from simradar.data.tables import OTHER_FORMATS
from simradar.errors import InputError

PAPERWORK = re.compile(
    r"(?i)(read_?me|licen[cs]e)([\W_].*)?|copying|notes?|sources|requirements|(.*_)?logfile"
)
OURS = re.compile(r".*-[0-9a-f]{8}\.h5")


def find_sources(
    format: str, suffixes: tuple[str, ...], source: str | Path, note: Note
) -> tuple[Path, list[Path]]:
    """The folder that the output mirrors, and the files to read."""
    path = Path(source) if Path(source).exists() else Path(str(source).replace("\\", "/"))
    if path.is_file():
        return path.parent, [path]
    if not path.is_dir():
        raise InputError(f"{source}: no such file or folder.")
    files, others = list[Path](), list[Path]()
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = sorted(name for name in subfolders if name[0] != "." and name != "__MACOSX")
        for name in sorted(names):
            if name[0] != "." and not name.startswith("~$") and not OURS.fullmatch(name):
                (files if name.lower().endswith(suffixes) else others).append(Path(folder, name))
    kinds = Counter(other.suffix.lower() or "no suffix" for other in others)
    if not files:
        unread = [
            f" Each {kind} is {OTHER_FORMATS[kind]}, which is not read."
            for kind in kinds
            if kind in OTHER_FORMATS
        ]
        advice = unread[0] + " Save the points as CSV." if unread else " Check the format."
        raise InputError(f"{source}: holds no {format} files ({', '.join(suffixes)}).{advice}")
    if others:
        listing = ", ".join(f"{count} {kind}" for kind, count in kinds.most_common(6))
        note(f"passed over {len(others)} files with other suffixes ({listing}), such as {others[0].name}")
    return path, files


def is_stray(file: Path, error: InputError) -> bool:
    """Whether a file that could not be read is no data at all. Its name alone never shows that."""
    return isinstance(error, Companion) or (
        isinstance(error, NotData) and bool(PAPERWORK.fullmatch(file.stem))
    )


def checksum(file: Path) -> str:
    value = 0
    try:
        with file.open("rb") as stream:
            while block := stream.read(1 << 18):
                value = zlib.crc32(block, value)
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})") from None
    return f"{value:08x}"
