"""The one way to learn from synthetic and real signals together."""

from pathlib import Path
from typing import Literal, get_args

from simradar.errors import InputError
from simradar.learn.dataset import Dataset
from simradar.learn.fitting.runs import Run, fit
from simradar.learn.fitting.settings import Training
from simradar.learn.model import Model
from simradar.learn.networks import network_named
from simradar.progress import Stages, quietly
from simradar.settings import unknown

Mixing = Literal["ratio", "finetune"]
FINE_TUNING_RATE, FINE_TUNING_LENGTH = 0.3, 0.3  # as shares of those from scratch
ENROLLING_EPOCHS = 15


def check_real_share(training: Training, dataset: Dataset) -> None:
    both = len({signal.synthetic for signal in dataset.train}) == 2 and not dataset.plan.task.enrols
    if training.real_share != Training().real_share and not both:
        raise InputError("real_share is for classes with both real and synthetic recordings. Leave it out.")


def fit_mixed(
    dataset: Dataset,
    training: Training,
    out: Path,
    *,
    mixing: Mixing = "ratio",
    start: Model | None = None,
    pretrained: Run | None = None,
    numbered: bool = False,
    stages: Stages = quietly,
) -> Run:
    """Mixing by "ratio" fits once, drawing from both sources. With "finetune", the synthetic signals are
    fitted first, unless that run is given as `pretrained`, and both then go on gently from there.

    Synthetic people are other people than the real ones, so a task that enrols only pre-trains on them.
    """
    if mixing not in get_args(Mixing):
        raise InputError(unknown("mixing", mixing, list(get_args(Mixing))))
    enrols = dataset.plan.task.enrols
    synthetic, real = dataset.only(synthetic=True), dataset.only(synthetic=False)
    if synthetic.train and real.train and (enrols or mixing == "finetune"):
        folder = out.with_name(f"{out.name}-pretrained") if numbered else out / "pretrained"
        with stages("Pre-training") as progress:
            pretrained = pretrained or fit(synthetic, training, folder, start, numbered, progress)
        length = max(1, round(FINE_TUNING_LENGTH * len(pretrained.results["history"])))
        rate = FINE_TUNING_RATE * training.peak_rate(network_named(dataset.plan.network))
        training = training.changed(learning_rate=rate, epochs=ENROLLING_EPOCHS if enrols else length)
        dataset, start = real if enrols else dataset, pretrained.model
    with stages("Training") as progress:
        return fit(dataset, training, out, start, numbered, progress)
