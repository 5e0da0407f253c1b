"""Cutting a batch of windows out of signals, and varying them for training."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numba import njit
from numpy.typing import NDArray
from pydantic import Field

from simradar.data.excerpts import Task
from simradar.dsp.envelopes import statistical_features
from simradar.learn.inputs.preprocessing import MAX_POINTS, Preprocessing
from simradar.learn.inputs.signals import Signal
from simradar.settings import Frozen

Batch = tuple[NDArray[np.float32], NDArray[np.float32]]
UNCHANGED = np.array([1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 0], np.float64)
NOISE_TABLE = np.random.default_rng(0).standard_normal(1 << 16, np.float32)
MIRROR, TEMPO, SIZE, SPEED, LIFT_M, DROPOUT, JITTER_M, CONTRAST, BLANK, NOISE, SEED = range(11)


class Augmentation(Frozen):
    """The most by which a training window may differ from what was recorded."""

    mirror: bool = True  # swap left and right
    tempo: float = Field(0.2, ge=0, le=1)  # this and the next two are natural logarithms of a factor
    size: float = Field(0.15, ge=0, le=1)
    contrast: float = Field(0.3, ge=0, le=1)  # of intensities; their level is always normalised away
    lift_m: float = Field(0.25, ge=0, le=2)  # an error in the radar's height or tilt
    dropout: float = Field(0.4, ge=0, lt=1)  # the share of points lost, or of a spectrogram's faint end
    jitter_m: float = Field(0.05, ge=0, le=1)
    # The rest are for spectrograms.
    blank: float = Field(0.0, ge=0, lt=1)  # the share of frames blanked, in one stretch
    noise: float = Field(0.0, ge=0, le=1)  # as a share of the peak

    @classmethod
    def suiting(cls, task: Task, classes: Sequence[str]) -> Self:
        """Never vary what tells the classes apart: a person's size, tempo and side, or a gesture's."""
        if task == "identity":
            slight = {"tempo": 0.02, "contrast": 0.15, "lift_m": 0.02, "dropout": 0.25, "jitter_m": 0.02}
            return cls(mirror=False, size=0, blank=0.1, noise=0.03, **slight)
        names = " ".join(classes).lower()
        sided = any(word in names for word in ("left", "right", "clockwise"))
        return cls(mirror=not sided, tempo=0.03 if "slow" in names or "fast" in names else 0.2)

    def draw(self, rng: np.random.Generator, windows: int) -> NDArray[np.float64]:
        """(window, 11), indexed by the constants above."""
        either, some = rng.uniform(-1, 1, (5, windows)), rng.random((4, windows))
        tempo, size = np.exp(self.tempo * either[0]), np.exp(self.size * either[1])
        return np.column_stack(
            [
                np.where(self.mirror & (either[2] < 0), -1, 1),
                tempo,
                size,
                tempo * size,
                self.lift_m * either[3],
                self.dropout * some[0] ** 2,
                self.jitter_m * some[1],
                np.exp(self.contrast * either[4]),
                self.blank * some[2],
                self.noise * some[3] ** 2,
                rng.integers(1 << 31, size=windows),
            ]
        )


class Place(NamedTuple):
    """A window that starts at frame `start` of a signal, and may use frames `first` up to `end`."""

    signal: Signal
    first: int
    end: int
    start: float

    @property
    def start_s(self) -> float:
        return self.start / self.signal.frame_rate_hz

    def shows_someone(self, preprocessing: Preprocessing) -> bool:
        stop = self.start + preprocessing.window_s * self.signal.frame_rate_hz
        return self.signal.shows_someone(round(self.start), round(stop))


def places_in(
    preprocessing: Preprocessing,
    signal: Signal,
    first: int = 0,
    end: int | None = None,
    hop_s: float | None = None,
) -> list[Place]:
    """Every window that fits, side by side unless `hop_s` says otherwise."""
    end = signal.frames if end is None else end
    length, hop = (
        s * signal.frame_rate_hz for s in (preprocessing.window_s, hop_s or preprocessing.window_s)
    )
    count = (
        int((end - first + 0.5 - length) // hop) + 1
    )  # half a frame of slack for rates that differ a little
    return [Place(signal, first, end, first + index * hop) for index in range(count)]


def cut(
    preprocessing: Preprocessing, places: Sequence[Place], changes: NDArray[np.float64] | None = None
) -> Batch:
    """The network's two inputs for these windows, each altered by its row of `changes`."""
    frames, axis = preprocessing.frames, np.array(preprocessing.velocity_mps)
    as_points = preprocessing.sees == "points"
    windows = np.zeros((len(places), frames, *((MAX_POINTS, 5) if as_points else axis.shape)), np.float32)
    summary = np.zeros((len(places), frames, 4) if as_points else (len(places), 4), np.float32)
    for index, (signal, first, end, start) in enumerate(places):
        change = UNCHANGED if changes is None else changes[index]
        native = signal.frame_rate_hz / preprocessing.frame_rate_hz
        step = min(native * change[TEMPO], max(native, (end - first) / frames))
        start = float(max(first, min(start, end - step * frames)))
        if as_points:
            _cut_points(
                signal.rows,
                signal.offsets,
                signal.body,
                start,
                step,
                end,
                change,
                windows[index],
                summary[index],
            )
        else:
            _cut_spectrogram(signal.rows, axis, start, step, end, change, windows[index])
            # The features start with the window, or as much earlier as it takes to fit their longer span.
            span = round(preprocessing.feature_frames * native)
            begin = max(first, min(int(start), end - span))
            features = statistical_features(signal.body[begin : min(end, begin + span)], signal.frame_rate_hz)
            summary[index] = features * change[[SPEED, SPEED, SPEED, TEMPO]] ** (1, 1, 1, -1)
    return windows, summary


