"""How many falls a model finds in bedrooms, how soon, and how often it is wrong."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import joblib
import numpy as np
from threadpoolctl import threadpool_limits

from simradar.data.excerpts import Data, Excerpt, catalogue
from simradar.data.recording import Recording
from simradar.errors import InputError
from simradar.learn.event_scores import PROMPT_S, EventScore, Outcome
from simradar.learn.events import Event
from simradar.learn.following import events_of, follow
from simradar.learn.live import LivePredictor
from simradar.learn.model import Model
from simradar.learn.predict import predict
from simradar.learn.predictor import Predictor
from simradar.progress import Progress, Stages
from simradar.radar import Radar
from simradar.synth.generation import generate
from simradar.synth.recipe import Recipe

# A preset with a wide view up and down, its height in m and its tilt in degrees.
MOUNTS = {"wall": ("iwr6843-aop", 2.0, -15.0), "ceiling": ("iwr6843-ods", 2.6, -90.0)}
FALL = "fall"
FALL_S, DAILY_S = 12.0, 300.0
VISIBLE_SHARE = 0.5  # of a fall's frames have a point on the person


@dataclass(frozen=True)
class Fall:
    outcome: Outcome
    visible: bool

    @property
    def prompt(self) -> bool:
        return self.outcome.delay_s is not None and self.outcome.delay_s <= PROMPT_S


@dataclass(frozen=True)
class Watched:
    """What one recording gave."""

    falls: list[Fall]
    false_alarms: int
    hours: float


def bedrooms(mount: str, seed: int) -> Recipe:
    """Each person, from fit to frail, has a room of their own."""
    preset, height_m, tilt_deg = MOUNTS[mount]
    radar = Radar.load(preset).changed(frame={"period_s": 0.1}).mounted(height_m, tilt_deg)
    settings = {"radars": [radar], "room": {"preset": "bedroom"}, "frailty": (0, 1), "recordings": 1}
    return Recipe.checked(settings | {"seed": seed})


def recordings_of(
    recipe: Recipe, falls: int, hours: float, out: Path, jobs: int | None, stages: Stages
) -> Sequence[list[Path]]:
    """The recordings of falls and those of daily life. What `out` already holds is not made again."""
    sizes = {FALL: (falls, FALL_S), "daily": (max(1, round(hours * 3600 / DAILY_S)), DAILY_S)}
    made = []
    for name, (subjects, seconds) in sizes.items():
        part = recipe.changed(activities=[name], subjects=subjects, seconds=seconds)
        with stages(f"Simulating {out / name}") as progress:
            made.append(generate(part, out=out / name, jobs=jobs, progress=progress))
    return made


def check_unseen(model: Model, seed: int) -> None:
    if FALL not in model.card.events:
        raise InputError(
            "this model has no event `fall`. Train one as docs/falls.md shows, or use ready:activity."
        )
    if model.card.seed == seed:
        raise InputError(
            f"this model was trained on the people and rooms of seed {seed}. Give another --seed."
        )


def filed_events(model: Model, excerpt: Excerpt) -> list[Event]:
    """As `predict` and `evaluate` give them, from tracks that were made with hindsight."""
    ((_, everyone),) = follow(Predictor(model), [excerpt])
    return events_of(everyone)


def streamed_events(model: Model, recording: Recording) -> list[Event]:
    """As `hil live` gives them, from the past alone. To save time, it asks only when a window ends."""
    live = LivePredictor(model, recording.frame_rate_hz, recording.mount, radar=recording.radar)
    hop, events = round(model.preprocessing.hop_s * recording.frame_rate_hz), list[Event]()
    for frame in range(recording.frames):
        if (frame + 1) % hop:
            live.add(recording.frame_points(frame))
        else:
            events += [
                event for person in live.push(recording.frame_points(frame)) for event in person.events
            ]
    return events + live.finish()


def is_visible(recording: Recording, outcome: Outcome) -> bool:
    """Whether the radar shows it at all, by the simulator's truth and whatever any model makes of it."""
    fall = recording.cut(
        *(round(time_s * recording.frame_rate_hz) for time_s in (outcome.start_s, outcome.end_s))
    )
    return len(np.unique(fall.point_frames[fall.point_owner == 0])) >= VISIBLE_SHARE * fall.frames


def watched(model: Model, excerpt: Excerpt, live: bool) -> Watched:
    recording, score = excerpt.load(), EventScore([FALL])
    with threadpool_limits(1):
        events = streamed_events(model, recording) if live else filed_events(model, excerpt)
    score.add(excerpt, [event for event in events if event.activity == FALL])
    falls = [Fall(outcome, is_visible(recording, outcome)) for outcome in score.outcomes]
    return Watched(falls, len(score.false_alarms), score.hours)


def watch(
    model: Model, data: Data, live: bool, jobs: int | None, progress: Progress | None = None
) -> list[Watched]:
    excerpts, results = catalogue(data), []
    run = joblib.Parallel(jobs or joblib.cpu_count(), return_as="generator")
    for result in run(joblib.delayed(watched)(model, excerpt, live) for excerpt in excerpts):
        results.append(result)
        if progress:
            progress(len(results), len(excerpts))
    return results


def bedroom_figures(of_falls: Sequence[Watched], of_daily: Sequence[Watched]) -> dict[str, str]:
    falls = [fall for result in of_falls for fall in result.falls]
    visible = [fall for fall in falls if fall.visible]
    delays_s = [fall.outcome.delay_s for fall in visible if fall.outcome.delay_s is not None]
    false, hours = sum(result.false_alarms for result in of_daily), sum(result.hours for result in of_daily)
    return {
        "visible falls": _share(len(visible), len(falls)),
        f"of those, found within {PROMPT_S:g} s": _share(sum(fall.prompt for fall in visible), len(visible)),
        "of those, found at all": _share(len(delays_s), len(visible)),
        "median delay": f"{np.median(delays_s):+.1f} s" if delays_s else "",
        "of all falls, found": _share(sum(fall.outcome.found for fall in falls), len(falls)),
        "falls given twice, or at the wrong time": str(sum(result.false_alarms for result in of_falls)),
        "false alarms in daily life": f"{false} in {hours:.2g} h",
        "false alarms in 10 hours": f"{10 * false / hours:.1f}",
    }


def clip_figures(model: Model, clips: Data) -> dict[str, str]:
    """For real clips that are labelled as a whole, and too short for a stream to settle."""
    excerpts = [excerpt for excerpt in catalogue(clips) if excerpt.activities]
    alarmed = {
        event["recording"] for event in predict(model, excerpts)["events"] if event["activity"] == FALL
    }
    falls, others = (
        [e.name in alarmed for e in excerpts if (FALL in e.activities) == is_fall] for is_fall in (1, 0)
    )
    return {
        "falls found": _share(sum(falls), len(falls)),
        "other clips that raise a fall": _share(sum(others), len(others)),
    }


def _share(count: int, total: int) -> str:
    return f"{count} of {total}" + (f" ({count / total:.1%})" if total else "")
