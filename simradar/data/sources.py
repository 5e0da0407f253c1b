"""The files that an import reads, and those that it passes over."""

import re
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from simradar.data.options import Companion, NotData, Note
from simradar.data.tables import OTHER_FORMATS
from simradar.errors import InputError
from simradar.files import visible_files

BLOCK_BYTES = 1 << 18
PAPERWORK = re.compile(
    r"(?i)(read_?me|licen[cs]e)([\W_].*)?|copying|notes?|sources|requirements|(.*_)?logfile"
)
# Programs that cut one recording into numbered files, and the format that reads them.
PARTS = {"uart": "pHistBytes_*.bin", "replay": "replay_*.json", "array": "frame*.bin"}
OURS = re.compile(r".*-[0-9a-f]{8}\.h5")


def find_sources(
    format: str, suffixes: tuple[str, ...], source: str | Path, note: Note
) -> tuple[Path, list[Path]]:
    """The folder that the output mirrors, and the files to read. A name with a `*` stands for its parts."""
    path = Path(source) if Path(source).exists() else Path(str(source).replace("\\", "/"))
    if path.is_file():
        return path.parent, [path]
    if not path.is_dir():
        raise InputError(f"{source}: no such file or folder.")
    files, others = list[Path](), list[Path]()
    for folder, names in visible_files(path):
        parts = _numbered(names, PARTS[format]) if format in PARTS else []
        if len(parts) > 1:
            files.append(Path(folder, PARTS[format]))
            names = list(set(names).difference(parts))
        for name in sorted(names):
            if not name.startswith("~$") and not OURS.fullmatch(name):
                (files if name.lower().endswith(suffixes) else others).append(Path(folder, name))
    kinds = Counter(other.suffix.lower() or "no suffix" for other in others)
    if not files:
        unread = (f" Each {kind} is {OTHER_FORMATS[kind]}." for kind in kinds if kind in OTHER_FORMATS)
        advice = next(unread, " Check the format.")
        raise InputError(f"{source}: holds no {format} files ({', '.join(suffixes)}).{advice}")
    if others:
        listing = ", ".join(f"{count} {kind}" for kind, count in kinds.most_common(6))
        note(f"passed over {len(others)} files with other suffixes ({listing}), such as {others[0].name}")
    return path, files


def parts_of(source: Path) -> list[Path]:
    """The files that hold one recording, in order."""
    if source.name not in PARTS.values():
        return [source]
    names = [path.name for path in source.parent.iterdir()]
    return [source.with_name(name) for name in _numbered(names, source.name)]


def part_number(name: str, pattern: str) -> int | None:
    match = re.fullmatch(re.escape(pattern).replace(r"\*", r"(\d+)"), name, re.IGNORECASE)
    return int(match[1]) if match else None


def _numbered(names: list[str], pattern: str) -> list[str]:
    numbered = ((part_number(name, pattern), name) for name in names)
    return [name for _, name in sorted(pair for pair in numbered if pair[0] is not None)]


def note_lone_part(file: Path, format: str, note: Note) -> None:
    if part_number(file.name, PARTS[format]) is not None and len(parts_of(file.with_name(PARTS[format]))) > 1:
        note("is one part of a longer recording, and is imported by itself. Give its folder to join them")


def blocks(source: Path) -> Iterator[bytes]:
    """The bytes of a file, or of its parts end to end."""
    for file in parts_of(source):
        try:
            with file.open("rb") as stream:
                while block := stream.read(BLOCK_BYTES):
                    yield block
        except OSError as error:
            raise InputError(
                f"{f'{file.name} ' * (file != source)}cannot be read ({error.strerror})"
            ) from None


def is_stray(file: Path, error: InputError) -> bool:
    """Whether a file that could not be read is no data at all. Its name alone never shows that."""
    return isinstance(error, Companion) or (
        isinstance(error, NotData) and bool(PAPERWORK.fullmatch(file.stem))
    )


def checksum(source: Path) -> str:
    value = 0
    for block in blocks(source):
        value = zlib.crc32(block, value)
    return f"{value:08x}"
