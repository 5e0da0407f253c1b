"""The posture in which someone was last seen, which is theirs for as long as they keep too still to see."""

from collections.abc import Mapping, Sequence

from kinematics import ACTIVITIES, POSTURE_AFTER, POSTURES
from simradar.learn.scores import NOBODY

STANDING, ANY_POSTURE = "stand", "other"
TRUST = 0.35  # how far one window that shows someone in every frame moves the belief


class Posture:
    """A twitch shows little, so it takes an event, or some seconds in plain view, to change a posture.

    Being `nobody`, as a fan or a cart is, counts as one more posture.
    """

    def __init__(self, classes: Sequence[str], allowed: Sequence[str] | None = None) -> None:
        """`allowed` narrows the postures that may be given."""
        upright = {name: STANDING for name in ACTIVITIES if name != ANY_POSTURE}
        leaves = upright | {name: name for name in (*POSTURES, NOBODY)} | POSTURE_AFTER
        self._leaves = {name: leaves[name] for name in classes if name in leaves}
        named = {*classes, *(POSTURE_AFTER[name] for name in classes if name in POSTURE_AFTER)}
        self.names = [name for name in (STANDING, *POSTURES) if name in named and name in (allowed or named)]
        self._belief = dict.fromkeys(self._leaves.values(), 0.0)

    def see(self, probabilities: Mapping[str, float], shown_share: float) -> None:
        weight = TRUST * min(1.0, shown_share)
        kept = 1 - weight * sum(probabilities.get(name, 0.0) for name in self._leaves)
        self._belief = {posture: kept * belief for posture, belief in self._belief.items()}
        for name, posture in self._leaves.items():
            self._belief[posture] += weight * probabilities.get(name, 0.0)

    def follow(self, event: str, confidence: float) -> None:
        if event in self._leaves:
            self._belief = {posture: (1 - confidence) * belief for posture, belief in self._belief.items()}
            self._belief[self._leaves[event]] += confidence

    @property
    def likeliest(self) -> str | None:
        return max(self._belief, key=self._belief.__getitem__) if any(self._belief.values()) else None

    def held(self) -> tuple[str, float] | None:
        """The posture and its share of the belief; None if it is not known, or the model cannot name it."""
        if (posture := self.likeliest) is None or posture not in self.names:
            return None
        return posture, self._belief[posture] / sum(self._belief.values())
