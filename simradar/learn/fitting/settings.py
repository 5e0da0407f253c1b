"""How long and how fast a network learns."""

import math
from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field, PositiveFloat, field_validator
from torch.optim import Optimizer, lr_scheduler

from simradar.learn.augmentation import Augmentation
from simradar.learn.networks import Network
from simradar.settings import Frozen

Schedule = Literal["cosine", "constant", "mc3dcnn-paper"]
Device = Literal["auto", "cpu", "cuda"]
SMALLEST_EPOCH = 256  # windows
FEWEST_EPOCHS = 4
WARM_UP = 0.08
PAPER_RATE, PAPER_STEPS, PAPER_DECAY = 1e-5, 20_000, 0.9


class Training(Frozen):
    """What is left as None follows the network and the data."""

    epochs: int | None = Field(None, ge=1, le=100_000)
    batch: int = Field(32, ge=2, le=65_536)  # windows in one step, over all processes
    learning_rate: float | None = Field(None, gt=0, le=1)
    schedule: Schedule = "cosine"
    weight_decay: float = Field(0.05, ge=0)
    label_smoothing: float = Field(0.05, ge=0, lt=1)
    augmentation: dict[str, float] | None = None  # changes to the task's `Augmentation`
    real_share: float = Field(0.3, gt=0, lt=1)  # of the windows of a class that has both kinds
    class_weights: dict[str, PositiveFloat] = Field(default_factory=dict)  # how often to draw each; else 1
    pose_weight: float = Field(0.0, ge=0)  # per m of joint error, which the `motion` network then learns too
    frozen: bool = False  # learn only the layers that have outputs for each class
    shuffle_labels: bool = False  # a control: the score should then be chance
    seed: int = Field(0, ge=0, lt=2**32)
    device: Device = "auto"

    @field_validator("augmentation", mode="before")
    @classmethod
    def _checked_changes(cls, changes: Any) -> Any:
        checked = Augmentation.checked(changes) if isinstance(changes, Mapping) else changes
        return checked.model_dump(exclude_unset=True) if isinstance(checked, Augmentation) else checked

    @classmethod
    def among(cls, arguments: Mapping[str, Any], base: Self | None = None) -> Self:
        """`base`, changed by those of a function's arguments that are settings and not None."""
        given = {name: v for name, v in arguments.items() if name in cls.model_fields and v is not None}
        return cls.checked((base.model_dump() if base else {}) | given)

    def steps_per_epoch(self, windows: int) -> int:
        """An epoch draws as many windows as fit side by side in the data."""
        return math.ceil(max(windows, SMALLEST_EPOCH) / self.batch)

    def epochs_for(self, windows: int, network: Network) -> int:
        fitting = round(network.windows_to_converge / max(windows, SMALLEST_EPOCH))
        return self.epochs or min(max(fitting, FEWEST_EPOCHS), network.most_epochs)

    def peak_rate(self, network: type[Network]) -> float:
        return self.learning_rate or (
            PAPER_RATE if self.schedule == "mc3dcnn-paper" else network.learning_rate
        )

    def scheduler(self, optimiser: Optimizer, steps: int) -> lr_scheduler.LRScheduler:
        """For an optimiser that is set to the peak rate."""
        if self.schedule == "cosine":
            peak, total = optimiser.defaults["lr"], max(steps, math.ceil(2 / WARM_UP))
            return lr_scheduler.OneCycleLR(optimiser, peak, total, pct_start=WARM_UP, cycle_momentum=False)
        decay = PAPER_DECAY if self.schedule == "mc3dcnn-paper" else 1.0
        return lr_scheduler.StepLR(optimiser, PAPER_STEPS, decay)
