"""Predictions from a stream of point clouds, frame by frame."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from simradar.errors import InputError
from simradar.learn.inputs.cutting import Place
from simradar.learn.inputs.signals import point_signal
from simradar.learn.model import Model
from simradar.radar.parts import Mount
from simradar.tracking.background import Background, BackgroundStream, as_points
from simradar.tracking.tracks import Track, Tracker

GONE_AFTER_S = 1.5
SETTLING_S = 2.0  # of track before a window, for the smoothed path


@dataclass(frozen=True, eq=False)
class LivePerson:
    track: Track
    label: str | None  # None before a first whole window, or while someone keeps too still to be seen
    probabilities: NDArray[np.float32] | None  # in the order of the model's classes
    window: Place | None  # for `Model.embeddings`

    @property
    def confidence(self) -> float:
        return 0.0 if self.probabilities is None else float(self.probabilities.max())


class LivePredictor:
    """Removes the background of the stream so far, tracks everyone, and classifies their latest window."""

    def __init__(
        self,
        model: Model,
        frame_rate_hz: float,
        mount: Mount | None = None,
        background: Background | None = None,
    ) -> None:
        preprocessing = model.preprocessing
        if reason := preprocessing.mismatch(["points"], frame_rate_hz):
            raise InputError(
                f"this model cannot follow the stream: {reason}. Train one on this radar's points."
            )
        self.model, self.mount = model, mount
        span_s = preprocessing.feature_frames / preprocessing.frame_rate_hz
        self.background = BackgroundStream(frame_rate_hz, background)
        self.tracker = Tracker(frame_rate_hz, mount, max(8.0, span_s + SETTLING_S))
        self._warm_up()

    def add(self, points: NDArray[np.float32]) -> None:
        """Take a frame without predicting, as when catching up. A lost frame is one with no points."""
        points = as_points(points)
        self.tracker.add(points[self.background.keep(points)])

    def push(self, points: NDArray[np.float32]) -> list[LivePerson]:
        """Take the next frame, (point, 5), and give everyone in view: an empty list means nobody."""
        self.add(points)
        since = self.tracker.frames - GONE_AFTER_S * self.tracker.frame_rate_hz
        return self.classify([track for track in self.tracker.tracks() if track.stop_frame > since])

    def classify(self, tracks: Sequence[Track]) -> list[LivePerson]:
        """The last window of each track. Other models can share one predictor's tracks this way."""
        preprocessing, windows = self.model.preprocessing, {}
        for track in tracks:
            ratio = track.frame_rate_hz / preprocessing.frame_rate_hz
            recent = track.cut(
                track.stop_frame - round(preprocessing.feature_frames * ratio), track.stop_frame
            )
            if (start := recent.frames - round(preprocessing.frames * ratio)) >= 0:
                place = Place(point_signal(preprocessing, recent, self.mount), 0, recent.frames, start)
                if place.shows_someone(preprocessing):
                    windows[track] = place
        chances = dict(zip(windows, self.model.probabilities(list(windows.values())), strict=True))
        labels = {track: self.model.classes[row.argmax()] for track, row in chances.items()}
        return [
            LivePerson(track, labels.get(track), chances.get(track), windows.get(track)) for track in tracks
        ]

    def _warm_up(self) -> None:
        """Load every kernel now, so that no real frame waits for one."""
        rate_hz, rng = self.tracker.frame_rate_hz, np.random.default_rng(0)
        background, tracker = BackgroundStream(rate_hz), Tracker(rate_hz, history_s=60)
        for _ in range(round((self.model.preprocessing.window_s + SETTLING_S) * rate_hz)):
            points = as_points(
                rng.normal([0, 2, 0, 0, 50], [0.1, 0.1, 0.3, 0.5, 5], (8, 5)).astype(np.float32)
            )
            tracker.add(points[background.keep(points)])
        self.classify(tracker.tracks())
