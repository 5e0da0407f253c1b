"""Cutting windows out of signals, as the two arrays that a network takes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from kinematics.body.skeleton import JOINTS, MIRRORED
from simradar.dsp.envelopes import statistical_features
from simradar.learn.augmentation import (
    BLANK,
    CONTRAST,
    DROPOUT,
    FORGET,
    JITTER_M,
    LIFT_M,
    MIRROR,
    NOISE,
    SEED,
    SIZE,
    SPEED,
    STRAY,
    STRETCH,
    TEMPO,
    UNCHANGED,
)  # fmt: skip
from simradar.learn.inputs.preprocessing import Preprocessing
from simradar.learn.inputs.signals import Signal
from simradar.tracking.machines import is_machine

Batch = tuple[NDArray[np.float32], NDArray[np.float32]]
NOISE_TABLE = np.random.default_rng(0).standard_normal(1 << 16, np.float32)
PRESENT_SHARE = 0.07  # of a window's frames must show the person
STRAY_REACH_M = (0.7, 0.5, 1.0)
_HALVES = np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32)  # Numba has no float16
SHORTEST_SHARE = 0.5  # of a window; a signal that fills this much is padded with empty frames


class Window(NamedTuple):
    """`frames` of a signal from `start` on, both in the signal's own frames."""

    signal: Signal
    start: float
    frames: float

    @property
    def start_s(self) -> float:
        """From the recording's start."""
        return self.signal.start_s + self.start / self.signal.frame_rate_hz

    @property
    def end_s(self) -> float:
        return self.start_s + self.frames / self.signal.frame_rate_hz

    @property
    def shown_share(self) -> float:
        """Of its frames, those that show the person."""
        offsets = self.signal.offsets[round(self.start) : round(self.start + self.frames) + 1]
        return int(np.count_nonzero(offsets[1:] != offsets[:-1])) / self.frames

    @property
    def shows_someone(self) -> bool:
        return self.shown_share >= PRESENT_SHARE

    @property
    def shows_machine(self) -> bool:
        if self.signal.kind != "points":
            return False
        part = self.signal.cut(round(self.start), round(self.start + self.frames))
        rows, counts = part.rows[part.offsets[0] : part.offsets[-1]], np.diff(part.offsets)
        return is_machine(rows[:, 1] + np.repeat(part.body[:, 0], counts), rows[:, 3], counts)


