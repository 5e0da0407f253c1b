"""MC-3DCNN and SC-3DCNN, computed with 2-D operations.

The paper's volumes are (feature, point, frame), and the feature axis is never longer than 5, so most taps of
a 3×3×3 kernel only ever multiply padding. Here that axis is folded into the channels: a tensor is
(window, depth × channel, point, frame). The parameters and the function are those of the literal layers.
"""

from math import ceil
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from simradar.learn.inputs.preprocessing import MAX_POINTS
from simradar.learn.networks.base import Network

CACHED_WINDOWS = 4
LEAD_S = 0.3  # more would drown the body's shape


def fill_frames(points: Tensor, count: Tensor) -> Tensor:
    """(window, 5, point, frame), with each point repeated in place until its frame is full."""
    slots = points.shape[2]
    source = torch.arange(slots, device=points.device) * count.long().unsqueeze(-1) // slots
    return points.gather(2, source.unsqueeze(-1).expand_as(points)).permute(0, 3, 2, 1)


def _folded(kernel: Tensor, depth: int, stride: int) -> Tensor:
    """The 2-D kernel that does to `depth` stacked slices what the 3-D kernel does to a padded volume."""
    taps, unused = kernel.unbind(2), torch.zeros_like(kernel[:, :, 0])
    rows = [
        torch.cat(
            [taps[slice_ - centre + 1] if abs(slice_ - centre) < 2 else unused for slice_ in range(depth)], 1
        )
        for centre in range(0, depth, stride)
    ]
    return torch.cat(rows)


def _max_pool(folded: Tensor, depth: int) -> Tensor:
    """3×3×3 with stride 2: within each slice, then across them."""
    slices = F.max_pool2d(folded, 3, 2, 1)
    if depth == 1:
        return slices
    windows, _, points, frames = slices.shape
    stacked = slices.permute(0, 2, 3, 1).reshape(windows, points * frames, depth, -1).permute(0, 3, 1, 2)
    pooled = F.max_pool2d(stacked, (1, 3), (1, 2), (0, 1))
    return pooled.permute(0, 2, 3, 1).reshape(windows, points, frames, -1).permute(0, 3, 1, 2)


