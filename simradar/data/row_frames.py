"""Which frame each row of a table belongs to, from counters that restart, wrap, glitch or count points."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from simradar.data.clocks import MIN_TICKS, clock_rate_hz, tick_s
from simradar.data.frames import frame_indices
from simradar.data.options import ImportOptions, Note
from simradar.errors import InputError

Column = NDArray[np.float64]
NEAR_FRAMES = 8  # rows this far out of order are late, not a glitch or a restart
MAX_GLITCH_FRAMES = 4
SHORT_TAKE_FRAMES = 10
MAX_UNEXPLAINED_GAP = 10_000
LONG_GAP_S = 60
SAME_FRAME_S = 0.004  # a script may read the clock anew for each point
CLOCK_TOLERANCE = 0.1  # a computer's timestamps jitter
TAKE = re.compile(
    r"(trial|take|run|file|session|clip|rec|recording|rep|sample|seq|sequence)(id|no|nr|number)?"
)
TARGET = re.compile(r"tid|(track|target|cluster)(id|idx|index)?")


@dataclass(frozen=True)
class Rows:
    counter: Column | None
    time: Column | None
    time_unit_s: float | None
    sort_keys: Callable[[], dict[str, Column]]  # the other columns, by name


def place_rows(
    rows: Rows, options: ImportOptions, note: Note
) -> tuple[NDArray[np.intp], NDArray[np.int64], float]:
    """The order of the rows, the frame of each row in that order, and the frame rate."""
    counter, time_s = rows.counter, rows.time
    if counter is not None and (bad := ~np.isfinite(counter) | (counter != np.round(counter))).any():
        raise InputError(
            f"data row {bad.argmax() + 1} has frame {counter[bad][0]:g}. "
            "Every row needs a whole frame number, with no thousands separator"
        )
    if time_s is not None:
        if counter is not None and _counts_points(counter, time_s, rows.time_unit_s):
            note("the frame column counts points, not frames, so rows with the same time are one frame")
            counter = None
        time_s = time_s * (rows.time_unit_s or tick_s(time_s, counter, note))
    if counter is None:
        assert time_s is not None
        counter, rate_hz = _counter_of_clock(time_s, options, note)
        order, frames = _ordered(counter, None, rows, "time", note)
    else:
        order, frames = _ordered(counter, time_s, rows, "frame", note)
        clock_s = None if time_s is None else time_s[order]
        frames = frames / _stride(frames, clock_s, options, note)
        rate_hz = _rate_hz(frames, clock_s, options, note)
    gaps = np.diff(frames, prepend=0)
    widest = int(gaps.argmax())
    indices = frame_indices(frames)
    if gaps[widest] > LONG_GAP_S * rate_hz:
        gap = f"{gaps[widest] - 1:,.0f} frames are missing before data row {order[widest] + 1}"
        passed_s = 0 if time_s is None else np.ptp(time_s[order[widest - 1 : widest + 1]])
        confirmed = rows.counter is counter and passed_s > gaps[widest] / rate_hz / 2
        seen = np.count_nonzero(gaps)
        is_lone = min(np.count_nonzero(gaps[:widest]), np.count_nonzero(gaps[widest + 1 :])) == 0
        if gaps[widest] > (2 * seen if is_lone else max(MAX_UNEXPLAINED_GAP, 10 * seen)) and not confirmed:
            raise InputError(f"{gap}. Correct that row, or split the file there")
        note(f"{gap}; they are left empty")
    return order, indices, rate_hz


def _counts_points(counter: Column, time: Column, unit_s: float | None) -> bool:
    steps, ticks = np.diff(counter), np.diff(time)
    if not (ticks >= 0).all() or np.count_nonzero(ticks) < 2:
        return False
    erratic = (steps < 0).sum() > max(1, np.count_nonzero(ticks) / 5)
    every_row = (steps != 0).mean() > 0.9 and (ticks == 0).mean() >= 0.4
    if not (erratic or every_row):
        return False
    return bool(np.median(ticks[ticks > 0]) * (unit_s or tick_s(time, None, lambda _: None)) < 0.5)


def _stride(frames: Column, time_s: Column | None, options: ImportOptions, note: Note) -> int:
    """How far the counter moves in one frame. It may count ticks, or frames that were never saved."""
    steps = np.diff(frames)
    steps = steps[steps > 0]
    if len(steps) < MIN_TICKS or (stride := int(np.gcd.reduce(steps.clip(max=2**53).astype(np.int64)))) == 1:
        return 1
    stated_hz = _stated_hz(options)
    saved_hz = None if time_s is None else clock_rate_hz(frames / stride, time_s)
    always = f"the frame number always steps by {stride}"
    if stated_hz and stride < stated_hz and not (saved_hz and saved_hz > stated_hz / 1.5):
        note(f"{always}; the frames between are left empty, and count towards the {stated_hz:g} a second")
        return 1
    note(f"{always}, which is taken as one frame")
    return stride


def _stated_hz(options: ImportOptions) -> float | None:
    return options.frame_rate_hz or (options.radar.frame_rate_hz if options.radar else None)


def _counter_of_clock(time_s: Column, options: ImportOptions, note: Note) -> tuple[Column, float]:
    if (bad := ~np.isfinite(time_s)).any():
        raise InputError(f"data row {bad.argmax() + 1} has time {time_s[bad][0]:g}. Every row needs a time")
    ticks, which = np.unique(time_s, return_inverse=True)
    if len(ticks) > 1 and (shortest_s := np.diff(ticks).min()) >= 1:
        raise InputError(
            f"its times are at least {shortest_s:g} s apart, too coarse for frames. "
            "Add a frame column, or put the unit in the name, as in time_ms"
        )
    steps_s = np.diff(time_s)
    if (steps_s < 0).sum() <= (steps_s > 0).sum() / 3:  # in order, though takes may share their times
        ticks, which = time_s, np.arange(len(time_s))
    starts = abs(np.diff(ticks, prepend=np.inf)) > min(SAME_FRAME_S, 0.25 / (_stated_hz(options) or 1))
    frame_of_tick, starts_s = np.cumsum(starts) - 1, ticks[starts]
    rate_hz = _rate_hz(None, starts_s, options, note)
    if np.median(abs(ticks - starts_s[frame_of_tick])) > 1 / rate_hz:
        raise InputError("its times run on with no pause between frames. Add a frame column")
    # Each step is rounded, so that a drifting clock never merges two frames.
    counter = np.cumsum(np.round(np.diff(starts_s, prepend=starts_s[0]) * rate_hz))
    if (np.diff(starts_s) > 0).all():  # a frame that was stamped late makes way for the next
        earlier = np.arange(len(counter))
        counter = np.minimum.accumulate((counter - earlier)[::-1])[::-1] + earlier
    return counter[frame_of_tick[which]], rate_hz


def _rate_hz(frames: Column | None, time_s: Column | None, options: ImportOptions, note: Note) -> float:
    measured_hz = None if time_s is None else clock_rate_hz(frames, time_s)
    stated_hz = _stated_hz(options)
    if not stated_hz:
        if not measured_hz:
            raise InputError("the frame rate is not in the file. Give --frame-rate HZ, or --radar FILE.cfg")
        return measured_hz
    if time_s is None or not measured_hz or abs(measured_hz / stated_hz - 1) <= CLOCK_TOLERANCE:
        return stated_hz
    if len(np.unique(time_s)) < MIN_TICKS:
        return stated_hz
    shown = f"the time column shows {measured_hz:.1f} frames a second, not the {stated_hz:.1f} of"
    if options.frame_rate_hz or not options.radar:
        note(f"{shown} --frame-rate, which is used")
        return stated_hz
    note(f"{shown} '{options.radar.name}'; time follows the column, unless --frame-rate is given")
    return measured_hz


def _ordered(
    counter: Column, time_s: Column | None, rows: Rows, name: str, note: Note
) -> tuple[NDArray[np.intp], Column]:
    order = np.arange(len(counter))
    if not (np.diff(counter) < 0).any():
        return order, counter - counter[0]
    mended = without_glitches(counter)
    timed = time_s is not None and bool(np.isfinite(time_s).all() and np.ptp(time_s) > 0)
    in_time = time_s is not None and timed and (np.diff(time_s) >= 0).all()
    falls, real_falls = ((np.diff(numbers) < 0).sum() for numbers in (counter, mended))
    # Among rows sorted by another column, a few falls look like glitches by chance.
    if not in_time and _is_sorted_otherwise(counter if real_falls > 0.8 * falls else mended, rows, name):
        order = np.lexsort((counter, time_s) if time_s is not None and timed else (counter,))
        if len(counter) >= MIN_TICKS:
            note(f"the rows are not in order of {name}, so rows with the same {name} are gathered")
    elif len(strays := np.flatnonzero(mended != counter)):
        note(
            f"{len(strays)} rows, from data row {strays[0] + 1}, have a stray {name}; "
            "they are put between their neighbours"
        )
        counter = mended
    counter = counter[order]
    steps = np.diff(counter, prepend=counter[0])
    restarts = (steps < -NEAR_FRAMES) | ((steps < -1) & (counter <= counter.min() + 1))
    if restarts.any():
        wrapped = steps[restarts] + _modulus(counter)
        steps[restarts] = np.where(wrapped <= NEAR_FRAMES, wrapped, 1)
        note(f"the {name} column starts again {restarts.sum()} times; the runs are joined end to end")
    frames = np.cumsum(steps)
    late = np.argsort(frames, kind="stable")
    return order[late], frames[late] - frames.min()


def _modulus(counter: Column) -> float:
    """The span of a counter that fills eight or more whole bits, and so wraps. Else infinity."""
    span = int(np.ptp(counter)) + 1
    return span if span >= 256 and span.bit_count() == 1 else np.inf


def without_glitches(counter: Column) -> Column:
    """A few numbers far from two neighbours that follow each other are put between them."""
    firsts = np.flatnonzero(np.diff(counter, prepend=np.nan))
    numbers = counter[firsts]
    if (np.diff(numbers) < 0).sum() > max(1, len(numbers) / 10):
        return counter
    for width in range(1, min(MAX_GLITCH_FRAMES, len(numbers) - 2) + 1):
        spans = sliding_window_view(numbers, width + 2)
        before, after = spans[:, :1], spans[:, -1:]
        far = (abs(spans[:, 1:-1] - before) > NEAR_FRAMES) & (abs(spans[:, 1:-1] - after) > NEAR_FRAMES)
        for at in np.flatnonzero((far & (after >= before) & (after - before <= NEAR_FRAMES)).all(axis=1)):
            numbers[at : at + width + 2] = np.linspace(spans[at, 0], spans[at, -1], width + 2).round()
    return np.repeat(numbers, np.diff(firsts, append=len(counter)))


def _is_sorted_otherwise(counter: Column, rows: Rows, name: str) -> bool:
    """Whether the counter falls because the rows are in another column's order, and not by restarting."""
    steps = np.diff(counter)
    falls = steps < 0
    if not falls.any():
        return False
    starts = np.flatnonzero(np.r_[True, falls])
    lows, highs = counter[starts], np.maximum.reduceat(counter, starts)
    frames = np.add.reduceat(np.r_[True, steps != 0], starts)
    distinct = np.unique(counter)
    if frames.sum() == len(distinct) and np.diff(distinct).max() <= max(NEAR_FRAMES, steps.max()):
        return True  # the runs fit together as one
    like_takes = bool((frames >= 0.8 * (highs - lows + 1)).all() and np.median(frames) >= 3)
    single_rows = frames.sum() == len(counter)
    wraps = (steps[falls] + _modulus(counter) <= NEAR_FRAMES).all()
    if like_takes and single_rows and not wraps and len(starts) > max(3, np.median(frames)):
        raise InputError(
            f"the {name} column starts again every {np.median(frames):.0f} rows, as if it counted points. "
            "Name the right one with --columns frame=NAME or time=NAME, or sort the rows by frame"
        )
    for key, values in rows.sort_keys().items():
        changes = np.diff(values)
        if not (((changes >= 0).all() or (changes <= 0).all()) and changes[falls].all()):
            continue
        if TAKE.fullmatch(key):
            return False
        if changes[steps > 0].astype(bool).sum() > 0.9 * (steps > 0).sum():  # a row number, or a clock
            continue
        if TARGET.fullmatch(key) or single_rows or (frames < 0.5 * (highs - lows + 1)).any():
            return True
    rises = steps[steps > 0]
    if falls.sum() > len(rises) / 2:
        return True
    # A take holds whole frames, so many runs with scattered single rows are parts of one take.
    scattered = np.median(frames / (highs - lows + 1)) < 0.5 and len(counter) < 2 * frames.sum()
    # An unstable sort leaves short runs that start anywhere; short takes all start at one number.
    shuffled = np.median(frames) < SHORT_TAKE_FRAMES and len(np.unique(lows)) > len(lows) / 2
    return len(starts) > 3 and bool(scattered or shuffled or np.median(frames) < 3)
