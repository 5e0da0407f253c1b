"""Multi-characteristic learning (MCL), and the IDRad network that it grew from."""

from itertools import pairwise
from typing import ClassVar

import torch
from torch import Tensor, nn

from simradar.learn.networks.base import Network

POOLS = ((2, 3), (2, 3), (2, 2), (1, 2))  # (frame, bin): 45 × 205 becomes 5 × 5
SMALLEST_MAP = 4


def as_image(spectrogram: Tensor) -> Tensor:
    """(window, 1, frame, bin), with the strides that select the channels-last kernels."""
    return spectrogram.unsqueeze(-1).permute(0, 3, 1, 2)


def _pool(size: int, wanted: int) -> int:
    """The published pool, or a gentler one where a small input would vanish."""
    return max(1, min(wanted, size // SMALLEST_MAP))


def _dense(*widths: int) -> nn.Sequential:
    layers = [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), nn.ELU())]
    return nn.Sequential(*layers[:-1])


class IdradCNN(Network):
    """Four blocks of convolution, max-pool and ELU, then two dense layers."""

    sees = "spectrogram"
    learning_rate = 2e-3
    windows_to_converge, most_epochs = 80_000, 120
    widths: ClassVar[tuple[int, int, int, int]] = (8, 16, 32, 64)
    normalised: ClassVar[bool] = False

    def __init__(self, frames: int, bins: int, classes: int) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for (inputs, outputs), (over_time, over_bins) in zip(pairwise((1, *self.widths)), POOLS, strict=True):
            pool = _pool(frames, over_time), _pool(bins, over_bins)
            frames, bins = frames // pool[0], bins // pool[1]
            norm = nn.BatchNorm2d(outputs) if self.normalised else nn.Identity()
            layers += [nn.Conv2d(inputs, outputs, 3, padding=1), nn.MaxPool2d(pool), norm, nn.ELU()]
        flat = self.widths[-1] * frames * bins
        self.layers = nn.Sequential(*layers, nn.Flatten(), nn.Linear(flat, 128), nn.ELU(), nn.Dropout(0.5))
        self.head = nn.Linear(128, classes)

    def embed(self, signal: Tensor, summary: Tensor) -> Tensor:
        return self.layers(as_image(signal))


class MCL(IdradCNN):
    """A context network weighs, class by class, the spectrogram's verdict against that of four features."""

    learning_rate = 3e-3
    windows_to_converge = 180_000
    normalised = True

    def __init__(self, frames: int, bins: int, classes: int) -> None:
        super().__init__(frames, bins, classes)
        self.standardise = nn.BatchNorm1d(4, affine=False)
        self.feature_network = _dense(4, 5, 5, classes)
        self.context_network = _dense(frames * bins + 4, 1000, 100, 2 * classes)

    def forward(self, signal: Tensor, summary: Tensor) -> Tensor:
        return self.verdicts(signal, summary)[0]

    def verdicts(self, signal: Tensor, summary: Tensor) -> list[Tensor]:
        """Trained through the fusion alone, the context network takes over and the other two stay weak."""
        features = self.standardise(summary)
        verdicts = torch.stack([super().forward(signal, summary), self.feature_network(features)], 1)
        # Scaled by its length, the long input cannot saturate the weights in Adam's first steps.
        flat = signal.flatten(1)
        context = self.context_network(torch.cat([flat * flat.shape[1] ** -0.5, features], 1))
        log_weights = nn.functional.logsigmoid(context.float()).view_as(verdicts)
        # The paper's equation 1, f₁c₁ + f₂c₂, in logarithms; the softmax that follows renormalises it.
        return [(verdicts.float().log_softmax(2) + log_weights).logsumexp(1), *verdicts.unbind(1)]

    def per_class_layers(self) -> list[nn.Module]:
        return [self.head, self.feature_network[-1], self.context_network[-1]]


class NarrowMCL(MCL):
    """MCL with the first width as the paper prints it."""

    widths = (1, 16, 32, 64)
