"""The HTML preview of a data set."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simradar.data.recording import Recording
from simradar.data.summary import summary_table, unread_recordings
from simradar.report.page import write_page
from simradar.report.pictures import cube_figure, recording_figures

TALLEST_M = 2.0

Example = tuple[Recording, NDArray[np.int16] | None]  # with one raw frame, where there is one


def write_preview(
    path: Path, title: str, summary: dict[str, Any], examples: Iterable[Example], parents: Mapping[str, str]
) -> Path:
    """`parents` names the joint that each joint hangs from."""
    sections = (
        {
            "recording": recording,
            "animation": _animation(recording, parents),
            "figures": recording_figures(recording)
            + ([cube_figure(recording.radar, adc)] if adc is not None and recording.radar else []),
        }
        for recording, adc in examples
    )
    table = summary_table(summary)
    return write_page(
        path, "preview.html", title=title, table=table, damaged=unread_recordings(summary), sections=sections
    )


def _animation(recording: Recording, parents: Mapping[str, str]) -> dict[str, Any] | None:
    """Frames for the page's player, in whole centimetres."""
    points, joints, names = recording.points, recording.joints_m, recording.joint_names
    if points is None and joints is None:
        return None
    # Ghosts land far away, so the view fits the skeleton where there is one.
    shown = [np.reshape(a[..., :3], (-1, 3)) for a in (joints, points) if a is not None and a.size][:1]
    spans = np.array([np.nanquantile(a, [0.02, 0.98], axis=0) for a in shown] + [np.zeros((2, 3))])
    if joints is None:
        spans[..., 2] = spans[..., 2].clip(-TALLEST_M, TALLEST_M)
    return {
        "rate": recording.frame_rate_hz,
        "frames": recording.frames,
        "low": (spans[:, 0].min(axis=0) - 0.4).tolist(),
        "high": (spans[:, 1].max(axis=0) + 0.4).tolist(),
        "offsets": recording.point_offsets.tolist(),
        "points": None if points is None else _centimetres(points[:, :4]),
        "joints": None if joints is None else _centimetres(joints),
        "bones": [(names.index(a), names.index(b)) for a, b in parents.items() if a in names and b in names],
    }


def _centimetres(metres: NDArray[np.float32]) -> Any:
    return np.nan_to_num(metres * 100).round().astype(int).tolist()
