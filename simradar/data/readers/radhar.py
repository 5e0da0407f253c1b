"""RadHAR (Singh et al. 2019): the IWR1443 ROS driver's messages, dumped as text."""

import itertools
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import numpy as np
from numba import njit
from numpy.typing import NDArray

from simradar.data.frames import cloud_recording, peak_db
from simradar.data.options import ImportOptions, NotData, Note, path_parts
from simradar.data.recording import Recording
from simradar.errors import InputError
from simradar.radar import Radar

ACTIVITIES = {"boxing": "boxing", "jack": "jumping_jack", "jump": "jump", "squats": "squat", "walk": "walk"}
KEYS = (b"secs:", b"point_id:", b"x:", b"y:", b"z:", b"velocity:", b"intensity:")
SECS, POINT_ID, X, Y, Z, VELOCITY, INTENSITY = range(len(KEYS))
MAX_INTENSITY = 48.2  # 10 log10 of the largest 16-bit peak
BLOCK_BYTES = 1 << 22

_KEY_BYTES = np.array([list(key.ljust(11, b"\0")) for key in KEYS], np.uint8)
_COLUMN_BY_INITIAL = np.array(
    [[key[0] for key in KEYS].index(b) if b in b"spxyzvi" else -1 for b in range(256)]
)
_POWERS_OF_TEN = 10.0 ** np.arange(19)


@cache
def radhar_radar() -> Radar:
    """The preset's chirps, which match the data's range and velocity steps. Its CFAR settings are a guess."""
    return Radar.load("iwr1443").changed(
        name="radhar",
        frame={"period_s": 1 / 30},
        detection={"clutter_removal": False, "threshold_db": 20.0},
        mount={"height_m": 1.3},
    )


def read(path: Path, options: ImportOptions, note: Note) -> Iterator[Recording]:
    radar = options.radar_or(radhar_radar())
    rows = np.concatenate(list(_messages(path)), axis=1)
    ids = rows[POINT_ID]
    # The driver leaves out some points, so a frame can lack its point 0.
    frames = np.cumsum(np.diff(ids, prepend=ids[:1] - 1) <= 0)
    valid = (
        np.isfinite(rows).all(axis=0)
        & (np.abs(rows[VELOCITY]) <= 1.05 * radar.max_speed_mps)
        & (np.abs(rows[X : Z + 1]).max(axis=0) <= 2 * radar.max_range_m)
        & (rows[INTENSITY] <= MAX_INTENSITY)
    )
    if not valid.any():
        refusal = InputError if len(ids) else NotData
        raise refusal("no RadHAR points (lines such as 'point_id: 0' and 'x: 0.5'). Check the format")
    if dropped := int((~valid).sum()):
        note(f"dropped {dropped} corrupt points")
        rows = rows[:, valid]
    peak = np.rint(np.exp(rows[INTENSITY] * (np.log(10) / 10)) - 1)
    folders = [name.lower() for name in reversed(path_parts(path)[:-1])]
    yield cloud_recording(
        frames[valid],
        np.stack([-rows[Y], rows[X], rows[Z], rows[VELOCITY], peak_db(peak)], axis=1, dtype=np.float32),
        options.frame_rate_hz or radar.frame_rate_hz,
        span=range(frames[-1] + 1),
        radar=radar,
        activity=_activity(folders[0], path.stem.lower()),
        session=datetime.fromtimestamp(np.median(rows[SECS, :99]) % 2**32, UTC).date().isoformat(),
        # Test clips were taken seconds after training clips, so that split must not pass for a fair one.
        recipe={
            "dropped_points": dropped,
            "official_split": next((name for name in folders[:2] if name in ("train", "test")), ""),
        },
    )


def _activity(folder: str, stem: str) -> str:
    if folder in ACTIVITIES.values():
        return folder
    named = [activity for word, activity in ACTIVITIES.items() if word in stem]
    return ACTIVITIES.get(folder, named[0] if named else "")


def _messages(path: Path) -> Iterator[NDArray[np.float64]]:
    with path.open("rb") as file:
        yield np.empty((len(KEYS), 0))
        while block := file.read(BLOCK_BYTES):
            lines = itertools.islice(iter(lambda: file.readline(200), b""), 32)
            rest_of_message = list(itertools.takewhile(lambda line: not line.startswith(b"---"), lines))
            block += b"".join(rest_of_message)
            yield _parse(np.frombuffer(block, np.uint8))


@njit(cache=True, nogil=True)
def _parse(text: NDArray[np.uint8]) -> NDArray[np.float64]:
    """(key, message), with NaN where a line is missing or unreadable."""
    size = len(text)
    rows = np.empty((len(KEYS), size // 9 + 1))  # untouched pages cost nothing
    count, at, secs = 0, 0, np.nan
    while at < size:
        while at < size - 1 and text[at] == 32:
            at += 1
        column = _COLUMN_BY_INITIAL[text[at]]
        if column >= 0:
            length = 1
            while at + length < size and _KEY_BYTES[column, length] == text[at + length] != 0:
                length += 1
            if _KEY_BYTES[column, length] == 0:
                value, at = _number(text, at + length)
                if column == SECS:
                    secs = value
                elif column == POINT_ID:
                    rows[:, count] = np.nan
                    rows[SECS, count], rows[POINT_ID, count] = secs, value
                    count += 1
                elif count:
                    rows[column, count - 1] = value
        while at < size and text[np.uint64(at)] != 10:
            at += 1
        at += 1
    return rows[:, :count]


@njit(cache=True, inline="always")
def _number(text: NDArray[np.uint8], at: int) -> tuple[float, int]:
    """The decimal that fills the rest of the line, and where it ends."""
    size = len(text)
    while at < size and text[at] == 32:
        at += 1
    sign, mantissa, digits, decimals, exponent = 1.0, 0, 0, -1, 0
    if at < size and text[at] == 45:
        sign, at = -1.0, at + 1
    while at < size:
        digit = int(np.int64(text[np.uint64(at)])) - 48
        if digit == -2 and decimals < 0:
            decimals = 0
        elif not 0 <= digit <= 9:
            break
        elif digits < 18:
            mantissa, digits, decimals = 10 * mantissa + digit, digits + 1, decimals + (decimals >= 0)
        at += 1
    value = sign * mantissa / _POWERS_OF_TEN[max(decimals, 0)]
    if at + 1 < size and text[at] == 101:  # Python always signs the exponent: e-05, e+16
        sign, at = -1.0 if text[at + 1] == 45 else 1.0, at + 2
        while at < size and 48 <= text[at] <= 57 and exponent < 1000:
            exponent, at = 10 * exponent + int(np.int64(text[at])) - 48, at + 1
        value *= 10.0 ** (sign * exponent)
    return (value if digits and (at == size or text[at] <= 32) else np.nan), at
