"""A user's own table, with one row per point."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from simradar.data.frames import cloud_recording, frame_indices, peak_db
from simradar.data.options import ImportOptions, Note
from simradar.data.recording import Recording
from simradar.data.tables import Table, open_table, plain_name
from simradar.errors import InputError
from simradar.radar import Radar

# For each role, the names that can fill it, best first.
NAMES = {
    "frame": ["frame(s|num|number|no|nr|id|idx|index|count)?"],
    "time": ["t|time|timestamp|stamp"],
    **{axis: [f"(pos|position|point)?{axis}(pos|position|coord|coordinate)?"] for axis in "xyz"},
    "velocity": ["(radial|doppler)?(velocity|vel)|v|vr|radialspeed|rangerate", "doppler|speed"],
    "intensity": ["intensity", "snr", "peak|peakval|peakvalue|amplitude|magnitude", "power|strength|rcs"],
}
POINT_ROLES = ("x", "y", "z", "velocity", "intensity")
LENGTHS_M = {"m": 1.0, "meters": 1.0, "metres": 1.0, "cm": 0.01, "mm": 0.001}
UNITS = {
    "frame": {},
    "time": {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9},
    **dict.fromkeys("xyz", LENGTHS_M),
    "velocity": {"ms": 1.0, "mps": 1.0, "cms": 0.01, "mms": 0.001, "kmh": 1 / 3.6},
    "intensity": {"db": 1.0},
}
LABELS = {"activity", "label", "class", "subject"}
MAX_DB = 120  # a 16-bit peak reaches 96 dB
MAX_TYPICAL_RANGE_M = 50
MAX_RESTARTS = 2
MIN_CLOCK_TICKS, CLOCK_TOLERANCE = 20, 0.1  # a computer's timestamps jitter


def read(path: Path, options: ImportOptions, note: Note) -> Iterator[Recording]:
    table = open_table(
        path,
        lambda cells: len(_roles(cells, options)) >= 3,
        "frame, x, y, z, velocity and intensity. Name other columns with --columns velocity=NAME,...",
    )
    roles = _checked_roles(table, options, note)
    if "time" in roles:
        table = replace(table, clock=roles["time"][0][0])
    radar = options.given_radar()
    rate_hz = options.frame_rate_hz or (_confirmed_rate_hz(table, roles, radar, note) if radar else None)
    if rate_hz and "frame" in roles:
        roles.pop("time", None)
    rows = table.numbers([found[0][0] for found in roles.values()])
    rows = rows[~np.isnan(rows).all(axis=1)]
    columns = {role: rows[:, index] * (found[0][1] or 1) for index, (role, found) in enumerate(roles.items())}
    points = np.stack([columns.get(role, np.zeros(len(rows))) for role in POINT_ROLES], axis=1)
    valid = np.abs(points).max(axis=1) < 1e9
    if not valid.any():
        empty = [role for role, values in columns.items() if len(rows) and np.isnan(values).all()]
        cause = f"its {empty[0]} column is empty" if empty else "it has no complete row"
        raise InputError(f"the table holds no points: {cause}")
    # A row with a frame number and no position is how many scripts write an empty frame.
    if dropped := int((~valid & ~np.isnan(points[:, :2]).all(axis=1)).sum()):
        note(f"dropped {dropped} points with missing values")

    order, frames, rate_hz = _frames(columns, rate_hz, note)
    points, valid = points[order], valid[order]
    points = points[valid]
    _to_radar_frame(points, options, has_unit=roles["x"][0][1] is not None)
    name = plain_name(table.header[roles["intensity"][0][0]]) if "intensity" in roles else ""
    intensity = _to_db(points[:, 4], name, options, note)
    yield cloud_recording(
        frames[valid],
        points,
        rate_hz,
        span=range(frames[-1] + 1),
        intensity=intensity,
        radar=radar,
        recipe={"dropped_points": dropped},
    )


def _roles(header: list[str], options: ImportOptions) -> dict[str, list[tuple[int, float | None]]]:
    """For each role that the header fills, the best columns and the unit that each one states."""
    chosen = {str(role): re.escape(plain_name(name)) for role, name in (options.columns or {}).items()}
    roles = {}
    for role, patterns in NAMES.items():
        for pattern in [chosen[role]] if role in chosen else patterns:
            named = re.compile(f"(?:{pattern})(?:in)?(?P<unit>{'|'.join(UNITS[role])})?")
            matches = [(index, named.fullmatch(plain_name(cell))) for index, cell in enumerate(header)]
            if found := [(index, UNITS[role].get(match["unit"])) for index, match in matches if match]:
                roles[role] = found
                break
    return roles


def _checked_roles(
    table: Table, options: ImportOptions, note: Note
) -> dict[str, list[tuple[int, float | None]]]:
    roles, listing = _roles(table.header, options), ", ".join(table.header)[:300]
    for role in ("time" if "time" in roles else "frame", "x", "y", "velocity", *(options.columns or ())):
        if role not in roles:
            raise InputError(f"no {role} column among {listing}. Name it with --columns {role}=NAME")
    for role, found in roles.items():
        if len(found) > 1 and (role != "time" or "frame" not in roles):
            names = " and ".join(repr(table.header[index]) for index, _ in found)
            raise InputError(
                f"{names} could each be {role}. Rename one, or choose with --columns {role}=NAME"
            )
    spare = set(range(len(table.header))) - {index for found in roles.values() for index, _ in found}
    for role in ("z", "intensity"):
        if role not in roles:
            note(f"no {role} column, so {role} is 0" + f"; --columns {role}=NAME names one" * bool(spare))
    for label in sorted({plain_name(table.header[index]) for index in spare} & LABELS):
        note(f"the {label} column is not read: --subject and --activity label a whole file")
    return roles


def _confirmed_rate_hz(
    table: Table, roles: dict[str, list[tuple[int, float | None]]], radar: Radar, note: Note
) -> float:
    """The radar's frame rate, unless the table's own clock clearly shows another."""
    clocks = {role: roles[role][0] for role in ("frame", "time") if role in roles}
    if "time" not in clocks:
        return radar.frame_rate_hz
    try:
        rows = table.numbers([index for index, _ in clocks.values()])
        rows = rows[np.isfinite(rows).all(axis=1)] * [unit or 1 for _, unit in clocks.values()]
        if len(np.unique(rows[:, -1])) < MIN_CLOCK_TICKS:
            return radar.frame_rate_hz
        measured_hz = _frames(dict(zip(clocks, rows.T, strict=True)), None, lambda _: None)[2]
    except InputError:  # not a clock that can be read
        return radar.frame_rate_hz
    if abs(measured_hz / radar.frame_rate_hz - 1) <= CLOCK_TOLERANCE:
        return radar.frame_rate_hz
    note(
        f"the time column shows {measured_hz:.1f} frames a second, not the {radar.frame_rate_hz:.1f} of "
        f"'{radar.name}'; time follows the column, unless --frame-rate is given"
    )
    return measured_hz


def _frames(
    columns: dict[str, NDArray[np.float64]], rate_hz: float | None, note: Note
) -> tuple[NDArray[np.intp], NDArray[np.int64], float]:
    """The order of the rows, the frame of each row in that order, and the frame rate."""
    key = "frame" if "frame" in columns else "time"
    counter = columns[key]
    if (bad := ~np.isfinite(counter) | ((key == "frame") & (counter != np.round(counter)))).any():
        raise InputError(
            f"data row {bad.argmax() + 1} has {key} {counter[bad][0]:g}. Every row needs "
            + ("a whole frame number, with no thousands separator" if key == "frame" else "a time")
        )
    steps, order = np.diff(counter), np.arange(len(counter))
    backward = int((steps < 0).sum())
    if backward > min(MAX_RESTARTS, (steps > 0).sum() / 10):  # sorted by some other column
        order = np.argsort(counter, kind="stable")
    elif backward:
        note(f"the {key} column starts again {backward} times; the runs are joined end to end")
    counter = counter[order]
    if key == "time" and steps.any() and (shortest_s := np.diff(np.unique(counter)).min()) >= 1:
        raise InputError(
            f"its times are at least {shortest_s:g} s apart, too coarse for frames. "
            "Add a frame column, or put the unit in the name, as in time_ms"
        )
    if not rate_hz:
        rate_hz = _rate_hz(counter, columns.get("time", np.zeros(len(order)))[order], key)
    if key == "time":  # round each step, so that a drifting clock never merges two frames
        counter = np.cumsum(np.abs(np.round(np.diff(counter, prepend=counter[0]) * rate_hz)))
    return order, frame_indices(counter), rate_hz


def _rate_hz(counter: NDArray[np.float64], time_s: NDArray[np.float64], key: str) -> float:
    timed = np.isfinite(time_s)
    counter, time_s = counter[timed], time_s[timed]
    firsts = np.flatnonzero(np.diff(counter, prepend=np.nan))
    frames, seconds = np.diff(counter[firsts]), np.diff(time_s[firsts])
    if len(frames) and key == "time":
        frames = np.round(seconds / np.median(np.abs(seconds)))
    forward = frames > 0
    elapsed_s = seconds[forward].sum()
    rate_hz = frames[forward].sum() / elapsed_s if elapsed_s > 0 else 0
    if not 1 <= rate_hz <= 200:
        raise InputError("the frame rate is not in the file. Give --frame-rate HZ, or --radar FILE.cfg")
    return round(float(rate_hz), 2)


def _to_radar_frame(points: NDArray[np.float64], options: ImportOptions, has_unit: bool) -> None:
    if not has_unit:
        points[:, :3] *= LENGTHS_M[options.unit or "m"]
    if options.forward == "x":
        points[:, :2] = points[:, 1::-1] * [-1, 1]
    if options.positive == "approaching":
        points[:, 3] *= -1
    typical = np.median(np.linalg.norm(points[:, :3], axis=1))
    if typical > MAX_TYPICAL_RANGE_M and not (has_unit or options.unit):
        raise InputError(f"a typical point is {typical:.0f} away. Say in what: --unit m, cm or mm")
    behind = (points[:, :2] < 0).mean(axis=0)
    if options.forward is None and len(points) >= 100 and behind[0] == 0 and behind[1] > 0.1:
        raise InputError(
            f"{behind[1]:.0%} of the points would be behind the radar, and x is never negative. "
            "Say which axis points out of the antenna: --forward x or --forward y"
        )


def _to_db(
    values: NDArray[np.float64], name: str, options: ImportOptions, note: Note
) -> Literal["peak_db", "snr_db"]:
    kind: str | None = options.intensity
    if kind is None:
        too_high = values.max() > MAX_DB and not name.endswith("db")
        is_linear = re.fullmatch(NAMES["intensity"][2], name)
        if name.startswith("snr"):
            kind = "snr_tenths" if too_high else "snr_db"
        else:
            kind = "peak" if too_high or is_linear else "peak_db"
        if too_high and not is_linear:
            note(f"values up to {values.max():g} cannot be dB, so they are read as --intensity {kind}")
    if kind == "peak":
        values[:] = peak_db(values)
    elif kind == "snr_tenths":
        values /= 10
    return "snr_db" if kind.startswith("snr") else "peak_db"
