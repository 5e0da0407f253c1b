"""Real data alone, synthetic alone and both together, scored on the same real windows."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

from simradar.data.excerpts import Data, Excerpt, Task, catalogue, classes_of, describe
from simradar.data.splits import GAP_S, Split, split
from simradar.errors import InputError
from simradar.files import exclusive, write_text
from simradar.learn.fitting.runs import RESULTS_FILE, Run, fit
from simradar.learn.fitting.settings import Training
from simradar.learn.inputs.labelling import Clip, prepare, within_budget
from simradar.learn.inputs.preprocessing import Preprocessing
from simradar.learn.inputs.windows import Windows
from simradar.learn.model import Model
from simradar.learn.networks import network_named
from simradar.learn.train import (
    Stages,
    controls,
    default_network,
    default_task,
    evaluate,
    labelled,
    quietly,
    train,
)
from simradar.report.training import interval_text, tested_on, write_training_report
from simradar.settings import unknown

ARMS = ("real", "synthetic", "mixed")
MIXINGS = ("finetune", "ratio")
Mixing = Literal["finetune", "ratio"]
FINE_TUNING_RATE, FINE_TUNING_LENGTH = 0.3, 0.3  # as shares of those from scratch
ENROLLING_RATE, ENROLLING_EPOCHS = 0.02, 15


@dataclass(frozen=True, eq=False)
class MixedStudy:
    """Prepared once, and run for any number of seeds and budgets."""

    task: Task
    model: str
    preprocessing: Preprocessing
    real: Split
    synthetic: Split
    test: Data | None  # None holds out a part of `real`
    stages: Stages

    @classmethod
    def prepare(
        cls,
        synthetic: Data,
        real: Data,
        test: Data | None = None,
        *,
        task: Task = "activity",
        model: str | None = None,
        window_s: float | None = None,
        stages: Stages = quietly,
    ) -> Self:
        """`test` is first opened when every arm has been trained."""
        real, synthetic = labelled(real, task), labelled(synthetic, task)
        model = model or default_network(real, task)
        preprocessing = Preprocessing.matching([*real, *synthetic], network_named(model).sees, task, window_s)
        real, synthetic = preprocessing.usable(real), preprocessing.usable(synthetic)
        real_parts = split(real, task, "auto" if test is None else "none", preprocessing.window_s)
        if test is None and not real_parts.test:
            raise InputError(
                f"{real[0].name}: too little real data to hold some out. Add more, or give --test."
            )
        # Knowing the training people again says little about an embedding, so none of them is held out.
        whole = Split("none", synthetic, [], [])
        synthetic_parts = (
            whole if task == "identity" else split(synthetic, task, "none", preprocessing.window_s)
        )
        return cls(task, model, preprocessing, real_parts, synthetic_parts, test, stages)

    @cached_property
    def classes(self) -> list[str]:
        """Those of the three-way table."""
        real = classes_of(self.real.train, self.task)
        if self.task == "identity":
            return real
        synthetic = classes_of(self.synthetic.train, self.task)
        if len(shared := sorted(set(real) & set(synthetic))) < 2:
            raise InputError(
                f"real ({', '.join(real)}) and synthetic ({', '.join(synthetic)}) recordings need two "
                "activities in common. Name the real ones as the simulator does, or generate others."
            )
        return shared

    @cached_property
    def real_clips(self) -> tuple[list[Clip], list[Clip]]:
        """Training and validation."""
        return self._prepared("real", self.real.train), self._prepared("validation", self.real.validation)

    @cached_property
    def synthetic_clips(self) -> tuple[list[Clip], list[Clip]]:
        """Training and validation. For activity, only the classes that the real data has too."""
        parts = self.synthetic.train, self.synthetic.validation
        if self.task == "identity":
            return self._prepared("synthetic", parts[0]), self._prepared("validation", parts[1])
        train, validation = ([e for e in part if set(e.activities) & set(self.classes)] for part in parts)
        return self._shared(self._prepared("synthetic", train)), self._prepared("validation", validation)

    def pretrain(self, out: str | Path | None = None, **settings: Any) -> Run:
        """On synthetic data alone: no real label reaches its weights or picks its epoch."""
        clips, validation = self.synthetic_clips
        return self._fit("synthetic", out, clips, validation, Training.checked(settings))

    def run(
        self,
        out: str | Path,
        real_seconds: float | None = None,
        mixing: Mixing = "finetune",
        arms: Sequence[str] = ARMS,
        pretrained: Run | None = None,
        **settings: Any,
    ) -> dict[str, Any]:
        """Train each arm into a folder of its name under `out`, and give what `out/results.json` holds.

        `real_seconds` is the labelled real data allowed per class, and `settings` are those of `Training`.
        "finetune" goes on from the synthetic model, and "ratio" starts afresh; both draw from either source.
        """
        out, training, classes = Path(out), Training.checked(settings), self.classes
        if mixing not in MIXINGS:
            raise InputError(unknown("mixing", mixing, list(MIXINGS)))
        with exclusive(out):
            real, validation = self.real_clips
            if real_seconds is not None:  # labels that pick an epoch would count against the budget too
                real, validation = (
                    within_budget([*real, *validation], self.task, real_seconds, training.seed),
                    [],
                )
            runs = {}
            if "real" in arms:
                runs["real"] = self._fit("real", out / "real", self._shared(real), validation, training)
            if pretrained is None and set(arms) != {"real"}:
                folder = out / ("pretrained" if self.task == "identity" else "synthetic")
                pretrained = self.pretrain(folder, **settings)
            if pretrained and "synthetic" in arms and self.task == "identity":
                enrolling = training.changed(
                    frozen=True, learning_rate=ENROLLING_RATE, epochs=ENROLLING_EPOCHS
                )
                runs["synthetic"] = self._fit(
                    "enrolment", out / "synthetic", real, [], enrolling, pretrained.model
                )
            elif pretrained and "synthetic" in arms:
                runs["synthetic"] = pretrained
            if pretrained and "mixed" in arms:
                runs["mixed"] = self._mixed(out / "mixed", real, validation, mixing, training, pretrained)
            results = self._score(runs, real) | {"real_seconds": real_seconds, "mixing": mixing}
            results |= {"classes": classes, "seed": training.seed}
            write_text(out / RESULTS_FILE, json.dumps(results, indent=1))
        return results

    def _mixed(
        self,
        out: Path,
        real: list[Clip],
        validation: list[Clip],
        mixing: Mixing,
        training: Training,
        pretrained: Run,
    ) -> Run:
        """With every real class, simulated or not. Synthetic people are others, so they only pre-train."""
        rate = training.learning_rate or network_named(self.model).learning_rate
        if self.task == "identity":
            gentler = training.changed(learning_rate=FINE_TUNING_RATE * rate, epochs=ENROLLING_EPOCHS)
            return self._fit("mixed", out, real, validation, gentler, pretrained.model)
        clips = [*self.synthetic_clips[0], *real]
        if mixing == "ratio":
            return self._fit("mixed", out, clips, validation, training)
        epochs = max(1, round(FINE_TUNING_LENGTH * len(pretrained.results["history"])))
        gentler = training.changed(learning_rate=FINE_TUNING_RATE * rate, epochs=epochs)
        return self._fit("mixed", out, clips, validation, gentler, pretrained.model)

    def _score(self, runs: dict[str, Run], real: list[Clip]) -> dict[str, Any]:
        test = self.real.test if self.test is None else catalogue(self.test)
        for run in runs.values():
            test = run.model.unseen(test, GAP_S)
        clips = self._prepared("test", test)
        windows = Windows(clips, self.preprocessing, self.task, self.classes)
        if not windows:
            raise InputError(
                f"the test data has no window of {', '.join(self.classes)} that was not trained on."
            )
        method = self.real.method if self.test is None else "given"
        shared = {"split": method, "test_data": describe(test), "controls": controls(real, windows)}
        everything = {label for part in (self.real.train, test) for label in classes_of(part, self.task)}
        if self.task == "activity":
            everything |= set(classes_of(self.synthetic.train, self.task))
        results: dict[str, Any] = {
            "task": self.task,
            "model": self.model,
            "left_out": sorted(everything - set(self.classes)),
        }
        for arm, run in runs.items():
            scored = run.scored(run.model.score(windows, among=self.classes), **shared)
            results[arm] = scored.results["test"]
            if scored.folder:
                write_training_report(scored.folder, scored.results)
        if "mixed" in runs and set((kept := runs["mixed"].model).classes) - set(self.classes):
            whole = Windows(clips, self.preprocessing, self.task, kept.classes)
            results["mixed_all_classes"] = kept.score(whole).summary()
        return results | shared

    def _prepared(self, name: str, excerpts: Sequence[Excerpt]) -> list[Clip]:
        with self.stages(f"Preparing {name} data") as progress:
            return prepare(excerpts, self.preprocessing, progress)

    def _shared(self, clips: Sequence[Clip]) -> list[Clip]:
        return [clip for clip in clips if clip.label(self.task) in self.classes]

    def _fit(
        self,
        name: str,
        out: str | Path | None,
        clips: Sequence[Clip],
        validation: Sequence[Clip],
        training: Training,
        start: Model | None = None,
    ) -> Run:
        with self.stages(f"Training ({name})") as progress:
            return fit(
                clips,
                self.preprocessing,
                task=self.task,
                model=self.model,
                validation=validation,
                training=training,
                start=start,
                out=out,
                progress=progress,
            )


def train_mixed(
    synthetic: Data,
    real: Data | None = None,
    test: Data | None = None,
    *,
    out: str | Path,
    task: Task | None = None,
    model: str | None = None,
    real_seconds: float | None = None,
    mixing: Mixing = "finetune",
    window_s: float | None = None,
    stages: Stages = quietly,
    **settings: Any,
) -> dict[str, Any]:
    """Prepare and run a `MixedStudy`.

    Without `real` there is only the synthetic arm. It is scored on `test`, or on a part held out.
    """
    if real is not None:
        real = catalogue(real)
        model = model or default_network(real, task)
        task = task or default_task(real, model)
        study = MixedStudy.prepare(
            synthetic, real, test, task=task, model=model, window_s=window_s, stages=stages
        )
        return study.run(out, real_seconds, mixing, **settings)
    run = train(synthetic, task, model, Path(out) / "synthetic", window_s=window_s, stages=stages, **settings)
    if test is not None:
        run = run.scored(
            evaluate(run.model, test, stages), split="given", test_data=describe(catalogue(test)), controls={}
        )
    write_training_report(Path(out) / "synthetic", run.results)
    results: dict[str, Any] = {
        "task": run.model.task,
        "model": run.model.card.network,
        "left_out": [],
        "real": None,
        "mixed": None,
    }
    results |= {key: run.results.get(key) for key in ("classes", "split", "test_data", "controls")}
    results["synthetic"] = run.results.get("test")
    write_text(Path(out) / RESULTS_FILE, json.dumps(results, indent=1))
    return results


def heading(results: dict[str, Any]) -> str:
    subject = f"{results['task'].capitalize()} with {results['model']}"
    if not results["split"]:
        return f"{subject}: there was too little data to hold any out for a test."
    left_out = f" Left out, as only one side has them: {', '.join(results['left_out'])}."
    return f"{subject}, tested on {tested_on(results)}." + (left_out if results["left_out"] else "")


def table(results: dict[str, Any]) -> tuple[list[str], list[list[str]]]:
    """The header and rows of the three-way table, with the controls under it."""
    rows = [
        [
            arm,
            f"{score['balanced_accuracy']:.1%}",
            interval_text(score),
            f"{score['accuracy']:.1%}",
            str(score["windows"]),
        ]
        for arm in (*ARMS, "mixed_all_classes")
        if (score := results.get(arm))
    ]
    rows += [
        [f"control: {name}", f"{value:.1%}", "", "", ""]
        for name, value in (results["controls"] or {}).items()
    ]
    return ["trained on", "balanced accuracy", "95% interval", "accuracy", "windows"], rows
