"""Outside files to recordings: read each one once, and keep one recording of it up to date."""

import importlib
import itertools
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import simradar
from simradar.data.excerpts import catalogue
from simradar.data.labels import LABELS, folder_labels, folder_levels, tidy
from simradar.data.options import ImportOptions, Note, path_parts
from simradar.data.point_tables import text_table
from simradar.data.readers import dca1000
from simradar.data.readers.array import array_table
from simradar.data.readers.csv import Survey
from simradar.data.reading import Reading
from simradar.data.recording import Recording
from simradar.data.sources import checksum, find_sources, is_stray
from simradar.data.store import read_header, save_recording
from simradar.errors import InputError
from simradar.files import exclusive, safe_name
from simradar.radar import Radar
from simradar.radar.parts import Mount
from simradar.settings import unknown
from simradar.ti.presets import PRESETS

PICTURES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".gif", ".webp")
AXES = ("seconds", "max_speed_mps", "range_db", "colours", "positive")
READING = ("frame_rate_hz", "columns", "forward", "unit", "velocity_unit", "positive", "intensity")
EVERY_FORMAT = ("radar", "height_m", "tilt_deg", "subject", "activity", "session")
# The name of each reader's module: the suffixes that it takes from a folder, and its own options.
FORMATS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "idrad": ((".hdf5", ".h5"), ("raw", "positive")),
    "radhar": ((".txt",), ("frame_rate_hz",)),
    "mmgait": ((".csv",), ("frame_rate_hz",)),
    "ci4r": (PICTURES, (*AXES, "frame_rate_hz")),
    "image": (PICTURES, AXES),
    "csv": ((".csv", ".tsv"), READING),
    "array": ((".npy", ".npz", ".mat"), (*READING, "variable", "axes")),
    "uart": ((".dat", ".bin"), ("frame_rate_hz",)),
    "replay": ((".json",), ("frame_rate_hz",)),
    "dca1000": (
        (".bin",),
        ("raw", "lanes", "word_order", "i_first", "q_first", "whole_frames", "spectrogram"),
    ),
}
CHECKSUM_END = len("-00000000.h5")
TABLES = {"csv": text_table, "array": array_table}  # formats whose files share one reading
# What a recording would lose if a later import of its file left the option out.
KEPT_OPTIONS = (*EVERY_FORMAT, "frame_rate_hz", "raw", "spectrogram")


@dataclass
class Imported:
    recordings: list[Path] = field(default_factory=list)  # made now, or by an earlier run
    already_there: int = 0
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    updated: int = 0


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
    radar: Radar | str | Path | None = None,
    board: str | None = None,
    height_m: float | None = None,
    tilt_deg: float | None = None,
    subject: str | None = None,
    activity: str | None = None,
    session: str | None = None,
    labels: str | None = None,
    frame_rate_hz: float | None = None,
    columns: Mapping[str, str | int] | None = None,
    variable: str | None = None,
    axes: Sequence[str] | None = None,
    forward: str | None = None,
    unit: str | None = None,
    velocity_unit: str | float | None = None,
    positive: str | None = None,
    intensity: str | None = None,
    seconds: float | None = None,
    max_speed_mps: float | None = None,
    range_db: float | None = None,
    colours: str | None = None,
    lanes: int | None = None,
    word_order: str | None = None,
    i_first: bool = False,
    q_first: bool = False,
    whole_frames: bool = False,
    raw: bool = False,
    spectrogram: bool = False,
    progress: Callable[[float, float], None] | None = None,
) -> Imported:
    """Import a file or a folder tree. Each keyword is the command's flag, and `FORMATS` says which it takes.

    `labels`, such as "activity/subject", names the levels of folders under `source`. Files that are already
    there are kept, so a second call finishes an interrupted one; with other options, it updates them.
    `board`, such as "IWR6843AOP", settles which board the file of `radar` is for.
    """
    options = {name: value for name, value in locals().items() if name in ImportOptions.model_fields}
    format = format.lower()
    settings = _settings(format, options, board)
    levels = folder_levels(labels) if labels else []
    for level in levels:
        if level in LABELS and getattr(settings, level) is not None:
            raise InputError(f"--labels and --{level} both give the {level}. Leave one out.")
    run = _Run(format, source, Path(out), settings)
    run.import_all(levels, progress or (lambda done, total: None))
    if run.imported.failures:
        raise IncompleteImport(run.imported)
    return run.imported


