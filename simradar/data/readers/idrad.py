"""IDRad (Vandersmissen et al. 2018), raw or already processed. Written from the set's published scripts."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from simradar.data.options import ImportOptions, Note, path_parts
from simradar.data.recording import Recording
from simradar.dsp.spectrogram import FLOOR_DB, idrad_column, range_doppler_axes
from simradar.errors import InputError
from simradar.radar import Radar

SPLITS = ("train", "valid", "test")
PIECE_FRAMES = 32
MAX_FRAMES = 1_000_000


def read(path: Path, options: ImportOptions, note: Note) -> Iterator[Recording]:
    radar = options.radar_or(Radar.load("idrad").changed(mount=None))
    *_, folder, name = path_parts(path)
    done = 0
    for kind, frames in _pieces(path, radar, options.raw):
        columns = _columns(kind, frames, radar)
        if not np.isfinite(columns).all():
            raise InputError(f"'{kind}' holds NaN or infinite values. Fetch the file again")
        if options.positive == "approaching":
            columns = np.roll(columns[:, ::-1], 1, axis=1)  # zero stays in its bin
        yield Recording(
            frame_rate_hz=radar.frame_rate_hz,
            time_s=np.arange(done, done + len(columns)) / radar.frame_rate_hz,
            spectrogram=columns,
            velocity_mps=radar.velocity_axis_mps,
            adc=_counts(frames, radar) if options.raw else None,
            radar=radar,
            subject=Path(name).stem.partition("_")[0],
            activity="walk",
            split=folder.lower() if folder.lower() in SPLITS else "",
        )
        done += len(columns)


def _pieces(path: Path, radar: Radar, raw: bool) -> Iterator[tuple[str, NDArray[np.float32]]]:
    """The best array that the file has, a few frames at a time."""
    loops, samples = radar.frame.loops, radar.chirp.samples
    shapes: dict[str, list[tuple[int, ...]]] = {"radar": [(loops, samples), (loops * samples,)]}
    if not raw:
        shapes |= {
            "microdoppler_thresholded": [(loops,)],
            "range_doppler": [(len(range_doppler_axes(radar)[0]), loops)],
        }
    try:
        with h5py.File(path, "r") as file:
            kind = next((name for name in shapes if isinstance(file.get(name), h5py.Dataset)), None)
            if kind is None:
                raise InputError(
                    f"has no array named {' or '.join(shapes)}; it holds {', '.join(file)[:200]}"
                )
            array = file[kind]
            if array.shape[1:] not in shapes[kind] or array.dtype.kind not in "iufc":
                raise InputError(
                    f"'{kind}' is {array.dtype} {array.shape}; expected frames of {shapes[kind][0]}"
                )
            if not 0 < len(array) <= MAX_FRAMES:
                raise InputError(f"'{kind}' has {len(array):,} frames; expected 1 to {MAX_FRAMES:,}")
            for start in range(0, len(array), PIECE_FRAMES):
                frames = array[start : start + PIECE_FRAMES].real.astype(np.float32)
                frames = frames.reshape(-1, *shapes[kind][0])
                if kind == "radar":
                    frames[..., 0] = 0  # a counter, not a sample
                yield kind, frames
    except OSError as error:
        raise InputError(f"not a readable HDF5 file ({error}). Fetch it again") from None


def _columns(kind: str, frames: NDArray[np.float32], radar: Radar) -> NDArray[Any]:
    if kind == "radar":
        return np.stack([idrad_column(radar, frame[:, None, None, :, None]) for frame in frames])
    if kind == "range_doppler":
        return np.maximum(frames - frames.max(axis=(1, 2), keepdims=True), FLOOR_DB).sum(axis=1)
    return frames


def _counts(frames: NDArray[np.float32], radar: Radar) -> NDArray[np.int16]:
    counts = np.rint(frames)
    if not 1 < np.abs(counts).max() < 2**15 and frames.any():
        raise InputError("its samples do not suit the 16-bit integers that --raw keeps. Leave out --raw")
    return counts.astype(np.int16).reshape(-1, *radar.cube_shape, 1)
