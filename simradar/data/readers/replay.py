"""The replay files of TI's Industrial Visualizer: JSON with the `.cfg`, and the points as it drew them."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, ValidationError
from scipy.spatial.transform import Rotation

from simradar.data.clocks import clock_rate_hz
from simradar.data.frames import cloud_recording, note_counted
from simradar.data.options import Companion, ImportOptions, Note
from simradar.data.recording import Recording
from simradar.data.sources import note_lone_part, parts_of
from simradar.errors import InputError
from simradar.radar import Radar
from simradar.ti.cfg_reader import read_cfg
from simradar.ti.commands import number_in
from simradar.ti.packets import FrameCounter
from simradar.ti.points import ratio_db

MAX_FILE_BYTES = 1 << 29  # a file has 100 frames, and at most a few megabytes
ON_GRID_BINS = 0.02  # a range is sent in steps of 0.25 mm, which is up to 0.01 bins
BODY_HEIGHT_M = 1.0


class _Frame(BaseModel):
    number: int | None = Field(None, alias="frameNum")
    points: list[Annotated[list[float], Field(min_length=5)]] = Field([], alias="pointCloud")
    point_count: int | None = Field(None, alias="numDetectedPoints", ge=0)


class _Entry(BaseModel):
    frame: _Frame = Field(alias="frameData")
    time_ms: float | None = Field(None, alias="timestamp")


class _Replay(BaseModel):
    cfg: list[str] = []
    entries: list[_Entry] = Field(alias="data")

    def arguments(self, command: str) -> list[float] | None:
        lines = [words[1:] for words in map(str.split, self.cfg) if words[:1] == [command]]
        return [number_in(word) or 0 for word in lines[-1]] if lines else None


class _Display(NamedTuple):
    """How the visualizer moves a point to draw it: turned, then raised."""

    turn: Rotation
    height_m: float

    def undone(self, xyz_m: NDArray[np.float64]) -> NDArray[np.float64]:
        return (xyz_m - [0, 0, self.height_m]) @ self.turn.as_matrix()

    def heights_m(self, xyz_m: NDArray[np.float64]) -> NDArray[np.float64]:
        return xyz_m @ self.turn.as_matrix()[2] + self.height_m


def read(path: Path, options: ImportOptions, note: Note) -> Iterator[Recording]:
    counter, first, damaged, seen = FrameCounter(), None, 0, set[tuple[int | None, float | None]]()
    by_heights = False
    for part in parts_of(path):
        replay = _parsed(part, is_alone=part == path)
        if first is None:
            first = replay
            own, radar, frame_rate_hz = _radars(part, replay, options, note)
        elif replay.cfg != first.cfg:
            raise InputError(
                f"{part.name} has another .cfg than the parts before. Give it a folder of its own"
            )
        # Some versions begin each file with all the frames of the files before it.
        stamps = [(entry.frame.number, entry.time_ms) for entry in replay.entries]
        new = [entry for entry, stamp in zip(replay.entries, stamps, strict=True) if stamp not in seen]
        seen = set(stamps)
        frames = [entry.frame for entry in new if entry.frame.number is not None]
        damaged += len(new) - len(frames)
        if not frames:
            continue
        start = counter.frames
        clouds = [[point[:5] for point in frame.points[: frame.point_count]] for frame in frames]
        places = np.repeat([counter.place(frame.number or 0) for frame in frames], list(map(len, clouds)))
        points = np.array([point for cloud in clouds for point in cloud]).reshape(-1, 5)
        valid = (abs(points) < 1e9).all(axis=1) & points[:, :3].any(axis=1)
        points, places = points[valid], places[valid]
        if len(points) and (display := _display(replay)):
            is_last = places == counter.frames - 1
            moved = _moved_by_ranges(points[:, :3], places - start, is_last, display, own or radar)
            if moved is None:
                by_heights, moved = True, _moved_by_heights(points[:, :3], is_last, display)
            points[moved, :3] = display.undone(points[moved, :3])
        if replay.arguments("dynamicRACfarCfg"):
            points[:, 4] = ratio_db(points[:, 4])
        span = range(start, counter.frames)
        piece = cloud_recording(places, points, frame_rate_hz, span=span, radar=radar, intensity="snr_db")
        yield replace(piece, recipe={"cfg": replay.cfg})
    if not counter.frames:
        raise InputError("holds no numbered frames. Record it again")
    if by_heights:
        note(
            "its ranges lie in no bins, so people's heights show whether sensorPosition had moved the points"
        )
    note_counted(counter, damaged, note)
    note_lone_part(path, "replay", note)


def _parsed(file: Path, is_alone: bool) -> _Replay:
    name = "" if is_alone else f"{file.name} "
    if file.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{name}is over {MAX_FILE_BYTES:,} bytes, too large for a replay. Split it")
    try:
        return _Replay.model_validate_json(file.read_bytes().removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"]))
        is_other_json = is_alone and fault["type"] != "json_invalid" and len(fault["loc"]) < 2
        raise (Companion if is_other_json else InputError)(
            f"{name}is not a whole replay of TI's Industrial Visualizer ({where}{': ' * bool(where)}"
            f"{fault['msg']}). Copy it again, or save the points as a table for `simradar import csv`"
        ) from None


def _radars(
    file: Path, replay: _Replay, options: ImportOptions, note: Note
) -> tuple[Radar | None, Radar | None, float]:
    """The radar of the file's own `.cfg`, the one to store, and the frame rate."""
    try:
        own = read_cfg(
            "\n".join(line.rstrip("\r\n") for line in replay.cfg), "replay", f"the .cfg in {file.name}"
        )
    except InputError as error:
        own = None
        if not options.radar:
            note(f"it is stored with no radar, as {str(error).rstrip('.')}")
    if own and options.radar:
        note(f"--radar '{options.radar.name}' takes the place of the file's own .cfg")
    radar = options.radar_or(own) if own else options.given_radar()
    if radar:
        period_s = 1 / options.frame_rate_hz if options.frame_rate_hz else (own or radar).frame.period_s
        return own, radar.changed(frame={"period_s": period_s}), 1 / period_s
    stamps = np.array([(entry.frame.number, entry.time_ms) for entry in replay.entries], float).reshape(-1, 2)
    if rate_hz := options.frame_rate_hz or clock_rate_hz(stamps[:, 0], stamps[:, 1] / 1000):
        return None, None, rate_hz
    raise InputError("the frame rate is not in the file. Give --frame-rate HZ, or --radar FILE.cfg")


