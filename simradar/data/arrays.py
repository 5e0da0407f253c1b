"""The arrays in NumPy's and MATLAB's files, by name. Nothing is ever unpickled."""

import math
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from simradar.errors import InputError

MAX_BYTES = 1 << 30  # in all, once unpacked; an hour of 200 points a frame takes 0.6 GB
MAX_DEPTH = 4
Arrays = dict[str, NDArray[Any]]  # an array of objects holds one array for each frame


def read_arrays(path: Path) -> Arrays:
    """A structure's fields are named `structure.field`. MATLAB's axes are in MATLAB's order."""
    try:
        if path.suffix.lower() != ".mat":
            return _numpy_arrays(path)
        if not h5py.is_hdf5(path):
            return _matlab_arrays(path)
        with h5py.File(path, "r") as file:
            return dict(_Hdf5(file).group(file, ""))
    except InputError:
        raise
    except Exception as error:  # these parsers raise a dozen kinds for a damaged file
        if "pickle" in str(error) or "Python objects" in str(error):
            raise InputError(
                "it is no plain array. Pickled objects are never loaded, as they can run code. "
                "Save one array of numbers, with a row for each point and a frame column"
            ) from None
        raise InputError(f"not a readable NumPy or MATLAB file ({str(error)[:100]}). Save it again") from None


def _check_size(size_bytes: int) -> None:
    if size_bytes > MAX_BYTES:
        raise InputError(f"it unpacks to over {MAX_BYTES:,} bytes. Split it into shorter recordings")


def _numpy_arrays(path: Path) -> Arrays:
    loaded = np.load(path, mmap_mode="r", allow_pickle=False)
    if isinstance(loaded, np.ndarray):
        _check_size(loaded.nbytes)
        return dict(_flattened("", loaded))
    with loaded, zipfile.ZipFile(path) as archive:
        _check_size(sum(member.file_size for member in archive.infolist()))
        return dict(_flattened("", dict(loaded)))


def _matlab_arrays(path: Path) -> Arrays:
    import scipy.io

    _check_size(sum(8 * math.prod(shape) for _, shape, _ in scipy.io.whosmat(path)))
    variables = scipy.io.loadmat(path)
    return dict(_flattened("", {name: value for name, value in variables.items() if name[:2] != "__"}))


def _flattened(name: str, value: Any) -> Iterator[tuple[str, NDArray[Any]]]:
    if isinstance(value, np.ndarray) and value.dtype.names:
        is_struct = value.size == 1 and value.dtype.hasobject
        value = {field: value[field].item() if is_struct else value[field] for field in value.dtype.names}
    if isinstance(value, dict):
        for field, item in value.items():
            yield from _flattened(f"{name}.{field}".lstrip("."), item)
    elif isinstance(value, np.ndarray) and value.dtype.kind in "iufUO":
        yield name, value


class _Hdf5:
    """MATLAB 7.3. HDF5 can point at other files and declare any size, so both are checked before a read."""

    def __init__(self, file: h5py.File) -> None:
        self._file, self._bytes = file, 0

    def group(self, group: h5py.Group, prefix: str) -> Iterator[tuple[str, NDArray[Any]]]:
        for name in group:
            if name.startswith("#") or not isinstance(group.get(name, getlink=True), h5py.HardLink):
                continue
            self._bytes += 1 << 16  # groups can hold each other, so their number is bounded too
            _check_size(self._bytes)
            if isinstance(item := group[name], h5py.Group) and prefix.count(".") < MAX_DEPTH:
                yield from self.group(item, f"{prefix}{name}.")
            elif isinstance(item, h5py.Dataset) and h5py.check_ref_dtype(item.dtype):
                cells = self._values(item).ravel()
                arrays = (self._values(self._file[cell]) for cell in cells)
                yield prefix + name, np.fromiter(arrays, object, len(cells))
            elif isinstance(item, h5py.Dataset) and item.attrs.get("MATLAB_class") != b"char":
                yield from _flattened(prefix + name, self._values(item))

    def _values(self, array: h5py.Dataset) -> NDArray[Any]:
        if array.external or array.is_virtual:
            raise InputError(f"{array.name} takes its values from elsewhere. Store them in the file itself")
        self._bytes += max(array.nbytes, math.prod(array.chunks or ()) * array.dtype.itemsize)
        _check_size(self._bytes)
        return np.empty((0, 0)) if array.attrs.get("MATLAB_empty") else np.asarray(array[()]).T
