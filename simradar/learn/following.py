"""Following one person from window to window: their label, the posture that they keep, and their events.

A file is followed as a stream is, so `predict`, `evaluate` and `LivePredictor` all come through here.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from simradar.data.excerpts import Excerpt
from simradar.learn.events import Event, EventFinder, Once
from simradar.learn.inputs.cutting import Window, windows_in
from simradar.learn.inputs.signals import spectrogram_signal
from simradar.learn.postures import Posture
from simradar.learn.predictor import Answer, Evidence, Predictor
from simradar.learn.scores import NOBODY
from simradar.tracking.people import people_of
from simradar.tracking.tracks import Track

NAMING_S = 30.0  # of the latest walking decide an enrolled person's name


@dataclass(frozen=True, eq=False)
class Step:
    window: Window
    evidence: Evidence
    answer: Answer | None  # None if the window shows nothing, and no posture is known
    event: Event | None = None


class Follower:
    def __init__(self, predictor: Predictor, track: int) -> None:
        self.predictor, preprocessing = predictor, predictor.model.preprocessing
        self._finder = EventFinder(track, predictor.events, preprocessing)
        self._posture = Posture(predictor.classes, predictor.among)
        pooled = round(NAMING_S / preprocessing.hop_s) if predictor.gallery.people else 1
        self._pool = deque[Evidence](maxlen=pooled)

    @property
    def is_person(self) -> bool:
        return self._posture.likeliest != NOBODY

    def take(self, windows: Sequence[Window], track: Track | None, last: bool = False) -> list[Step]:
        """The next windows of this person, who has a `track` unless they are in a spectrogram.

        With `last`, the recording ends with them.
        """
        steps = []
        for window, evidence in zip(windows, self.predictor.evidence(windows), strict=True):
            end_s = min(window.end_s, window.signal.start_s + window.signal.seconds)
            frame = round(end_s * track.frame_rate_hz) - track.first_frame if track else 0
            answer = self._answer(window, evidence, there=not track or frame <= track.frames)
            said = answer.probabilities if answer and evidence is not None and evidence.any() else {}
            self._posture.see(said, window.shown_share)
            if event := self._finder.add(end_s, said, last and window is windows[-1]):
                self._posture.follow(event.activity, event.confidence)
                if track:
                    event = replace(
                        event, place_m=tuple(track.centre_m[max(0, min(frame, track.frames) - 1)])
                    )
            steps.append(Step(window, evidence, answer, event))
        return steps

    def _answer(self, window: Window, evidence: Evidence, there: bool) -> Answer | None:
        if evidence is not None:
            self._pool.append(evidence)
        if self.predictor.gallery.people or evidence is not None:  # a name lasts while someone stands about
            return self.predictor.answer(self._pool) if self._pool else None
        if there and (held := self._posture.held()):
            return Answer(*held, {name: float(name == held[0]) for name in self.predictor.classes})
        return None


@dataclass(frozen=True, eq=False)
class Followed:
    """One person in an excerpt, with times from the excerpt's start."""

    id: int
    start_s: float
    end_s: float
    steps: list[Step]
    closing: list[Step]  # the window that ends with the recording, in which only events are sought
    track: Track | None = None


def follow(predictor: Predictor, excerpts: Sequence[Excerpt]) -> Iterator[tuple[Excerpt, list[Followed]]]:
    """Everyone in each excerpt."""
    preprocessing = predictor.model.preprocessing
    if preprocessing.reads == "spectrogram":  # it cannot keep people apart, so it gives at most one
        for excerpt in excerpts:
            signal = spectrogram_signal(preprocessing, excerpt.load())
            windows = windows_in(signal, preprocessing.window_s, preprocessing.hop_s)
            seen = any(window.shows_someone for window in windows or [Window(signal, 0, signal.frames or 1)])
            steps = Follower(predictor, 0).take(windows, None, last=True)
            yield excerpt, [Followed(0, 0, signal.seconds, steps, [])] if seen else []
        return
    # An empty room is its session's background, and is also looked at like any other recording.
    looked_at = {replace(excerpt, episodes=()): excerpt for excerpt in excerpts if excerpt.empty}
    for excerpt, people in people_of([*excerpts, *looked_at]):
        everyone, frames, seen_by = [], people.recording.frames, (excerpt.mount, excerpt.radar)
        for track in people.tracks:
            follower = Follower(predictor, track.id)
            steps = follower.take(predictor.windows_of(track, frames, *seen_by), track)
            closing = follower.take(predictor.closing_window(track, frames, *seen_by), track, last=True)
            span_s = track.first_frame / track.frame_rate_hz, track.stop_frame / track.frame_rate_hz
            everyone.append(Followed(track.id, *span_s, steps, closing, track))
        yield looked_at.get(excerpt, excerpt), everyone


def events_of(everyone: Sequence[Followed]) -> list[Event]:
    """In the order in which they were recognised."""
    events = [step.event for one in everyone for step in (*one.steps, *one.closing) if step.event]
    return list(filter(Once(), sorted(events, key=lambda event: event.end_s)))
