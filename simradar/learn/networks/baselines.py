"""The image networks that the MCL paper compares itself with, for one input channel of any size."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from simradar.learn.networks.base import Network
from simradar.learn.networks.mcl import as_image


def _normalised(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs)
    )


def _halve() -> nn.Module:
    return nn.MaxPool2d(3, 2, padding=1)


class AlexNet(Network):
    """Five convolutions and two dense layers."""

    sees = "spectrogram"
    learning_rate = 3e-4
    windows_to_converge = 10_000

    def __init__(self, frames: int, bins: int, classes: int) -> None:
        super().__init__()
        layers = [nn.Conv2d(1, 96, 11, 4, 5), nn.ReLU(), _halve(), nn.Conv2d(96, 256, 5, 1, 2), nn.ReLU()]
        layers.append(_halve())
        for widths in pairwise((256, 384, 384, 256)):
            layers += [nn.Conv2d(*widths, 3, padding=1), nn.ReLU()]
        flat = 256 * -(-frames // 32) * -(-bins // 32)
        self.layers = nn.Sequential(
            *layers, _halve(), nn.Flatten(), nn.Linear(flat, 4096), nn.ReLU(), nn.Dropout(0.5)
        )
        self.head = nn.Linear(4096, classes)

    def embed(self, signal: Tensor, summary: Tensor) -> Tensor:
        return self.layers(as_image(signal))


class MultiScaleCNN(Network):
    """A plain CNN that classifies the pooled features of all its stages together."""

    sees = "spectrogram"
    learning_rate = 3e-3
    windows_to_converge = 10_000

    def __init__(self, frames: int, bins: int, classes: int) -> None:
        super().__init__()
        widths = (16, 32, 64, 128)
        self.stages = nn.ModuleList(
            nn.Sequential(_normalised(*pair, 3), _halve(), nn.ReLU()) for pair in pairwise((1, *widths))
        )
        self.head = nn.Linear(sum(widths), classes)

    def embed(self, signal: Tensor, summary: Tensor) -> Tensor:
        image, scales = as_image(signal), []
        for stage in self.stages:
            image = stage(image)
            scales.append(image.mean((2, 3)))
        return torch.cat(scales, 1)


class Bottleneck(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        self.residual = nn.Sequential(
            _normalised(inputs, width, 1),
            nn.ReLU(),
            _normalised(width, width, 3, stride),
            nn.ReLU(),
            last := _normalised(width, 4 * width, 1),
        )
        nn.init.zeros_(last.get_parameter("1.weight"))  # each block starts as the identity
        self.shortcut = nn.Identity() if inputs == 4 * width else _normalised(inputs, 4 * width, 1, stride)

    def forward(self, image: Tensor) -> Tensor:
        return (self.residual(image) + self.shortcut(image)).relu()


class ResNet50(Network):
    sees = "spectrogram"
    windows_to_converge = 8_000

    def __init__(self, frames: int, bins: int, classes: int) -> None:
        super().__init__()
        layers, inputs = [_normalised(1, 64, 7, 2), nn.ReLU(), _halve()], 64
        for width, blocks in ((64, 3), (128, 4), (256, 6), (512, 3)):
            for block in range(blocks):
                layers.append(Bottleneck(inputs, width, 2 if block == 0 and width > 64 else 1))
                inputs = 4 * width
        self.layers = nn.Sequential(*layers)
        self.head = nn.Linear(inputs, classes)

    def embed(self, signal: Tensor, summary: Tensor) -> Tensor:
        return self.layers(as_image(signal)).mean((2, 3))
