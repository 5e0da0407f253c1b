"""Points in NumPy's and MATLAB's files, or in a bare file for each frame, laid out as a table."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simradar.data.arrays import Arrays, read_arrays
from simradar.data.options import Companion, ImportOptions, Note
from simradar.data.point_tables import names_points, role_of
from simradar.data.readers import csv
from simradar.data.reading import MAX_BODY_MPS
from simradar.data.recording import Recording
from simradar.data.sources import PARTS, note_lone_part, part_number, parts_of
from simradar.data.tables import Cells, Table
from simradar.errors import InputError

MIN_COLUMNS, MAX_COLUMNS = 3, 32
MIN_FRAMES = 10  # fewer numbered arrays may as well be whole takes
BARE_COLUMNS = 5  # MM-Fi's
USUAL_ORDER = ("x", "y", "z", "velocity", "intensity")
Columns = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class _ArrayTable(Table):
    columns: Sequence[NDArray[Any]]

    def cells(self, text_columns: Collection[int] = ()) -> Cells:
        def cells_of(index: int, column: NDArray[Any]) -> NDArray[Any]:
            if column.dtype.kind == "U":
                return column.astype(object)
            if index in text_columns:
                return np.array([f"{number:g}" for number in column.tolist()], object)
            return column.astype(np.float64)

        return Cells(self, [cells_of(*pair) for pair in enumerate(self.columns)])


def _number_them(roles: Sequence[str] = USUAL_ORDER) -> str:
    return "Number them from 0, as in --columns " + ",".join(f"{role}={n}" for n, role in enumerate(roles))


def read(path: Path, options: ImportOptions, note: Note) -> Iterator[Recording]:
    return csv.read(path, options, note, array_table)


def array_table(path: Path, options: ImportOptions, note: Note) -> Table:
    if path.suffix.lower() == ".bin":
        columns = _bare_frames(path, options, note)
    else:
        columns = _columns(_gathered(read_arrays(path)), path.suffix.lower() == ".mat", options, note)
    return _ArrayTable(path, list(columns), "", 0, list(columns.values()))


def _bare_frames(path: Path, options: ImportOptions, note: Note) -> Columns:
    if not options.columns:
        raise InputError(f"a bare file does not say what its {BARE_COLUMNS} columns hold. {_number_them()}")
    if options.variable or options.axes:
        raise InputError("a bare file has no variables, and only one layout. Leave out --variable and --axes")
    parts = parts_of(path)
    for part in parts:
        if part.stat().st_size % (8 * BARE_COLUMNS):
            raise InputError(
                f"{part.name} does not hold {BARE_COLUMNS} float64 numbers a point, as MM-Fi's do. "
                "For a board's bytes, use `simradar import uart`"
            )
    note_lone_part(path, "array", note)
    rows, frames = _stacked([np.fromfile(part, "<f8").reshape(-1, BARE_COLUMNS) for part in parts])
    numbers = np.array([part_number(part.name, PARTS["array"]) or 0 for part in parts])
    return _named(rows, {"frame": numbers[frames]}, options, note)


def _gathered(arrays: Arrays) -> Arrays:
    """Tables whose names differ only in a last number, as `frame_1` and `frame_2` do, are one's frames."""
    matches = [re.fullmatch(r"(\D*)(\d{1,9})", name) for name in arrays]
    stems = {match and match[1] for match in matches}
    if (
        len(arrays) < MIN_FRAMES
        or None in stems
        or len(stems) > 1
        or any(a.ndim > 2 for a in arrays.values())
    ):
        return arrays
    names = sorted(filter(None, matches), key=lambda match: int(match[2]))
    return {
        names[0][1] + "*": np.fromiter((arrays[name[0]] for name in names), object),
        "frame": np.array([int(name[2]) for name in names]),
    }


