"""The predictor on a stream of point clouds, frame by frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from simradar.errors import InputError
from simradar.learn.events import Event, Once
from simradar.learn.following import Follower
from simradar.learn.inputs.cutting import SHORTEST_SHARE, Window
from simradar.learn.model import Model
from simradar.learn.predictor import Answer, Predictor
from simradar.radar import Radar
from simradar.radar.parts import Mount
from simradar.tracking.background import Background
from simradar.tracking.stream import HISTORY_S, Tracker
from simradar.tracking.tracks import Track

SETTLING_S = 2.0  # of track before a window, for the smoothed path


@dataclass(frozen=True, eq=False)
class LivePerson:
    track: Track
    label: str | None = (
        None  # None in the stream's first half window, or if too still and in no known posture
    )
    confidence: float = 0.0
    probabilities: NDArray[np.float32] | None = None  # in the order of the model's classes
    window: Window | None = None  # the one that the label is for, with its `start_s` and `end_s`
    events: tuple[Event, ...] = ()  # those recognised in this frame, which are not given again


@dataclass
class _Latest:
    follower: Follower
    number: int  # of the latest window that was judged
    window: Window | None = None
    answer: Answer | None = None


class LivePredictor:
    """Tracks everyone in a stream, and gives labels and events as `predict` would in a file.

    Give the `mount` and the `radar`'s settings if they are known, and the `background` of the empty room if
    it was recorded.
    """

    def __init__(
        self,
        model: str | Path | Model,
        frame_rate_hz: float,
        mount: Mount | None = None,
        background: Background | None = None,
        radar: Radar | None = None,
    ) -> None:
        self.predictor = Predictor(model)
        self.model, self.mount, self.radar = self.predictor.model, mount, radar
        preprocessing = self.model.preprocessing
        if reason := preprocessing.mismatch(["points"], frame_rate_hz):
            raise InputError(
                f"this model cannot follow the stream: {reason}. Train one on this radar's points."
            )
        history_s = preprocessing.window_s + self.predictor.past_s + SETTLING_S
        self.tracker = Tracker(frame_rate_hz, mount, background, max(HISTORY_S, history_s))
        self._latest: dict[int, _Latest] = {}  # by track
        self._once = Once()
        self._warm_up()

    def add(self, points: NDArray[np.float32]) -> None:
        """Take a frame without predicting, as when catching up. A lost frame is one with no points."""
        self.tracker.add(points)

    def push(self, points: NDArray[np.float32]) -> list[LivePerson]:
        """Take the next frame and give everyone in view: an empty list means nobody.

        `points` is (point, 5): x, y and z in m, radial velocity in m/s, and intensity in dB.
        """
        self.add(points)
        return self.follow(self.tracker.tracks(), self.tracker.frames)

    def follow(self, tracks: Sequence[Track], frames: int) -> list[LivePerson]:
        """Label those in view after `frames` of a stream. Several models can share one tracker so."""
        preprocessing, rate_hz = self.model.preprocessing, self.tracker.frame_rate_hz
        length = preprocessing.window_s * rate_hz
        number = int((frames + 0.5 - length) // (preprocessing.hop_s * rate_hz))
        tracks = [track for track in tracks if track.stop_frame > frames - length]
        if frames < SHORTEST_SHARE * length:
            return [LivePerson(track) for track in tracks]
        # Someone whom the tracker loses for a moment keeps their posture, and gives no event twice.
        oldest, ids = number - self.tracker.history_s / preprocessing.hop_s, {track.id for track in tracks}
        self._latest = {k: old for k, old in self._latest.items() if k in ids or old.number > oldest}
        people, things = [self._person(track, frames, number) for track in tracks], self.things
        return [person for person in people if person.track.id not in things]

    @property
    def things(self) -> set[int]:
        """The tracks that the model takes for `nobody`, such as a fan's. They are not among the people."""
        return {track for track, latest in self._latest.items() if not latest.follower.is_person}

    def finish(self, tracks: Sequence[Track] | None = None, frames: int | None = None) -> list[Event]:
        """The events that are still to be given when the stream ends, such as a fall in its last second."""
        tracks, frames = self.tracker.tracks() if tracks is None else tracks, frames or self.tracker.frames
        events = [event for person in self.follow(tracks, frames) for event in person.events]
        for track in (track for track in tracks if track.id in self._latest):
            closing = self.predictor.closing_window(track, frames, self.mount, self.radar)
            steps = self._latest[track.id].follower.take(closing, track, last=True)
            events += filter(self._once, (step.event for step in steps if step.event))
        return events

    def _person(self, track: Track, frames: int, number: int) -> LivePerson:
        """Judges every window that has ended since the last one, also those passed while catching up."""
        if track.id not in self._latest:
            self._latest[track.id] = _Latest(Follower(self.predictor, track.id), -1)
        latest, events = self._latest[track.id], list[Event]()
        if number > latest.number:
            windows = self.predictor.windows_of(track, frames, self.mount, self.radar, latest.number + 1)
            for step in latest.follower.take(windows, track):
                latest.window, latest.answer = step.window, step.answer
                events += [step.event] if step.event and self._once(step.event) else []
            latest.number = number
        elif latest.window is None and number < 0:  # half a window gives a first answer, but no event
            (latest.window,) = self.predictor.windows_of(track, frames, self.mount, self.radar)
            latest.answer = Follower(self.predictor, track.id).take([latest.window], track)[0].answer
        if (answer := latest.answer) is None:
            return LivePerson(track, events=tuple(events))
        probabilities = np.array(list(answer.probabilities.values()), np.float32)
        return LivePerson(
            track,
            answer.label,
            answer.confidence,
            probabilities if len(probabilities) else None,
            latest.window,
            tuple(events),
        )

    def _warm_up(self) -> None:
        """Load every kernel now, so that no real frame waits for one."""
        tracker, rng = Tracker(self.tracker.frame_rate_hz), np.random.default_rng(0)
        for frame in range(round((self.model.preprocessing.window_s + 1) * tracker.frame_rate_hz)):
            centre = 0, 2 + frame / tracker.frame_rate_hz, 0, 1, 50
            tracker.add(rng.normal(centre, [0.1, 0.1, 0.3, 0.5, 5], (8, 5)).astype(np.float32))
        self.follow(tracker.tracks(), tracker.frames)
        self._latest, self._once = {}, Once()
