"""From the answers for consecutive windows to events, each given once."""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from kinematics import POSTURE_AFTER, POSTURES
from simradar.learn.inputs.preprocessing import Preprocessing

LIKELY = 0.5
EVIDENCE = 0.55  # the mean probability that the windows which end within one window's length must give
ALONE = 0.6  # and the probability that is enough where a recording has no further window to ask
OVER = 0.25  # below this an event has ended, and may happen again
DOWN_S = 5.0  # nobody goes down twice within this
SAME_EVENT_S, SAME_EVENT_M = 2.0, 1.2


@dataclass(frozen=True)
class Event:
    """It began at about `start_s`, and was recognised at `end_s`. Both count from the first frame."""

    track: int
    activity: str
    start_s: float
    end_s: float
    confidence: float
    place_m: tuple[float, ...] = field(
        default=(), compare=False, repr=False
    )  # the track's, in the radar frame

    def plain(self) -> dict[str, Any]:
        times = {"start_s": round(self.start_s, 2), "end_s": round(self.end_s, 2)}
        return {
            "track": self.track,
            "activity": self.activity,
            **times,
            "confidence": round(self.confidence, 3),
        }


class EventFinder:
    """One person's events. It looks only at the past, so that a file and a stream give the same ones."""

    def __init__(self, track: int, names: Sequence[str], preprocessing: Preprocessing) -> None:
        self.track, self.window_s, self.hop_s = track, preprocessing.window_s, preprocessing.hop_s
        self._together = max(2, round(self.window_s / self.hop_s))
        self._recent = {name: deque[tuple[float, float]](maxlen=self._together) for name in names}
        self._given: dict[str, float] = {}  # when, for those that are not over yet

    def add(self, end_s: float, probabilities: Mapping[str, float], last: bool = False) -> Event | None:
        """Take the window that ends at `end_s`. The `last` one of a recording may have to decide alone."""
        so_far = round((end_s - self.window_s) / self.hop_s) + 1  # a recording's first windows are few
        needed = EVIDENCE * min(self._together, max(so_far, 2) + 0.5)
        found = None
        for name, recent in self._recent.items():
            recent.append((end_s, now := probabilities.get(name, 0.0)))
            if name in self._given:
                rest_s = DOWN_S if POSTURE_AFTER.get(name) in POSTURES else 0
                if now < OVER and end_s >= self._given[name] + rest_s:
                    del self._given[name]
                    recent.clear()
            elif now > LIKELY and (sum(p for _, p in recent) >= needed or (last and now >= ALONE)):
                ends_s, likely = zip(*(pair for pair in recent if pair[1] > LIKELY), strict=True)
                # A window is an event's once the event fills half of it.
                start_s = max(0.0, ends_s[0] - (self.window_s + self.hop_s) / 2)
                found = Event(self.track, name, start_s, end_s, sum(likely) / len(likely))
                self._given[name] = end_s
        return found


class Once:
    """Lets an event pass unless another track has just given it in the same place, as a falling body can."""

    def __init__(self) -> None:
        self._latest: list[Event] = []

    def __call__(self, event: Event) -> bool:
        self._latest = [other for other in self._latest if event.end_s - other.end_s <= SAME_EVENT_S]
        same = (
            other for other in self._latest if other.activity == event.activity and other.track != event.track
        )
        if any(math.dist(other.place_m, event.place_m) < SAME_EVENT_M for other in same):
            return False
        self._latest.append(event)
        return True