def _columns(arrays: Arrays, is_matlab: bool, options: ImportOptions, note: Note) -> Columns:
    if options.variable:
        if not any(f"{name}.".startswith(f"{options.variable}.") for name in arrays):
            raise InputError(f"it has no --variable {options.variable}. It holds {_listing(arrays)}")
        if options.variable not in arrays:
            arrays = {name: a for name, a in arrays.items() if name.startswith(f"{options.variable}.")}
    fields = {name.rpartition(".")[2]: array for name, array in arrays.items() if array.size}
    xs = [array for name, array in arrays.items() if role_of(name.rpartition(".")[2], options) == "x"]
    if options.variable not in arrays and xs and names_points(list(fields), options):
        if len(xs) > 1:
            raise InputError(
                f"it holds {_listing(arrays)}. Say which structure has the points: --variable NAME"
            )
        return _fields(fields, xs[0], is_matlab, options)

    clouds = [name for name, array in arrays.items() if _may_hold_points(array)]
    if not options.variable and len(clouds) != 1:
        raise (InputError if clouds else Companion)(
            f"it holds {_listing(arrays)}. "
            + ("Say which are the points: --variable NAME" if clouds else "None of that can be points")
        )
    name = options.variable if options.variable in arrays else next(iter(clouds), "")
    if name not in clouds:
        raise InputError(f"--variable {options.variable} cannot be points. The file holds {_listing(arrays)}")
    rows, frames = _rows(arrays[name], is_matlab, options, note)
    others = {
        key: array for key, array in fields.items() if role_of(key, options) not in (None, *USUAL_ORDER)
    }
    beside = _beside(others, len(rows), frames, options)
    counts = next((a.ravel() for key, a in fields.items() if "count" in key and a.dtype.kind in "iu"), None)
    if frames is None and counts is not None and counts.min() >= 0 and counts.sum() == len(rows):
        rows, frames = _stacked(np.split(rows, np.cumsum(counts)[:-1]))
        beside = _beside(others, len(rows), frames, options)
    return _named(rows, beside, options, note)


def _listing(arrays: Arrays) -> str:
    return (
        ", ".join(f"{name or 'an array'} {array.shape}" for name, array in arrays.items())[:300]
        or "no arrays"
    )


def _may_hold_points(array: NDArray[Any]) -> bool:
    if not array.size:
        return False
    if array.dtype == object:
        return all(isinstance(cell, np.ndarray) and cell.dtype.kind in "iuf" for cell in array.flat)
    is_wide = any(MIN_COLUMNS <= size <= MAX_COLUMNS for size in array.shape)
    return array.dtype.kind != "U" and is_wide and sum(size > 1 for size in array.shape) >= 2


def _fields(fields: Columns, x: NDArray[Any], is_matlab: bool, options: ImportOptions) -> Columns:
    """Each column is an array of its own: (point,), (frame, point), or one array for each frame."""
    if options.axes and (x.ndim != 2 or sorted(options.axes) != ["frame", "point"]):
        raise InputError(f"its x has shape {x.shape}, which --axes does not describe. Leave --axes out")
    like_x = {name: array for name, array in fields.items() if array.shape == x.shape}
    frames = None
    if x.dtype == object:
        if not _may_hold_points(x):
            raise InputError("its x holds something other than numbers. Save one array of numbers")
        frames = _stacked([cell.reshape(-1, 1) for cell in x.flat])[1]
        cells = {name: list(array.flat) for name, array in like_x.items() if _may_hold_points(array)}
        like_x = {
            name: _stacked([cell.reshape(-1, 1) for cell in own])[0]
            for name, own in cells.items()
            if [cell.size for cell in own] == [cell.size for cell in x.flat]
        }
        fields = fields | {
            name: np.array([cell.item() for cell in own])
            for name, own in cells.items()
            if all(cell.size == 1 for cell in own)
        }
    elif sum(size > 1 for size in x.shape) > 1:
        if not options.axes and is_matlab:
            raise InputError(
                f"its x has shape {x.shape}. Say which axis is which: --axes frame,point or point,frame"
            )
        if options.axes and options.axes[0] == "point":
            like_x, x = {name: array.T for name, array in like_x.items()}, x.T
        frames = np.arange(x.size) // (x.size // len(x))
    columns = {name: array.ravel() for name, array in like_x.items()}
    others = {name: array for name, array in fields.items() if name not in like_x}
    return _beside(others, x.size if frames is None else len(frames), frames, options) | columns


def _beside(arrays: Columns, rows: int, frames: NDArray[np.intp] | None, options: ImportOptions) -> Columns:
    """As columns: the arrays with a value for each row, for each frame, or for the whole file."""
    columns = {}
    for name, array in arrays.items():
        if array.dtype == object:
            continue
        if frames is not None and array.size == frames[-1] + 1:
            columns[name] = array.ravel()[frames]
        elif array.size == rows or (array.size == 1 and role_of(name, options) in ("activity", "subject")):
            columns[name] = np.broadcast_to(array.ravel(), rows)
    if frames is not None and not any(role_of(name, options) == "frame" for name in columns):
        columns["frame"] = frames
    return columns


