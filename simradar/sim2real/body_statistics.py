"""What a person looks like in a point cloud, as samples and as features of short windows."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from simradar.tracking.background import SAME_VELOCITY_MPS
from simradar.tracking.people import People
from simradar.tracking.tracks import Track

WINDOW_S = 2.0
QUANTILES = (0.1, 0.5, 0.9)
RHYTHM_BANDS_HZ = ((0.25, 1.25), (1.25, 2.25), (2.25, 4.25))

Values = NDArray[np.float64]


@dataclass(frozen=True)
class Statistics:
    """Of one recording: named samples, each of any length, and named features per window."""

    samples: dict[str, Values] = field(default_factory=dict)
    windows: list[dict[str, float]] = field(default_factory=list)


def body_statistics(people: People) -> Statistics:
    """Empty if nobody is there. `points_per_frame` and `range_m` are both per frame, and line up."""
    recording = people.recording
    if people.person is None or recording.points is None:
        return Statistics()
    tracks = people.tracks if len(recording.person_subject) > 1 else [_while_seen(people.person)]
    stray = people.foreground & (np.abs(recording.points[:, 3]) > SAME_VELOCITY_MPS)
    for track in tracks:
        stray[track.rows] = False
    samples = pooled([body_samples(track) for track in tracks])
    ghosts = np.bincount(recording.point_frames[stray], minlength=recording.frames)
    samples["ghosts_per_frame"] = ghosts[tracks[0].first_frame : tracks[0].stop_frame].astype(float)
    length = max(2, round(WINDOW_S * recording.frame_rate_hz))
    windows = [
        track.cut(start, start + length)
        for track in tracks
        for start in range(track.first_frame, track.stop_frame - length + 1, length)
    ]
    return Statistics(samples, [window_features(w) for w in windows if len(w.points)])


def body_samples(track: Track) -> dict[str, Values]:
    """Two samples per frame, then five per point. Frames in a loss of over a second are left out."""
    reach = np.ones(round(track.frame_rate_hz) | 1)
    in_view = np.convolve(track.point_counts, reach)[len(reach) // 2 :][: track.frames] > 0
    samples = {
        "points_per_frame": track.point_counts[in_view],
        "range_m": np.hypot(*track.centre_m[in_view, :2].T),
        "across_m": track.offsets_m[:, 0],
        "along_m": track.offsets_m[:, 1],
        "height_m": track.points[:, 2],
        "velocity_mps": track.points[:, 3],
        "intensity_db": track.points[:, 4],
    }
    return {name: values.astype(float) for name, values in samples.items()}


def window_features(window: Track) -> dict[str, float]:
    """Counts, spreads, velocities, intensities and rhythms of a window's points, wherever the person is."""
    counts = window.point_counts
    speed = np.abs(window.points[:, 3])
    features = {
        "count_mean": counts.mean(),
        "count_sd": counts.std(),
        "empty_share": np.mean(counts == 0),
        "still_share": np.mean(speed < SAME_VELOCITY_MPS),
        "fast_share": np.mean(speed > 1),
        "speed_mean": speed.mean(),
    }
    names = ("across", "along", "height", "intensity")
    columns = np.column_stack([window.offsets_m[:, :2], window.points[:, [2, 4]]]).astype(float)
    for name, spread, quantiles in zip(
        names, columns.std(axis=0), np.quantile(columns, QUANTILES, axis=0).T, strict=True
    ):
        features[f"{name}_sd"] = spread
        features |= {f"{name}_q{100 * q:.0f}": value for q, value in zip(QUANTILES, quantiles, strict=True)}
    features["velocity_sd"] = window.points[:, 3].std()
    features |= rhythms("count", counts, window.frame_rate_hz)
    for name, values in zip((*names, "velocity"), (*columns.T, window.points[:, 3]), strict=True):
        sums = np.bincount(window.point_frames, values - values.mean(), window.frames)
        features |= rhythms(name, sums / np.maximum(counts, 1), window.frame_rate_hz)
    return {name: float(value) for name, value in features.items()}


def rhythms(name: str, per_frame: NDArray[np.number], frame_rate_hz: float) -> dict[str, float]:
    """The amplitude of a per-frame series in each band of movement."""
    power = np.abs(np.fft.rfft(per_frame - per_frame.mean(), norm="forward")) ** 2
    frequency_hz = np.fft.rfftfreq(len(per_frame), 1 / frame_rate_hz)
    return {
        f"{name}_{low:g}_to_{high:g}_hz": float(
            np.sqrt(power[(low <= frequency_hz) & (frequency_hz < high)].sum())
        )
        for low, high in RHYTHM_BANDS_HZ
    }


def pooled(samples: list[dict[str, Values]]) -> dict[str, Values]:
    found = [one for one in samples if one]
    return {name: np.concatenate([one[name] for one in found]) for name in (found[0] if found else ())}


def points_against_range(samples: dict[str, Values], min_frames: int = 20) -> dict[int, float]:
    """Mean body points per frame in each 1 m band, keyed by its near edge."""
    band = samples["range_m"].astype(int)
    frames, points = np.bincount(band), np.bincount(band, samples["points_per_frame"])
    return {int(k): float(points[k] / frames[k]) for k in np.flatnonzero(frames >= min_frames)}


def _while_seen(track: Track) -> Track:
    seen = track.first_frame + track.point_frames
    return track.cut(seen[0], seen[-1] + 1) if len(seen) else track
