"""The events that a predictor gives, set against those that are labelled."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from simradar.data.excerpts import Episode, Excerpt
from simradar.learn.events import Event

LATEST_S = 5.0  # after an event's end, a report of it still counts
PROMPT_S = 2.0
SHOWN_S = 1.0  # of an event that a recording cuts off must be in it, or it is neither owed nor false


@dataclass(frozen=True)
class Outcome:
    """One labelled event. Times are from the recording's start."""

    recording: str
    activity: str
    start_s: float
    end_s: float
    found: bool
    delay_s: float | None  # from its end to the report; None if it was missed, or its time is not labelled


@dataclass
class EventScore:
    names: Sequence[str]
    hours: float = 0.0
    outcomes: list[Outcome] = field(default_factory=list)
    false_alarms: list[tuple[str, Event]] = field(default_factory=list)  # each with its recording

    def add(self, excerpt: Excerpt, events: Sequence[Event]) -> None:
        """An excerpt's events, in their order and timed from its start. Frames without a label prove nothing.

        Each labelled event takes one report, so a second one is a false alarm. A recording that is labelled
        with an event as a whole holds one, at a time that is not known.
        """
        rate_hz, left = excerpt.frame_rate_hz, list(events)
        episodes_of = Counter(episode.person for episode in excerpt.episodes)

        def report_of(episode: Episode) -> Event | None:
            start_s, end_s = ((frame - excerpt.start) / rate_hz for frame in (episode.start, episode.stop))
            fitting = (e for e in left if e.activity == episode.activity)
            return next((e for e in fitting if start_s <= e.end_s <= end_s + LATEST_S), None)

        for episode in sorted(
            (e for e in excerpt.episodes if e.activity in self.names), key=lambda e: e.start
        ):
            if report := report_of(episode):
                left.remove(report)
            timed, start_s, end_s = (
                episodes_of[episode.person] > 1,
                episode.start / rate_hz,
                episode.stop / rate_hz,
            )
            cut_off = episode.start == excerpt.start or episode.stop == excerpt.stop
            if not (cut_off and end_s - start_s < SHOWN_S if timed else not excerpt.whole):
                delay_s = excerpt.start / rate_hz + report.end_s - end_s if report and timed else None
                self.outcomes.append(
                    Outcome(excerpt.name, episode.activity, start_s, end_s, bool(report), delay_s)
                )
        labelled = np.zeros(excerpt.stop - excerpt.start, bool)
        for episode in excerpt.episodes:
            labelled[episode.start - excerpt.start : episode.stop - excerpt.start] |= bool(episode.activity)
        self.hours += float(labelled.sum()) / rate_hz / 3600
        self.false_alarms += [
            (excerpt.name, event)
            for event in left
            if labelled[min(len(labelled), round(event.end_s * rate_hz)) - 1]
        ]

    def summary(self) -> dict[str, dict[str, Any]]:
        """Plain values for each event. What could not be measured is None."""
        summary = {}
        for name in self.names:
            own = [outcome for outcome in self.outcomes if outcome.activity == name]
            delays_s = [outcome.delay_s for outcome in own if outcome.delay_s is not None]
            found, false = sum(o.found for o in own), sum(e.activity == name for _, e in self.false_alarms)
            summary[name] = {
                "labelled": len(own),
                "found": found,
                "recall": found / len(own) if own else None,
                "false_alarms": false,
                "hours": self.hours,
                "false_alarms_per_hour": false / self.hours if self.hours else None,
                "delay_s": float(np.median(delays_s)) if delays_s else None,
                "late": sum(delay_s > PROMPT_S for delay_s in delays_s),
            }
        return summary
