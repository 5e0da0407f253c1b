"""A point network for identity, whose embedding is wide enough to enrol people it never trained on."""

import torch
from torch import Tensor, nn

from simradar.learn.networks.base import Network
from simradar.learn.networks.points import over_time, packed

TOWERS, POINT_WIDTH, TIME_WIDTH, RANK = 3, 24, 64, 96
BODY = 5
FRAME_WIDTH = 2 * POINT_WIDTH + BODY
TOWER_WIDTH = 2 * (FRAME_WIDTH + 2 * TIME_WIDTH)
RANGE_BANDS = 9  # a metre apart


def route_of(body: Tensor) -> Tensor:
    """(window, 2 × band): the time spent in each band of range, and that receding less that approaching."""
    bands_m = torch.arange(1, RANGE_BANDS + 1, device=body.device)
    near = torch.exp(-0.5 * (body[..., 1:2] - bands_m) ** 2)
    return torch.cat([near, near * torch.tanh(2 * body[..., 3:4])], 2).mean(1)


class Tower(nn.Module):
    """The mean and spread over time of an early, a middle and the last layer.

    The last layer keeps what tells the training people apart. Other people, and real ones above all, differ
    in ways that only the earlier layers still hold.
    """

    def __init__(self) -> None:
        super().__init__()
        self.point, self.context = nn.Linear(7, POINT_WIDTH), nn.Linear(BODY, POINT_WIDTH, bias=False)
        self.deeper = nn.Linear(POINT_WIDTH, POINT_WIDTH)
        self.frame_norm = nn.BatchNorm2d(FRAME_WIDTH)
        self.frame = over_time(FRAME_WIDTH, TIME_WIDTH, 3, stride=2)
        self.rhythm = nn.ModuleList(over_time(TIME_WIDTH, TIME_WIDTH, 3, dilation=d) for d in (1, 2, 4))
        self.norm = nn.BatchNorm1d(TOWER_WIDTH, affine=False, eps=1e-3)

    def forward(self, signal: Tensor, summary: Tensor) -> Tensor:
        count, range_m, speed_mps, radial_mps = summary.unbind(-1)
        body = torch.stack(
            [(count > 0).float(), count.log1p() - 2.5, (range_m - 4) / 1.5, (speed_mps - 1) * 2, radial_mps],
            -1,
        )
        frame, (across, along, height, velocity, intensity) = packed(signal, count)
        own_mps = radial_mps.flatten()[frame]
        limb, facing = (velocity - own_mps) * 2.5, torch.tanh(3 * own_mps)
        features = [
            across * 6,
            along * 8,
            (height - 1.1) * 2.5,
            limb,
            along * 8 * facing,
            limb * facing,
            intensity / 5,
        ]
        context = self.context(body).flatten(0, 1).index_select(0, frame)
        encoded = self.deeper((self.point(torch.stack(features, 1)) + context).relu_()).relu_().float()
        # Strong points have the most exact angles, so a second mean favours them.
        loudness = torch.exp(intensity.clamp(max=40) / 5).unsqueeze(1)

        def total(values: Tensor) -> Tensor:
            return values.new_zeros(count.numel(), values.shape[1]).scatter_add(
                0, frame.unsqueeze(1).expand_as(values), values
            )

        means = (
            total(encoded) / count.reshape(-1, 1).clamp(min=1),
            total(encoded * loudness) / (total(loudness) + 1e-3),
        )
        series = torch.cat([*(mean.unflatten(0, count.shape) for mean in means), body], -1)
        early = self.frame_norm(series.unsqueeze(1).permute(0, 3, 1, 2))
        last = middle = self.frame(early)
        for layer in self.rhythm:
            last = last + layer(last)
        hidden = torch.cat([middle, last], 1)
        return self.norm(torch.cat([*_moments(early), *_moments(hidden)], 1))


def _moments(series: Tensor) -> tuple[Tensor, Tensor]:
    series = series.squeeze(2).float()
    mean = series.mean(2)
    return mean, ((series - mean.unsqueeze(2)).square().mean(2) + 1e-4).sqrt()


class GaitNetwork(Network):
    """Small towers that learn apart and vote together: their errors differ, and their embeddings add up."""

    sees = "points"
    learning_rate = 6e-3
    windows_to_converge = 100_000
    heavy = False

    head: nn.Linear

    def __init__(self, frames: int, bins: int, classes: int) -> None:
        super().__init__()
        self.towers = nn.ModuleList(Tower() for _ in range(TOWERS))
        self.narrow = nn.Linear(TOWERS * TOWER_WIDTH, RANK, bias=False)
        self.head = nn.Linear(RANK, classes)
        self.route = nn.Linear(2 * RANGE_BANDS, classes, bias=False)  # takes off what the place adds
        nn.init.zeros_(self.route.weight)

    def embed(self, signal: Tensor, summary: Tensor) -> Tensor:
        if not self.training or len(signal) < 2 * TOWERS:
            return torch.cat([tower(signal, summary) for tower in self.towers], 1)
        # In training each window goes through one tower alone, so that none can lean on the others.
        shares = zip(self.towers, signal.tensor_split(TOWERS), summary.tensor_split(TOWERS), strict=True)
        return TOWERS * torch.block_diag(*(tower(*inputs) for tower, *inputs in shares))

    def forward(self, signal: Tensor, summary: Tensor) -> Tensor:
        return self.head(self.narrow(self.embed(signal, summary)) / TOWERS) + self.route(route_of(summary))

    def per_class_layers(self) -> list[nn.Module]:
        return [self.head, self.route]

    @torch.no_grad()
    def classify_by(self, weight: Tensor, bias: Tensor, drift: Tensor) -> None:
        """Make the logits `(embedding - route @ drift) @ weight.T + bias`, for up to `RANK` classes."""
        left, sizes, right = torch.linalg.svd(weight, full_matrices=False)
        rank, root = min(RANK, len(sizes)), sizes[:RANK].sqrt()
        self.narrow.weight[:rank] = TOWERS * root.unsqueeze(1) * right[:rank]
        self.head.weight.zero_()[:, :rank] = left[:, :rank] * root
        self.head.bias.copy_(bias)
        self.route.weight.copy_(-weight @ drift.T)
