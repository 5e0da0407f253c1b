"""The default network for point clouds: a set encoder for each frame, then convolutions over time."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from simradar.learn.networks.base import Network

POINT_WIDTH, TIME_WIDTH, EMBEDDING = 32, 64, 128
COSINE_SCALE = 12.0


class CosineHead(nn.Linear):
    """Compares directions only, so that embeddings of people never trained on can be compared too."""

    def forward(self, embedding: Tensor) -> Tensor:
        return COSINE_SCALE * F.linear(F.normalize(embedding), F.normalize(self.weight))


def over_time(inputs: int, width: int, taps: int, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    # 2-D layers of height one, because only they have fast channels-last kernels.
    padding = (0, dilation * (taps // 2))
    convolution = nn.Conv2d(inputs, width, (1, taps), (1, stride), padding, (1, dilation), bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(width), nn.ReLU(inplace=True))


def packed(points: Tensor, count: Tensor) -> tuple[Tensor, tuple[Tensor, ...]]:
    """Without the padding: each point's frame, counted through the batch, and the points' five columns."""
    slots = points.shape[2]
    used = (torch.arange(slots, device=points.device) < count.reshape(-1, 1)).flatten().nonzero()[:, 0]
    return used // slots, points.reshape(-1, 5).index_select(0, used).unbind(1)


class PointNetwork(Network):
    """Independent of the order of points. Its cost follows the number of points, not the padding."""

    sees = "points"
    learning_rate = 4e-3
    windows_to_converge = 50_000
    heavy = False

    def __init__(self, frames: int, bins: int, classes: int) -> None:
        super().__init__()
        self.point = nn.Sequential(
            nn.Linear(8, POINT_WIDTH),
            nn.ReLU(inplace=True),
            nn.Linear(POINT_WIDTH, POINT_WIDTH),
            nn.ReLU(inplace=True),
        )
        self.frame = over_time(2 * POINT_WIDTH + 5, TIME_WIDTH, 3 if frames <= 40 else 5, stride=2)
        self.rhythm = nn.ModuleList(over_time(TIME_WIDTH, TIME_WIDTH, 3, dilation=d) for d in (1, 2, 4))
        self.summary = nn.Sequential(nn.Dropout(0.1), nn.Linear(2 * TIME_WIDTH, EMBEDDING))
        self.head = CosineHead(EMBEDDING, classes, bias=False)

    def embed(self, signal: Tensor, summary: Tensor) -> Tensor:
        count, range_m, speed_mps, radial_mps = summary.unbind(-1)
        seen = (count > 0).float()
        body = torch.stack([seen, count.log1p() - 1.5, seen * (range_m - 3) / 3, speed_mps, radial_mps], -1)
        series = torch.cat([self._frames(signal, count, radial_mps), body], -1)
        hidden = self.frame(series.unsqueeze(1).permute(0, 3, 1, 2))
        for layer in self.rhythm:
            hidden = hidden + layer(hidden)
        hidden = hidden.squeeze(2).float()
        mean = hidden.mean(2)
        spread = ((hidden - mean.unsqueeze(2)).square().mean(2) + 1e-4).sqrt()
        return self.summary(torch.cat([mean, spread], 1))

    def _frames(self, points: Tensor, count: Tensor, radial_mps: Tensor) -> Tensor:
        """(window, frame, feature): the mean and the maximum of each frame's encoded points."""
        windows, frames = count.shape
        frame, (across, along, height, velocity, intensity) = packed(points, count)
        middle = points.sum((1, 2))[:, 2] / count.sum(1).clamp(min=1)
        features = [
            across * 3,
            along * 4,
            height - 1,
            (height - middle[frame // frames]) * 3,
            velocity,
            (velocity - radial_mps.flatten()[frame]) * 1.5,
            (velocity.abs() * 3).clamp(max=1),
            intensity / 8,
        ]
        encoded = self.point(torch.stack(features, 1)).float()
        empty = encoded.new_zeros(windows * frames, POINT_WIDTH)
        index = frame.unsqueeze(1).expand_as(encoded)
        mean = empty.scatter_add(0, index, encoded) / count.reshape(-1, 1).clamp(min=1)
        peak = empty.scatter_reduce(0, index, encoded, "amax")
        return torch.cat([mean, peak], 1).reshape(windows, frames, -1)
