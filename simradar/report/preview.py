"""The HTML preview of a data set."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kinematics import JOINTS, PARENTS
from simradar.data.recording import Recording
from simradar.data.store import Header, find_recordings, load_recording, read_header
from simradar.data.summary import info, summary_table, unread_recordings
from simradar.errors import InputError
from simradar.report.page import write_page
from simradar.report.pictures import cube_figure, recording_figures
from simradar.report.preview_room import VIEWS, RoomView
from simradar.settings import listed

EXAMPLES = 12
SECONDS = 10.0
RAW_FRAME = 15
BONES = [(joint, JOINTS[parent]) for joint, parent in zip(JOINTS, PARENTS, strict=True) if parent >= 0]

Example = tuple[Recording, NDArray[np.int16] | None]  # with one raw frame, where there is one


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
    sections = (_section(*example) for example in _examples(path))
    table = summary_table(summary)
    return write_page(
        page,
        "preview.html",
        title=path.resolve().name,
        table=table,
        damaged=unread_recordings(summary),
        sections=sections,
    )


def _section(recording: Recording, adc: NDArray[np.int16] | None) -> dict[str, Any]:
    view, figures = RoomView.of(recording), recording_figures(recording)
    if len(view.boxes_m):
        figures.insert(0, view.figure())
    if adc is not None and recording.radar:
        figures.append(cube_figure(recording.radar, adc))
    doing = () if recording.person_activity is None else recording.person_activity.T.ravel().tolist()
    return {
        "recording": recording,
        "title": recording.activity
        or listed([name for name in dict.fromkeys(doing) if name])
        or "Unlabelled",
        "animation": _animation(recording, view),
        "figures": figures,
    }


def _examples(path: Path) -> Iterator[Example]:
    """One recording per activity and radar, taking radars in turn. The first of each gets a raw frame."""
    chosen: dict[tuple[str, str, str], tuple[int, Header]] = {}
    per_radar: Counter[tuple[str, str]] = Counter()
    for file in find_recordings(path):
        with suppress(InputError):  # the summary names damaged files
            header = read_header(file)
            radar = header.radar.name if header.radar else "", header.source
            activity = header.activity or str((header.recipe or {}).get("activity", ""))
            if (*radar, activity) not in chosen and per_radar[radar] < EXAMPLES:
                chosen[*radar, activity] = per_radar[radar], header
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


def _animation(recording: Recording, view: RoomView) -> dict[str, Any] | None:
    """Frames for the page's player, in whole centimetres."""
    points, names, doing = recording.points, recording.joint_names, recording.person_activity
    if points is None and view.joints_m is None:
        return None
    low_m, high_m = view.bounds_m.tolist()
    return {
        "rate": recording.frame_rate_hz,
        "frames": recording.frames,
        "low": low_m,
        "high": high_m,
        "radar": _centimetres(view.radar_m),
        "furniture": [list(map(_centimetres, view.outlines_m(axes))) for axes in VIEWS.values()],
        "labels": None if doing is None else [", ".join(frame) for frame in doing.tolist()],
        "offsets": recording.point_offsets.tolist(),
        "points": None if points is None else _centimetres(np.c_[view.points_m, points[:, 3]]),
        "joints": None if view.joints_m is None else _centimetres(view.joints_m),
        "bones": [(names.index(a), names.index(b)) for a, b in BONES if a in names and b in names],
    }


def _centimetres(metres: NDArray[np.float64]) -> Any:
    return np.nan_to_num(metres * 100).round().astype(int).tolist()
