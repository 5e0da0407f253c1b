"""Do the models recognise what the person was asked to do, and do they keep up with the board?"""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from hil.checks.findings import Finding
from hil.checks.link import Run
from hil.checks.model_choice import trained_elsewhere
from hil.checks.steps import is_fall
from hil.emulator.routine import as_asked
from simradar.data.excerpts import Excerpt, catalogue, with_one_name_each
from simradar.data.recording import EMPTY
from simradar.data.store import read_header
from simradar.learn.evaluate import scored
from simradar.learn.event_scores import EventScore
from simradar.learn.inputs.labelling import labelled_signals
from simradar.learn.inputs.windows import Windows
from simradar.learn.live import LivePredictor
from simradar.learn.model import Model
from simradar.learn.predictor import Predictor
from simradar.learn.scores import NOBODY, Score
from simradar.learn.tasks import task_named
from simradar.radar import Radar
from simradar.synth.in_memory import simulate
from simradar.synth.plan import DEFAULT_ACTIVITIES
from simradar.ti.points import packet_points
from simradar.tracking.people import People, people_in

MIN_BALANCED_ACCURACY = 0.7
MIN_CLASS_ACCURACY = 0.5
MIN_EVENT_RECALL = 0.5
MAX_SAME_ANSWER_SHARE = 0.5
MAX_FALSE_PERSON_SHARE = 0.2
TIMED_PREDICTIONS = 200
GAITS = DEFAULT_ACTIVITIES["points"]


@dataclass(frozen=True)
class ModelResult:
    findings: list[Finding]
    score: Score | None = None
    latency_ms: dict[str, float] | None = None


def check_model(model: Model, radar: Radar, recordings: Sequence[Path], runs: Sequence[Run]) -> ModelResult:
    empty = [path for path in recordings if read_header(path).activity == EMPTY]
    if model.tells_people:
        recordings = [path for path in recordings if read_header(path).activity in ("walk", EMPTY)]
    else:  # those after the first person only walk
        subjects = [read_header(path).subject for path in recordings if path not in empty]
        recordings = [
            path for path in recordings if path in empty or read_header(path).subject == subjects[0]
        ]
    predictor = Predictor(model, enrolled=False)
    excerpts = with_one_name_each(catalogue(recordings), model.classes) if recordings else []
    # The labels around an event say when it was asked for, which is too rough to score windows by.
    lasting = [excerpt for excerpt in excerpts if len(excerpt.episodes) == 1]
    score = scored(predictor, _windows(model, lasting, model.classes), excerpts)
    asked = score.events.outcomes if score.events else []
    if not score.windows and not asked:
        needed = f"{model.preprocessing.window_s:g} s of {', '.join(model.classes[:12])}"
        advice = " walking. Say who walks with --subject" if model.tells_people else ""
        return ModelResult(
            [Finding("accuracy", False, f"nothing to score: the model needs {needed}{advice}")]
        )
    findings = [*_accuracy(score), *(_events(score.events) if score.events else ())]
    if other := trained_elsewhere(model, radar):
        findings.append(Finding("radar", None, other))
    findings += map(_sees_nobody, people_in(empty, empty))
    if len(score.per_class) == 1 and not asked:
        findings.append(_tells_apart(model, radar, *score.per_class))
    latency_ms = measure_latency_ms(model, radar, runs)
    if latency_ms:
        period_ms = 1e3 * radar.frame.period_s
        detail = "median {median:.1f} ms, 99th percentile {p99:.1f} ms; ".format(**latency_ms)
        detail += f"the median within the frame period of {period_ms:.0f} ms"
        findings.append(Finding("latency", latency_ms["median"] < period_ms, detail))
    return ModelResult(findings, score, latency_ms)


def _accuracy(score: Score) -> Iterator[Finding]:
    if not score.windows:
        return
    worst = min(score.per_class, key=score.per_class.__getitem__)
    unseen = np.mean([prediction.predicted == NOBODY for prediction in score.predictions])
    yield Finding(
        "balanced accuracy",
        score.balanced_accuracy >= MIN_BALANCED_ACCURACY,
        f"{score.balanced_accuracy:.0%} over {score.windows} windows; at least {MIN_BALANCED_ACCURACY:.0%}"
        + (f". Nobody was seen in {unseen:.0%} of them" if unseen else ""),
    )
    yield Finding(
        "worst class",
        score.per_class[worst] >= MIN_CLASS_ACCURACY,
        f"{worst}, {score.per_class[worst]:.0%}; at least {MIN_CLASS_ACCURACY:.0%}",
    )


