"""Run folders: fitting a model so that it can be resumed, and never over different work."""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import reduce
from itertools import count
from operator import or_
from pathlib import Path
from typing import Any

from simradar.data.excerpts import Excerpt, describe
from simradar.data.overlap import Seen
from simradar.errors import InputError
from simradar.files import exclusive, write_text
from simradar.learn.augmentation import UNREAD
from simradar.learn.dataset import Dataset
from simradar.learn.enrolment.gallery import Gallery
from simradar.learn.fitting.invariance import samples_of
from simradar.learn.fitting.loop import Trainer
from simradar.learn.fitting.machine import Machine
from simradar.learn.fitting.settings import Training
from simradar.learn.inputs.windows import Windows
from simradar.learn.model import MODEL_FILE, READY_ACTIVITY, Card, Model
from simradar.learn.scores import NOBODY, Score
from simradar.learn.tensor_file import read_tensors
from simradar.progress import Progress
from simradar.radar import Radar
from simradar.settings import listed, unknown

RUNS = Path("runs")
CHECKPOINT_FILE, RESULTS_FILE, PREDICTIONS_FILE = "checkpoint.safetensors", "results.json", "predictions.csv"
RESULT_FILES = (RESULTS_FILE, PREDICTIONS_FILE, "report.html")


@dataclass(frozen=True, eq=False)
class Run:
    model: Model
    folder: Path | None  # None under torchrun, in all but the leading process
    results: dict[str, Any]  # plain values: what the folder's results.json holds

    def scored(self, score: Score, about: Mapping[str, Any]) -> Run:
        """With its test score and what is known `about` the test, saved with every window's prediction."""
        results = {**self.results, **about, "test": score.summary()}
        if self.folder:
            score.save_predictions(self.folder / PREDICTIONS_FILE)
            write_text(self.folder / RESULTS_FILE, json.dumps(results, indent=1))
        return Run(self.model, self.folder, results)


def fit(
    dataset: Dataset,
    training: Training,
    out: Path,
    start: Model | None = None,
    numbered: bool = False,
    progress: Progress | None = None,
) -> Run:
    """Train a network, from the weights of `start` if given.

    The same call finishes an interrupted run in `out`, or reuses a finished one. If `out` holds different
    work, it is refused, or with `numbered` the run goes beside it as `out-2`.
    """
    plan, machine = dataset.plan, Machine.find(training.device)
    classes, never_seen, kept = _classes(dataset, start)
    notes = list(dataset.notes)
    if training.frozen and not (start or plan.encoder):
        raise InputError(
            "`frozen` keeps the weights of a model to start from. Give --start, or leave it out."
        )
    for name in sorted(set(training.augmentation or ()) & UNREAD[plan.preprocessing.sees]):
        raise InputError(f"augmentation.{name} has no effect on the network {plan.network}. Leave it out.")
    for name in sorted(set(training.class_weights) - set(classes)):
        raise InputError(f"class_weights: {unknown('class', name, classes)}")
    if training.pose_weight and not any(signal.joints_m is not None for signal in dataset.train):
        raise InputError(
            "pose_weight needs the motion network, and recordings with a skeleton. Leave it out."
        )
    if start and Gallery.load(start).people:
        notes.append("Enrolled people stay with the old model. Enrol them again with the new one.")
    if set(kept) - {NOBODY}:
        training = training.changed(frozen=True)
        notes.append(f"Only the class layer was trained, so that the model still knows {listed(kept)}.")
    elif start and (dropped := sorted(set(start.classes) - set(classes))):
        only_pretrained = plan.task.enrols and "real" not in start.card.sources
        if not only_pretrained:
            notes.append(f"The new model lacks {listed(dropped)}. To keep them, add their recordings.")
    windows, validation = (
        Windows(signals, plan.preprocessing, plan.task, classes)
        for signals in (dataset.train, dataset.validation)
    )
    if not start and plan.encoder:
        start = plan.encoder
        notes.append(f"Began from the weights of {READY_ACTIVITY}. `--model points` begins from nothing.")
    card = _card(plan.network, windows, validation, training, start)
    with ExitStack() as held:
        folder = machine.from_leader(_claim(out, card.job, numbered, held) if machine.leads else out)
        own = folder if machine.leads else None
        if machine.from_leader((folder / MODEL_FILE).exists()):
            return Run(Model.load(folder), own, read_results(folder))
        trainer = Trainer(card, windows, validation, training, start)
        trained = replace(trainer.run(folder / CHECKPOINT_FILE, progress), folder=folder)
        results = {
            "format_version": 1,
            **card.model_dump(mode="json", include={"network", "task", "classes", "preprocessing"}),
            "never_seen": never_seen,
            "notes": notes,
            "training": training.model_dump(mode="json"),
            "device": f"{machine.processes} × {machine.device.type}",
            "data": describe(_excerpts(windows)),
            "windows": int(windows.present.sum()),
            "history": trainer.history,
        }
        if machine.leads:
            write_text(folder / RESULTS_FILE, json.dumps(results, indent=1))
            trained.save(folder)  # last, because it marks the run as finished
            (folder / CHECKPOINT_FILE).unlink(missing_ok=True)
    return Run(trained, own, results)