def _stacked(clouds: Sequence[NDArray[Any]]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The rows of all the frames, and each one's frame. An empty frame keeps a row, with no values."""
    widths = {cloud.shape[1] for cloud in clouds if cloud.size}
    if len(widths) != 1:
        raise InputError("its frames hold no points, or differ in their columns. Save them again")
    blank = np.full((1, *widths), np.nan)
    kept = [cloud if cloud.size else blank for cloud in clouds]
    return np.concatenate(kept), np.repeat(np.arange(len(kept)), list(map(len, kept)))


def _rows(
    array: NDArray[Any], is_matlab: bool, options: ImportOptions, note: Note
) -> tuple[NDArray[Any], NDArray[np.intp] | None]:
    """(row, column), and each row's frame if the array has an axis for that."""
    axes: tuple[str, ...] = options.axes or ()
    if array.dtype == object:
        clouds = [np.atleast_2d(cloud) for cloud in array.flat]
        filled = [cloud for cloud in clouds if cloud.size]
        if not axes and len({cloud.shape for cloud in filled}) == 1:
            axes = _found_axes(np.mean(filled, axis=0), False, options)
        on_end = axes[-1] == "point" if axes else len({cloud.shape[1] for cloud in filled}) > 1
        return _stacked([cloud.T if on_end else cloud for cloud in clouds])
    if not axes:
        if array.shape[2:] == (3,) and not is_matlab:
            raise Companion(
                "it holds positions alone, as a skeleton's joints are, and points need a velocity"
            )
        axes = _found_axes(array, is_matlab, options)
        if axes not in (("point", "column"), ("frame", "point", "column")):
            note(f"its shape {array.shape} is read as --axes {','.join(axes)}")
    if len(axes) != array.ndim or axes.count("column") != 1 or axes.count("frame") > 1:
        raise InputError(f"--axes must name each axis of its shape {array.shape}, as in frame,point,column")
    ordered = array.transpose(
        np.argsort([("frame", "point", "column").index(a) for a in axes], kind="stable")
    )
    rows = ordered.reshape(-1, ordered.shape[-1])
    return rows, np.arange(len(rows)) // (len(rows) // len(ordered)) if "frame" in axes else None


def _found_axes(array: NDArray[Any], is_matlab: bool, options: ImportOptions) -> tuple[str, ...]:
    """Columns hold different quantities, so their means differ most. Frames are the file's outer axis."""
    numbers = [int(name) for name in (options.columns or {}).values() if str(name).isdecimal()]
    fewest = max([MIN_COLUMNS, *(number + 1 for number in numbers)])
    filled = np.nan_to_num(array.astype(np.float32), posinf=0, neginf=0)
    spreads = {
        axis: np.moveaxis(filled, axis, 0).reshape(size, -1).mean(axis=1).std()
        for axis, size in enumerate(array.shape)
        if fewest <= size <= MAX_COLUMNS
    }
    if not spreads:
        raise InputError(
            f"no axis of its shape {array.shape} has a column {fewest - 1}. --columns counts from 0"
        )
    axes, column = ["point"] * array.ndim, max(spreads, key=spreads.__getitem__)
    axes[column] = "column"
    if array.ndim > 2:
        others = [axis for axis in range(array.ndim) if axis != column]
        axes[others[-1 if is_matlab and column != array.ndim - 1 else 0]] = "frame"
    return tuple(axes)


def _named(rows: NDArray[Any], beside: Columns, options: ImportOptions, note: Note) -> Columns:
    """Columns go by their numbers. Without `--columns`, they must fit the usual order."""
    names = [str(index) for index in range(rows.shape[1])]
    if not (options.columns or {}).keys() & set(USUAL_ORDER):
        is_framed = any(role_of(name, options) in ("frame", "time") for name in beside)
        usual = USUAL_ORDER if is_framed else ("frame", *USUAL_ORDER)
        names = list(usual[: rows.shape[1]])
        if len(names) != rows.shape[1] or not _fits(dict(zip(names, rows.T, strict=True))):
            raise InputError(
                f"its {rows.shape[1]} columns have no names, and are not plainly {', '.join(usual)}. "
                + _number_them(usual)
            )
        note(f"its columns have no names, and are read as {', '.join(names)}; --columns gives another order")
    return dict(zip(names, rows.T, strict=True)) | beside


def _fits(columns: Columns) -> bool:
    if "velocity" not in columns:
        return False
    used = np.isfinite(columns["y"]) & (columns["y"] != 0)
    frame, velocity, level = (
        columns.get(name, 0 * used)[used] for name in ("frame", "velocity", "intensity")
    )
    if not used.any() or (frame != np.round(frame)).any():
        return False
    if "intensity" not in columns:
        return bool(velocity.min() < 0)
    return bool(
        level.min() >= 0 and (velocity.min() < 0 or velocity.max() < min(MAX_BODY_MPS, np.median(level) / 4))
    )
