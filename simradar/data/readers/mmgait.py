"""mmGait (Meng et al. 2020): point clouds of walkers from a 77 GHz and a 60 GHz board, as CSV."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from simradar.data.frames import cloud_recording, peak_db
from simradar.data.options import ImportOptions, Note, path_parts
from simradar.data.readers import csv
from simradar.data.recording import Recording
from simradar.data.row_frames import NEAR_FRAMES, Rows, place_rows, without_glitches
from simradar.data.tables import open_table, plain_name
from simradar.errors import InputError
from simradar.radar import Radar
from simradar.ti.cfg_reader import read_cfg

HEADER = ["frame", "obj", "x", "y", "z", "doppler"]  # then intensity, year, month, day and the time
STALE_FRAMES = 400  # the serial buffer holds fewer than this
CFG = """
channelCfg 15 7 0
profileCfg 0 {start_ghz} {idle_us} 7 57.14 0 0 70 1 224 {ksps} 0 0 30
chirpCfg 0 0 0 0 0 0 0 1
chirpCfg 1 1 0 0 0 0 0 4
chirpCfg 2 2 0 0 0 0 0 2
frameCfg 0 2 {loops} 0 100 1 0
lowPower 0 1
cfarCfg 0 2 8 4 3 0 960
peakGrouping 1 0 0 1 229
multiObjBeamForming 1 0.5
clutterRemoval 1
"""


@cache
def mmgait_radar(band_ghz: int = 77) -> Radar:
    """Chirps that give the data's range and velocity steps. All else is inferred: see docs/data.md."""
    idle_us, ksps, loops = (77.06, 4558, 16) if band_ghz == 77 else (113.6, 4627, 32)
    cfg = CFG.format(start_ghz=band_ghz, idle_us=idle_us, ksps=ksps, loops=loops)
    return read_cfg(cfg, f"mmgait{band_ghz}").mounted(height_m=1.0)


def read(path: Path, options: ImportOptions, note: Note) -> Iterator[Recording]:
    # Columns go by position: `m` names two of them, and at 60 GHz intensity has no name.
    table = open_table(
        path, lambda cells: bool(_columns(cells)), "mmGait's columns (Frame #, # Obj, X, Y, Z, Doppler, ...)"
    )
    columns = _columns(table.header)
    if len(columns) < 10:
        note("it has no dates, like the MARS data, so it is read with no radar and no labels of its own")
        known = {
            "frame_rate_hz": options.frame_rate_hz or (None if options.radar else 10),
            "intensity": "peak",
        }
        as_written = {"unit": "m", "forward": "y", "velocity_unit": "m/s", "positive": "receding"}
        yield from csv.read(path, options.model_copy(update=known | as_written), note)
        return
    cells = table.cells()
    rows = np.stack([cells.numbers(column) for column in (columns[0], *columns[2:])]).T
    valid = np.isfinite(rows[:, :9]).all(axis=1) & (np.abs(rows[:, 1:5]) < 100).all(axis=1)
    if not valid.any():
        raise InputError("the table holds no points")
    if dropped := int((cells.filled & ~valid).sum()):
        note(f"dropped {dropped} incomplete or corrupt points")
    rows = _in_order(rows if valid.all() else rows[valid], note)
    stale = _stale_rows(rows[:, 0])
    if stale:
        note(f"dropped {stale} points left in the serial buffer by an earlier run")
    rows = rows[stale:]

    folders = "/".join(path_parts(path)[-5:-1]).lower()
    unnamed = re.fullmatch(r"(unnamed|var|column|x)?\d*", plain_name(table.header[columns[6]]))
    band_ghz = 60 if unnamed or re.findall(r"(60|77)ghz", folders)[-1:] == ["60"] else 77
    room = re.search(r"room\d+", folders)
    people = re.search(r"(?:^|/)(\d+)/\w+_route", folders)
    day = "{:04.0f}-{:02.0f}-{:02.0f}".format(*rows[0, 6:9])
    points = rows[:, 1:6]
    points[:, 4] = points[:, 4] / 10 if band_ghz == 60 else peak_db(points[:, 4])
    radar = options.radar_or(mmgait_radar(band_ghz))
    timed = options.model_copy(update={"radar": radar})
    order, frames, rate_hz = place_rows(Rows(rows[:, 0], None, None, dict), timed, note)
    yield cloud_recording(
        frames,
        points[order],
        rate_hz,
        intensity="snr_db" if band_ghz == 60 else "peak_db",
        radar=radar,
        subject="" if people and people[1] != "1" else Path(path_parts(path)[-1]).stem,
        activity="walk",
        session="_".join([*([room[0]] if room else []), f"{band_ghz}ghz", day]),
        recipe={"dropped_points": dropped, "stale_points": stale, "people": people and int(people[1])},
    )


def _columns(header: list[str]) -> range:
    """mmGait's own, after any row numbers. None of them if the header is another."""
    names = [plain_name(cell) for cell in header]
    first = next((n for n in (0, 1) if names[n : n + 6] == HEADER and len(names) > n + 6), len(names))
    return range(first, len(names))[:13]


def _in_order(rows: NDArray[np.float64], note: Note) -> NDArray[np.float64]:
    """Each row is the counter, the point and the clock. The counter alone cannot show which run is stale."""
    clock_s = rows[:, 8:] @ [86_400, 3600, 60, 1][: rows.shape[1] - 8]
    if (np.diff(clock_s) < 0).sum() > 2:  # a computer's clock may be set back now and then
        note("the rows are not in order of time, so they are sorted")
        rows = rows[np.lexsort((rows[:, 0], *rows[:, :5:-1].T))]
    mended = without_glitches(rows[:, 0])
    if strays := np.count_nonzero(mended != rows[:, 0]):
        note(f"{strays} rows have a stray frame number; they are put between their neighbours")
    rows[:, 0] = mended
    return rows


def _stale_rows(counter: NDArray[np.float64]) -> int:
    """Rows before an early backward jump of the counter. They may show the previous walker."""
    steps = np.diff(counter)
    changes = np.flatnonzero(steps)[:STALE_FRAMES]
    jumps = changes[(steps[changes] < -NEAR_FRAMES) & (changes < len(counter) / 2)]
    return int(jumps[-1]) + 1 if len(jumps) else 0
