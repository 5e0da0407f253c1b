"""A user's table to points in frames, still in the table's own units, axes and sign."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from simradar.data.clocks import TICKS_S, clock_column
from simradar.data.labels import activity_label, frame_labels, spellings
from simradar.data.options import ImportOptions, Note
from simradar.data.row_frames import Rows, place_rows
from simradar.data.tables import Cells, Table, open_numbered_table, open_table, plain_name
from simradar.errors import InputError

AMPLITUDE = "peak|peakval|peakvalue|amplitude|magnitude"
# For each role, the names that can fill it, best first.
NAMES = {
    "frame": ["frame(s|num|number|no|nr|id|idx|index|count)?"],
    "time": ["t|time|timestamp|stamp", "datetime|timeofday|(unix|epoch|elapsed)(time)?"],
    **{a: [f"(point)?{a}(coord|coordinate|axis)?", f"(pos|position){a}|{a}(pos|position)"] for a in "xyz"},
    "velocity": ["(radial|doppler)?(velocity|vel)|v|vr|radialspeed|rangerate", "doppler", "(doppler)?speed"],
    "intensity": ["intensity", "snr", AMPLITUDE, "power|strength|rcs"],
    "activity": ["activity(name|label)?", "labels?", "class(name)?|action", "(activity|label)id"],
    "subject": ["(subject|participant)(id|name)?", "person(name)?"],
}
POINT_ROLES = ("x", "y", "z", "velocity", "intensity")
LENGTHS_M = {"m": 1.0, "meters": 1.0, "metres": 1.0, "dm": 0.1, "cm": 0.01, "mm": 0.001}
LENGTHS_M |= {"ft": 0.3048, "feet": 0.3048, "in": 0.0254, "inch": 0.0254, "inches": 0.0254}
SPEEDS_MPS = {"m/s": 1.0, "cm/s": 0.01, "mm/s": 0.001, "km/h": 1 / 3.6, "mph": 0.44704}
UNITS: dict[str, dict[str, float]] = {
    "time": TICKS_S | {"sec": 1.0, "seconds": 1.0, "millis": 1e-3, "µs": 1e-6, "μs": 1e-6, "min": 60.0},
    **dict.fromkeys("xyz", LENGTHS_M),
    "velocity": {name.replace("/", per): mps for name, mps in SPEEDS_MPS.items() for per in ("", "p")}
    | {"kph": 1 / 3.6, "msec": 1.0, "ms1": 1.0, "fts": 0.3048},
    "intensity": {"db": 1.0, "dbm": 1.0, "dbsm": 1.0, "01db": 0.1, "au": 1.0},
}
STAND_INS = (-1, -999, 999, -9999, 9999)  # what scripts write in each cell for no detection, besides 0
NO_LABEL = ("nan", "na", "n/a", "#n/a", "<na>", "null")


@dataclass(frozen=True)
class PointTable:
    points: NDArray[np.float64]  # (total, 5), in frame order; a unit in a column's name is applied
    frames: NDArray[np.int64]  # (total,)
    frame_count: int
    frame_rate_hz: float
    names: dict[str, str]  # the plain name of each role's column
    in_metres: bool  # by the names
    in_mps: bool
    dropped: int
    subject: str
    activities: NDArray[np.str_] | None  # (frame,)


@dataclass(frozen=True)
class _Role:
    columns: tuple[int, ...]  # several where a row holds a whole frame in numbered columns
    unit: float | None


def read_point_table(table: Table, options: ImportOptions, note: Note) -> PointTable:
    chosen = _chosen(options)
    roles = _checked_roles(table, chosen, note)
    for label in ("activity", "subject"):
        if label in roles and getattr(options, label) is not None:
            note(f"the given {label} replaces the column '{table.header[roles.pop(label).columns[0]]}'")
    cells = table.cells([roles[label].columns[0] for label in ("activity", "subject") if label in roles])
    for role in ("z", "intensity"):
        if role in roles and not any(
            (cells.columns[n] == cells.columns[n]).any() for n in roles[role].columns
        ):
            note(f"the column '{table.header[roles.pop(role).columns[0]]}' is empty, so {role} is 0")
    points, source_rows, row_is_frame = _points(cells, roles)
    if not row_is_frame and not roles.keys() & {"frame", "time"}:
        raise _missing("frame", table)
    counter = cells.numbers(roles["frame"].columns[0])[source_rows] if "frame" in roles else None
    if counter is None and row_is_frame:
        counter = np.cumsum(cells.filled)[source_rows].astype(np.float64)
    time, time_unit_s = _clock(
        cells, roles, needed=counter is None or not (options.frame_rate_hz or options.radar)
    )
    time = None if time is None else time[source_rows]

    # A row with a frame number and no position, or only zeros, is how many scripts write an empty frame.
    no_position = np.isnan(points[0]) & np.isnan(points[1])
    placeholder = ~points[:4].any(axis=0) & ~(abs(points[4]) > 0)
    same = np.flatnonzero(points[0] == points[1])
    placeholder[same] |= np.isin(points[0, same], STAND_INS) & (points[2:4, same] == points[0, same]).any(
        axis=0
    )
    valid = (np.abs(points) < 1e9).all(axis=0) & ~placeholder
    if not valid.any():
        empty = [
            r for r, values in zip(POINT_ROLES, points, strict=True) if len(values) and np.isnan(values).all()
        ]
        cause = f"its {empty[0]} column is empty" if empty else "it has no complete row"
        raise InputError(f"the table holds no points: {cause}")
    _check_thousands(points[:3, np.flatnonzero(valid)[:1000]])
    if dropped := int((~valid & ~no_position & ~placeholder).sum()):
        note(f"dropped {dropped} points with missing values")
    if placeholder.any() and not row_is_frame:
        note(f"{placeholder.sum()} rows of zeros or the like are taken as no detection")
    key = counter if counter is not None else time
    assert key is not None
    kept = np.flatnonzero(~(no_position & np.isnan(key)))

    def sort_keys() -> dict[str, NDArray[np.float64]]:
        clocks = {roles[role].columns[0] for role in ("frame", "time") if role in roles}
        others = (n for n in range(len(table.header)) if n not in clocks and not cells.is_text(n))
        return {plain_name(table.header[n]): cells.numbers(n)[source_rows[kept]] for n in others}

    counter, time = (None if column is None else column[kept] for column in (counter, time))
    rows = Rows(counter, time, time_unit_s, sort_keys)
    order, frames, rate_hz = place_rows(rows, options, note)
    order = kept[order]
    in_metres, in_mps = _apply_named_units(points, roles, table, options)
    return PointTable(
        points=points.take(order[valid[order]], axis=1).T,
        frames=frames[valid[order]],
        frame_count=int(frames[-1]) + 1,
        frame_rate_hz=rate_hz,
        names={role: plain_name(table.header[found.columns[0]]) for role, found in roles.items()},
        in_metres=in_metres,
        in_mps=in_mps,
        dropped=dropped,
        subject=_subject(cells, roles["subject"].columns[0]) if "subject" in roles else "",
        activities=_activities(cells, roles, source_rows[order], frames, note),
    )


Chosen = tuple[tuple[str, str], ...]  # --columns


def _chosen(options: ImportOptions) -> Chosen:
    return tuple((str(role), str(name).strip()) for role, name in (options.columns or {}).items())


def text_table(path: Path, options: ImportOptions, note: Note) -> Table:
    chosen = _chosen(options)
    numbers = [int(name) for _, name in chosen if name.isdecimal()]
    if len(numbers) == len(chosen) >= 3:
        return open_numbered_table(path, max(numbers) + 1)
    wanted = "frame, x, y, z, velocity and intensity. Name other columns with --columns velocity=NAME,..."
    return open_table(path, lambda cells: names_points(cells, options), wanted)


def names_points(header: list[str], options: ImportOptions) -> bool:
    return len(header) >= 3 and len(_candidates(tuple(header), _chosen(options))) >= 3


def role_of(name: str, options: ImportOptions) -> str | None:
    """What a column of this name would hold."""
    by_name = tuple(pair for pair in _chosen(options) if not pair[1].isdecimal())
    return next(iter(_candidates((name,), by_name)), None)


@lru_cache(maxsize=64)
def _candidates(header: tuple[str, ...], chosen: Chosen) -> dict[str, list[_Role]]:
    """For each role that the header fills, the columns that fit it best."""
    plain, given = [plain_name(cell) for cell in header], dict(chosen)
    roles = {}
    for role, patterns in NAMES.items():
        if role in given and (exact := _chosen_column(header, given[role])) is not None:
            roles[role] = [_Role((exact,), _stated_unit(header[exact], role))]
            continue
        units = UNITS.get(role, {})
        for pattern in [re.escape(plain_name(given[role]))] if role in given else patterns:
            named = re.compile(f"(?:{pattern})(?:in)??(?P<unit>{'|'.join(units)})?")
            matches = {n: match for n, name in enumerate(plain) if (match := named.fullmatch(name))}
            if matches:
                roles[role] = [
                    _Role((n,), units.get(match["unit"]) or _stated_unit(header[n], role))
                    for n, match in matches.items()
                ]
                break
    numbered = _numbered_points(plain, given)
    return {role: found for role, found in roles.items() if not (numbered and role in POINT_ROLES)} | numbered


def _chosen_column(header: tuple[str, ...], name: str) -> int | None:
    if header.count(name) == 1:
        return header.index(name)
    return int(name) if name.isdecimal() and int(name) < len(header) else None


def _stated_unit(cell: str, role: str) -> float | None:
    """The unit that ends a name, as in `depth (cm)` or `vel_km_h`."""
    words = re.findall(r"[^\W_]+", cell.lower())
    endings = ("".join(words[-count:]) for count in (2, 1) if len(words) > count)
    return next((UNITS[role][ending] for ending in endings if ending in UNITS.get(role, {})), None)


def _numbered_points(plain: list[str], given: dict[str, str]) -> dict[str, list[_Role]]:
    """The roles of a header such as x1, y1, v1, x2, y2, v2, or none."""
    split = [re.fullmatch(r"(\D*)(\d+)(\D*)", name) for name in plain]
    found: dict[str, dict[int, int]] = {}
    units = {}
    for role in POINT_ROLES if any(split) else ():
        for pattern in [re.escape(plain_name(given[role]))] if role in given else NAMES[role]:
            named = re.compile(f"(?:point|pt|p|obj)?(?:{pattern})(?P<unit>{'|'.join(UNITS[role])})?")
            for column, parts in enumerate(split):
                if parts and (match := named.fullmatch(parts[1] + parts[3])):
                    found.setdefault(role, {})[int(parts[2])] = column
                    units[role] = UNITS[role].get(match["unit"])
            if role in found:
                break
    if not found.keys() >= {"x", "y", "velocity"}:
        return {}
    slots = sorted(found["x"])
    return {
        role: [_Role(tuple(columns[slot] for slot in slots), units[role])]
        for role, columns in found.items()
        if sorted(columns) == slots
    }


def _missing(role: str, table: Table) -> InputError:
    return InputError(
        f"no {role} column among {', '.join(table.header)[:300]}. Name it with --columns {role}=NAME"
    )


def _checked_roles(table: Table, chosen: Chosen, note: Note) -> dict[str, _Role]:
    candidates, given = dict(_candidates(tuple(table.header), chosen)), dict(chosen)
    for role in ("x", "y", "velocity", *given):
        if role not in candidates:
            raise _missing(role, table)
    taken = {candidates[role][0].columns for role in given}
    if len(taken) < len(given):
        raise InputError("--columns gives one column two roles. Name a different column for each")
    # Beside a year called y, the position is the one that follows x.
    after_x = (candidates["x"][0].columns[0] + 1,)
    candidates["y"] = [found for found in candidates["y"] if found.columns == after_x] or candidates["y"]
    roles = {}
    for role, found in candidates.items():
        if len(found) > 1 and (role != "time" or "frame" not in candidates):
            names = " and ".join(f"{table.header[f.columns[0]]!r} (column {f.columns[0]})" for f in found)
            raise InputError(
                f"{names} could each be {role}. Choose with --columns {role}=NAME or {role}=NUMBER"
            )
        if role in given or found[0].columns not in taken:
            roles[role] = found[0]
    for role in sorted({"x", "y", "velocity"} - roles.keys()):
        raise _missing(role, table)
    spare = len(table.header) > sum(len(role.columns) for role in roles.values())
    for role in ("z", "intensity"):
        if role not in roles:
            note(f"no {role} column, so {role} is 0" + f"; --columns {role}=NAME names one" * spare)
    return roles


def _points(cells: Cells, roles: dict[str, _Role]) -> tuple[NDArray[np.float64], NDArray[np.intp], bool]:
    """(5, point), the row that each point came from, and whether a row is a whole frame."""
    rows = np.arange(len(cells.columns[0]))
    used = {role: roles[role].columns for role in POINT_ROLES if role in roles}
    values: Callable[[tuple[int, ...]], NDArray[np.float64]]
    if in_lists := cells.holds_lists(used["x"][0]):
        counts = cells.lists(used["x"][0])[1]
        rows = np.repeat(rows, np.maximum(counts, 1))  # an empty frame keeps a row

        def values(columns: tuple[int, ...]) -> NDArray[np.float64]:
            numbers, own_counts = cells.lists(columns[0])
            if (uneven := own_counts != counts).any():
                raise InputError(
                    f"line {cells.line(int(uneven.argmax()))}: '{cells.table.header[columns[0]]}' does not "
                    "list one value for each x. Correct or remove that line"
                )
            padded = np.full(len(rows), np.nan)
            padded[counts[rows] > 0] = numbers
            return padded

    else:
        rows = np.repeat(rows, len(used["x"]))

        def values(columns: tuple[int, ...]) -> NDArray[np.float64]:
            return np.stack([cells.numbers(column) for column in columns], axis=1).ravel()

    points = np.stack([values(used[role]) if role in used else np.zeros(len(rows)) for role in POINT_ROLES])
    if not in_lists:
        cells.check_decimal_mark([column for columns in used.values() for column in columns])
    if in_lists or len(used["x"]) > 1:
        return points[:, cells.filled[rows]], rows[cells.filled[rows]], True
    return points, rows, False


def _check_thousands(positions: NDArray[np.float64]) -> None:
    """Millimetres saved as 709 and 4,385 or 4.385 read as whole hundreds among small fractions."""
    sizes = np.abs(positions)
    fractions = sizes[sizes % 1 > 0] if (sizes >= 100).mean() > 0.05 else np.empty(0)
    if len(fractions) and 1 < fractions.min() <= fractions.max() < 100:
        raise InputError(
            f"positions such as {sizes.max():g} and {fractions[0]:g} leave the decimal mark in doubt. "
            "Save the table without thousands separators"
        )


def _clock(
    cells: Cells, roles: dict[str, _Role], needed: bool
) -> tuple[NDArray[np.float64] | None, float | None]:
    if "time" not in roles:
        return None, None
    try:
        time, in_seconds = clock_column(cells, roles["time"].columns[0])
    except InputError:
        if needed:
            raise
        return None, None
    return time, 1.0 if in_seconds else roles["time"].unit


def _apply_named_units(
    points: NDArray[np.float64], roles: dict[str, _Role], table: Table, options: ImportOptions
) -> tuple[bool, bool]:
    """Whether the names put positions in metres, and velocities in m/s."""
    lengths = [roles[axis].unit if axis in roles else None for axis in "xyz"]
    flags = [("unit", options.unit and LENGTHS_M[options.unit])] * 3
    flags.append(("velocity-unit", options.velocity_unit and SPEEDS_MPS.get(str(options.velocity_unit), -1)))
    for role, (flag, flagged) in zip(POINT_ROLES, flags, strict=False):
        if flagged and role in roles and roles[role].unit not in (None, flagged):
            raise InputError(
                f"the name '{table.header[roles[role].columns[0]]}' states another unit than --{flag}. "
                f"Leave --{flag} out, or rename the column"
            )
    if lengths[2] not in (None, 1, options.unit and LENGTHS_M[options.unit]) and not any(lengths[:2]):
        raise InputError("only z states a unit. Put one in the names of x and y too, as in x (m)")
    if shared := next(filter(None, lengths), None):
        points[:3] *= [[unit or shared] for unit in lengths]
    points[3] *= roles["velocity"].unit or 1
    if "intensity" in roles:
        points[4] *= roles["intensity"].unit or 1
    return shared is not None, roles["velocity"].unit is not None


def _labels(cells: Cells, column: int) -> tuple[NDArray[np.intp], list[str]]:
    which, texts = cells.texts(column)
    return which, ["" if text.lower() in NO_LABEL else text for text in texts]


def _subject(cells: Cells, column: int) -> str:
    people = sorted(set(spellings(_labels(cells, column)[1]).values()) - {""})
    if len(people) > 1:
        raise InputError(
            f"its '{cells.table.header[column]}' column names {len(people)} people. "
            "Save one file for each, or give --subject to replace the column"
        )
    return "".join(people)


def _activities(
    cells: Cells, roles: dict[str, _Role], rows: NDArray[np.intp], frames: NDArray[np.int64], note: Note
) -> NDArray[np.str_] | None:
    if "activity" not in roles:
        return None
    column = roles["activity"].columns[0]
    which, texts = _labels(cells, column)
    labels = frame_labels(frames, which[rows], [activity_label(text) for text in texts])
    if labels is None:
        note(f"'{cells.table.header[column]}' differs within frames, so it is not read as the activity")
    elif (unlabelled := (labels == "").sum()) > len(labels) / 2:
        note(f"'{cells.table.header[column]}' leaves {unlabelled} of {len(labels)} frames without a label")
    return labels
