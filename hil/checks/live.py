"""Everyone in front of the board, with what they are doing and who they are, frame by frame."""

import time
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from hil.device.board import Board
from simradar.learn.enrolment import Gallery, Match, signatures, walking
from simradar.learn.live import LivePerson, LivePredictor
from simradar.learn.model import Model
from simradar.learn.predictor import HOP_S
from simradar.radar import Radar
from simradar.ti.points import packet_points
from simradar.tracking.tracks import Track

SMOOTHING_S = 1.0
NAME_WINDOWS = 30
NO_POINTS = np.empty((0, 5), np.float32)

Answer = tuple[str, float]  # a label and its confidence


@dataclass(frozen=True)
class Person:
    track: Track
    answers: dict[str, Answer]  # by task, once a window has passed


@dataclass(frozen=True)
class View:
    frame: int
    points: NDArray[np.float32]
    people: list[Person]
    latency_s: float  # from the packet's last byte
    lost_frames: int


class Classes:
    """A model's own classes, averaged over about a second so that they do not flicker."""

    def __init__(self, predictor: LivePredictor) -> None:
        self.predictor = predictor
        self._beliefs: dict[int, NDArray[np.float32]] = {}

    def answers(self, people: list[LivePerson]) -> dict[int, Answer]:
        weight = min(1, 1 / (SMOOTHING_S * self.predictor.tracker.frame_rate_hz))
        self._beliefs = {
            person.track.id: weight * now + (1 - weight) * self._beliefs.get(person.track.id, now)
            for person in people
            if (now := person.probabilities) is not None
        }
        classes = self.predictor.model.classes
        return {id_: (classes[belief.argmax()], float(belief.max())) for id_, belief in self._beliefs.items()}


class Names:
    """The people enrolled with a model, or unknown, from each track's latest walking."""

    def __init__(self, predictor: LivePredictor, gallery: Gallery) -> None:
        self.predictor, self.gallery = predictor, gallery
        self._walks: dict[int, deque[tuple[int, NDArray[np.float32]]]] = {}  # frames and their signatures

    def answers(self, people: list[LivePerson]) -> dict[int, Answer]:
        model, answers = self.predictor.model, {}
        self._walks = {p.track.id: self._walks.get(p.track.id, deque(maxlen=NAME_WINDOWS)) for p in people}
        for person in people:
            track, walk = person.track, self._walks[person.track.id]
            is_due = not walk or track.stop_frame - walk[-1][0] >= HOP_S * track.frame_rate_hz
            if is_due and person.window and walking(model, [person.window]):
                walk.append((track.stop_frame, signatures(model, [person.window])[0]))
            if walk:
                seconds = model.preprocessing.window_s + HOP_S * (len(walk) - 1)
                match = Match(self.gallery.distances(np.array([row for _, row in walk]), seconds))
                answers[track.id] = match.name, match.confidence
        return answers


class Watcher:
    """One tracker, shared by one model of each task. `models` are keyed by their run folders."""

    def __init__(self, radar: Radar, models: Mapping[str, Model]) -> None:
        self.radar = radar
        self._judges: dict[str, Classes | Names] = {}
        galleries = {run: Gallery.load(run, model) for run, model in models.items()}
        for run in sorted(models, key=lambda run: not galleries[run].people):
            if (task := models[run].task) not in self._judges:
                predictor, gallery = (
                    LivePredictor(models[run], radar.frame_rate_hz, radar.mount),
                    galleries[run],
                )
                self._judges[task] = Names(predictor, gallery) if gallery.people else Classes(predictor)
        self._leader = next(iter(self._judges.values())).predictor

    def push(self, points: NDArray[np.float32]) -> list[Person]:
        """Take the next frame, and give everyone in view."""
        seen = self._leader.push(points)
        tracks = [person.track for person in seen]
        by_task = {
            task: judge.answers(seen if judge.predictor is self._leader else judge.predictor.classify(tracks))
            for task, judge in sorted(self._judges.items())
        }
        return [
            Person(
                track, {task: answers[track.id] for task, answers in by_task.items() if track.id in answers}
            )
            for track in tracks
        ]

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
