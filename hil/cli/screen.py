"""The live view in a terminal: the room from above, and a line for each person."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

import numpy as np
from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from hil.checks.live import Sighting, View
from simradar.learn.events import Event
from simradar.radar import Radar
from simradar.synth.floor_plan import is_overhead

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
        before = None
        for view in views:
            changed = before != (before := _answers(view))
            lines = ["; ".join(describe(person, radar) for person in view.people) or "nobody"] * changed
            for line in (*lines, *map(announce, view.events)):
                console.print(Text(f"{view.frame / radar.frame_rate_hz:7.1f} s  {line}"), soft_wrap=True)
        return
    with Live(console=console, auto_refresh=False) as live:
        drawn = None
        for view in views:
            for event in view.events:  # they stay above the picture
                live.console.print(Text(f"{datetime.now():%X}  {announce(event)}", "bold"))
            if drawn != (drawn := view.frame // (REDRAW_S * radar.frame_rate_hz)):
                live.update(picture(view, radar, source), refresh=True)


def announce(event: Event) -> str:
    return f"Event: #{event.track} {event.activity} ({event.confidence:.0%}), from {event.start_s:.1f} s"


def event_line(event: Event) -> dict[str, Any]:
    """As `simradar predict` gives it, with the time of day at which it was recognised."""
    return {"time": datetime.now().astimezone().isoformat(timespec="milliseconds"), **event.plain()}


def _answers(view: View) -> object:
    return [(p.track.id, [label for label, _ in p.answers.values()]) for p in view.people]


def _from_above(radar_m: np.ndarray, radar: Radar) -> np.ndarray:
    """(point, 2): over the floor, to the right of the radar and ahead of it."""
    return radar_m[:, :3] @ np.array(radar.assumed_mount.rotation)[:, :2]


def describe(person: Sighting, radar: Radar) -> str:
    x_m, y_m = _from_above(person.track.centre_m[-1:], radar)[0]
    speed_mps = np.linalg.norm(person.track.velocity_mps[-1])
    answers = ", ".join(f"{label} ({confidence:.0%})" for label, confidence in person.answers.values())
    return f"#{person.track.id} {answers or 'watching'} at x {x_m:+.1f} m, y {y_m:.1f} m, {speed_mps:.1f} m/s"


def picture(view: View, radar: Radar, source: str) -> Group:
    row_m = min(FARTHEST_M, np.ceil(radar.max_range_m)) / ROWS
    behind = ROWS // 2 * is_overhead(radar)  # rows; the room lies all round a radar on the ceiling
    cells = [[(" ", "")] * COLUMNS for _ in range(ROWS)]

    def draw(points: np.ndarray, mark: str, style: str) -> None:
        for x_m, y_m in _from_above(points, radar):
            row, column = int(y_m // row_m) + behind, round(COLUMNS_PER_ROW * x_m / row_m) + COLUMNS // 2
            if 0 <= row < ROWS and 0 <= column < COLUMNS:
                cells[row][column] = mark, style

    draw(view.points, "·", "dim")
    lines = []
    for person in view.people:
        track, colour = person.track, COLOURS[person.track.id % len(COLOURS)]
        draw(track.points[track.point_frames == track.frames - 1], "•", colour)
        draw(track.centre_m[-1:], str(track.id % 10), f"bold reverse {colour}")
        lines.append(Text(describe(person, radar), colour))
    rows = [
        Text.assemble(f"{(row - behind) * row_m:4.2g} m│" if row % 2 == 0 else "      │", *cells[row], "│")
        for row in reversed(range(ROWS))
    ]
    edge_m = (COLUMNS // 2) * row_m / COLUMNS_PER_ROW
    floor = f"      └{f' -{edge_m:g} m ':─<28}{'' if behind else ' radar ':─^9}{f' +{edge_m:g} m ':─>28}┘"
    status = (
        f"{len(view.points)} points, {1e3 * view.latency_s:.1f} ms, {view.lost_frames} lost. Ctrl-C stops."
    )
    return Group(Text(f"{source}. {status}"), *rows, Text(floor), *(lines or [Text("nobody", "dim")]))
