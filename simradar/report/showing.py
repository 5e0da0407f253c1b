"""Choose what the preview of a data set shows."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kinematics import JOINTS, PARENTS
from simradar.data.store import Header, find_recordings, load_recording, read_header
from simradar.data.summary import info, unread_recordings
from simradar.errors import InputError
from simradar.report.preview import Example, write_preview

EXAMPLES = 12
SECONDS = 10.0
RAW_FRAME = 15


def show(path: str | Path, out: str | Path | None = None, summary: dict[str, Any] | None = None) -> Path:
    """Write a self-contained HTML preview of a recording or a folder, by default beside the data.

    `summary` is `info(path)`, for callers that already have it.
    """
    path = Path(path)
    summary = summary or info(path)
    if not summary["recordings"]:
        raise InputError("\n".join(unread_recordings(summary)))
    page = Path(out or (path / "preview.html" if path.is_dir() else path.with_suffix(".html")))
    if page.suffix.lower() not in (".html", ".htm"):
        page /= "preview.html"
    parents = {joint: JOINTS[parent] for joint, parent in zip(JOINTS, PARENTS, strict=True) if parent >= 0}
    return write_preview(page, path.resolve().name, summary, _examples(path), parents)


def _examples(path: Path) -> Iterator[Example]:
    """One recording per activity and radar, taking radars in turn. The first of each gets a raw frame."""
    chosen: dict[tuple[str, str, str], tuple[int, Header]] = {}
    per_radar: Counter[tuple[str, str]] = Counter()
    for file in find_recordings(path):
        with suppress(InputError):  # the summary names damaged files
            header = read_header(file)
            radar = header.radar.name if header.radar else "", header.source
            if (*radar, header.activity) not in chosen and per_radar[radar] < EXAMPLES:
                chosen[*radar, header.activity] = per_radar[radar], header
                per_radar[radar] += 1
    for rank, header in sorted(chosen.values(), key=lambda pair: pair[0])[:EXAMPLES]:
        with suppress(InputError):
            frames = slice(max(1, round(SECONDS * header.frame_rate_hz)))
            yield load_recording(header.path, frames=frames), _raw_frame(header) if rank == 0 else None


def _raw_frame(header: Header) -> NDArray[np.int16] | None:
    frame = min(RAW_FRAME, header.frames - 1)
    if "adc" in header.arrays:
        adc = load_recording(header.path, adc=True, frames=slice(frame, frame + 1)).adc
        return None if adc is None else adc[0]
    if header.source == "synthetic":
        from simradar.synth.simulation import (
            render_again,  # real data need not wait for the simulator to load
        )

        with suppress(InputError):  # another version's chirps cannot be had
            return next(islice(render_again(header.path), frame, None))
    return None
