"""Tracks scored against the simulator's truth."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from simradar.data.recording import Recording
from simradar.errors import InputError
from simradar.tracking.people import cloud_of
from simradar.tracking.tracks import Track

MATCH_M = 0.75


@dataclass(frozen=True)
class TrackingScore:
    """The CLEAR MOT counts, in frames. Every person counts in every frame, hidden or not."""

    person_frames: int
    misses: int
    false_tracks: int
    switches: int
    right_number: bool
    matches: NDArray[np.int64]  # (frame, person): the index of their track, or -1

    @property
    def errors(self) -> int:
        return self.misses + self.false_tracks + self.switches


def mota(scores: list[TrackingScore]) -> float:
    return 1 - sum(score.errors for score in scores) / sum(score.person_frames for score in scores)


def score_tracks(recording: Recording, tracks: list[Track]) -> TrackingScore:
    """A track matches a person within `MATCH_M` of their pelvis, and keeps them while it stays that near."""
    if recording.joints_m is None:
        raise InputError(
            f"{recording.path or 'This recording'} has no true positions; only synthetic ones do."
        )
    truth_m = recording.joints_m[:, :, recording.joint_names.index("pelvis"), :2]
    frames, people = truth_m.shape[:2]
    distance_m = np.full((frames, people, len(tracks)), np.inf)
    for index, one in enumerate(tracks):
        span = slice(one.first_frame, one.stop_frame)
        distance_m[span, :, index] = np.linalg.norm(truth_m[span] - one.centre_m[:, None, :2], axis=-1)
    matches, last, switches = np.full((frames, people), -1), np.full(people, -1), 0
    for frame, apart_m in enumerate(distance_m):
        near = apart_m < MATCH_M
        cost = np.where(near, apart_m - 10 * (last[:, None] == np.arange(len(tracks))), 1e3)
        for person, index in zip(*linear_sum_assignment(cost), strict=True):
            if near[person, index]:
                switches += last[person] not in (-1, index)
                matches[frame, person] = last[person] = index
    matched = int((matches >= 0).sum())
    false_tracks = sum(one.frames for one in tracks) - matched
    return TrackingScore(
        matches.size, matches.size - matched, false_tracks, switches, len(tracks) == people, matches
    )


def overlaid(first: Recording, second: Recording) -> Recording:
    """The points of two recordings in one. Unlike two people in one room, they cannot hide each other."""
    length = min(first.frames, second.frames)
    parts = first.cut(0, length), second.cut(0, length)
    points, counts = zip(*map(cloud_of, parts), strict=True)
    order = np.argsort(np.concatenate([part.point_frames for part in parts]), kind="stable")
    return replace(
        parts[0],
        points=np.concatenate(points)[order],
        point_counts=counts[0] + counts[1],
        subject="",
        path=None,
    )
