"""The class layer in closed form: linear discriminant analysis of a frozen embedding."""

import numpy as np
import torch
from numpy.typing import NDArray

from simradar.learn.inputs.cutting import Augmentation
from simradar.learn.inputs.windows import Windows
from simradar.learn.networks.gait import GaitNetwork, route_of

DRAWS_PER_WINDOW, DRAWS = 30, (512, 20_000)
BATCH = 128
# People's pace drifts by more than half a minute of them shows.
DRIFTING = Augmentation(mirror=False, tempo=0.05, size=0, contrast=0, lift_m=0, dropout=0.1, jitter_m=0)
ROUTE_RIDGE = 1e-4
SHRINKAGE = 0.6  # the embedding is wider than half a minute has independent windows
TEMPERATURE = 8.0  # for the same reason, the fitted spread is too narrow for its probabilities


@torch.no_grad()
def solve_head(network: GaitNetwork, windows: Windows, classes: NDArray[np.int64], seed: int) -> None:
    """From few windows of each person, this does better than the layer that gradient descent found."""
    embeddings, routes, labels = _drawn(network, windows, classes, np.random.default_rng(seed))
    members = torch.nn.functional.one_hot(labels, len(windows.classes)).float()
    averaging = (members / members.sum(0).clamp(min=1)).T

    # Range and direction change an embedding more than the person does, and in the same way for everyone.
    moved = routes - (averaging @ routes)[labels]
    ridge = ROUTE_RIDGE * len(moved) * torch.eye(moved.shape[1], device=moved.device)
    drift = torch.linalg.solve(moved.T @ moved + ridge, moved.T @ embeddings)
    embeddings = embeddings - routes @ drift

    means = averaging @ embeddings
    spread = torch.cov((embeddings - means[labels]).T)
    variances = spread.diagonal() + 0.02 * spread.diagonal().mean() + 1e-6
    centre = means.mean(0)
    shrunk = spread.lerp(variances.diag(), SHRINKAGE)
    weight = torch.linalg.solve(shrunk, (means - centre).T).T / TEMPERATURE
    network.classify_by(weight, -(weight * (means + centre) / 2).sum(1), drift)


def _drawn(
    network: GaitNetwork, windows: Windows, classes: NDArray[np.int64], rng: np.random.Generator
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """The embeddings, routes and classes of many overlapping windows."""
    draws = int(np.clip(DRAWS_PER_WINDOW * len(windows), *DRAWS))
    chosen = rng.choice(len(windows), draws, p=windows.chances(real_share=0.5))
    device, embeddings, routes = network.head.weight.device, [], []
    network.eval()
    for first in range(0, draws, BATCH):
        batch = windows.varied(chosen[first : first + BATCH], DRIFTING, rng)
        points, body = (torch.from_numpy(array).to(device) for array in batch)
        embeddings.append(network.embed(points, body))
        routes.append(route_of(body))
    return torch.cat(embeddings), torch.cat(routes), torch.from_numpy(classes[chosen]).to(device)