def read_results(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / RESULTS_FILE).read_bytes()))
    except FileNotFoundError, ValueError, TypeError:
        raise InputError(f"{folder / RESULTS_FILE}: missing or damaged. Train into another --out.") from None


def latest_runs(under: str | Path = RUNS) -> list[Path]:
    """The folders that hold a finished model, newest first. Controls are meant to fail, and are left out."""
    folders = [path.parent for path in Path(under).rglob(MODEL_FILE) if not _is_control(path.parent)]
    return sorted(folders, key=_last_trained, reverse=True)


def _last_trained(folder: Path) -> float:
    """A run that was reused has only its results written again."""
    return max(path.stat().st_mtime for name in (MODEL_FILE, RESULTS_FILE) for path in folder.glob(name))


def _is_control(folder: Path) -> bool:
    with suppress(InputError, KeyError):
        results = read_results(folder)
        return results["training"]["shuffle_labels"] or results["preprocessing"]["keep"] != "person"
    return False


def _classes(dataset: Dataset, start: Model | None) -> tuple[list[str], list[str], list[str]]:
    """The model's; those in whose windows nobody is seen; and those that only `start` knows."""
    plan = dataset.plan
    windows = Windows(dataset.train, plan.preprocessing, plan.task)
    shown = {windows.classes[label] for label in windows.labels[windows.present]}
    # A new class could take the place of one that has no window to defend it, so then none is kept.
    inherits = start and start.task == plan.task.name and not plan.task.enrols and shown <= set(start.classes)
    kept = set(start.classes) - shown if start and inherits else set()
    if not shown or len(shown | kept) < 2:
        raise InputError(
            f"{plan.task.name} needs at least two classes with {plan.preprocessing.window_s:g} s in which "
            f"someone is seen; found {listed(sorted(shown)) or 'none'}. Add labelled recordings, or shorten "
            "--window."
        )
    return sorted(shown | kept), sorted(set(windows.classes) - shown - kept), sorted(kept)


def _excerpts(*parts: Windows) -> list[Excerpt]:
    return list(dict.fromkeys(s.excerpt for windows in parts for s in windows.signals if s.excerpt))


def _card(
    network: str, windows: Windows, validation: Windows, training: Training, start: Model | None
) -> Card:
    excerpts = _excerpts(windows, validation)
    blank = Card(
        network=network,
        task=windows.task.name,
        classes=tuple(windows.classes),
        preprocessing=windows.preprocessing,
    )
    before = start.card if start else blank
    seen, seeds = before.trained_on | Seen.of(excerpts), [e.seed for e in excerpts if e.seed is not None]
    fits = {(excerpt.fitted_to, excerpt.fitted_marks) for excerpt in excerpts}
    card = blank.model_copy(
        update={
            "radars": tuple(sorted({*before.radars, *(e.radar.name for e in excerpts if e.radar)})),
            "radar": _main_radar(_excerpts(windows)) or before.radar,
            "sources": tuple(sorted({*before.sources, *(e.source for e in excerpts)})),
            "seed": min(seeds, default=None) if before.seed is None else before.seed,
            "knows_machines": before.knows_machines or _shows_machines(windows),
            "seen": seen.spans,
            "marks": seen.marks,
            "fitted_to": reduce(
                or_, (Seen(spans=spans, marks=marks) for spans, marks in fits), before.fitted_to
            ),
        }
    )
    signals, target = [*windows.signals, *validation.signals], windows.task.target
    used = [(s.excerpt and s.excerpt.fingerprint, s.start_s, s.checksum, s.label(target)) for s in signals]
    job = [card.model_dump(), training.model_dump(exclude={"device"}), used, before.job]
    return card.model_copy(update={"job": hashlib.sha256(json.dumps(job).encode()).hexdigest()[:20]})


def _shows_machines(windows: Windows) -> bool:
    return any(sum(w.shows_machine for w in sample) > len(sample) / 10 for sample in samples_of(windows))


def _main_radar(excerpts: Sequence[Excerpt]) -> Radar | None:
    """That of most real recordings; else the one that was simulated, before each session varied it."""
    known = [excerpt for excerpt in excerpts if excerpt.radar]
    if real := Counter(excerpt.radar for excerpt in known if not excerpt.synthetic):
        return real.most_common(1)[0][0]
    if not known:
        return None
    planned = (known[0].load().recipe or {}).get("settings", {}).get("radar")
    return Radar.checked(planned) if planned else known[0].radar


def _claim(out: Path, job: str, numbered: bool, held: ExitStack) -> Path:
    """Lock a folder that holds none of a run's files, or this same job."""
    for number in count(1):
        folder = out.with_name(f"{out.name}-{number}") if number > 1 else out
        with ExitStack() as trying:
            trying.enter_context(exclusive(folder))
            stored = [path for name in (MODEL_FILE, CHECKPOINT_FILE) if (path := folder / name).exists()]
            taken = [name for name in RESULT_FILES if (folder / name).exists()]
            if (not stored and not taken) or (stored and read_tensors(stored[0])[1].get("job") == job):
                held.push(trying.pop_all())
                return folder
        if not numbered:
            break
    holds = "a run with other data or settings" if stored else f"a {taken[0]} that training would replace"
    raise InputError(f"{out}: holds {holds}. Use another --out.")
