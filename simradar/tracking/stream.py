"""Tracking a stream, by running the steps for a file on its last seconds.

Of someone who has stayed unseen for longer than that, only their place is kept.
"""

from collections import deque
from dataclasses import replace
from itertools import count, islice

import numpy as np

from simradar.radar.parts import Mount
from simradar.tracking.background import (
    MIN_REPEATS,
    REPEAT_AFTER_S,
    Background,
    Cloud,
    Points,
    as_points,
)
from simradar.tracking.doubles import Doubles, Everyone
from simradar.tracking.paths import LOST_S
from simradar.tracking.staying import Stay, waiting_at
from simradar.tracking.tracks import Track, merged, track

HISTORY_S = 8.0
MEMORY_S = 30.0  # the background is learned from this much
RELEARN_S, RELEARN_SHARE = 1.0, 0.15  # it is learned again this often, or when the stream has grown this much
NEWCOMER_S = 0.4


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
        self._points = self._learned_at = self._asked_at = 0
        self._latest: Everyone = {}
        self._doubles = Doubles(frame_rate_hz)
        self._waited: set[int] = set()  # those of them who have been out of sight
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
        points, counts = self._cloud(self.frames - round(self.history_s * rate_hz))
        first_frame, first_row = self.frames - len(counts), self._points - len(points)
        places_m = {person: stay.waits_m for person, (_, stay) in self._latest.items() if stay.waits_m}
        tracks = [
            replace(one, first_frame=one.first_frame + first_frame, rows=one.rows + first_row)
            for one in track(
                points, counts, rate_hz, self._background.keep(points), self.mount, [*places_m.values()]
            )
        ]
        seen = [
            (one, replace(one.stay, seen_until=one.stay.seen_until + first_frame))
            for one in tracks
            if one.stay
        ]
        everyone = self._recognised(seen)
        for person, one in zip(places_m, tracks[len(seen) :], strict=True):
            before, stay = self._latest[person]
            # One that vanishes while it plainly moves has turned out to be a ghost, or part of another.
            hidden = person not in everyone and (stay.quiet or person in self._waited)
            if hidden and self.frames <= stay.until(rate_hz):
                everyone[person] = replace(one, id=person, centre_m=one.centre_m + before.centre_m[-1]), stay
                self._waited.add(person)
        everyone = self._doubles.removed_from(everyone, self.frames)
        self._latest, self._waited = everyone, self._waited & everyone.keys()
        self._asked_at = self.frames
        return [one for one, _ in everyone.values()]

    def _recognised(self, seen: list[tuple[Track, Stay]]) -> Everyone:
        """By id: the one that most of their points had, else that of who waited there, else a new one."""
        seen = sorted(seen, key=lambda pair: self._is_settled(pair[1]))
        ids: list[int | None] = []
        for one, _ in seen:
            shared = {
                k: np.isin(one.rows, old.rows).sum() for k, (old, _) in self._latest.items() if k not in ids
            }
            ids.append(max(shared, key=shared.__getitem__) if any(shared.values()) else None)
        everyone = {}
        for index, (one, stay) in enumerate(seen):
            settled = self._is_settled(stay)
            if ids[index] is None and not settled:
                free = {
                    k: old.waits_m for k, (_, old) in self._latest.items() if old.waits_m and k not in ids
                }
                if (nearest := waiting_at(stay.came_m, [*free.values()])) is not None:
                    ids[index] = [*free][nearest]
                # A young background still has holes, so a newcomer must show some movement.
                elif stay.moved_s >= NEWCOMER_S:
                    ids[index] = next(self._new_ids)
            if (person := ids[index]) is None:
                continue
            if person in self._latest:
                old = self._latest[person][1]
                stay = replace(old if settled else stay, proven=stay.proven or old.proven, quiet=stay.quiet)
            if settled:
                one = merged(
                    [one],
                    one.first_frame,
                    int(min(self.frames, max(stay.until(self.frame_rate_hz), one.first_frame + 1))),
                )
            everyone[person] = replace(one, id=person), stay
        return everyone

    def _is_settled(self, stay: Stay) -> bool:
        """Whether it was judged how they were last seen, while the history still held all of that."""
        return stay.seen_until <= min(self._asked_at, self.frames - LOST_S * self.frame_rate_hz)

    def _cloud(self, start: int) -> Cloud:
        frames = list(islice(self._memory, max(0, len(self._memory) - (self.frames - start)), None))
        points = np.concatenate([np.empty((0, 5), np.float32), *frames])
        return points, np.fromiter(map(len, frames), np.int32, len(frames))
