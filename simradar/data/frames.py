"""From frame counters, which skip and restart, to evenly spaced frames."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from simradar.data.options import Note
from simradar.data.recording import Recording
from simradar.errors import InputError
from simradar.ti.packets import FrameCounter

MAX_FRAMES = 10_000_000  # nearly four days at 30 frames a second


def frame_indices(counter: NDArray[Any]) -> NDArray[np.int64]:
    """Each row's frame, counted from zero. Skipped frames keep their place; a restart is one step."""
    steps = np.diff(counter, prepend=counter[:1]).astype(np.float64)
    steps[steps < 0] = 1
    if steps.sum() >= MAX_FRAMES:
        raise InputError(f"the frame numbers span over {MAX_FRAMES:,} frames. Check them, or split the file")
    return np.cumsum(steps).astype(np.int64)


def note_counted(counter: FrameCounter, damaged: int, note: Note) -> None:
    if damaged or counter.lost:
        note(f"skipped {damaged} damaged packets; {counter.lost} missing frames are left empty")
    if counter.restarts:
        note(f"the frame counter restarts {counter.restarts} times; the runs are joined end to end")


def cloud_recording(
    frames: NDArray[np.int64],
    points: NDArray[Any],
    frame_rate_hz: float,
    *,
    span: range | None = None,
    **labels: Any,
) -> Recording:
    """Points in frame order, with the frame of each. `span` is the frames covered, if more than theirs."""
    span = range(frames[-1] + 1) if span is None else span
    return Recording(
        frame_rate_hz=frame_rate_hz,
        time_s=np.arange(span.start, span.stop) / frame_rate_hz,
        points=points.astype(np.float32, copy=False),
        point_counts=np.bincount(frames - span.start, minlength=len(span)).astype(np.int32),
        **labels,
    )


def peak_db(amplitude: NDArray[Any]) -> NDArray[Any]:
    """The chip's `peakVal` in dB. It is an integer, so nothing lies below one count."""
    return 20 * np.log10(np.maximum(amplitude, 1))
