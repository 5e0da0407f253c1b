"""One person's signal, from which windows are cut. Files and live streams both come through here."""

from dataclasses import dataclass, replace
from typing import Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d, uniform_filter1d

from simradar.data.excerpts import Excerpt, Label
from simradar.data.recording import Recording
from simradar.dsp.envelopes import COURSE_S, envelopes
from simradar.dsp.point_spectrogram import point_spectrogram
from simradar.learn.inputs.preprocessing import MAX_POINTS, Preprocessing, Product
from simradar.radar import Radar
from simradar.radar.parts import Mount
from simradar.tracking.tracks import Track

MOTION_LEVEL = {"db": 12.0, "db_sum": 20.0}  # how far a moving body stands above the floor, at least
MOTION_SPREADS = 4.0  # and by how many standard deviations of the noise


@dataclass(frozen=True, eq=False)
class Signal:
    """One person over consecutive frames, as the network's preprocessing gives them.

    For points, `rows` is (point, 5): across and along the line of sight from the person's centre, height
    above the floor, radial velocity, intensity; `body` is (frame, 3): range, speed, radial speed.
    For a spectrogram, `rows` is (frame, bin) and `body` holds its envelopes.
    """

    kind: Product
    frame_rate_hz: float
    rows: NDArray[np.float32]
    offsets: NDArray[np.int64]  # (frame + 1,): running count of points, or of the frames that show motion
    body: NDArray[np.float32]
    start_s: float = 0.0  # from the recording's start
    # For points: the radar's mount (known, height, tilt) and speeds (highest, step), and its frame rate.
    conditions: tuple[float, ...] = ()
    # (frame, joint, 3), where they are known: placed as `rows` places the points.
    joints_m: NDArray[np.float16] | None = None
    # The signal that it was cut from, and where. Windows remember that one's earlier frames, and in training
    # they may hang over this one's two ends by `overhang` frames.
    whole: Signal | None = None
    first: int = 0
    overhang: tuple[float, float] = (0.0, 0.0)
    # Where it is from, and its labels, if it is to be trained on or scored.
    excerpt: Excerpt | None = None
    subject: str = ""
    activity: str = ""

    @property
    def frames(self) -> int:
        return len(self.body)

    @property
    def seconds(self) -> float:
        return self.frames / self.frame_rate_hz

    @property
    def synthetic(self) -> bool:
        return bool(self.excerpt and self.excerpt.synthetic)

    @property
    def checksum(self) -> int:
        rows = self.rows[self.offsets[0] : self.offsets[-1]] if self.kind == "points" else self.rows
        return crc32(np.ascontiguousarray(rows).data, self.frames)

    def label(self, label: Label) -> str:
        return self.activity if label == "activity" else self.subject

    def cut(self, start: int, stop: int) -> Self:
        """Frames `start` up to `stop`, sharing memory with this signal."""
        return replace(
            self,
            rows=self.rows if self.kind == "points" else self.rows[start:stop],
            offsets=self.offsets[start : stop + 1],
            body=self.body[start:stop],
            joints_m=None if self.joints_m is None else self.joints_m[start:stop],
            first=self.first + start,
            start_s=self.start_s + start / self.frame_rate_hz,
        )


