"""The class layer in closed form: linear discriminant analysis of a frozen embedding."""

import numpy as np
import torch
from numpy.typing import NDArray

from simradar.learn.cutting import Augmentation
from simradar.learn.networks.gait import GaitNetwork
from simradar.learn.windows import Windows

DRAWS_PER_WINDOW, DRAWS = 30, (512, 20_000)
BATCH = 128
SHRINKAGE = 0.3  # the embedding is wider than half a minute has independent windows
TEMPERATURE = 8.0  # for the same reason, the fitted spread is too narrow for its probabilities


def solve_head(
    network: GaitNetwork, windows: Windows, classes: NDArray[np.int64], augmentation: Augmentation, seed: int
) -> None:
    """From few windows of each person, this does better than the layer that gradient descent found."""
    rng = np.random.default_rng(seed)
    draws = int(np.clip(DRAWS_PER_WINDOW * len(windows), *DRAWS))
    chosen = rng.choice(len(windows), draws, p=windows.chances(real_share=0.5))
    device = network.head.weight.device
    network.eval()
    with torch.no_grad():
        batches = (windows.varied(chosen[i : i + BATCH], augmentation, rng) for i in range(0, draws, BATCH))
        embeddings = torch.cat(
            [network.embed(*(torch.from_numpy(a).to(device) for a in batch)) for batch in batches]
        )
        labels = torch.from_numpy(classes[chosen]).to(device)
        members = torch.nn.functional.one_hot(labels, len(windows.classes)).float()
        means = members.T @ embeddings / members.sum(0).clamp(min=1).unsqueeze(1)
        spread = torch.cov((embeddings - means[labels]).T)
        floor = SHRINKAGE * spread.diagonal().mean() + 1e-6
        spread = (1 - SHRINKAGE) * spread + floor * torch.eye(len(spread), device=device)
        centre = means.mean(0)
        weight = torch.linalg.solve(spread, (means - centre).T).T / TEMPERATURE
        bias = -(weight * (means + centre) / 2).sum(1)
        network.classify_by(weight, bias)
