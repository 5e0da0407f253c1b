"""From each window's prediction to a score."""

import csv
from collections.abc import Sequence
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from simradar.files import atomic

NOBODY = "nobody"
RESAMPLES = 1000


@dataclass(frozen=True)
class Prediction:
    recording: str
    subject: str
    start_s: float
    end_s: float
    truth: str
    predicted: str  # a class, or NOBODY
    confidence: float


@dataclass(frozen=True)
class Score:
    """A window in which nobody was found is an error, and adds the class `nobody`."""

    predictions: Sequence[Prediction]
    known: Sequence[str]  # the classes that could be predicted
    notes: Sequence[str] = ()  # what was left out, and why

    @property
    def windows(self) -> int:
        return len(self.predictions)

    @property
    def classes(self) -> list[str]:
        occurring = {label for p in self.predictions for label in (p.truth, p.predicted)}
        return [*self.known, *sorted(occurring - set(self.known))]

    @property
    def confusion(self) -> np.ndarray:
        """Counts; rows are the true classes."""
        index = {label: place for place, label in enumerate(self.classes)}
        counts = np.zeros((len(index), len(index)), int)
        for prediction in self.predictions:
            counts[index[prediction.truth], index[prediction.predicted]] += 1
        return counts

    @property
    def accuracy(self) -> float:
        return float(np.mean([p.truth == p.predicted for p in self.predictions]))

    @property
    def per_class(self) -> dict[str, float]:
        return self._accuracy_by("truth")

    @property
    def per_person(self) -> dict[str, float]:
        return self._accuracy_by("subject")

    @property
    def balanced_accuracy(self) -> float:
        return float(np.mean(list(self.per_class.values())))

    @property
    def interval(self) -> tuple[float, float] | None:
        """95% bootstrap interval of the balanced accuracy. Windows of one recording are alike, so each
        class's recordings are resampled whole; None if a class has only one."""
        rng, recalls = np.random.default_rng(0), []
        for label in self.per_class:
            tally = np.array(
                list(_tally([p for p in self.predictions if p.truth == label], "recording").values())
            )
            if len(tally) < 2:
                return None
            right, total = (rng.multinomial(len(tally), [1 / len(tally)] * len(tally), RESAMPLES) @ tally).T
            recalls.append(right / total)
        low, high = np.quantile(np.mean(recalls, 0), [0.025, 0.975])
        return float(low), float(high)

    def _accuracy_by(self, field: str) -> dict[str, float]:
        return {key: right / total for key, (right, total) in sorted(_tally(self.predictions, field).items())}

    def summary(self) -> dict[str, Any]:
        """Plain values, for JSON."""
        names = "accuracy", "balanced_accuracy", "interval", "windows", "classes", "per_class", "per_person"
        return {name: getattr(self, name) for name in names} | {
            "confusion": self.confusion.tolist(),
            "notes": list(self.notes),
        }

    def save_predictions(self, path: str | Path) -> None:
        """One CSV row for each window."""
        with atomic(Path(path)) as scratch, scratch.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(field.name for field in fields(Prediction))
            writer.writerows(map(_cell, astuple(prediction)) for prediction in self.predictions)


def _tally(predictions: Sequence[Prediction], field: str) -> dict[str, list[int]]:
    """[right, total] for each value of the field."""
    tally: dict[str, list[int]] = {}
    for prediction in predictions:
        counts = tally.setdefault(getattr(prediction, field), [0, 0])
        counts[0] += prediction.truth == prediction.predicted
        counts[1] += 1
    return tally


def _cell(value: str | float) -> str | float:
    if isinstance(value, str):  # a spreadsheet would run a label that starts like a formula
        return f"'{value}" if value.startswith(("=", "+", "-", "@", "\t", "\r")) else value
    return round(value, 4)
