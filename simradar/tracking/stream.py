"""Tracking a stream, by running the steps for a file on its last seconds."""

from collections import deque
from dataclasses import replace
from itertools import count, islice

import numpy as np
from numpy.typing import NDArray

from simradar.radar.parts import Mount
from simradar.tracking.background import (
    MIN_REPEATS,
    REPEAT_AFTER_S,
    SAME_VELOCITY_MPS,
    Background,
    Cloud,
    Points,
    as_points,
)
from simradar.tracking.tracks import Track, track

HISTORY_S = 8.0
MEMORY_S = 30.0  # the background is learned from this much
RELEARN_S, RELEARN_SHARE = 1.0, 0.15  # it is learned again this often, or when the stream has grown this much
LAST_SEEN_S = 4.0  # of someone who is held in place stay in the history


class Tracker:
    """Its tracks cover the last `history_s`, with frames counted from the stream's start.

    `background` is what is known of the room beforehand, such as the empty room's.
    """

    def __init__(
        self,
        frame_rate_hz: float,
        mount: Mount | None = None,
        background: Background | None = None,
        history_s: float = HISTORY_S,
    ) -> None:
        self.frame_rate_hz, self.mount, self.history_s = frame_rate_hz, mount, history_s
        self.frames = 0
        self._background = self._known = background or Background()
        self._memory: deque[Points] = deque(maxlen=max(1, round(max(MEMORY_S, history_s) * frame_rate_hz)))
        # Until reflectors can have repeated, they would pass for people.
        self._settling = 0 if background else round(REPEAT_AFTER_S * frame_rate_hz) + 2 * MIN_REPEATS
        self._points = self._learned_at = 0
        self._latest: list[Track] = []
        self._new_ids = count()

    def add(self, points: Points) -> None:
        """Take the next frame's points, (point, 5). A lost frame is one with no points."""
        self._memory.append(as_points(points).copy())
        self._points += len(self._memory[-1])
        self.frames += 1

    def tracks(self) -> list[Track]:
        """Everyone in the history, each under a lasting id. Someone who has left has an old `stop_frame`."""
        rate_hz = self.frame_rate_hz
        if self.frames < self._settling:
            return []
        if self.frames - self._learned_at >= min(RELEARN_S * rate_hz, RELEARN_SHARE * self.frames):
            learned = Background.learn([self._cloud(0)], frame_rate_hz=rate_hz)
            self._background, self._learned_at = self._known | learned, self.frames
        points, counts = self._cloud(self._history_start())
        first_frame, first_row = self.frames - len(counts), self._points - len(points)
        tracks: list[Track] = []
        for one in track(points, counts, rate_hz, self._background.keep(points), self.mount):
            rows = one.rows + first_row
            person = self._person_with(rows, taken={other.id for other in tracks})
            # A young background still has holes, so a newcomer must show some Doppler.
            if person is None and (np.abs(one.points[:, 3]) > SAME_VELOCITY_MPS).any():
                person = next(self._new_ids)
            if person is not None:
                tracks.append(replace(one, id=person, first_frame=one.first_frame + first_frame, rows=rows))
        self._latest = tracks
        return tracks

    def _cloud(self, start: int) -> Cloud:
        frames = list(islice(self._memory, max(0, len(self._memory) - (self.frames - start)), None))
        points = np.concatenate([np.empty((0, 5), np.float32), *frames])
        return points, np.fromiter(map(len, frames), np.int32, len(frames))

    def _history_start(self) -> int:
        start = self.frames - round(self.history_s * self.frame_rate_hz)
        for one in self._latest:
            if len(one.points) and one.stop_frame > start:
                last_seen = one.first_frame + int(one.point_frames[-1])
                start = min(start, last_seen - round(LAST_SEEN_S * self.frame_rate_hz))
        return start

    def _person_with(self, rows: NDArray[np.int64], taken: set[int]) -> int | None:
        """The id that most of these points had before."""
        shared = {one.id: np.isin(rows, one.rows).sum() for one in self._latest if one.id not in taken}
        best = max(shared, key=shared.__getitem__, default=None)
        return best if best is not None and shared[best] else None
