"""Second tracks of one person in a stream, which would otherwise stay for ever as someone who keeps still.

In a file, hindsight finds them. A stream has only its last seconds, so it remembers how each track began.
"""

import math
from dataclasses import replace

from simradar.tracking.ghosts import BRIEF_S
from simradar.tracking.paths import LOST_S, SAME_SPOT_M
from simradar.tracking.staying import PROOF_S, Stay
from simradar.tracking.tracks import Track, seen_together

PARTED_M, UNSEEN_S = 2.0, 1.0

Everyone = dict[int, tuple[Track, Stay]]  # by id


class Doubles:
    def __init__(self, frame_rate_hz: float) -> None:
        self.frame_rate_hz = frame_rate_hz
        self._since: dict[int, int] = {}  # the frame at which each was first given
        self._doubted: set[int] = set()  # they have only ever moved briefly, and while an elder did
        self._twins: dict[int, int] = {}  # the elder at whose place each sprang up

    def removed_from(self, everyone: Everyone, frames: int) -> Everyone:
        for person in everyone.keys() - self._since.keys():
            self._meet(person, everyone, frames)
        behind = self._left_behind(everyone, frames)
        everyone = {person: pair for person, pair in everyone.items() if person not in behind}
        self._since = {person: self._since.get(person, frames) for person in everyone}
        self._doubted = {
            person for person in self._doubted & everyone.keys() if not _proves(person, everyone)
        }
        self._twins = {
            young: elder
            for young, elder in self._twins.items()
            if {young, elder} <= everyone.keys() and _apart_m(everyone, young, elder) < PARTED_M
        }
        return everyone | {k: (everyone[k][0], replace(everyone[k][1], proven=False)) for k in self._doubted}

    def _meet(self, person: int, everyone: Everyone, frames: int) -> None:
        track, stay = everyone[person]
        for elder in everyone.keys() & self._since.keys():
            other, its = everyone[elder]
            if frames - self._since[elder] < LOST_S * self.frame_rate_hz:
                continue
            if its.waits_m and math.dist(its.waits_m, stay.came_m) < SAME_SPOT_M:
                self._twins[person] = elder
            if seen_together(track, other):
                self._doubted.add(person)

    def _left_behind(self, everyone: Everyone, frames: int) -> set[int]:
        """Two tracks on the ends of one lying body part when it gets up, and only one goes with it."""
        behind = set()
        for pair in self._twins.items():
            lingered = frames - self._since.get(pair[0], frames) > LOST_S * self.frame_rate_hz
            if lingered and set(pair) <= everyone.keys() and _apart_m(everyone, *pair) >= PARTED_M:
                unseen_from = frames - UNSEEN_S * self.frame_rate_hz
                behind.update([k for k in pair if everyone[k][1].seen_until < unseen_from][:1])
        return behind


def _proves(person: int, everyone: Everyone) -> bool:
    """A ghost shows only for moments, and only while its source moves."""
    track, stay = everyone[person]
    alone = not any(seen_together(track, other) for k, (other, _) in everyone.items() if k != person)
    return bool(track.stay) and stay.moved_s >= (PROOF_S[0] if alone else BRIEF_S)


def _apart_m(everyone: Everyone, one: int, other: int) -> float:
    return math.dist(everyone[one][0].centre_m[-1], everyone[other][0].centre_m[-1])
