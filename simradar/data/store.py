"""Recordings on disk: one HDF5 file each, format version 1."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from simradar.data.recording import PER_FRAME, PER_POINT, Recording
from simradar.errors import InputError
from simradar.files import atomic
from simradar.radar import Radar
from simradar.radar.parts import Mount

FORMAT_VERSION = 1
LABELS = ("source", "subject", "activity", "session", "split")
TEXT = h5py.string_dtype()
DTYPES = {
    "time_s": np.float64, "spectrogram": np.float32, "point_counts": np.int32, "joints_m": np.float32,
    "person_activity": TEXT, "adc": np.int16, "points": np.float32, "point_owner": np.int16,
}  # fmt: skip
CHUNK_BYTES = 1 << 15
MAX_ARRAY_BYTES = 8 << 30

Paths = str | Path | Iterable[str | Path]


@dataclass(frozen=True, kw_only=True)
class Header:
    """What a file says of itself, read without its arrays."""

    path: Path
    source: str
    subject: str
    activity: str
    session: str
    split: str
    frame_rate_hz: float
    frames: int
    arrays: frozenset[str]
    radar: Radar | None
    recipe: dict[str, Any] | None

    @property
    def seconds(self) -> float:
        return self.frames / self.frame_rate_hz


def save_recording(path: str | Path, recording: Recording | Iterable[Recording]) -> Path:
    """Write a recording, or stream its consecutive pieces; the first piece gives the labels.

    The file appears whole or not at all, and replaces any file of that name.
    """
    path = Path(path)
    pieces = [recording] if isinstance(recording, Recording) else recording
    # Through a Python file, a full disk is a plain OSError and HDF5 can still close cleanly.
    with (
        atomic(path) as scratch,
        scratch.open("w+b") as stream,
        h5py.File(stream, "w", rdcc_nbytes=0) as file,
    ):
        for index, piece in enumerate(pieces):
            for name, dtype in DTYPES.items():
                if (array := getattr(piece, name)) is not None:
                    _append(file, name, array.astype(dtype, copy=False))
            if index == 0:
                _describe(file, piece)
        if "time_s" not in file or not len(file["time_s"]):
            raise InputError(f"{path}: there are no frames to save.")
    return path


def _append(file: h5py.File, name: str, array: NDArray[Any]) -> None:
    if name not in file:
        row = array.shape[1:]
        rows = max(1, CHUNK_BYTES // (8 * int(np.prod(row))))
        chunks = (rows, *(max(1, size) for size in row))
        checksum = DTYPES[name] is not TEXT
        file.create_dataset(
            name,
            data=array,
            dtype=DTYPES[name],
            chunks=chunks,
            maxshape=(None, *chunks[1:]),
            fletcher32=checksum,
        )
    elif len(array):
        dataset = file[name]
        dataset.resize(len(dataset) + len(array), axis=0)
        dataset[-len(array) :] = array


def _describe(file: h5py.File, recording: Recording) -> None:
    file.attrs.update({label: getattr(recording, label) for label in LABELS})
    file.attrs.update(format_version=FORMAT_VERSION, frame_rate_hz=recording.frame_rate_hz)
    if recording.radar is not None:
        file.attrs["radar"] = recording.radar.model_dump_json()
    if recording.recipe is not None:
        file.attrs["recipe"] = json.dumps(recording.recipe)
    if recording.points is not None:
        file["points"].attrs["intensity"] = recording.intensity
    if recording.spectrogram is not None:
        file["spectrogram"].attrs["scale"] = recording.scale
        file["velocity_mps"] = recording.velocity_mps
    if recording.joints_m is not None:
        file["joints_m"].attrs.create("names", recording.joint_names, dtype=TEXT)
    if recording.person_subject:
        file.create_dataset("person_subject", data=recording.person_subject, dtype=TEXT)


@contextmanager
def _opened(path: Path) -> Iterator[h5py.File]:
    if not path.is_file():
        raise InputError(f"{path}: no such recording.")
    try:
        with h5py.File(path, "r") as file:
            version = file.attrs.get("format_version")
            if version is None:
                raise InputError("not a simradar recording. Bring other formats in with `simradar import`")
            if version > FORMAT_VERSION:
                raise InputError(f"format version {version} needs a newer simradar")
            yield file
    except InputError as error:
        raise InputError(f"{path}: {str(error).rstrip('.')}.") from None
    except (OSError, KeyError, ValueError, TypeError, RuntimeError) as error:
        if path.suffix.lower() != ".h5":  # someone's own file, which they must not be told to delete
            raise InputError(
                f"{path}: not a recording (*.h5). Bring other formats in with `simradar import`."
            ) from None
        raise InputError(f"{path}: damaged recording ({error}). Delete it and make it again.") from None


@lru_cache(maxsize=64)
def _radar(text: str) -> Radar:
    return Radar.checked(json.loads(text), "radar")


def _text(value: str | bytes) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


def _description(file: h5py.File) -> dict[str, Any]:
    attrs = dict(file.attrs)
    radar = _radar(_text(attrs["radar"])) if attrs.get("radar") else None
    recipe = json.loads(attrs["recipe"]) if attrs.get("recipe") else None
    # Release 0.1 stored the simulator's default mount for an import that was given none.
    if radar and recipe and "height_m" not in recipe.get("options", ["height_m"]) and radar.mount == Mount():
        radar = radar.changed(mount=None)
    return {
        **{label: _text(attrs.get(label, "")) for label in LABELS},
        "frame_rate_hz": float(attrs["frame_rate_hz"]),
        "radar": radar,
        "recipe": recipe,
    }


def read_header(path: str | Path) -> Header:
    with _opened(Path(path)) as file:
        return Header(
            path=Path(path), frames=len(file["time_s"]), arrays=frozenset(file), **_description(file)
        )


def load_recording(path: str | Path, *, adc: bool = False, frames: slice = slice(None)) -> Recording:
    """Read a recording, or only some consecutive `frames` of it. Raw chirps are read on request."""
    with _opened(Path(path)) as file:
        fields = _description(file)
        spans = {name: frames for name in PER_FRAME if adc or name != "adc"}
        if "points" in file:
            start, stop, _ = frames.indices(len(file["time_s"]))
            counts = _read(file["point_counts"], slice(stop)).astype(np.int64)
            rows = frames if frames == slice(None) else slice(counts[:start].sum(), counts.sum())
            spans |= dict.fromkeys(PER_POINT, rows)
            fields["intensity"] = _text(file["points"].attrs.get("intensity", "peak_db"))
        for name, span in spans.items():
            if name in file:
                array = _read(file[name], span)
                fields[name] = array if DTYPES[name] is TEXT else array.astype(DTYPES[name], copy=False)
        if "spectrogram" in file:
            fields["velocity_mps"] = _read(file["velocity_mps"], slice(None)).astype(np.float64)
            fields["scale"] = _text(file["spectrogram"].attrs.get("scale", "db_sum"))
        if "joints_m" in file:
            fields["joint_names"] = tuple(map(_text, file["joints_m"].attrs["names"]))
        if "person_subject" in file:
            fields["person_subject"] = tuple(_read(file["person_subject"], slice(None)).tolist())
        return Recording(path=Path(path), **fields)


def _read(dataset: h5py.Dataset, span: slice) -> NDArray[Any]:
    if dataset.nbytes * len(range(len(dataset))[span]) > MAX_ARRAY_BYTES * max(1, len(dataset)):
        raise InputError(
            f"{dataset.name} is over {MAX_ARRAY_BYTES >> 30} GiB. Load it a few frames at a time"
        )
    return dataset.asstr()[span].astype(str) if h5py.check_string_dtype(dataset.dtype) else dataset[span]


def find_recordings(paths: Paths) -> list[Path]:
    """Every `*.h5` file at or under the paths, each once, in a stable order."""
    found: dict[Path, Path] = {}
    for path in map(Path, [paths] if isinstance(paths, str | Path) else paths):
        if not path.exists():
            raise InputError(
                f"{path}: no such file or folder. Make data with `simradar generate` or `import`."
            )
        files = [path] if path.is_file() else sorted(f for f in path.rglob("*.h5") if f.name[0] != ".")
        if not files:
            raise InputError(
                f"{path}: holds no recordings (*.h5). Bring other formats in with `simradar import`."
            )
        for file in files:
            found.setdefault(file.resolve(), file)
    return list(found.values())
