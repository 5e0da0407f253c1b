"""Everyone in front of the board, with what they are doing and who they are, frame by frame."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from hil.device.board import Board
from simradar.learn.enrolment.gallery import Gallery
from simradar.learn.live import LivePredictor
from simradar.learn.model import Model
from simradar.radar import Radar
from simradar.ti.points import packet_points
from simradar.tracking.tracks import Track

NO_POINTS = np.empty((0, 5), np.float32)


@dataclass(frozen=True)
class Sighting:
    track: Track
    answers: dict[str, tuple[str, float]]  # a label and its confidence by task, once a window has passed


@dataclass(frozen=True)
class View:
    frame: int
    points: NDArray[np.float32]
    people: list[Sighting]
    latency_s: float  # from the packet's last byte
    lost_frames: int


class Watcher:
    """One tracker, shared by one model of each task; one with people enrolled comes first."""

    def __init__(self, radar: Radar, models: Mapping[str, Model]) -> None:
        self.radar = radar
        by_task: dict[str, LivePredictor] = {}
        for model in sorted(models.values(), key=lambda model: not Gallery.load(model).people):
            if model.task not in by_task:
                by_task[model.task] = LivePredictor(model, radar.frame_rate_hz, radar.mount, radar=radar)
        self._predictors = dict(sorted(by_task.items()))
        self._tracker = max((p.tracker for p in by_task.values()), key=lambda tracker: tracker.history_s)

    def push(self, points: NDArray[np.float32]) -> list[Sighting]:
        """Take the next frame, and give everyone in view."""
        self._tracker.add(points)
        tracks, seen = self._tracker.tracks(), dict[int, Sighting]()
        for task, predictor in self._predictors.items():
            for person in predictor.follow(tracks, self._tracker.frames):
                answers = seen.setdefault(person.track.id, Sighting(person.track, {})).answers
                if person.label:
                    answers[task] = person.label, person.confidence
        return list(seen.values())

    def views(self, board: Board) -> Iterator[View]:
        """Every frame is tracked. Predictions are skipped while newer frames wait, so the view never lags."""
        with threadpool_limits(1):  # threads cost more than they gain on one window
            for packet, place, arrived_s in board.arrivals():
                while self._tracker.frames < place:
                    self._tracker.add(NO_POINTS)
                points = packet_points([packet], self.radar)
                if board.stream.backlog:
                    self._tracker.add(points)
                    continue
                people = self.push(points)
                yield View(place, points, people, time.perf_counter() - arrived_s, board.stream.counter.lost)
