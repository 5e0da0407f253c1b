"""A picture of where each person went, and what they did when."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from simradar.files import atomic
from simradar.report.page import new_figure

Entry = Mapping[str, Any]  # one of `predict`'s tracks or events
MOST_EVENTS = 60


def timeline_figure(
    title: str,
    seconds: float,
    entries: Sequence[Entry],
    paths_m: Sequence[np.ndarray],
    events: Sequence[Entry] = (),
) -> Figure:
    """`paths_m` has each person's (frame, 2 or 3) positions, or is empty for a spectrogram."""
    figure = new_figure(11, max(3.4, 1.6 + 0.45 * min(len(entries), 30)))
    figure.suptitle(title if entries else f"{title}: nobody")
    names = [
        f"{entry['id']}: {entry['name']}" if entry.get("name") else f"person {entry['id']}"
        for entry in entries
    ]
    if paths_m:
        floor, axes = figure.subplots(1, 2, width_ratios=[1, 2])
        for name, path in zip(names, paths_m, strict=True):
            (line,) = floor.plot(*path[:, :2].T, linewidth=1.2)
            floor.plot(*path[-1, :2], "o", color=line.get_color())
            floor.annotate(name, path[-1, :2], (5, 5), textcoords="offset points", color=line.get_color())
        floor.plot(0, 0, "k^")
        floor.annotate("radar", (0, 0), (7, 0), textcoords="offset points")
        floor.set(xlabel="x (m), to the right", ylabel="y (m), ahead")
        floor.set_aspect("equal", "datalim")
    else:
        axes = figure.subplots()
    labels = sorted({stretch["label"] for entry in entries for stretch in entry["timeline"]} - {"nobody"})
    colours = {
        label: colormaps["Set2" if len(labels) <= 8 else "tab20"](i % 20) for i, label in enumerate(labels)
    }
    for row, entry in enumerate(entries):
        axes.barh(row, entry["end_s"] - entry["start_s"], 0.6, entry["start_s"], color="#e3e7ec")
        for label, colour in colours.items():
            own = (stretch for stretch in entry["timeline"] if stretch["label"] == label)
            axes.broken_barh(
                [(s["start_s"], s["end_s"] - s["start_s"]) for s in own],
                (row - 0.3, 0.6),
                color=colour,
                linewidth=0,
            )
    rows = {entry["id"]: row for row, entry in enumerate(entries)}
    for event in events[:MOST_EVENTS]:
        at = event["end_s"], rows[event["track"]] - 0.3
        axes.plot(*at, "kv")
        axes.annotate(event["activity"], at, (0, 6), textcoords="offset points", rotation=45, size=8)
    axes.set_yticks(range(len(entries)), names)
    axes.set(xlabel="time (s)", xlim=(0, seconds), ylim=(max(1, len(entries)) - 0.4, -0.6))
    if labels:
        figure.legend(
            [Patch(color=colour) for colour in colours.values()], labels, loc="outside right center"
        )
    return figure


def save_picture(path: Path, figure: Figure) -> Path:
    with atomic(path) as scratch:
        figure.savefig(scratch, format="png")
    return path
