"""Run folders: fitting a model so that it can be resumed, and never over different work."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from simradar.data.excerpts import Excerpt, Task, describe
from simradar.errors import InputError
from simradar.files import exclusive, write_text
from simradar.learn.fitting.loop import Trainer
from simradar.learn.fitting.machine import Machine
from simradar.learn.fitting.settings import Training
from simradar.learn.inputs.labelling import Clip, Progress
from simradar.learn.inputs.preprocessing import Preprocessing
from simradar.learn.inputs.windows import Windows
from simradar.learn.model import MODEL_FILE, Card, Model
from simradar.learn.networks import network_named
from simradar.learn.scores import Score
from simradar.learn.tensor_file import read_tensors
from simradar.radar import Radar

RUNS = Path("runs")
CHECKPOINT_FILE, RESULTS_FILE, PREDICTIONS_FILE = "checkpoint.safetensors", "results.json", "predictions.csv"


@dataclass(frozen=True, eq=False)
class Run:
    model: Model
    folder: Path | None  # None if nothing was saved
    results: dict[str, Any]  # plain values: what the folder's results.json holds

    def scored(self, score: Score, **more: Any) -> "Run":
        """With its test score, which is saved with every window's prediction."""
        results = self.results | more | {"test": score.summary()}
        if self.folder:
            score.save_predictions(self.folder / PREDICTIONS_FILE)
            write_text(self.folder / RESULTS_FILE, json.dumps(results, indent=1))
        return Run(self.model, self.folder, results)


def fit(
    clips: Sequence[Clip],
    preprocessing: Preprocessing,
    *,
    task: Task = "activity",
    model: str = "points",
    validation: Sequence[Clip] = (),
    training: Training | None = None,
    start: Model | None = None,
    out: str | Path | None = None,
    numbered: bool = False,
    progress: Progress | None = None,
) -> Run:
    """Train on prepared clips, from the weights of `start` if given.

    The same call finishes an interrupted run in `out`, or reuses a finished one. If `out` holds different
    work, it is refused, or with `numbered` the run goes beside it as `out-2`.
    """
    training, machine = training or Training(), Machine.find((training or Training()).device)
    if network_named(model).sees != preprocessing.sees:
        raise InputError(
            f"{model} needs {network_named(model).sees}, and these clips hold {preprocessing.sees}."
        )
    if start and (start.card.network, start.preprocessing) != (model, preprocessing):
        raise InputError(f"fine-tuning must keep the model ({start.card.network}) and its preprocessing.")
    windows = Windows(clips, preprocessing, task)
    classes = [windows.classes[label] for label in sorted(set(windows.labels[windows.present]))]
    if len(classes) < 2:
        raise InputError(
            f"{task} needs at least two classes with {preprocessing.window_s:g} s in which someone is seen; "
            f"found {', '.join(classes) or 'none'}. Add labelled recordings, or shorten --window."
        )
    never_seen = sorted({clip.label(task) for clip in clips} - {"", *classes})
    windows = Windows(clips, preprocessing, task, classes)
    card = _card(windows, validation, model, training, start)
    with ExitStack() as held:
        folder = _claim(Path(out), card.job, numbered, held) if out and machine.leads else None
        folder = machine.from_leader(folder)
        if folder and machine.from_leader((folder / MODEL_FILE).exists()):
            return Run(Model.load(folder), folder if machine.leads else None, read_results(folder))
        trainer = Trainer(card, windows, Windows(validation, preprocessing, task, classes), training, start)
        trained = trainer.run(folder / CHECKPOINT_FILE if folder else None, progress)
        results = {
            "format_version": 1,
            **card.model_dump(mode="json", include={"network", "task", "classes", "preprocessing"}),
            "never_seen": never_seen,
            "training": training.model_dump(mode="json"),
            "device": f"{machine.processes} × {machine.device.type}",
            "data": describe({clip.excerpt for clip in windows.clips}),
            "windows": int(windows.present.sum()),
            "history": trainer.history,
        }
        if folder and machine.leads:
            write_text(folder / RESULTS_FILE, json.dumps(results, indent=1))
            trained.save(folder)  # last, because it marks the run as finished
            (folder / CHECKPOINT_FILE).unlink(missing_ok=True)
    return Run(trained, folder if machine.leads else None, results)


def read_results(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / RESULTS_FILE).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        raise InputError(
            f"{folder / RESULTS_FILE}: missing or damaged. Delete {folder} and train again."
        ) from None


def latest_runs(under: str | Path = RUNS) -> list[Path]:
    """The folders that hold a finished model, newest first."""
    models = sorted(Path(under).rglob(MODEL_FILE), key=lambda path: path.stat().st_mtime, reverse=True)
    return [path.parent for path in models]


def _card(
    windows: Windows, validation: Sequence[Clip], network: str, training: Training, start: Model | None
) -> Card:
    clips = list(dict.fromkeys(windows.clips))
    excerpts = {clip.excerpt for clip in [*clips, *validation]}
    before = start.card if start else None
    card = Card(
        network=network,
        task=windows.task,
        classes=tuple(windows.classes),
        preprocessing=windows.preprocessing,
        radars=_merged(before and before.radars, (e.radar.name for e in excerpts if e.radar)),
        radar=_main_radar([clip.excerpt for clip in clips]) or (before.radar if before else None),
        sources=_merged(before and before.sources, (e.source or "real" for e in excerpts)),
        seen=_merged(before and before.seen, ((e.fingerprint, e.start, e.stop) for e in excerpts)),
    )
    used = [(c.excerpt.fingerprint, c.start, c.stop, c.label(windows.task)) for c in [*clips, *validation]]
    job = [card.model_dump(), training.model_dump(exclude={"device"}), used, before and before.job]
    return card.model_copy(update={"job": hashlib.sha256(json.dumps(job).encode()).hexdigest()[:20]})


def _main_radar(excerpts: Sequence[Excerpt]) -> Radar | None:
    """That of most real recordings; else the one that was simulated, before each session varied it."""
    known = [excerpt for excerpt in excerpts if excerpt.radar]
    if real := Counter(excerpt.radar for excerpt in known if not excerpt.synthetic):
        return real.most_common(1)[0][0]
    if not known:
        return None
    planned = (known[0].load().recipe or {}).get("settings", {}).get("radar")
    return Radar.checked(planned) if planned else known[0].radar


def _merged(earlier: Any, new: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(sorted({*(earlier or ()), *new}))


def _claim(out: Path, job: str, numbered: bool, held: ExitStack) -> Path:
    """Lock a folder that is free, or holds this same job."""
    for number in count(1):
        folder = out.with_name(f"{out.name}-{number}") if number > 1 else out
        with ExitStack() as trying:
            trying.enter_context(exclusive(folder))
            stored = [path for name in (MODEL_FILE, CHECKPOINT_FILE) if (path := folder / name).exists()]
            free = not stored and not (folder / RESULTS_FILE).exists()
            if free or (stored and read_tensors(stored[0])[1].get("job") == job):
                held.push(trying.pop_all())
                return folder
        if not numbered:
            break
    raise InputError(f"{out}: holds a run with other data or settings. Use another --out, or delete it.")
