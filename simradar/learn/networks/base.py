"""What the trainer needs of a network."""

from typing import ClassVar, Literal

from torch import Tensor, nn


class Network(nn.Module):
    """Built from (frames, bins, classes); called on the two arrays of a batch of windows.

    A network that `sees` points takes points (window, frame, point, 5) and body (window, frame, 4). One that
    sees a spectrogram takes it as (window, frame, bin), and its statistical features (window, 4).
    """

    sees: ClassVar[Literal["points", "spectrogram"]]
    learning_rate: ClassVar[float] = 1e-3
    windows_to_converge: ClassVar[int] = 20_000  # sets the default number of epochs
    most_epochs: ClassVar[int] = 60  # unless little data would be drawn more often than this
    heavy: ClassVar[bool] = True  # large enough for 16-bit arithmetic to pay on a CPU
    any_radar: ClassVar[bool] = False  # see `Preprocessing`; body then has a signal's `conditions` too

    head: nn.Module

    def embed(self, signal: Tensor, summary: Tensor) -> Tensor:
        """(window, feature): what the last layer sees."""
        raise NotImplementedError

    def forward(self, signal: Tensor, summary: Tensor) -> Tensor:
        """(window, class): logits."""
        return self.head(self.embed(signal, summary))

    def verdicts(self, signal: Tensor, summary: Tensor) -> list[Tensor]:
        """The logits, then those of any parts that must also learn the task alone."""
        return [self(signal, summary)]

    def posed(self, signal: Tensor, summary: Tensor) -> tuple[Tensor, Tensor]:
        """The logits, and (window, every other frame, joint, 3). Few networks have that."""
        raise NotImplementedError

    def per_class_layers(self) -> list[nn.Module]:
        """The layers with outputs for each class, which fine-tuning on other classes has to rebuild."""
        return [self.head]
