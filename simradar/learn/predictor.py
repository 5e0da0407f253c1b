"""Who is in a recording, and what each of them does when."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from simradar.data.excerpts import Data, Excerpt, catalogue
from simradar.learn.inputs.cutting import Place, places_in
from simradar.learn.inputs.labelling import sessions, signal_of_spectrogram
from simradar.learn.inputs.signals import Signal, point_signal
from simradar.learn.model import Model
from simradar.learn.scores import NOBODY
from simradar.tracking.tracks import Track

HOP_S = 0.5
TOO_BRIEF = "too brief"  # the label of someone seen for less than one window


@dataclass(frozen=True, eq=False)
class Person:
    """A spectrogram cannot keep people apart, so it gives at most one, without a track."""

    model: Model
    signal: Signal
    start_s: float
    track: Track | None = None

    @property
    def end_s(self) -> float:
        return self.start_s + self.signal.frames / self.signal.frame_rate_hz

    @cached_property
    def _all_windows(self) -> list[Place]:
        return places_in(self.model.preprocessing, self.signal, hop_s=HOP_S)

    @cached_property
    def _present(self) -> NDArray[np.bool_]:
        return np.array([place.shows_someone(self.model.preprocessing) for place in self._all_windows], bool)

    @cached_property
    def windows(self) -> list[Place]:
        """Those in which the person is seen, one every half second."""
        return [self._all_windows[index] for index in np.flatnonzero(self._present)]

    @cached_property
    def probabilities(self) -> NDArray[np.float32]:
        """(window, class)."""
        return self.model.probabilities(self.windows)

    def timeline(self) -> list[dict[str, Any]]:
        """Stretches of one label, end to end. Each instant takes the vote of the windows that cover it."""
        if not self.windows:
            return []
        window_s, labels = self.model.preprocessing.window_s, [*self.model.classes, NOBODY]
        votes = np.zeros((len(self._present), len(labels)))
        votes[self._present, :-1], votes[~self._present, -1] = self.probabilities, 1
        votes = uniform_filter1d(votes, round(window_s / HOP_S) | 1, axis=0, mode="reflect")
        middles_s = self.start_s + window_s / 2 + HOP_S * np.arange(len(votes))
        borders_s = [self.start_s, *(middles_s[1:] - HOP_S / 2).tolist(), self.end_s]
        stretches, first = [], 0
        for best, run in groupby(votes.argmax(1)):
            stop = first + len(list(run))
            span = {"start_s": round(borders_s[first], 2), "end_s": round(borders_s[stop], 2)}
            stretches.append(
                span | {"label": labels[best], "confidence": round(float(votes[first:stop, best].mean()), 3)}
            )
            first = stop
        return stretches

    def summary(self) -> dict[str, Any]:
        """Plain values, for JSON. `label` is the best class over the whole stay."""
        mean = (
            dict(zip(self.model.classes, self.probabilities.mean(0).tolist(), strict=True))
            if self.windows
            else {}
        )
        return {
            "id": self.track.id if self.track else 0,
            "start_s": round(self.start_s, 2),
            "end_s": round(self.end_s, 2),
            "label": max(mean, key=mean.__getitem__, default=TOO_BRIEF),
            "confidence": round(max(mean.values(), default=0.0), 3),
            "probabilities": {label: round(share, 4) for label, share in mean.items()},
            "timeline": self.timeline(),
        }


def people_of(model: Model, data: Data) -> Iterator[tuple[Excerpt, list[Person]]]:
    """Each recording with everyone in it; an empty list means nobody.

    A recording of the empty room is also the background of its session.
    """
    preprocessing = model.preprocessing
    excerpts = preprocessing.usable(catalogue(data))
    if preprocessing.reads == "spectrogram":
        for excerpt in excerpts:
            signal = signal_of_spectrogram(excerpt.load(), preprocessing)
            person = Person(model, signal, excerpt.start / excerpt.frame_rate_hz)
            brief = signal.frames < preprocessing.frames and signal.shows_someone(0, signal.frames)
            yield excerpt, [person] if person.windows or brief else []
        return
    rooms = [replace(excerpt, activities=()) for excerpt in excerpts if excerpt.empty]
    for session, everyone in sessions([e for e in excerpts if not (e.empty and e.synthetic)] + rooms):
        for excerpt, people in zip(session, everyone, strict=True):
            yield (
                excerpt,
                [
                    Person(
                        model,
                        point_signal(preprocessing, track, excerpt.mount),
                        (excerpt.start + track.first_frame) / track.frame_rate_hz,
                        track,
                    )
                    for track in people.tracks
                ],
            )
