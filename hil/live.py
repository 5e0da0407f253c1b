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

    def views(self, board: Board) -> Iterator[View]:
        """Every frame is tracked. Predictions are skipped while newer frames wait, so the view never lags."""
        leader, *others = self._predictors.values()
        with threadpool_limits(1):  # threads cost more than they gain on one window
            for packet, place, arrived_s in board.arrivals():
                while leader.tracker.frames < place:
                    leader.add(NO_POINTS)
                points = packet_points([packet], self.radar)
                if board.stream.backlog:
                    leader.add(points)
                    continue
                seen = leader.push(points)
                tracks = [person.track for person in seen]
                people = [Person(track, {}) for track in tracks]
                for task, found in zip(
                    self._predictors, [seen, *(p.classify(tracks) for p in others)], strict=True
                ):
                    for person, live in zip(people, found, strict=True):
                        if live.label:
                            person.answers[task] = live.label, live.confidence
                yield View(place, points, people, time.perf_counter() - arrived_s, board.stream.counter.lost)
