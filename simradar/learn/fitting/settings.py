"""How long and how fast a network learns."""

import math
from typing import Literal

from pydantic import Field

from simradar.learn.inputs.cutting import Augmentation
from simradar.learn.networks import Network
from simradar.settings import Frozen

SMALLEST_EPOCH = 256  # windows
FEWEST_EPOCHS = 4
WARM_UP = 0.08


class Training(Frozen):
    """What is left as None follows the network and the data."""

    epochs: int | None = Field(None, ge=1, le=100_000)
    batch: int = Field(32, ge=2, le=65_536)  # windows in one step, over all processes
    learning_rate: float | None = Field(None, gt=0, le=1)
    schedule: Literal["cosine", "constant", "mc3dcnn-paper"] = "cosine"
    weight_decay: float = Field(0.05, ge=0)
    label_smoothing: float = Field(0.05, ge=0, lt=1)
    augmentation: Augmentation | None = None
    real_share: float = Field(0.3, gt=0, lt=1)  # of the windows of a class that has both kinds
    frozen: bool = False  # learn only the layers that have outputs for each class
    shuffle_labels: bool = False  # a control: the score should then be chance
    seed: int = Field(0, ge=0, lt=2**32)
    device: Literal["auto", "cpu", "cuda"] = "auto"

    def steps_per_epoch(self, windows: int) -> int:
        """An epoch draws as many windows as fit side by side in the data."""
        return math.ceil(max(windows, SMALLEST_EPOCH) / self.batch)

    def epochs_for(self, windows: int, network: Network) -> int:
        fitting = round(network.windows_to_converge / max(windows, SMALLEST_EPOCH))
        return self.epochs or min(max(fitting, FEWEST_EPOCHS), network.most_epochs)

    def rate_at(self, step: int, steps: int, default: float) -> float:
        if self.schedule == "mc3dcnn-paper":
            return (self.learning_rate or 1e-5) * 0.9 ** (step // 20_000)
        peak, done = self.learning_rate or default, (step + 0.5) / steps
        if self.schedule == "constant":
            return peak
        return peak * min(done / WARM_UP, (1 + math.cos(math.pi * done)) / 2)