def read_pieces(format: str, path: Path, options: ImportOptions, note: Note) -> Iterator[Recording]:
    """One outside file as consecutive pieces of a recording, with the user's labels on them."""
    reader = importlib.import_module(f"simradar.data.readers.{format}")
    return _labelled(reader.read(path, options, note), options)


def _labelled(pieces: Iterable[Recording], options: ImportOptions) -> Iterator[Recording]:
    labels = options.model_dump(include=set(LABELS), exclude_none=True)
    return (replace(piece, source=piece.source or "real", **labels) for piece in pieces)


def _settings(format: str, options: dict[str, Any], board: str | None) -> ImportOptions:
    if format not in FORMATS:
        raise InputError(unknown("format", format, list(FORMATS)))
    given = {name: value for name, value in options.items() if value is not None and value is not False}
    if source := given.get("radar"):
        radar = Radar.load(source, board)
        # A preset's mount is for simulation, and says nothing of where a real board stood.
        is_assumed = str(source).lower() in PRESETS and radar.mount != Mount()
        given["radar"] = radar.changed(mount=None) if is_assumed else radar
    elif board:
        raise InputError("--board says which board the file of --radar is for. Give both, or neither.")
    given |= tidy({name: given[name] for name in LABELS if isinstance(given.get(name), str)})
    settings = ImportOptions.checked(given)
    for name in given.keys() - {*EVERY_FORMAT, *FORMATS[format][1]}:
        takers = ", ".join(other for other, (_, own) in FORMATS.items() if name in own)
        raise InputError(f"the {name} option has no meaning for {format}; it is for {takers}. Leave it out.")
    return settings


@dataclass(frozen=True)
class _Job:
    file: Path
    target: Path
    options: ImportOptions
    origin: dict[str, Any]  # goes into the recipe
    earlier: dict[str, Any] | None  # the recipe of the recording that is there

    @property
    def changes(self) -> list[str]:
        """The options in which the recording that is there differs."""
        old, new = (
            {"format": r.get("format"), **r.get("options", {})} for r in (self.earlier or {}, self.origin)
        )
        return sorted(name for name in old.keys() | new.keys() if old.get(name) != new.get(name))

    @property
    def earlier_reading(self) -> dict[str, Any] | None:
        return (self.earlier or {}).get("reading")