def windows_in(signal: Signal, window_s: float, hop_s: float | None = None, first: float = 0) -> list[Window]:
    """Every window that fits from frame `first` on, side by side unless `hop_s` says otherwise."""
    length, hop = (seconds * signal.frame_rate_hz for seconds in (window_s, hop_s or window_s))
    count = int((signal.frames - first + 0.5 - length) // hop) + 1  # half a frame of slack for odd rates
    padded = signal.frames - first >= SHORTEST_SHARE * length
    return [Window(signal, first + index * hop, length) for index in range(max(count, padded))]


def cut(
    preprocessing: Preprocessing, windows: Sequence[Window], changes: NDArray[np.float64] | None = None
) -> Batch:
    """The network's two inputs for these windows, each altered by its row of `changes`."""
    frames, axis = preprocessing.frames, np.array(preprocessing.velocity_mps)
    as_points = preprocessing.sees == "points"
    memory, merges = preprocessing.memory_frames, preprocessing.any_radar
    shapes = preprocessing.point_shapes if as_points else ((frames, len(axis)), (4,))
    inputs, summary = (np.zeros((len(windows), *shape), np.float32) for shape in shapes)
    for index, window in enumerate(windows):
        change = UNCHANGED if changes is None else changes[index]
        signal, start, step = _placed(preprocessing, window, float(change[TEMPO]))
        if as_points:
            arrays = signal.rows, signal.offsets, signal.body
            _cut_points(*arrays, start, step, memory, merges, change, inputs[index], summary[index])
        else:
            _cut_spectrogram(signal.rows, axis, start, step, signal.frames, change, inputs[index])
            # The features start with the window, or as much earlier as it takes to fit their longer span.
            span = round(preprocessing.feature_frames * signal.frame_rate_hz / preprocessing.frame_rate_hz)
            begin = max(0, min(int(start), signal.frames - span))
            features = statistical_features(signal.body[begin : begin + span], signal.frame_rate_hz)
            summary[index] = features * change[[SPEED, SPEED, SPEED, TEMPO]] ** (1, 1, 1, -1)
    if merges and len(windows):
        conditions = np.array([window.signal.conditions for window in windows], np.float32)
        if changes is not None:
            conditions[:, 3:5] *= changes[:, SPEED, None]
        summary[..., 4:] = conditions[:, None]
    return inputs, summary


def cut_joints(
    preprocessing: Preprocessing, windows: Sequence[Window], changes: NDArray[np.float64]
) -> NDArray[np.float32]:
    """(window, every other frame, joint, 3): the body behind `cut`'s points. The pelvis has its height, and
    the other joints lie about it. NaN where they are not known."""
    slots = np.arange(preprocessing.frames - 1, -preprocessing.memory_frames, -2)[::-1]
    halves = np.full((len(windows), len(slots), len(JOINTS), 3), np.nan, np.float16).view(np.uint16)
    for index, (window, tempo) in enumerate(zip(windows, changes[:, TEMPO].tolist(), strict=True)):
        signal, start, step = _placed(preprocessing, window, tempo)
        if signal.joints_m is not None:
            frames = (start + slots * step).astype(np.intp)
            signal.joints_m.view(np.uint16).take(frames, 0, halves[index], "clip")
    return _about_pelvis(halves, _HALVES, changes[:, MIRROR].copy(), np.array(MIRRORED))


def _placed(preprocessing: Preprocessing, window: Window, tempo: float) -> tuple[Signal, float, float]:
    """The signal to read, and in its frames the window's start and the step between the model's frames."""
    (signal, start, _), frames = window, preprocessing.frames
    native = signal.frame_rate_hz / preprocessing.frame_rate_hz
    whole = signal.whole or signal
    step = min(native * tempo, max(native, whole.frames / frames))
    if signal.whole:  # its label speaks of how it ends, so the end stays put
        start += signal.first + (native - step) * frames
    return whole, float(max(0, min(start, whole.frames - step * frames))), step


@njit(cache=True, inline="always")
def _next(state: int) -> tuple[int, float]:
    """A linear congruential step, and a value in [-1, 1): a tenth of the cost of NumPy's generators here."""
    state = (state * 1664525 + 1013904223) & 0xFFFFFFFF
    return state, state * 2.0**-31 - 1


@njit(cache=True, fastmath=True, nogil=True)
def _cut_points(
    rows: np.ndarray,
    offsets: np.ndarray,
    body: np.ndarray,
    start: float,
    step: float,
    memory: int,
    merges: bool,
    change: np.ndarray,
    window: np.ndarray,
    summary: np.ndarray,
) -> None:
    """Each frame is the nearest recorded one, or if it `merges`, all that it spans, thinned evenly."""
    state, size, speed, jitter_m = int(change[SEED]), change[SIZE], change[SPEED], change[JITTER_M]
    end, slots, first = len(body), window.shape[1], int(change[FORGET] * memory)
    start -= memory * step
    earliest = max(0, int(start + first * step))
    spanned = rows[offsets[earliest] : offsets[min(end, int(start + step * len(window) + 0.5))]]
    if len(spanned) == 0:
        return
    middle_m, level_db = spanned[:, 2].mean(), spanned[:, 4].mean()
    for frame in range(first, len(window)):
        at = start + (frame + 0.5) * step
        if not 0 <= at < end:
            continue
        source, count = int(at), 0
        low, high = offsets[source], offsets[source + 1]
        if merges and step > 1:
            low, high = offsets[max(0, int(at - step / 2 + 0.5))], offsets[min(end, int(at + step / 2 + 0.5))]
        stride = max(1.0, (high - low) / slots)
        for slot in range(min(slots, high - low)):
            row = low + int((slot + 0.5) * stride)
            state, chance = _next(state)
            if chance + 1 < 2 * change[DROPOUT]:
                continue
            point = window[frame, count]
            point[0] = rows[row, 0] * size * change[MIRROR]
            point[1] = rows[row, 1] * size
            point[2] = middle_m + (rows[row, 2] - middle_m) * size * change[STRETCH] + change[LIFT_M]
            point[3] = rows[row, 3] * speed
            point[4] = (rows[row, 4] - level_db) * change[CONTRAST]
            for column, reach in enumerate((2.0, 1.0, 2.0, 1.0, 40.0)):  # angles are less certain than range
                state, noise = _next(state)
                point[column] += noise * reach * jitter_m
            if 1 - chance < 2 * change[STRAY]:
                for column, reach in enumerate(STRAY_REACH_M):
                    state, noise = _next(state)
                    point[column] += noise * reach
                point[3] *= int(change[SEED]) & 1  # clutter is still, and a ghost moves as the body does
            count += 1
        summary[frame, 0], summary[frame, 1] = count, body[source, 0]
        summary[frame, 2], summary[frame, 3] = body[source, 1] * speed, body[source, 2] * speed


@njit(cache=True, nogil=True)
def _about_pelvis(
    halves: np.ndarray, values: np.ndarray, mirror: np.ndarray, mirrored: np.ndarray
) -> NDArray[np.float32]:
    joints_m = np.zeros(halves.shape, np.float32)
    for window, frame in np.ndindex(halves.shape[:2]):
        given, own = halves[window, frame], joints_m[window, frame]
        for joint in range(len(given)):
            source = mirrored[joint] if mirror[window] < 0 else joint
            for axis in range(3):
                own[joint, axis] = values[given[source, axis]] - values[given[0, axis]]
            own[joint, 0] *= mirror[window]
        own[0, 2] = values[given[0, 2]]
    return joints_m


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
