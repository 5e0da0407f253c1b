"""Everyone in front of the board, with what they are doing and who they are, frame by frame."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from hil.board import Board
from simradar.data.packets import packet_points
from simradar.dsp.tracks import Track
from simradar.learn.live import LivePredictor
from simradar.learn.model import Model
from simradar.radar import Radar

SMOOTHING_S = 1.0
NO_POINTS = np.empty((0, 5), np.float32)


@dataclass(frozen=True)
class Person:
    track: Track
    answers: dict[str, tuple[str, float]]  # by task: the label and its confidence, once a window has passed


@dataclass(frozen=True)
class View:
    frame: int
    points: NDArray[np.float32]
    people: list[Person]
    latency_s: float  # from the packet's last byte
    lost_frames: int


class Watcher:
    """One tracker, shared by the first model of each task."""

    def __init__(self, radar: Radar, models: Mapping[str, Model]) -> None:
        self.radar = radar
        self._predictors: dict[str, LivePredictor] = {}
        for model in models.values():
            if model.task not in self._predictors:
                self._predictors[model.task] = LivePredictor(model, radar.frame_rate_hz, radar.mount)
        self._leader = next(iter(self._predictors.values()))
        self._beliefs: dict[tuple[str, int], NDArray[np.float32]] = {}

    def push(self, points: NDArray[np.float32]) -> list[Person]:
        """Take the next frame. Answers are averaged over about a second, so that they do not flicker."""
        seen = self._leader.push(points)
        people = [Person(live.track, {}) for live in seen]
        before, self._beliefs = self._beliefs, {}
        weight = min(1, self.radar.frame.period_s / SMOOTHING_S)
        for task, predictor in self._predictors.items():
            found = seen if predictor is self._leader else predictor.classify([p.track for p in people])
            for person, live in zip(people, found, strict=True):
                if live.probabilities is not None:
                    belief = before.get((task, person.track.id), live.probabilities)
                    belief = self._beliefs[task, person.track.id] = belief + weight * (
                        live.probabilities - belief
                    )
                    person.answers[task] = predictor.model.classes[belief.argmax()], float(belief.max())
        return people

    def views(self, board: Board) -> Iterator[View]:
        """Every frame is tracked. Predictions are skipped while newer frames wait, so the view never lags."""
        with threadpool_limits(1):  # threads cost more than they gain on one window
            for packet, place, arrived_s in board.arrivals():
                while self._leader.tracker.frames < place:
                    self._leader.add(NO_POINTS)
                points = packet_points([packet], self.radar)
                if board.stream.backlog:
                    self._leader.add(points)
                    continue
                people = self.push(points)
                yield View(place, points, people, time.perf_counter() - arrived_s, board.stream.counter.lost)