def _events(score: EventScore) -> Iterator[Finding]:
    """A fall is held to more than the other events: none may be missed, and none invented."""
    for name, falls, least in (("events", False, MIN_EVENT_RECALL), ("falls", True, 1.0)):
        if asked := [outcome for outcome in score.outcomes if is_fall(outcome.activity) == falls]:
            missed = [outcome.activity for outcome in asked if not outcome.found]
            found = len(asked) - len(missed)
            detail = f"{found} of {len(asked)} found" + f", and not {', '.join(missed)}" * bool(missed)
            yield Finding(name, found >= least * len(asked), f"{detail}; at least {least:.0%}")
    unasked = Counter(event.activity for _, event in score.false_alarms)
    if any(map(is_fall, score.names)):
        false = sum(unasked.pop(name, 0) for name in score.names if is_fall(name))
        yield Finding("false falls", not false, f"{false} in {3600 * score.hours:.0f} s; none is allowed")
    if unasked:
        yield Finding(
            "not asked for", None, ", ".join(f"{name} ({count})" for name, count in unasked.items())
        )


def _windows(model: Model, excerpts: Sequence[Excerpt], classes: Sequence[str] | None) -> Windows:
    preprocessing = model.preprocessing
    signals = labelled_signals(excerpts, preprocessing)
    return Windows(signals, preprocessing, task_named(model.task), classes, preprocessing.hop_s)


def _sees_nobody(room: People) -> Finding:
    """If something in the empty room passes for a person, a right answer may have been about that thing."""
    share = float(np.mean(room.person.point_counts > 0)) if room.person else 0.0
    detail = f"someone is seen in {share:.0%} of its frames; at most {MAX_FALSE_PERSON_SHARE:.0%}"
    passed = share <= MAX_FALSE_PERSON_SHARE
    return Finding(
        "empty room", passed, detail + ("" if passed else ". Leave sooner, and stop fans and curtains")
    )


def _tells_apart(model: Model, radar: Radar, label: str) -> Finding:
    """With one class recorded, a model that always gives that answer would score 100%."""
    if model.tells_people:
        return Finding("other people", None, "only one walked, so telling people apart was not tested")
    seconds = 3 * model.preprocessing.window_s
    others = [a for a in GAITS if a != label and a in model.classes] or [a for a in GAITS if a != label]
    recipe = as_asked(radar).changed(seconds=seconds)
    recordings = [simulate(radar, other, subject, recipe=recipe) for other in others for subject in range(3)]
    predictions = (
        Predictor(model, enrolled=False).score(_windows(model, catalogue(recordings), None)).predictions
    )
    answers = [prediction.predicted for prediction in predictions if prediction.predicted != NOBODY]
    share = answers.count(label) / max(1, len(answers))
    return Finding(
        "other activities",
        share <= MAX_SAME_ANSWER_SHARE,
        f"{share:.0%} of simulated {', '.join(others)} is also called {label}; "
        f"at most {MAX_SAME_ANSWER_SHARE:.0%}",
    )


def measure_latency_ms(model: Model, radar: Radar, runs: Sequence[Run]) -> dict[str, float] | None:
    """From a packet to its prediction, as `hil live` does it, over the frames that end a window."""
    seconds: list[float] = []
    with threadpool_limits(1):
        for run in runs:
            predictor = LivePredictor(model, radar.frame_rate_hz, radar.mount, radar=radar)
            for frame, arrival in enumerate(run):
                start = time.perf_counter()
                people = predictor.push(packet_points([arrival.packet], radar))
                if any(p.window and p.window.end_s * radar.frame_rate_hz > frame + 0.5 for p in people):
                    seconds.append(time.perf_counter() - start)
            if len(seconds) >= TIMED_PREDICTIONS:
                break
    if not seconds:
        return None
    return dict(zip(("median", "p99"), (1e3 * np.quantile(seconds, [0.5, 0.99])).tolist(), strict=True))
