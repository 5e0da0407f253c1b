"""The one way from a person's windows to labels. `evaluate`, `predict` and live streams all ask it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from simradar.errors import InputError
from simradar.learn.enrolment.gallery import UNKNOWN, Gallery, is_walking, signatures_of
from simradar.learn.inputs.cutting import Window, windows_in
from simradar.learn.inputs.signals import point_signal
from simradar.learn.inputs.windows import Windows
from simradar.learn.model import Model
from simradar.learn.scores import NOBODY, Prediction, Score
from simradar.radar import Radar
from simradar.radar.parts import Mount
from simradar.settings import unknown
from simradar.tracking.tracks import Track, merged

Evidence = NDArray[np.float32] | None  # what one window shows; None if it shows nothing to go by


@dataclass(frozen=True)
class Answer:
    label: str
    confidence: float
    probabilities: dict[str, float] = field(default_factory=dict)  # of a model's own classes
    distances: dict[str, float] = field(default_factory=dict)  # to the people enrolled; under 1 is a match


class Predictor:
    """Answers with the names of the people enrolled with a model, if there are any, or with its classes.

    `among` narrows the classes that it may choose from. Without `enrolled`, it ignores those people.
    """

    def __init__(
        self, run: str | Path | Model, among: Sequence[str] | None = None, enrolled: bool = True
    ) -> None:
        self.model = Model.load(run)
        self.gallery = Gallery.load(self.model) if enrolled else Gallery(model=self.model.card.job)
        own = [*self.gallery.people, UNKNOWN] if self.gallery.people else list(self.model.classes)
        for name in sorted(set(among or ()) - set(own)):
            raise InputError(unknown("class", name, own))
        self.classes = [name for name in own if not among or name in among]
        self.among = list(among or ())
        self.events = [name for name in self.model.card.events if name in self.classes]
        self._columns = [own.index(name) for name in self.classes]

    def windows_of(
        self, track: Track, frames: int, mount: Mount | None, radar: Radar | None, since: int = 0
    ) -> list[Window]:
        """Those that overlap a track within the first `frames` of its stream, from number `since` on.

        They keep the stream's time, not the track's, so a file and a live stream get the same ones.
        """
        preprocessing, rate_hz = self.model.preprocessing, track.frame_rate_hz
        length, hop = preprocessing.window_s * rate_hz, preprocessing.hop_s * rate_hz
        first = max(since, math.floor((track.first_frame - length) / hop) + 1)
        stop = min(frames, math.ceil(track.stop_frame + length))
        return self._windows(track, first * hop, stop, mount, radar)

    def closing_window(
        self, track: Track, frames: int, mount: Mount | None, radar: Radar | None
    ) -> list[Window]:
        """The one that ends with a recording, if there may be an event to find in it."""
        start = max(0, frames - self.model.preprocessing.window_s * track.frame_rate_hz)
        return (
            self._windows(track, start, frames, mount, radar)
            if self.events and track.stop_frame > start
            else []
        )

    def _windows(
        self, track: Track, first: float, stop: int, mount: Mount | None, radar: Radar | None
    ) -> list[Window]:
        preprocessing = self.model.preprocessing
        start = max(0, math.floor(first - self.past_s * track.frame_rate_hz))
        signal = point_signal(preprocessing, merged([track], start, max(start, stop)), mount, radar)
        return windows_in(signal, preprocessing.window_s, preprocessing.hop_s, first - start)

    @property
    def past_s(self) -> float:
        """How much the network takes in before a window: its memory, or the rest of MCL's features."""
        preprocessing = self.model.preprocessing
        longer = max(0, preprocessing.feature_frames - preprocessing.frames)
        return preprocessing.memory_s + longer / preprocessing.frame_rate_hz

    def evidence(self, windows: Sequence[Window]) -> list[Evidence]:
        """For each window its probabilities, or with people enrolled its signature.

        A cart or a fan has no signature, and no probability of any class but `nobody`.
        """
        enrolled = bool(self.gallery.people)
        chosen = [k for k, w in enumerate(windows) if (is_walking(w) if enrolled else w.shows_someone)]
        shown = [windows[index] for index in chosen]
        rows = signatures_of(self.model, shown) if enrolled else self.model.probabilities(shown)
        evidence: list[Evidence] = [None] * len(windows)
        for index, row in zip(chosen, rows, strict=True):
            if self.model.card.knows_machines or not windows[index].shows_machine:
                evidence[index] = row
            elif not enrolled:
                evidence[index] = np.array([name == NOBODY for name in self.model.classes], np.float32)
        return evidence

    def answer(self, evidence: Sequence[Evidence], weights: Sequence[float] | None = None) -> Answer:
        """From one window of a person, or from consecutive ones together."""
        useful = [index for index, row in enumerate(evidence) if row is not None]
        if not useful:
            return Answer(UNKNOWN, 0.0) if self.gallery.people else Answer(NOBODY, 1.0)
        rows = np.array([evidence[index] for index in useful])
        if self.gallery.people:
            return self._name(self.gallery.distances(rows, self.model.preprocessing.seconds_in(len(rows))))
        everything = np.average(rows, 0, weights and [weights[index] for index in useful])
        mean = everything[self._columns] + 1e-30
        probabilities = dict(zip(self.classes, (mean / mean.sum()).tolist(), strict=True))
        if everything.sum() < 0.5 or not everything[self._columns].any():
            return Answer(UNKNOWN, 1 - float(mean.sum()), probabilities)
        return Answer(self.classes[mean.argmax()], max(probabilities.values()), probabilities)

    def _name(self, distances: dict[str, float]) -> Answer:
        """Its confidence runs from 0.5 where two answers tie towards 1. It is no probability."""
        options = {name: distances.get(name, 1.0) for name in self.classes}
        best, second = sorted([*options.values(), 1e9])[:2]
        name = min(options, key=options.__getitem__)
        return Answer(name, second**2 / (best**2 + second**2), distances=distances)

    def score(self, windows: Windows, held: Callable[[Window], Answer | None] = lambda _: None) -> Score:
        """Each window by itself, or by the posture that is `held` if it shows nobody.

        With people enrolled, the right answer for anyone else is `unknown`.
        """
        predictions = []
        for window, evidence in zip(windows.items, self.evidence(windows.items), strict=True):
            signal, answer = window.signal, self.answer([evidence])
            if not window.shows_someone:
                answer = held(window) or Answer(NOBODY, answer.confidence)
            truth = signal.label(windows.task.target)
            predictions.append(
                Prediction(
                    recording=signal.excerpt.name if signal.excerpt else "",
                    subject=signal.subject,
                    start_s=window.start_s,
                    end_s=window.end_s,
                    truth=UNKNOWN if self.gallery.people and truth not in self.gallery.people else truth,
                    predicted=answer.label,
                    confidence=answer.confidence,
                    source=signal.excerpt.source if signal.excerpt else "",
                )
            )
        return Score(predictions, self.classes)
