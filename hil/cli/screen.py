"""The live view in a terminal: the room from above, and a line for each person."""

import itertools
from collections.abc import Iterable

import numpy as np
from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from hil.checks.live import Sighting, View
from simradar.radar import Radar

COLOURS = ("cyan", "yellow", "magenta", "green", "red", "blue")
ROWS, COLUMNS = 16, 65
COLUMNS_PER_ROW = 4  # to cover the same distance
FARTHEST_M = 8.0
REDRAW_S = 0.1


def show(views: Iterable[View], radar: Radar, source: str, console: Console | None = None) -> None:
    """Redraw on a terminal. Into a file or a pipe, print a line whenever an answer changes."""
    console = console or Console(highlight=False)
    if not console.is_terminal:
        console.print(Text(source))
        for _, same in itertools.groupby(views, _answers):
            view = next(same)
            people = "; ".join(map(describe, view.people)) or "nobody"
            console.print(Text(f"{view.frame / radar.frame_rate_hz:7.1f} s  {people}"), soft_wrap=True)
        return
    with Live(console=console, auto_refresh=False) as live:
        for _, same in itertools.groupby(views, lambda view: view.frame // (REDRAW_S * radar.frame_rate_hz)):
            live.update(picture(next(same), radar, source), refresh=True)


def _answers(view: View) -> object:
    return [(p.track.id, [label for label, _ in p.answers.values()]) for p in view.people]


def describe(person: Sighting) -> str:
    x_m, y_m, _ = person.track.centre_m[-1]
    speed_mps = np.linalg.norm(person.track.velocity_mps[-1])
    answers = ", ".join(f"{label} ({confidence:.0%})" for label, confidence in person.answers.values())
    return f"#{person.track.id} {answers or 'watching'} at x {x_m:+.1f} m, y {y_m:.1f} m, {speed_mps:.1f} m/s"


def picture(view: View, radar: Radar, source: str) -> Group:
    row_m = min(FARTHEST_M, np.ceil(radar.max_range_m)) / ROWS
    cells = [[(" ", "")] * COLUMNS for _ in range(ROWS)]

    def draw(points: np.ndarray, mark: str, style: str) -> None:
        for x_m, y_m in points[:, :2]:
            row, column = int(y_m // row_m), round(COLUMNS_PER_ROW * x_m / row_m) + COLUMNS // 2
            if 0 <= row < ROWS and 0 <= column < COLUMNS:
                cells[row][column] = mark, style

    draw(view.points, "·", "dim")
    lines = []
    for person in view.people:
        track, colour = person.track, COLOURS[person.track.id % len(COLOURS)]
        draw(track.points[track.point_frames == track.frames - 1], "•", colour)
        draw(track.centre_m[-1:], str(track.id % 10), f"bold reverse {colour}")
        lines.append(Text(describe(person), colour))
    rows = [
        Text.assemble(f"{row * row_m:3.2g} m │" if row % 2 == 0 else "      │", *cells[row], "│")
        for row in reversed(range(ROWS))
    ]
    edge_m = (COLUMNS // 2) * row_m / COLUMNS_PER_ROW
    floor = f"      └{f' -{edge_m:g} m ':─<28}{' radar ':─^9}{f' +{edge_m:g} m ':─>28}┘"
    status = (
        f"{len(view.points)} points, {1e3 * view.latency_s:.1f} ms, {view.lost_frames} lost. Ctrl-C stops."
    )
    return Group(Text(f"{source}. {status}"), *rows, Text(floor), *(lines or [Text("nobody", "dim")]))
