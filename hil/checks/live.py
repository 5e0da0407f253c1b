"""Everyone in front of the board, with what they are doing and who they are, frame by frame."""

import math
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from hil.device.board import Board
from simradar.learn.enrolment.gallery import Gallery
from simradar.learn.events import Event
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
    events: list[Event] = field(default_factory=list)  # those recognised in this frame, which come only once


@dataclass(frozen=True)
class View:
    frame: int
    points: NDArray[np.float32]
    people: list[Sighting]
    latency_s: float  # from the packet's last byte
    lost_frames: int

    @property
    def events(self) -> list[Event]:
        return [event for person in self.people for event in person.events]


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
                sighting = seen.setdefault(person.track.id, Sighting(person.track, {}))
                sighting.events.extend(person.events)
                if person.label:
                    sighting.answers[task] = person.label, person.confidence
        things = {track for predictor in self._predictors.values() for track in predictor.things}
        return [sighting for track, sighting in seen.items() if track not in things]

    @property
    def events(self) -> list[str]:
        """The names of those that it can give."""
        return [name for live in self._predictors.values() for name in live.predictor.events]

    def finish(self) -> list[Event]:
        """The events that are still to be given when the stream ends, such as a fall in its last second."""
        tracks, frames = self._tracker.tracks(), self._tracker.frames
        return [event for live in self._predictors.values() for event in live.finish(tracks, frames)]

    def views(self, board: Board, frames: float = math.inf) -> Iterator[View]:
        """Every frame is tracked. Predictions wait while newer frames do, so the view never lags."""
        with threadpool_limits(1):  # threads cost more than they gain on one window
            for packet, place, arrived_s in board.arrivals():
                if place >= frames:
                    return
                while self._tracker.frames < place:
                    self._tracker.add(NO_POINTS)
                points = packet_points([packet], self.radar)
                if board.stream.backlog:
                    self._tracker.add(points)
                    continue
                people = self.push(points)
                yield View(place, points, people, time.perf_counter() - arrived_s, board.stream.counter.lost)
