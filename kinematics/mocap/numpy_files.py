"""Opens `.npy` and `.npz` files without running any code, and hands them to the reader of their format."""

import zipfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from kinematics.mocap.amass import holds_rotations, read_amass
from kinematics.mocap.capture import LARGEST_BYTES, Capture
from kinematics.mocap.joint_arrays import read_joint_array
from kinematics.mocap.notes import Notes

_RATE_KEYS = ("mocap_framerate", "mocap_frame_rate", "frame_rate_hz", "frame_rate", "framerate", "fps")
_TIME_KEYS = ("time_s", "time", "times", "timestamps")
_JOINT_KEYS = ("joints_m", "joints", "positions", "motion", "keypoints3d", "reconstruction")
_SMALLEST = 6 * 15 * 3  # numbers in the shortest clip
_PICKLED = (
    "it holds pickled objects, which are never loaded because they can run code. If you trust it, open it "
    "in Python and write each motion as a plain array with numpy.save"
)
_MDM = ". For MDM's results.npy, that is results['motion'][i, ..., :results['lengths'][i]]"


def read_numpy(path: Path, notes: Notes) -> Capture:
    arrays, pickled = _open(path, notes)
    rate_hz = next(
        (arrays[key].item() for key in _RATE_KEYS if key in arrays and arrays[key].size == 1), None
    )
    frame_s = None if rate_hz is None else 1 / (rate_hz or np.inf)
    if holds_rotations(arrays) and notes.array is None:
        return read_amass(arrays, frame_s, notes)
    large = [key for key, array in arrays.items() if array.ndim > 1 and array.size >= _SMALLEST]
    keys = (
        [notes.array] if notes.array else [key for key in _JOINT_KEYS if key in large] or large or [*arrays]
    )
    if pickled and not large:
        raise notes.error(_PICKLED)
    if not arrays:
        raise notes.error("it holds no numbers; save joint positions in it")
    if len(keys) > 1 or keys[0] not in arrays:
        raise notes.ask(
            "it is not clear which of its arrays has the joints", "array", *(large or [*arrays])[:8]
        )
    time_s = next((arrays[key] for key in _TIME_KEYS if key in arrays and arrays[key].ndim == 1), None)
    return read_joint_array(arrays[keys[0]], notes, frame_s, time_s)


def _open(path: Path, notes: Notes) -> tuple[Mapping[str, np.ndarray], bool]:
    """The file's arrays of numbers, and whether it has others that could not be read."""
    try:
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
        arrays, members = {"array": loaded}, 1
        if not isinstance(loaded, np.ndarray):
            with loaded:
                if sum(member.file_size for member in loaded.zip.infolist()) > 2 * LARGEST_BYTES:
                    raise OverflowError(f"it unpacks to over {2 * LARGEST_BYTES // 10**6} MB")
                arrays, members = {}, len(loaded)
                for key in loaded:
                    with suppress(ValueError):  # AMASS pickles some things that are not needed
                        arrays[key] = np.asarray(loaded[key])
    except (
        ValueError,
        OSError,
        EOFError,
        OverflowError,
        MemoryError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        if "Python objects" in str(error):
            raise notes.error(_PICKLED + _MDM) from None
        cause = "it may be a pickle, which is never loaded" if "pickle" in str(error) else error
        raise notes.error(f"not a whole NumPy file: {cause}; write it again with numpy.save") from None
    return {key: array for key, array in arrays.items() if array.dtype.kind in "fiu"}, len(arrays) < members
