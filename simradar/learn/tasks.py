"""What a model can be asked, and how training differs between the tasks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from torch import Tensor
from torch.nn.functional import cross_entropy

from simradar.data.excerpts import Excerpt, Label, classes_of
from simradar.errors import InputError
from simradar.learn.augmentation import Augmentation
from simradar.settings import unknown


def _classification_loss(logits: Tensor, classes: Tensor, smoothing: float) -> Tensor:
    return cross_entropy(logits, classes, label_smoothing=smoothing)


@dataclass(frozen=True)
class Task:
    name: str
    target: Label  # the label that is learned
    network: str  # the default for point clouds
    window_s: float  # the default for point clouds
    feature_s: float  # MCL's statistical features span this long, or else the window
    directional: bool  # whether coming and going may tell classes apart
    augmentation: Augmentation  # it must never vary what tells the classes apart
    suits_augmentation: bool  # whether training finds each class's mirror image, and what must not vary in it
    # Whether the classes are individuals. Synthetic ones are then others than the real ones, so they only
    # pre-train, and the class layer is found by enrolment.
    enrols: bool
    loss: Callable[[Tensor, Tensor, float], Tensor] = _classification_loss

    def classes_in(self, excerpts: Sequence[Excerpt]) -> list[str]:
        """Refuses recordings of which none has this task's label."""
        if not (classes := classes_of(excerpts, self.target)):
            where = f"{excerpts[0].name}: " if excerpts else ""
            raise InputError(
                f"{where}no recording is labelled for {self.name}. Import or record with --{self.target}."
            )
        return classes


ACTIVITY = Task(
    name="activity",
    target="activity",
    network="points",
    window_s=2.0,
    feature_s=0.0,
    directional=True,
    augmentation=Augmentation(),
    suits_augmentation=True,
    enrols=False,
)
IDENTITY = Task(
    name="identity",
    target="subject",
    network="gait",
    window_s=4.0,
    feature_s=11.0,
    directional=False,
    augmentation=Augmentation(
        size=0, tempo=0.02, contrast=0.15, lift_m=0.02, dropout=0.25, jitter_m=0.02, blank=0.1, noise=0.03
    ),
    suits_augmentation=False,
    enrols=True,
)
TASKS = {task.name: task for task in (ACTIVITY, IDENTITY)}


def task_named(name: str) -> Task:
    if name not in TASKS:
        raise InputError(unknown("task", name, list(TASKS)))
    return TASKS[name]


def task_suiting(excerpts: Sequence[Excerpt]) -> Task:
    """Activity, unless the recordings show several people who all do the same."""
    one_activity = len(classes_of(excerpts, "activity")) < 2 <= len(classes_of(excerpts, "subject"))
    return IDENTITY if one_activity else ACTIVITY
