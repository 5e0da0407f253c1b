"""From each window's prediction to a score."""

import csv
from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple, dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

from simradar.files import atomic
from simradar.learn.event_scores import EventScore

NOBODY = "nobody"
BLOCK_S = 10.0  # a class's only recording is cut into parts this long, to see how its score varies


@dataclass(frozen=True)
class Prediction:
    recording: str
    subject: str
    start_s: float
    end_s: float
    truth: str
    predicted: str  # a class, or NOBODY
    confidence: float
    source: str = ""  # real, synthetic or emulated


@dataclass(frozen=True)
class Score:
    """A window in which nobody was found is an error, and adds the class `nobody`."""

    predictions: Sequence[Prediction]
    known: Sequence[str]  # the classes that could be predicted
    notes: Sequence[str] = ()  # what was left out, and why
    events: EventScore | None = None  # if the model has any

    @property
    def windows(self) -> int:
        return len(self.predictions)

    @cached_property
    def classes(self) -> list[str]:
        occurring = {label for p in self.predictions for label in (p.truth, p.predicted)}
        return [*self.known, *sorted(occurring - set(self.known))]

    @cached_property
    def confusion(self) -> np.ndarray:
        """Counts; rows are the true classes."""
        from scipy.stats.contingency import crosstab  # slow to import, and `predict` never needs it

        if not self.predictions:
            return np.zeros((len(self.classes),) * 2, int)
        truths, answers = zip(*((p.truth, p.predicted) for p in self.predictions), strict=True)
        return crosstab(truths, answers, levels=(self.classes, self.classes)).count

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.windows)

    @cached_property
    def per_class(self) -> dict[str, float]:
        """The recall of each class that was tested."""
        rows = zip(self.classes, self.confusion.diagonal(), self.confusion.sum(1), strict=True)
        return {name: float(right / total) for name, right, total in sorted(rows) if total}

    @property
    def per_person(self) -> dict[str, float]:
        right = Counter(p.subject for p in self.predictions if p.truth == p.predicted)
        return {
            name: right[name] / n for name, n in sorted(Counter(p.subject for p in self.predictions).items())
        }

    @property
    def per_source(self) -> dict[str, float]:
        """The balanced accuracy on the real, the synthetic and the emulated windows by themselves."""
        return {
            source: Score([p for p in self.predictions if p.source == source], self.known).balanced_accuracy
            for source in sorted({p.source for p in self.predictions})
        }

    @property
    def balanced_accuracy(self) -> float:
        return float(np.mean(list(self.per_class.values())))

    @property
    def chance(self) -> float:
        """The balanced accuracy of always answering one of the classes that were tested."""
        return 1 / len(self.per_class)

    @property
    def untested(self) -> list[str]:
        return [name for name in self.known if name not in self.per_class]

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval of the balanced accuracy, by Korn and Graubard's method.

        Windows of one recording are alike. So the spread between recordings gives the number of independent
        trials that they are worth, and that gives a Clopper-Pearson interval, which has width at 100% too.
        """
        share, tallies = self.balanced_accuracy, [self._tally(name) for name in self.per_class]
        trials = units = float(sum(map(len, tallies)))
        if 0 < share < 1:
            variance = sum(map(_recall_variance, tallies)) / len(tallies) ** 2
            most = len(tallies) ** 2 / sum(1 / tally[:, 1].sum() for tally in tallies)
            caution = (ndtri(0.975) / stdtrit(max(1, units - len(tallies)), 0.975)) ** 2
            trials = min(most, max(units, caution * share * (1 - share) / max(variance, 1e-12)))
        right, wrong = share * trials, (1 - share) * trials
        low = float(betaincinv(right, wrong + 1, 0.025)) if right else 0.0
        return low, float(betaincinv(right + 1, wrong, 0.975)) if wrong else 1.0

    def _tally(self, name: str) -> np.ndarray:
        """(recording or block, 2): a class's windows that were right, and all of them."""
        own = [p for p in self.predictions if p.truth == name]
        lone = len({p.recording for p in own}) == 1
        unit = np.unique(
            [str(p.start_s // BLOCK_S) if lone else p.recording for p in own], return_inverse=True
        )[1]
        return np.column_stack([np.bincount(unit, [p.predicted == name for p in own]), np.bincount(unit)])

    def summary(self) -> dict[str, Any]:
        """Plain values, for JSON. If only events could be scored, the windows' figures are None or empty."""
        rest = {"events": self.events.summary() if self.events else {}, "notes": list(self.notes)}
        if not self.predictions:
            empty = {"per_class": {}, "per_person": {}, "per_source": {}, "confusion": [], "windows": 0}
            figures = dict.fromkeys(("accuracy", "balanced_accuracy", "chance", "interval"))
            return figures | empty | {"classes": self.classes, "untested": self.classes} | rest
        names = "accuracy", "balanced_accuracy", "chance", "interval", "windows", "classes", "untested"
        return {name: getattr(self, name) for name in (*names, "per_class", "per_person", "per_source")} | {
            "confusion": self.confusion.tolist(),
            **rest,
        }

    def save_predictions(self, path: str | Path) -> None:
        """One CSV row for each window."""
        with atomic(Path(path)) as scratch, scratch.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(field.name for field in fields(Prediction))
            writer.writerows(map(_cell, astuple(prediction)) for prediction in self.predictions)


def _recall_variance(tally: np.ndarray) -> float:
    right, total = tally.T
    recall = right.sum() / total.sum()
    if len(tally) == 1:
        return float(recall * (1 - recall))
    return float(len(tally) / (len(tally) - 1) * np.sum((right - recall * total) ** 2) / total.sum() ** 2)


def _cell(value: str | float) -> str | float:
    if isinstance(value, str):  # a spreadsheet would run a label that starts like a formula
        return f"'{value}" if value.startswith(("=", "+", "-", "@", "\t", "\r")) else value
    return round(value, 4)
