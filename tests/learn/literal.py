"""The 3-D networks as the paper states them, on the parameters of our folded ones."""

import torch
from torch.nn import functional as F


def literal_logits(network, points, body):
    def convolve(layer, volume):
        return layer.norm(layer.conv(volume))

    def branch(layers, volume):
        pooled = F.max_pool3d(convolve(layers.first, volume.unsqueeze(1).contiguous()).relu(), 3, 2, 1)
        main = convolve(layers.third, convolve(layers.second, pooled).relu())
        return (main + convolve(layers.shortcut, pooled)).relu()

    parts = map(branch, network.branches, network.volumes(points, body), strict=True)
    fused = convolve(network.fourth, torch.cat(list(parts), 1)).relu()
    pooled = F.avg_pool3d(F.pad(fused, (1,) * 6), 3, 2)
    return network.head(network.dropout(pooled.flatten(1)))


def random_windows(windows, frames=40, most_points=24, seed=0):
    generator = torch.Generator().manual_seed(seed)
    body = torch.rand(windows, frames, 4, generator=generator)
    body[..., 0] = (body[..., 0] * most_points).floor()
    points = torch.randn(windows, frames, 64, 5, generator=generator)
    return points * (torch.arange(64) < body[..., :1]).unsqueeze(-1), body