@njit(cache=True, inline="always")
def _next(state: int) -> tuple[int, float]:
    """A linear congruential step, and a value in [-1, 1): a tenth of the cost of NumPy's generators here."""
    state = (state * 1664525 + 1013904223) & 0xFFFFFFFF
    return state, state * 2.0**-31 - 1


@njit(cache=True, fastmath=True)
def _cut_points(
    rows: np.ndarray,
    offsets: np.ndarray,
    body: np.ndarray,
    start: float,
    step: float,
    end: int,
    change: np.ndarray,
    window: np.ndarray,
    summary: np.ndarray,
) -> None:
    """Each frame is the nearest recorded one, so the number of points in a frame keeps its meaning."""
    state, size, speed, jitter_m = int(change[SEED]), change[SIZE], change[SPEED], change[JITTER_M]
    spanned = rows[offsets[int(start)] : offsets[min(end, int(start + step * len(window) + 0.5))]]
    if len(spanned) == 0:
        return
    middle_m, level_db = spanned[:, 2].mean(), spanned[:, 4].mean()
    for frame in range(len(window)):
        source = int(start + (frame + 0.5) * step)
        if source >= end:
            break
        count = 0
        for row in range(offsets[source], offsets[source + 1]):
            state, chance = _next(state)
            if chance + 1 < 2 * change[DROPOUT]:
                continue
            point = window[frame, count]
            point[0] = rows[row, 0] * size * change[MIRROR]
            point[1] = rows[row, 1] * size
            point[2] = middle_m + (rows[row, 2] - middle_m) * size + change[LIFT_M]
            point[3] = rows[row, 3] * speed
            point[4] = (rows[row, 4] - level_db) * change[CONTRAST]
            for column, reach in enumerate((2.0, 1.0, 2.0, 1.0, 40.0)):  # angles are less certain than range
                state, noise = _next(state)
                point[column] += noise * reach * jitter_m
            count += 1
        summary[frame, 0], summary[frame, 1] = count, body[source, 0]
        summary[frame, 2], summary[frame, 3] = body[source, 1] * speed, body[source, 2] * speed


@njit(cache=True, fastmath=True)
def _cut_spectrogram(
    rows: np.ndarray,
    axis: np.ndarray,
    start: float,
    step: float,
    end: int,
    change: np.ndarray,
    window: np.ndarray,
) -> None:
    """Scaled so that the window's peak is about 3, whatever the unit of the recording."""
    bins = len(axis)
    place = np.interp(axis / change[SPEED], axis, np.arange(bins) * 1.0)
    below = np.minimum(place.astype(np.uint32), np.uint32(bins - 2))
    above = (place - below).astype(np.float32)
    blend, peaks = np.empty(bins, np.float32), np.zeros(len(window), np.float32)
    for frame in range(len(window)):
        at = max(start, start + (frame + 0.5) * step - 0.5)
        if at >= end:
            break
        early, late, weight = rows[int(at)], rows[min(int(at) + 1, end - 1)], np.float32(at - int(at))
        for bin_ in range(bins):
            blend[bin_] = early[bin_] + weight * (late[bin_] - early[bin_])
        peak = np.float32(0)
        for bin_ in range(bins):
            low = blend[below[bin_]]
            value = low + above[bin_] * (blend[below[bin_] + np.uint32(1)] - low)
            window[frame, bin_], peak = value, max(peak, value)
        peaks[frame] = peak
    top = np.sort(peaks)[len(peaks) * 9 // 10]
    if top > 0:
        floor, bend = np.float32(0.5 * change[DROPOUT]), np.float32(2 * (change[CONTRAST] - 1))
        gain, flat = np.float32(1 / (top * (1 - floor))), window.reshape(-1)
        noise = NOISE_TABLE[int(change[SEED]) % len(NOISE_TABLE) // 2 :]
        for cell in range(min(len(flat), len(noise))):
            flat[cell] += np.float32(change[NOISE] * top) * noise[cell]
        for cell in range(len(flat)):
            value = min(max(flat[cell] * gain - floor / (1 - floor), np.float32(0)), np.float32(1.5))
            flat[cell] = 3 * value * (1 + bend * (min(value, np.float32(1)) - 1))
    first = int(change[SEED]) % len(window)
    window[first : first + int(change[BLANK] * len(window))] = 0
