"""Outside files to recordings: find them, read each one once, and never overwrite different work."""

import importlib
import itertools
import os
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import simradar
from simradar.data.options import ImportOptions, Note, path_parts
from simradar.data.recording import Recording
from simradar.data.store import read_header, save_recording
from simradar.errors import InputError
from simradar.files import exclusive, safe_name
from simradar.radar import Radar
from simradar.settings import unknown

PICTURES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".gif", ".webp")
AXES = ("seconds", "max_speed_mps", "range_db", "colours", "positive")
EVERY_FORMAT = ("radar", "height_m", "tilt_deg", "subject", "activity", "session")
# The name of each reader's module: the suffixes that it takes from a folder, and its own options.
FORMATS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "idrad": ((".hdf5", ".h5"), ("raw", "positive")),
    "radhar": ((".txt",), ("frame_rate_hz",)),
    "mmgait": ((".csv",), ("frame_rate_hz",)),
    "ci4r": (PICTURES, (*AXES, "frame_rate_hz")),
    "image": (PICTURES, AXES),
    "csv": ((".csv", ".tsv"), ("frame_rate_hz", "columns", "forward", "unit", "positive", "intensity")),
    "uart": ((".dat", ".bin"), ("frame_rate_hz",)),
    "dca1000": (
        (".bin",),
        ("raw", "lanes", "word_order", "i_first", "q_first", "whole_frames", "spectrogram"),
    ),
}
PAPERWORK = re.compile(r"(?i)read_?me|licen[cs]e|copying|notes?\b|sources|requirements|logfile|thumbs")
OURS = re.compile(r".*-[0-9a-f]{8}\.h5")


@dataclass
class Imported:
    recordings: list[Path] = field(default_factory=list)  # made now, or by an earlier run
    already_there: int = 0
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


class IncompleteImport(InputError):
    """Some files were bad. The rest were imported, and `imported` lists both."""

    def __init__(self, imported: Imported) -> None:
        super().__init__("\n".join(imported.failures))
        self.imported = imported


def import_recordings(
    format: str,
    source: str | Path,
    out: str | Path = "data/real",
    *,
    progress: Callable[[float, float], None] | None = None,
    **options: Any,
) -> Imported:
    """Import a file or a folder tree. `options` are the fields of `ImportOptions`.

    Files that are already there are kept, so a second call finishes an interrupted one.
    """
    format, out = format.lower(), Path(out)
    settings = _settings(format, options)
    root, files = _find(format, source)
    imported = Imported()
    with exclusive(out):
        earlier: dict[str, list[Path]] = {}
        for path in out.rglob("*.h5"):
            earlier.setdefault(path.name, []).append(path)
        done = itertools.count(1)
        for parent, group in itertools.groupby(files, key=lambda file: file.parent):
            folder = out.joinpath(*map(safe_name, parent.relative_to(root).parts))
            with nullcontext() if folder == out else exclusive(folder):
                for file in group:
                    try:
                        _import_file(format, file, settings, folder, earlier, imported)
                    except InputError as error:
                        is_stray = len(files) > 1 and PAPERWORK.search(file.stem)
                        if not is_stray:
                            imported.failures.append(f"{file}: {str(error).rstrip('.')}.")
                    if progress:
                        progress(next(done), len(files))
    if imported.failures:
        raise IncompleteImport(imported)
    return imported


def read_pieces(format: str, path: Path, options: ImportOptions, note: Note) -> Iterator[Recording]:
    """One outside file as consecutive pieces of a recording, with the user's labels on them."""
    given = {name: getattr(options, name) for name in ("subject", "activity", "session")}
    labels = {name: value for name, value in given.items() if value is not None}
    for piece in importlib.import_module(f"simradar.data.readers.{format}").read(path, options, note):
        yield replace(piece, source=piece.source or "real", **labels)


def _settings(format: str, options: dict[str, Any]) -> ImportOptions:
    if format not in FORMATS:
        raise InputError(unknown("format", format, list(FORMATS)))
    given = {name: value for name, value in options.items() if value is not None and value is not False}
    if "radar" in given:
        given["radar"] = Radar.load(given["radar"])
    settings = ImportOptions.checked(given)
    for name in given.keys() - {*EVERY_FORMAT, *FORMATS[format][1]}:
        takers = ", ".join(other for other, (_, own) in FORMATS.items() if name in own)
        raise InputError(f"the {name} option has no meaning for {format}; it is for {takers}. Leave it out.")
    return settings


def _find(format: str, source: str | Path) -> tuple[Path, list[Path]]:
    """The folder that the output mirrors, and the files to read."""
    path = Path(source) if Path(source).exists() else Path(str(source).replace("\\", "/"))
    if path.is_file():
        return path.parent, [path]
    if not path.is_dir():
        raise InputError(f"{source}: no such file or folder.")
    suffixes, files = FORMATS[format][0], []
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = sorted(name for name in subfolders if name[0] != "." and name != "__MACOSX")
        files += [
            Path(folder, name)
            for name in sorted(names)
            if name.lower().endswith(suffixes) and name[0] not in ".~" and not OURS.fullmatch(name)
        ]
    if not files:
        raise InputError(f"{source}: holds no {format} files ({', '.join(suffixes)}). Check the format.")
    return path, files


def _checksum(file: Path) -> str:
    checksum = 0
    try:
        with file.open("rb") as stream:
            while block := stream.read(1 << 18):
                checksum = zlib.crc32(block, checksum)
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})") from None
    return f"{checksum:08x}"


def _import_file(
    format: str,
    file: Path,
    options: ImportOptions,
    folder: Path,
    earlier: dict[str, list[Path]],
    imported: Imported,
) -> None:
    # The checksum keeps apart captures that share a name, as every DCA1000's adc_data.bin does.
    target = folder / f"{safe_name(file.stem)}-{_checksum(file)}.h5"
    origin = {
        "format": format,
        "file": "/".join(path_parts(file)[1:][-3:]),
        "options": options.model_dump(mode="json", exclude_defaults=True),
    }
    for path in earlier.get(target.name, []):
        recipe = read_header(path).recipe or {}
        if path != target and recipe.get("file") != origin["file"]:
            continue
        if (recipe.get("format"), recipe.get("options")) != (format, origin["options"]):
            raise InputError(f"already imported with other settings as {path}. Delete that, or change --out")
        imported.recordings.append(path)
        imported.already_there += 1
        return
    origin["version"] = simradar.__version__
    pieces = read_pieces(format, file, options, lambda text: imported.notes.append(f"{file}: {text}."))
    try:
        save_recording(target, (replace(piece, recipe=(piece.recipe or {}) | origin) for piece in pieces))
    except OSError as error:  # not this file's fault, so it ends the run
        raise OSError(f"{target}: not written ({error}). The same command will finish the job.") from error
    imported.recordings.append(target)