class Convolution(nn.Module):
    """A 3×3×3 convolution and its batch normalisation."""

    def __init__(self, inputs: int, outputs: int, stride: tuple[int, int, int] = (1, 1, 1)) -> None:
        super().__init__()
        self.conv = nn.Conv3d(inputs, outputs, 3, stride, padding=1, bias=False)
        self.norm = nn.BatchNorm3d(outputs)

    def forward(self, folded: Tensor) -> Tensor:
        depth_stride, *stride = self.conv.stride
        kernel = _folded(self.conv.weight, folded.shape[1] // self.conv.in_channels, depth_stride)
        result = F.conv2d(folded, kernel, stride=stride, padding=1).permute(0, 2, 3, 1)
        windows, points, frames, _ = result.shape
        volume = result.reshape(windows, points, frames, -1, self.conv.out_channels).permute(0, 4, 1, 2, 3)
        return self.norm(volume).permute(0, 2, 3, 4, 1).flatten(3).permute(0, 3, 1, 2)


class Stem(Convolution):
    """The first convolution, normalisation, ReLU and max-pool.

    Its output before pooling is by far the largest tensor. The batch statistics of a convolution follow from
    those of its input patches, so the normalisation goes into the kernel and never touches that tensor.
    """

    def __init__(self) -> None:
        super().__init__(1, 64)

    def forward(self, folded: Tensor) -> Tensor:
        depth, norm = folded.shape[1], self.norm
        with torch.autocast(folded.device.type, enabled=False):
            mean, variance = self._statistics(folded)
            gain = norm.weight * (variance + norm.eps).rsqrt()
            kernel = _folded(self.conv.weight * gain.view(-1, 1, 1, 1, 1), depth, 1)
        # One channel is laid out alike in both formats, so only explicit strides select the fast kernels.
        image = folded.permute(0, 2, 3, 1).clone(memory_format=torch.contiguous_format).permute(0, 3, 1, 2)
        # A few windows at a time keep the unpooled tensor in the processor's cache.
        parts = image.split(CACHED_WINDOWS) if self.training and image.is_cpu else [image]
        pooled = torch.cat([_max_pool(F.conv2d(part, kernel, padding=1), depth) for part in parts])
        bias = (norm.bias - mean * gain).repeat(ceil(depth / 2))
        return (pooled + bias.to(pooled.dtype).view(-1, 1, 1)).relu_()

    def _statistics(self, volume: Tensor) -> tuple[Tensor, Tensor]:
        norm = self.norm
        assert norm.running_mean is not None and norm.running_var is not None and norm.momentum is not None
        if not self.training:
            return norm.running_mean, norm.running_var
        flat = volume.shape[1] == 1
        padded = F.pad(volume, (1, 1, 1, 1) if flat else (1,) * 6)
        samples, sums, products = volume.numel(), [], []
        for part in padded.split(CACHED_WINDOWS if volume.is_cpu else len(volume)):
            patches = part.unfold(1, 1 if flat else 3, 1).unfold(2, 3, 1).unfold(3, 3, 1)
            patches = patches.permute(4, 5, 6, 0, 1, 2, 3).reshape(9 if flat else 27, -1)
            sums.append(patches.sum(1))
            products.append(patches @ patches.T)
        centre = torch.stack(sums).sum(0) / samples
        covariance = torch.stack(products).sum(0) / samples - centre.outer(centre)
        taps = (self.conv.weight[:, :, 1] if flat else self.conv.weight).flatten(1)
        mean, variance = taps @ centre, (taps @ covariance * taps).sum(1).clamp(min=0)
        with torch.no_grad():
            norm.running_mean.lerp_(mean, norm.momentum)
            norm.running_var.lerp_(variance * samples / (samples - 1), norm.momentum)
        return mean, variance


class Branch(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = Stem()
        self.second = Convolution(64, 128, (2, 2, 1))
        self.third = Convolution(128, 128)
        self.shortcut = Convolution(64, 128, (2, 2, 1))

    def forward(self, volume: Tensor) -> Tensor:
        pooled = self.first(volume)
        return (self.third(self.second(pooled).relu()) + self.shortcut(pooled)).relu_()


class MultiChannel3DCNN(Network):
    """One branch each for position, velocity and intensity."""

    sees = "points"
    learning_rate = 2e-3
    windows_to_converge = 8_000
    depths: ClassVar[list[int]] = [3, 1, 1]

    def __init__(self, frames: int, bins: int, classes: int) -> None:
        super().__init__()
        self.branches = nn.ModuleList(Branch() for _ in self.depths)
        self.fourth = Convolution(128 * len(self.depths), 64, (2, 2, 2))
        self.dropout = nn.Dropout(0.5)
        self.head = nn.Linear(64 * ceil(MAX_POINTS / 16) * ceil(frames / 8), classes)

    def volumes(self, points: Tensor, body: Tensor) -> tuple[Tensor, ...]:
        """Each branch's input, in units that give every feature a spread near one."""
        count, _, speed_mps, radial_mps = body.unbind(-1)
        # The paper's coordinates show how fast someone travels, which centring them takes away.
        points = points + F.pad(LEAD_S * torch.stack([speed_mps, radial_mps], -1), (0, 3)).unsqueeze(2)
        scaled = (points - points.new_tensor([0, 0, 1, 0, 0])) * points.new_tensor([3, 4, 2, 1, 1 / 8])
        return fill_frames(scaled * (count > 0)[..., None, None], count).split(self.depths, 1)

    def embed(self, signal: Tensor, summary: Tensor) -> Tensor:
        parts = [branch(v) for branch, v in zip(self.branches, self.volumes(signal, summary), strict=True)]
        fused = self.fourth(torch.cat(parts, 1)).relu()
        # Two of the average pool's three slices are padding.
        return self.dropout(F.avg_pool2d(fused, 3, 2, 1).flatten(1) / 3)


class SingleChannel3DCNN(MultiChannel3DCNN):
    """All five features in one branch."""

    depths: ClassVar[list[int]] = [5]