class _Run:
    def __init__(self, format: str, source: str | Path, out: Path, settings: ImportOptions) -> None:
        self.format, self.source, self.out, self.settings = format, source, out, settings
        self.imported = Imported()
        self.root, self.files = find_sources(format, FORMATS[format][0], source, self._note(source))
        self.tails = set(map(_tail, self.files))
        self.strays: list[str] = []
        self.namesakes: dict[
            Path, list[Path]
        ] = {}  # the recordings there, by their path without the checksum
        self.unmounted = False
        self.tables: tuple[Survey, Reading] | None = None

    def import_all(self, levels: list[str], progress: Callable[[float, float], None]) -> None:
        with exclusive(self.out), tempfile.TemporaryFile(dir=self.out) as spool:
            there: dict[str, list[Path]] = {}
            for path in sorted(self.out.rglob("*.h5")):
                there.setdefault(path.name, []).append(path)
                self.namesakes.setdefault(path.with_name(path.name[:-CHECKSUM_END] or "_"), []).append(path)
            jobs: Iterable[_Job] = self._jobs(levels, there)
            if self.format in TABLES:
                jobs = self._surveyed(
                    list(jobs),
                    Survey(spool, TABLES[self.format]),
                    lambda done: progress(done // 2, len(self.files)),
                )
            elif self.format == "dca1000":
                jobs = self._in_one_word_order(list(jobs))
            done = itertools.count(1)
            for folder, group in itertools.groupby(jobs, key=lambda job: job.target.parent):
                with nullcontext() if folder == self.out else exclusive(folder):
                    for job in group:
                        with self._reported(job.file):
                            self._save(job)
                        surveyed = len(self.files) if self.tables else 0
                        progress((surveyed + next(done)) // (2 if surveyed else 1), len(self.files))
        note = self._note(self.source)
        if self.strays and not (self.imported.recordings or self.imported.failures):
            self.imported.failures += self.strays
        elif self.strays:
            note(
                f"passed over {len(self.strays)} files that hold no radar data, such as {self.strays[0][:-1]}"
            )
        if self.unmounted:
            note("the radar's mount is stored as not known; --height M gives it")
        # What holds for the whole import comes first, where many files' notes cannot bury it.
        self.imported.notes.sort(key=lambda line: not line.startswith(f"{self.source}: "))

    def _note(self, about: str | Path) -> Note:
        return lambda text: self.imported.notes.append(f"{about}: {text}.")

    @contextmanager
    def _reported(self, file: Path) -> Iterator[None]:
        """A bad file is listed, and the run goes on."""
        try:
            yield
        except InputError as error:
            listed = self.strays if is_stray(file, error) else self.imported.failures
            listed.append(f"{file}: {str(error).rstrip('.')}.")

    def _jobs(self, levels: list[str], there: dict[str, list[Path]]) -> Iterator[_Job]:
        for file in self.files:
            job = None
            with self._reported(file):
                job = self._job(file, levels, there)
            if job:
                yield job

    def _job(self, file: Path, levels: list[str], there: dict[str, list[Path]]) -> _Job:
        folders, tail = file.parent.relative_to(self.root).parts, _tail(file)
        # The checksum keeps apart captures that share a name, as every DCA1000's adc_data.bin does.
        stem = file.stem.removesuffix("_*").removesuffix("*")
        target = self.out.joinpath(*map(safe_name, folders), f"{safe_name(stem)}-{checksum(file)}.h5")
        earlier, namesakes = None, there.get(target.name, [])
        for path in [target] if target in namesakes else namesakes:
            recipe = read_header(path).recipe or {}
            moved = levels and recipe.get("file") not in self.tails  # to another label's folder
            if path == target or recipe.get("file") == tail or moved:
                target, earlier = path, recipe
                namesakes.remove(path)
                break
        options = self.settings.model_copy(update=self._folder_labels(file, levels, folders))
        given = options.model_dump(mode="json", exclude_defaults=True)
        takes = {*EVERY_FORMAT, *FORMATS[self.format][1]}.intersection(KEPT_OPTIONS)
        before = (earlier or {}).get("options", {})
        if kept := {name: before[name] for name in (takes & before.keys()) - given.keys()}:
            given = kept | given
            options = ImportOptions.checked(given)
        return _Job(file, target, options, {"format": self.format, "file": tail, "options": given}, earlier)

    def _folder_labels(self, file: Path, levels: list[str], folders: tuple[str, ...]) -> dict[str, str]:
        try:
            return folder_labels(levels, folders)
        except InputError:
            try:  # a README above the labelled folders is no fault
                next(read_pieces(self.format, file, self.settings, lambda _: None))
            except InputError as error:
                if is_stray(file, error):
                    raise
            raise

    def _surveyed(self, jobs: list[_Job], survey: Survey, progress: Callable[[float], None]) -> list[_Job]:
        """The tables that can be read. Those already imported count too, so that all share one reading."""
        if all(
            not job.changes and job.earlier_reading and job.earlier_reading == jobs[0].earlier_reading
            for job in jobs
        ):
            return jobs
        readable = []
        for done, job in enumerate(jobs, 1):
            with self._reported(job.file):
                survey.add(job.file, job.options, self._note(job.file) if job.changes else lambda _: None)
                readable.append(job)
            progress(done)
        if readable:
            with self._reported(Path(self.source)):
                options, note = readable[0].options, self._note(self.source)
                reading = survey.settle(options, _found_earlier(readable), note)
                self.tables = survey, reading
                self._compare_with_neighbour(readable, reading)
        return readable if self.tables else []

    def _in_one_word_order(self, jobs: list[_Job]) -> list[_Job]:
        """A capture that shows nothing by itself is read as the others are."""
        if not any(job.changes for job in jobs):
            return jobs
        with self._reported(Path(self.source)):
            found = dca1000.settled([job.file for job in jobs], jobs[0].options, self._note(self.source))
            order = found.model_dump(include={"word_order", "i_first", "q_first"})
            return [replace(job, options=job.options.model_copy(update=order)) for job in jobs]
        return []

    def _compare_with_neighbour(self, jobs: list[_Job], reading: Reading) -> None:
        """Another import into the same folder may be of the same logger, and have had more to go by."""
        own = {job.target for job in jobs}
        others = (path for path in self.out.rglob("*-????????.h5") if path not in own)
        for path in itertools.islice(others, 20):
            with suppress(InputError):
                theirs = (read_header(path).recipe or {}).get("reading")
                if theirs and (differences := reading.differences(Reading.checked(theirs))):
                    self._note(self.source)(
                        f"{path} was read with {differences}, unlike this import. "
                        "If one logger wrote both, import them together or give the same flags"
                    )
                    return

    def _save(self, job: _Job) -> None:
        changes, note = job.changes, self._note(job.file)
        if self.tables and not changes and job.earlier_reading != self.tables[1].model_dump():
            changes = ["reading, which all the tables share"]
        if not changes:
            self.imported.recordings.append(job.target)
            self.imported.already_there += 1
            return
        if self.tables:
            survey, reading = self.tables
            pieces = _labelled([survey.recording(job.file, reading, job.options)], job.options)
        else:
            pieces = read_pieces(self.format, job.file, job.options, note)
        try:
            save_recording(job.target, self._with_origin(pieces, job))
        except OSError as error:  # not this file's fault, so it ends the run
            raise OSError(
                f"{job.target}: not written ({error}). The same command will finish the job."
            ) from error
        self.imported.recordings.append(job.target)
        if job.earlier is not None:
            self.imported.updated += 1
            note(f"updated {job.target} with its new {', '.join(changes)}")
        elif self.tables:
            self._retire_old_labels(job)

    def _retire_old_labels(self, job: _Job) -> None:
        """A table whose label column was edited has another checksum, and the same points."""
        for path in self.namesakes.get(job.target.with_name(job.target.name[:-CHECKSUM_END]), ()):
            if path.exists() and (read_header(path).recipe or {}).get("file") == job.origin["file"]:
                old, new = catalogue([path, job.target])
                if old.fingerprint == new.fingerprint:
                    path.unlink()
                    self.imported.updated += 1
                    self._note(job.file)(f"has the points of {path}, which {job.target.name} now replaces")

    def _with_origin(self, pieces: Iterable[Recording], job: _Job) -> Iterator[Recording]:
        origin, unmounted = job.origin | {"version": simradar.__version__}, False
        for piece in pieces:
            marked = replace(piece, recipe=(piece.recipe or {}) | origin)
            unmounted = marked.mount is None
            if unmounted and job.options.tilt_deg is not None:
                raise InputError("--tilt needs --height: heights above the floor rest on both")
            yield marked
        self.unmounted |= unmounted


def _tail(file: Path) -> str:
    return "/".join(path_parts(file)[1:][-3:])


def _found_earlier(jobs: list[_Job]) -> Reading | None:
    """What an earlier import found in these files' company. What its flags said was not found."""
    for job in jobs:
        if job.earlier and job.earlier_reading:
            flags = job.earlier.get("options", {})
            found = {k: v for k, v in job.earlier_reading.items() if k.removesuffix("_mps") not in flags}
            return Reading.checked(found)
    return None
