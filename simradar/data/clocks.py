"""A table's time column, to seconds and a frame rate."""

import re

import numpy as np
from numpy.typing import NDArray

from simradar.data.options import Note
from simradar.data.tables import Cells, number
from simradar.errors import InputError

TICKS_S = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
UNIX_S = (1e9, 4e9)  # the years 2001 to 2096
MIN_TICKS = 20
DAY_S = 86_400
MOMENT = re.compile(
    r"(?:(?P<date>\d{1,4}[/.-]\d\d?[/.-]\d{1,4})[ T_,]+|0 days )?(?:(?P<h>\d\d?):)?(?P<m>\d\d?):(?P<s>\d\d?)"
    r"(?:[.,](?P<fraction>\d+)|:(?P<ms>\d{3}))? ?(?P<half>[AaPp][Mm])?"
)


def clock_column(cells: Cells, column: int) -> tuple[NDArray[np.float64], bool]:
    """Each row's time, and whether it was written as a date or a time of day, and so is in seconds."""
    if not cells.is_text(column):
        return cells.numbers(column), False
    which, texts = cells.texts(column)
    written = [index for index, text in enumerate(texts) if number(text) is None]
    if len(written) < len(texts) / 2 - 1 or not written:
        return cells.numbers(column), False
    import pandas as pd

    moments = pd.to_datetime([texts[index] for index in written], format="ISO8601", utc=True, errors="coerce")
    seconds = np.full(len(texts), np.nan)
    if not moments.hasnans:
        seconds[written] = (moments - moments[0]).total_seconds()
        return seconds[which], True
    parts = [MOMENT.fullmatch(texts[index]) for index in written]
    if None in parts:
        bad = written[parts.index(None)]
        raise InputError(
            f"line {cells.line(int((which == bad).argmax()))}: the time {texts[bad][:40]!r} is not a number, "
            "a time of day or a date with one. Correct it, or use a frame column and --frame-rate"
        )
    seconds[written] = _seconds([part for part in parts if part])
    return seconds[which], True


def _seconds(moments: list[re.Match[str]]) -> NDArray[np.float64]:
    import pandas as pd

    def of_day_s(moment: re.Match[str]) -> float:
        hour = int(moment["h"] or 0)
        if moment["half"]:
            hour = hour % 12 + 12 * (moment["half"].lower() == "pm")
        second = float(f"{moment['s']}.{moment['fraction'] or moment['ms'] or 0}")
        return 3600 * hour + 60 * int(moment["m"]) + second

    seconds = np.array([of_day_s(moment) for moment in moments])
    which, dates = pd.factorize(np.array([moment["date"] or "" for moment in moments]))
    if len(dates) == 1:  # the clock may pass midnight, or the hour where it shows none
        return np.unwrap(seconds, period=DAY_S if moments[0]["h"] else 3600)
    # Read rightly, one recording's dates follow each other; read wrongly, they lie a month apart.
    for day_first in (True, False):
        days = pd.to_datetime(dates, format="mixed", dayfirst=day_first, errors="coerce")
        if not days.hasnans and (days.max() - days.min()).days < 27:
            return seconds + (days - days.min()).total_seconds().to_numpy()[which]
    raise InputError(f"the dates {dates[0]} and {dates[1]} are not of one recording. Split the file")


def tick_s(time: NDArray[np.float64], counter: NDArray[np.float64] | None, note: Note) -> float:
    """The unit of a clock that names none: from its size if it is Unix time, else from its steps."""
    if counter is not None:  # each point may have a time of its own
        time = time[np.diff(counter, prepend=np.nan) != 0]
    ticks = np.unique(time[np.isfinite(time)])
    if len(ticks) < 2:
        return 1.0
    step = np.median(np.diff(ticks))
    if counter is not None:  # a coarse clock ticks less often than the frames
        step *= min(1, len(ticks) / len(np.unique(counter)))
    for name, unit_s in TICKS_S.items():
        is_unix = UNIX_S[0] < ticks[len(ticks) // 2] * unit_s < UNIX_S[1] and step * unit_s <= 2
        if is_unix or (len(ticks) >= MIN_TICKS and 0.005 <= step * unit_s <= 0.25):
            if name != "s":
                note(f"the time column is read as {name}, which its {'size' if is_unix else 'step'} shows")
            return unit_s
    if len(ticks) >= MIN_TICKS and np.ptp(ticks) < 0.1 and 0.005 <= step * DAY_S <= 0.25:
        note("the time column is read as days, as spreadsheets count them, which its step shows")
        return DAY_S
    return 1.0


def clock_rate_hz(frames: NDArray[np.float64] | None, time_s: NDArray[np.float64]) -> float | None:
    """The frame rate that rows in order show. Without `frames`, each new time is a frame."""
    timed = np.isfinite(time_s)
    time_s, frames = time_s[timed], None if frames is None else frames[timed]
    new = np.diff(time_s, prepend=np.nan) != 0
    firsts = np.flatnonzero(new if frames is None else new & (np.diff(frames, prepend=np.nan) != 0))
    if len(firsts) < 2:
        return None
    seconds = np.diff(time_s[firsts])
    typical_s = np.median(np.abs(seconds)) or np.inf
    steps = np.round(seconds / typical_s) if frames is None else np.diff(frames[firsts])
    if len(steps) > 2 and np.median(steps) > 2:  # a coarse clock's first tick is cut short
        seconds, steps = seconds[1:], steps[1:]
    # A pause between two takes is no frame period.
    usable = (steps > 0) & (seconds > 0)
    if usable.any():
        usable &= seconds < 1 + 3 * steps * np.median(seconds[usable] / steps[usable])
    rate_hz = steps[usable].sum() / seconds[usable].sum() if usable.any() else 0
    return round(float(rate_hz), 2) if 1 <= round(rate_hz, 2) <= 200 else None