def point_signal(
    preprocessing: Preprocessing,
    track: Track,
    mount: Mount | None = None,
    radar: Radar | None = None,
    joints_m: NDArray[np.float32] | None = None,
) -> Signal:
    """Over the frames of one person's track. `joints_m` is (frame, joint, 3), in the radar frame."""
    points, frame, counts = track.points, track.point_frames, track.point_counts
    frame_rate_hz, start_s = track.frame_rate_hz, track.first_frame / track.frame_rate_hz
    if counts.max(initial=0) > MAX_POINTS:
        order = np.lexsort((-points[:, 4], frame))
        kept = order[np.arange(len(order)) - _offsets(counts)[frame[order]] < MAX_POINTS]
        points, frame, counts = points[kept], frame[kept], np.minimum(counts, MAX_POINTS)
    if preprocessing.sees == "spectrogram":
        axis = np.array(preprocessing.velocity_mps)
        strength = point_spectrogram(points, counts, axis)
        pictured = _one_way(strength, axis, frame_rate_hz) if preprocessing.one_way else strength
        return Signal(
            "spectrogram", frame_rate_hz, pictured, _offsets(counts), envelopes(strength, axis), start_s
        )

    known, mount = mount is not None, mount or preprocessing.assumed_mount
    rotation = np.array(mount.rotation)
    centre, velocity = track.centre_m @ rotation[:, :2], track.velocity_mps @ rotation[:, :2]
    range_m = np.hypot(*centre.T)
    sight = np.where(range_m[:, None] > 0, centre / np.maximum(range_m, 1e-9)[:, None], [0.0, 1.0])

    def placed(radar_m: np.ndarray, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        level = radar_m @ rotation
        (x, y), (right, ahead) = (level[:, :2] - centre[frames]).T, sight[frames].T
        return x * ahead - y * right, x * right + y * ahead, level[:, 2] + mount.height_m

    across, along, height_m = placed(points[:, :3], frame)
    # A convolution across points depends on their order, so every source gets the same: lowest first.
    order = np.lexsort((along, height_m, frame))
    rows = np.column_stack([across, along, height_m, points[:, 3:]]).astype(np.float32)[order]
    body = np.column_stack([range_m, np.hypot(*velocity.T), (velocity * sight).sum(1)]).astype(np.float32)
    speeds_mps = (radar.max_speed_mps * radar.speed_spans, radar.velocity_bin_mps) if radar else (0, 0)
    conditions = known, mount.height_m, mount.tilt_deg, *speeds_mps, frame_rate_hz
    signal = Signal("points", frame_rate_hz, rows, _offsets(counts), body, start_s, conditions)
    if joints_m is None:
        return signal
    own = placed(joints_m.reshape(-1, 3), np.repeat(np.arange(len(joints_m)), joints_m.shape[1]))
    return replace(signal, joints_m=np.column_stack(own).reshape(joints_m.shape).astype(np.float16))


def spectrogram_signal(preprocessing: Preprocessing, recording: Recording) -> Signal:
    """On the model's frame rate and velocity axis, with each frame's noise floor at zero."""
    spectrogram, velocity_mps, scale = recording.spectrogram, recording.velocity_mps, recording.scale
    assert spectrogram is not None and velocity_mps is not None
    axis = np.array(preprocessing.velocity_mps)
    level = np.nan_to_num(spectrogram, nan=-np.inf, neginf=-np.inf).astype(np.float64)
    level = level.clip(min=level.min(where=np.isfinite(level), initial=0))
    if (step := recording.frame_rate_hz / preprocessing.frame_rate_hz) != 1:
        centres = (np.arange(int(len(level) / step + 1e-6)) + 0.5) * step - 0.5
        level = _averaged(level.T, np.arange(len(level)), centres, max(step, 1)).T
    measured = (axis > velocity_mps[0] - 1e-6) & (axis < velocity_mps[-1] + 1e-6)
    width_mps = max(np.diff(axis).min(), np.diff(velocity_mps).min())
    level = _averaged(level, velocity_mps, axis[measured], width_mps)
    lowest, floor, middle = np.quantile(level, [0.05, 0.3, 0.5], axis=1, keepdims=True)
    noise = (floor - lowest) / 1.12  # the distance between these quantiles of a unit normal
    if scale == "db_sum":  # its noise is cut off below, so the low quantiles understate it
        noise = np.maximum(noise, (middle - floor) / 0.52)
    peak = uniform_filter1d(level - floor, max(3, len(axis) // 25), axis=1).max(1)
    moving = peak > np.maximum(MOTION_LEVEL[scale], MOTION_SPREADS * noise[:, 0])
    strength = np.zeros((len(level), len(axis)), np.float32)
    strength[:, measured] = (level - floor).clip(min=0)
    envelope_mps = envelopes(
        (strength - MOTION_SPREADS * noise).clip(min=0).astype(np.float32) * moving[:, None], axis
    )
    if preprocessing.one_way:
        strength = _one_way(strength, axis, preprocessing.frame_rate_hz)
    return Signal("spectrogram", preprocessing.frame_rate_hz, strength, _offsets(moving), envelope_mps)


def _one_way(strength: NDArray[np.float32], axis: np.ndarray, frame_rate_hz: float) -> NDArray[np.float32]:
    """With the approaches mirrored. Who someone is does not depend on which way they go."""
    approaching = gaussian_filter1d(strength**2 @ axis, COURSE_S * frame_rate_hz) < 0
    opposite = np.abs(axis + axis[:, None]).argmin(axis=1)
    return np.where(approaching[:, None], strength[:, opposite], strength)


def _averaged(values: np.ndarray, at: np.ndarray, centres: np.ndarray, width: float) -> np.ndarray:
    """The mean of `values`, steps along the last axis, over `width` around each centre."""
    edges = np.interp(np.arange(len(at) + 1) - 0.5, np.arange(len(at)), at)
    area = np.concatenate([np.zeros((len(values), 1)), np.cumsum(values * np.diff(edges), 1)], 1)
    ends = np.clip([centres - width / 2, centres + width / 2], edges[0], edges[-1])
    cell = np.searchsorted(edges, ends, "right").clip(1, len(at)) - 1
    integral = area[:, cell] + values[:, cell] * (ends - edges[cell])
    return (integral[:, 1] - integral[:, 0]) / np.maximum(ends[1] - ends[0], 1e-12)


def _offsets(counts: np.ndarray) -> NDArray[np.int64]:
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])