def _display(replay: _Replay) -> _Display | None:
    position = replay.arguments("sensorPosition") or []
    if len(position) < 3:
        return None
    height_m, azimuth_deg, down_deg = position[-3:]  # the IWRL6432 gives x and y first
    return _Display(Rotation.from_euler("xz", [-down_deg, -azimuth_deg], degrees=True), height_m)


def _moved_by_ranges(
    xyz_m: NDArray[np.float64],
    frames: NDArray[np.int64],
    is_last: NDArray[np.bool_],
    display: _Display,
    radar: Radar | None,
) -> NDArray[np.bool_] | None:
    """Which points were moved for the display: those of frames whose ranges lie in bins once that is undone.

    The visualizer moves them in place, so a file's last frame is saved before its turn comes.
    """
    if radar is None:
        return None
    bins = np.linalg.norm([xyz_m, display.undone(xyz_m)], axis=2) / radar.range_bin_m
    # The firmware rounds the speed of light, so a far bin is off by more.
    in_bin = abs(bins - np.rint(bins)) < ON_GRID_BINS + 1e-3 * bins
    as_sent, moved = (np.bincount(frames, fits)[frames] for fits in in_bin)
    if np.where(moved > as_sent, in_bin[1], in_bin[0]).mean() < 0.9:
        return None
    return np.where(moved == as_sent, ~is_last & (moved.sum() >= as_sent.sum()), moved > as_sent)


def _moved_by_heights(
    xyz_m: NDArray[np.float64], is_last: NDArray[np.bool_], display: _Display
) -> NDArray[np.bool_]:
    """Where ranges show nothing: the reading that puts the points at the height of a body."""
    if_moved, if_not = (abs(z_m - BODY_HEIGHT_M) for z_m in (xyz_m[:, 2], display.heights_m(xyz_m)))
    moved = np.zeros(len(xyz_m), bool)
    for group in (is_last, ~is_last):
        moved[group] = (if_moved - if_not)[group].sum() < 0
    return moved & (moved[~is_last].all())
