"""Recordings on disk: one HDF5 file each, format version 1."""

import errno
import json
import math
import os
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
AXES = {
    "time_s": 1, "spectrogram": 2, "velocity_mps": 1, "points": 2, "point_counts": 1, "point_owner": 1,
    "joints_m": 4, "person_subject": 1, "person_activity": 2, "adc": 6,
}  # fmt: skip
MAX_ARRAY_BYTES = 8 << 30
MAX_LABEL_LENGTH = 1000
# We store arrays as they are. Another program may compress them, but measurements never pack this well.
MAX_PACKING, SMALL_ARRAY_BYTES = 100, 1 << 20

Paths = str | Path | Iterable[str | Path]


class Unavailable(InputError):
    """A file could not be read, for a reason that says nothing about its content."""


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
def _opened(path: Path) -> Iterator[tuple[h5py.File, dict[str, h5py.Dataset]]]:
    try:
        if not path.is_file():
            raise InputError("no such recording")
        with h5py.File(path, "r") as file:
            version = file.attrs.get("format_version")
            if version is None:
                raise InputError("not a simradar recording. Bring other formats in with `simradar import`")
            if version > FORMAT_VERSION:
                raise InputError(f"format version {version} needs a newer simradar")
            yield file, _checked_arrays(file, path.stat().st_size)
    except InputError as error:
        raise InputError(f"{path}: {str(error).rstrip('.')}.") from None
    except (OSError, KeyError, ValueError, TypeError, AttributeError, RuntimeError) as error:
        if cause := _why_unavailable(error):
            raise Unavailable(f"{path}: {cause}.") from None
        if path.suffix.lower() != ".h5":
            cause = "not a recording (*.h5). Bring other formats in with `simradar import`"
        cause = (
            cause or f"damaged recording ({error}). Move it out of this data set, or restore it from a copy"
        )
        raise InputError(f"{path}: {cause}.") from None


def _why_unavailable(error: Exception) -> str | None:
    number = getattr(error, "errno", None)
    if number == errno.EAGAIN or "unable to lock" in str(error).lower() or "already open" in str(error):
        return "in use by another program. Close it there, and try again"
    if number in (errno.EACCES, errno.EPERM):
        return "you have no permission to read it. Ask its owner for that"
    return f"could not be read ({os.strerror(number)}). Try again" if number else None


def _checked_arrays(file: h5py.File, file_bytes: int) -> dict[str, h5py.Dataset]:
    """HDF5 can point at other files and declare any size, so this comes before any array is read."""
    arrays, lengths = {}, {}
    for name in AXES:
        if not file.id.links.exists(name.encode()):
            continue
        is_link = file.id.links.get_info(name.encode()).type != h5py.h5l.TYPE_HARD
        array = None if is_link else h5py.h5o.open(file.id, name.encode())
        if not isinstance(array, h5py.h5d.DatasetID):
            raise InputError(f"{name} is a link or a group. Store it as a plain array")
        storage = array.get_create_plist()
        if storage.get_external_count() or storage.get_layout() == h5py.h5d.VIRTUAL:
            raise InputError(f"{name} takes its values from elsewhere. Store them in the file itself")
        shape, dtype, is_text = array.shape, array.dtype, name.startswith("person_")
        if len(shape) != AXES[name] or not (
            h5py.check_string_dtype(dtype) if is_text else dtype.kind in "iuf"
        ):
            raise InputError(f"{name} must hold {'text' if is_text else 'numbers'} on {AXES[name]} axes")
        chunk = storage.get_chunk() if storage.get_layout() == h5py.h5d.CHUNKED else ()
        # An empty array may have a chunk that the file does not hold.
        values = max(math.prod(max(1, size) for size in shape), math.prod(chunk) * (0 not in shape))
        if values * dtype.itemsize > SMALL_ARRAY_BYTES + MAX_PACKING * file_bytes:
            raise InputError(
                f"{name} claims {values:,} values, in a file of {file_bytes:,} bytes. "
                "If they are real, store them without compression"
            )
        arrays[name], lengths[name] = h5py.Dataset(array, readonly=True), shape[0]
    for name in lengths.keys() & PER_FRAME:
        if lengths[name] != lengths["time_s"]:
            raise InputError(f"{name} has {lengths[name]} frames, but time_s has {lengths['time_s']}")
    return arrays


@lru_cache(maxsize=64)
def _radar(text: str) -> Radar:
    return Radar.checked(json.loads(text), "radar")


def _text(value: str | bytes) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


def _description(file: h5py.File) -> dict[str, Any]:
    attrs = dict(file.attrs)
    if not 0 < float(attrs["frame_rate_hz"]) < np.inf:
        raise InputError(f"the frame rate must be positive, not {attrs['frame_rate_hz']}")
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
    with _opened(Path(path)) as (file, arrays):
        return Header(
            path=Path(path), frames=len(arrays["time_s"]), arrays=frozenset(arrays), **_description(file)
        )


def load_recording(path: str | Path, *, adc: bool = False, frames: slice = slice(None)) -> Recording:
    """Read a recording, or only some consecutive `frames` of it. Raw chirps are read on request."""
    with _opened(Path(path)) as (file, arrays):
        fields = _description(file)
        spans = {name: frames for name in PER_FRAME if adc or name != "adc"}
        if "points" in arrays:
            start, stop, _ = frames.indices(len(arrays["time_s"]))
            counts = _read(arrays["point_counts"], slice(stop)).astype(np.int64)
            rows = frames if frames == slice(None) else slice(counts[:start].sum(), counts.sum())
            spans |= dict.fromkeys(PER_POINT, rows)
            fields["intensity"] = _text(arrays["points"].attrs.get("intensity", "peak_db"))
        for name, span in spans.items():
            if name in arrays:
                array = _read(arrays[name], span)
                fields[name] = array if DTYPES[name] is TEXT else array.astype(DTYPES[name], copy=False)
        if "spectrogram" in arrays:
            fields["velocity_mps"] = _read(arrays["velocity_mps"], slice(None)).astype(np.float64)
            fields["scale"] = _text(arrays["spectrogram"].attrs.get("scale", "db_sum"))
        if "joints_m" in arrays:
            fields["joint_names"] = tuple(map(_text, arrays["joints_m"].attrs["names"]))
        if "person_subject" in arrays:
            fields["person_subject"] = tuple(_read(arrays["person_subject"], slice(None)).tolist())
        return Recording(path=Path(path), **fields)


def _read(dataset: h5py.Dataset, span: slice) -> NDArray[Any]:
    if dataset.nbytes * len(range(len(dataset))[span]) > MAX_ARRAY_BYTES * max(1, len(dataset)):
        raise InputError(
            f"{dataset.name} is over {MAX_ARRAY_BYTES >> 30} GiB. Load it a few frames at a time"
        )
    if not h5py.check_string_dtype(dataset.dtype):
        return dataset[span]
    labels = dataset.asstr()[span]
    if max(map(len, labels.flat), default=0) > MAX_LABEL_LENGTH:  # NumPy makes every label as long
        raise InputError(f"{dataset.name} has a label of over {MAX_LABEL_LENGTH:,} characters. Shorten it")
    return labels.astype(str)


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
