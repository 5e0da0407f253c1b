"""The predictor on a stream of point clouds, frame by frame."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from simradar.errors import InputError
from simradar.learn.inputs.cutting import SHORTEST_SHARE, Window
from simradar.learn.model import Model
from simradar.learn.predictor import Answer, Evidence, Predictor
from simradar.radar import Radar
from simradar.radar.parts import Mount
from simradar.tracking.background import Background
from simradar.tracking.stream import HISTORY_S, Tracker
from simradar.tracking.tracks import Track

SETTLING_S = 2.0  # of track before a window, for the smoothed path
NAMING_S = 30.0  # of the latest walking decide an enrolled person's name


@dataclass(frozen=True, eq=False)
class LivePerson:
    track: Track
    label: str | None = None  # None in the stream's first half window, or while someone is too still to see
    confidence: float = 0.0
    probabilities: NDArray[np.float32] | None = None  # in the order of the model's classes
    window: Window | None = None  # the one that the label is for, with its `start_s` and `end_s`


class LivePredictor:
    """Tracks everyone in a stream, and labels each window as it ends, as `predict` would in a file.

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
        history_s = (
            preprocessing.feature_frames / preprocessing.frame_rate_hz + preprocessing.memory_s + SETTLING_S
        )
        self.tracker = Tracker(frame_rate_hz, mount, background, max(HISTORY_S, history_s))
        self._pooled = round(NAMING_S / preprocessing.hop_s) if self.predictor.gallery.people else 1
        self._latest: dict[int, tuple[int, Window, Answer | None]] = {}  # by track, with the window's number
        self._evidence: dict[int, deque[Evidence]] = {}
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
        self._latest = {t.id: self._latest[t.id] for t in tracks if t.id in self._latest}
        self._evidence = {t.id: self._evidence.get(t.id, deque(maxlen=self._pooled)) for t in tracks}
        due = [t for t in tracks if t.id not in self._latest or self._latest[t.id][0] < number]
        windows = [self.predictor.windows_of(track, self.mount, frames, True, self.radar)[0] for track in due]
        for track, window, evidence in zip(due, windows, self.predictor.evidence(windows), strict=True):
            pool = self._evidence[track.id]
            if evidence is not None or self._pooled == 1:  # a name lasts while someone stands about
                pool.append(evidence)
            answer = self.predictor.answer(pool) if pool and pool[-1] is not None else None
            self._latest[track.id] = number, window, answer
        return [self._person(track) for track in tracks]

    def _person(self, track: Track) -> LivePerson:
        _, window, answer = self._latest[track.id]
        if answer is None:
            return LivePerson(track)
        probabilities = np.array(list(answer.probabilities.values()), np.float32)
        return LivePerson(
            track, answer.label, answer.confidence, probabilities if len(probabilities) else None, window
        )

    def _warm_up(self) -> None:
        """Load every kernel now, so that no real frame waits for one."""
        tracker, rng = Tracker(self.tracker.frame_rate_hz), np.random.default_rng(0)
        for frame in range(round((self.model.preprocessing.window_s + 1) * tracker.frame_rate_hz)):
            centre = 0, 2 + frame / tracker.frame_rate_hz, 0, 1, 50
            tracker.add(rng.normal(centre, [0.1, 0.1, 0.3, 0.5, 5], (8, 5)).astype(np.float32))
        self.follow(tracker.tracks(), tracker.frames)
        self.follow([], tracker.frames)
