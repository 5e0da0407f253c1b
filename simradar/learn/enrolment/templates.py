"""The one method of enrolment: a person is a mean embedding, and distances discount how one person varies.

A gallery uses it with a limit beyond which someone is unknown. Training uses it to set a class layer.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import PositiveFloat

from simradar.data.excerpts import Span
from simradar.data.overlap import Seen
from simradar.learn.augmentation import Augmentation
from simradar.learn.inputs.cutting import cut
from simradar.learn.inputs.windows import Windows
from simradar.learn.networks.gait import RANGE_BANDS, GaitNetwork, route_of
from simradar.settings import Frozen

ROUTE = 2 * RANGE_BANDS  # a signature is a window's embedding, then this many columns of its route
AXES = 20
ROUTE_RIDGE = 1e-4
AMPLE_S = 150.0  # of everyone's walking together
DISCOUNT_FROM = 0.015  # a direction with this share of the variance counts half

# A class layer has no limit to keep steady and no file to fit, so it can afford a finer metric.
FINE_AXES, FINE_DISCOUNT_FROM = 80, 0.0015
DRAWS_PER_WINDOW, DRAWS, BATCH = 30, (512, 20_000), 128
# People's pace drifts by more than half a minute of them shows.
DRIFTING = Augmentation(tempo=0.05, size=0, contrast=0, lift_m=0, dropout=0.1, jitter_m=0)
SHARPNESS = 12.0  # logits per unit of squared distance


class Template(Frozen):
    """All that is kept of a person: the mean of their windows' signatures, and how those vary around it."""

    mean: tuple[float, ...]
    axes: tuple[tuple[float, ...], ...]  # the main directions of change, each as long as its deviation
    rest: PositiveFloat  # the variance in all other directions
    seconds: PositiveFloat
    seen: tuple[Span, ...] = ()  # these two are the `Seen` of the frames that it was made from
    marks: tuple[int, ...] = ()

    @classmethod
    def of(
        cls, signatures: NDArray[np.float32], seconds: float, seen: Seen | None = None, axes: int = AXES
    ) -> Self:
        mean = signatures.mean(axis=0, dtype=float)
        changes = (signatures - mean) / np.sqrt(len(signatures))
        patterns, sizes, _ = np.linalg.svd(changes[:, :-ROUTE], full_matrices=False)
        kept = min(axes, len(sizes) // 3 + 1)
        return cls(
            mean=mean.round(6).tolist(),
            axes=(patterns[:, :kept].T @ changes).round(6).tolist(),
            rest=float(np.sum(sizes[kept:] ** 2)) + 1e-9,
            seconds=seconds,
            seen=seen.spans if seen else (),
            marks=seen.marks if seen else (),
        )


@dataclass(frozen=True, eq=False)
class Metric:
    """Distances to some people's templates."""

    means: np.ndarray  # (person, feature), without the route's effect
    drift: np.ndarray  # (route, feature): how the route moves everyone's embedding
    axes: np.ndarray  # (axis, feature): the directions in which a person varies besides
    shares: np.ndarray  # (axis,): how much of a distance is taken off along each
    unit: float  # the variance of a window that is left

    @classmethod
    def of(cls, people: Sequence[Template], discount_from: float = DISCOUNT_FROM) -> Self:
        stacked = np.concatenate([person.axes for person in people]) / np.sqrt(len(people))
        changes, routes = stacked[:, :-ROUTE], stacked[:, -ROUTE:]
        # What is fitted to a lap or two explains those too well, and leaves the next walk no room to differ.
        scarcity = max(1, AMPLE_S / sum(person.seconds for person in people))
        ridge = scarcity**3 * ROUTE_RIDGE * np.eye(ROUTE)
        drift = np.linalg.solve(routes.T @ routes + ridge, routes.T @ changes)
        _, sizes, axes = np.linalg.svd(changes - routes @ drift, full_matrices=False)
        variances, rest = sizes**2, np.mean([person.rest for person in people])
        shares = variances / (variances + discount_from * (variances.sum() + rest))
        unit = float(np.sqrt(scarcity) * (rest + variances @ (1 - shares)))
        means = np.array([person.mean for person in people])
        return cls(means[:, :-ROUTE] - means[:, -ROUTE:] @ drift, drift, axes, shares, unit)

    def weighted(self, offsets: np.ndarray) -> np.ndarray:
        """(n, feature): its product with an offset is that offset's squared distance."""
        return (offsets - offsets @ self.axes.T * self.shares @ self.axes) / self.unit

    def squares(self, signature: np.ndarray) -> np.ndarray:
        """(person,): squared distances, in units of the spread of one person's windows."""
        offsets = signature[:-ROUTE] - signature[-ROUTE:] @ self.drift - self.means
        return (self.weighted(offsets) * offsets).sum(axis=1)


@torch.no_grad()
def set_class_layer(network: GaitNetwork, windows: Windows, labels: NDArray[np.int64], seed: int) -> None:
    """Make the logits fall with the distance to each person. From few windows, that beats descent."""
    rng, device = np.random.default_rng(seed), network.head.weight.device
    draws = int(np.clip(DRAWS_PER_WINDOW * len(windows), *DRAWS))
    chosen, parts = rng.choice(len(windows), draws, p=windows.chances(real_share=0.5)), []
    network.eval()
    for first in range(0, draws, BATCH):
        batch = cut(windows.preprocessing, *windows.varied(chosen[first : first + BATCH], DRIFTING, rng))
        points, body = (torch.from_numpy(array).to(device) for array in batch)
        parts.append(torch.cat([network.embed(points, body), route_of(body)], 1).cpu().numpy())
    signatures, seconds = np.concatenate(parts), np.bincount(labels) * windows.preprocessing.window_s
    people = [Template.of(signatures[labels[chosen] == k], s, axes=FINE_AXES) for k, s in enumerate(seconds)]
    metric = Metric.of(people, FINE_DISCOUNT_FROM)
    centre = metric.means.mean(axis=0)
    weight = 2 * SHARPNESS * metric.weighted(metric.means - centre)
    bias = -(weight * (metric.means + centre) / 2).sum(axis=1)
    network.classify_by(*(torch.from_numpy(a).float().to(device) for a in (weight, bias, metric.drift)))
