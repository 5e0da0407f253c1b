"""Recordings made ready for training: the task and network chosen, the parts split, the signals cut."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median
from typing import Self

from simradar.data.excerpts import Data, Excerpt, catalogue, classes_of, with_activities, with_one_name_each
from simradar.data.overlap import without_repeats
from simradar.data.splits import Method, Split, split
from simradar.errors import InputError
from simradar.learn.inputs.labelling import labelled_signals, within_budget
from simradar.learn.inputs.preprocessing import Preprocessing
from simradar.learn.inputs.signals import Signal
from simradar.learn.inputs.windows import Windows, left_out
from simradar.learn.model import READY_ACTIVITY, Model
from simradar.learn.networks import network_named
from simradar.learn.tasks import ACTIVITY, Task, task_named, task_suiting
from simradar.progress import Stages, quietly
from simradar.settings import listed

SPECTROGRAM_NETWORK, READY_NETWORK = "mcl", "motion"


@dataclass(frozen=True, eq=False)
class Plan:
    """What will be learned from which recordings. No signal has been read for it."""

    task: Task
    network: str
    preprocessing: Preprocessing
    parts: Split
    notes: list[str]  # what was left out or changed, and why
    encoder: Model | None = None  # the ready-made model from whose weights a new one begins

    @classmethod
    def of(
        cls,
        data: Data,
        task: str | None = None,
        network: str | None = None,
        *,
        split_by: Method = "auto",
        activities: Sequence[str] = (),
        window_s: float | None = None,
        start: Model | None = None,
        seed: int = 0,
        ready: bool = False,
    ) -> Self:
        """What is None follows the model to `start` from, or else the data.

        With `ready`, a new model begins from the ready-made encoder where that fits.
        """
        given = with_one_name_each(catalogue(data), *((start.classes, start.card.seed) if start else ()))
        given = with_activities(given, activities) if activities else given
        excerpts = without_repeats(given)
        if start:
            _check_start(start, network, window_s)
            task, network = task or start.task, start.card.network
        named = network
        chosen, network = _choose(excerpts, task, network)
        chosen.classes_in(excerpts)
        labelled = [e for e in excerpts if e.labels(chosen.target)]
        may_use_ready = not start and (named == READY_NETWORK or (ready and not named))
        encoder = _encoder_for(labelled, chosen, window_s, bool(named)) if may_use_ready else None
        if known := start or encoder:
            network, preprocessing = known.card.network, known.preprocessing.with_events_of(labelled, chosen)
        else:
            kind = network_named(network)
            preprocessing = Preprocessing.matching(labelled, kind.sees, chosen, window_s, kind.any_radar)
        usable = preprocessing.usable([e for e in excerpts if e.empty or e.labels(chosen.target)])
        parts = split(usable, chosen.target, split_by, preprocessing.window_s, seed)

        notes = []
        if (repeated_s := sum(e.seconds for e in given) - sum(e.seconds for e in excerpts)) > 1e-6:
            notes.append(f"Left out {repeated_s:.0f} s that are copies of frames in other recordings.")
        if unlabelled := [e.name for e in excerpts if not e.empty and not e.labels(chosen.target)]:
            notes.append(
                f"Left out {len(unlabelled)} recordings with no {chosen.target}, such as {unlabelled[0]}."
            )
        if events := sorted(set(preprocessing.events) & set(chosen.classes_in(labelled))):
            notes.append(f"Learned as events, which happen at a moment: {listed(events)}.")
        if (
            len(rates := sorted({f"{e.frame_rate_hz:.0f}" for e in usable}, key=int)) > 1
            and not preprocessing.any_radar
        ):
            notes.append(
                f"The recordings have {listed(rates)} frames a second, and the model "
                f"{preprocessing.frame_rate_hz:.0f}."
            )
        return cls(chosen, network, preprocessing, parts, notes, encoder)

    def tested_on(self, test: Sequence[Excerpt], method: str = "given") -> Self:
        """With another test part. `method` says what keeps it apart."""
        usable = self.preprocessing.usable(without_repeats(test))
        return replace(self, parts=replace(self.parts, method=method, test=usable))


@dataclass(frozen=True, eq=False)
class Dataset:
    """A plan with the signals to fit. Its test part stays unread until a model is scored."""

    plan: Plan
    train: list[Signal]
    validation: list[Signal]
    notes: list[str]

    @classmethod
    def prepare(cls, plan: Plan, stages: Stages = quietly, joints: bool = False) -> Self:
        with stages("Preparing") as progress:
            train = labelled_signals(
                plan.parts.train, plan.preprocessing, progress, joints and plan.preprocessing.any_radar
            )
        windows = Windows(train, plan.preprocessing, plan.task)
        if brief := sorted(set(plan.task.classes_in(plan.parts.train)) - set(windows.classes)):
            raise InputError(
                f"nobody alone does {listed(brief)} for half a window of {plan.preprocessing.window_s:g} s. "
                "Add longer recordings, or shorten --window."
            )
        notes = plan.notes + left_out(plan.parts.train, train, windows)
        return cls(plan, train, labelled_signals(plan.parts.validation, plan.preprocessing), notes)

    def only(self, synthetic: bool | None = None, classes: Sequence[str] | None = None) -> Self:
        """Its synthetic or its other signals, or those of some classes."""

        def kept(signals: list[Signal]) -> list[Signal]:
            chosen = (signal for signal in signals if synthetic in (None, signal.synthetic))
            return [s for s in chosen if classes is None or s.label(self.plan.task.target) in classes]

        return replace(self, train=kept(self.train), validation=kept(self.validation))

    def unvalidated(self) -> Self:
        """With the validation part trained on too."""
        return replace(self, train=self.train + self.validation, validation=[])

    def with_real_budget(self, real_seconds: float | None, seed: int = 0) -> Self:
        """With at most this much real data of each class. Labels that pick an epoch would count too."""
        if real_seconds is None:
            return self
        everything, window_s = self.unvalidated(), self.plan.preprocessing.window_s
        if not (real := everything.only(synthetic=False).train):
            raise InputError("--real-seconds limits real recordings, and there are none. Leave it out.")
        can_do_without = not self.plan.task.enrols and len(real) < len(everything.train)
        if not ((real_seconds == 0 and can_do_without) or window_s - 1e-6 <= real_seconds < 1e9):
            raise InputError(
                f"--real-seconds must be a number that is at least a window ({window_s:g} s), or 0 where "
                "synthetic recordings have the same classes."
            )
        budgeted = within_budget(real, self.plan.task.target, real_seconds, window_s, seed)
        return replace(everything, train=everything.only(synthetic=True).train + budgeted)


def _choose(excerpts: Sequence[Excerpt], task: str | None, network: str | None) -> tuple[Task, str]:
    leading = [excerpt for excerpt in excerpts if not excerpt.synthetic] or excerpts
    if network is None and not any("points" in excerpt.products for excerpt in leading):
        network = SPECTROGRAM_NETWORK
    sees = network_named(network).sees if network else "points"
    chosen = (
        task_named(task) if task else task_suiting([e for e in excerpts if sees in e.products] or excerpts)
    )
    return chosen, network or chosen.network


def _encoder_for(
    labelled: Sequence[Excerpt], task: Task, window_s: float | None, asked: bool
) -> Model | None:
    """The ready-made model, if these are point clouds of activities, and mostly fill its window.

    Unless it is `asked` for, it must know most of the classes: it learns fine new ones worse than `points`.
    """
    leading = [excerpt for excerpt in labelled if not excerpt.synthetic] or labelled
    leading = [excerpt for excerpt in leading if "points" in excerpt.products]
    if task is not ACTIVITY or not leading:
        return None
    model = Model.load(READY_ACTIVITY)
    own = model.preprocessing
    known = [name in model.classes for name in classes_of(labelled, task.target)]
    if not asked and sum(known) <= len(known) / 2:
        return None
    fits = window_s in (None, own.window_s) and median(e.seconds for e in leading) >= own.window_s
    return model if fits and not any(own.mismatch(e.products, e.frame_rate_hz) for e in leading) else None


def _check_start(start: Model, network: str | None, window_s: float | None) -> None:
    if network not in (None, start.card.network):
        raise InputError(f"fine-tuning keeps the network, {start.card.network}. Leave --model out.")
    if window_s and abs(window_s - start.preprocessing.window_s) > 0.1:
        raise InputError(
            f"fine-tuning keeps the window of {start.preprocessing.window_s:g} s. Leave --window out."
        )
