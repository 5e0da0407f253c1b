"""The one training loop."""

import math
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.modules.batchnorm import _BatchNorm
from torch.nn.parallel import DistributedDataParallel

from simradar.errors import InputError
from simradar.learn.augmentation import MIRROR, TELLING
from simradar.learn.enrolment.templates import set_class_layer
from simradar.learn.fitting.invariance import NONE, mirror_images, told_apart_by
from simradar.learn.fitting.machine import Machine
from simradar.learn.fitting.settings import Training
from simradar.learn.inputs.cutting import cut, cut_joints
from simradar.learn.inputs.windows import Windows
from simradar.learn.model import Card, Model
from simradar.learn.networks import Network
from simradar.learn.networks.gait import RANK, GaitNetwork
from simradar.learn.predictor import Predictor
from simradar.learn.tasks import Task
from simradar.learn.tensor_file import read_tensors, write_tensors
from simradar.progress import Progress

CHECKPOINT_EVERY_S = 10.0
NORM_MOMENTUM = 0.1
# What changes a class is looked for after these shares of the epochs: the first searches teach the rest.
SEARCHES = (0.2, 0.35, 0.5)
CLEARLY_BETTER = 3.0  # standard errors by which an earlier epoch must beat a later one to be kept


class _Loss(torch.nn.Module):
    """`DistributedDataParallel` shares only the gradients that pass through a module's `forward`."""

    def __init__(self, network: Network, task: Task, training: Training) -> None:
        super().__init__()
        self.network, self.task, self.training_settings = network, task, training

    def forward(
        self, signal: Tensor, summary: Tensor, labels: Tensor, joints_m: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """What to minimise, and for the record the task's own loss and accuracy."""
        settings, side = self.training_settings, signal.new_zeros(())
        if joints_m is None:
            verdicts = self.network.verdicts(signal, summary)
        else:
            logits, posed_m = self.network.posed(signal, summary)
            judged = joints_m[..., 0, 2].isfinite() & (summary[:, -2 * joints_m.shape[1] :: 2, 0] > 0)
            error_m = ((posed_m.float() - joints_m.nan_to_num()).square().sum(-1) + 1e-4).sqrt().mean(-1)
            verdicts, side = (
                [logits],
                settings.pose_weight * (error_m * judged).sum() / judged.sum().clamp(min=1),
            )
        losses = [self.task.loss(logits.float(), labels, settings.label_smoothing) for logits in verdicts]
        accuracy = (verdicts[0].argmax(1) == labels).float().mean()
        return torch.stack(losses).sum() + side, torch.stack([losses[0].detach(), accuracy])


@dataclass
class Trainer:
    """Each epoch's randomness follows from the seed and its number, so a resumed run ends the same."""

    card: Card
    windows: Windows
    validation: Windows | None
    training: Training
    start: Model | None = None  # weights to begin from
    history: list[dict[str, Any]] = field(default_factory=list)  # one entry per finished epoch

    def __post_init__(self) -> None:
        self.machine = Machine.find(self.training.device)
        torch.manual_seed(self.training.seed)
        self.model = Model(self.card, self.card.build())
        if self.start:
            _inherit(self.model, self.start)
        shown = {self.windows.classes[label] for label in self.windows.labels[self.windows.present]}
        self.unshown = [name for name in self.card.classes if name not in shown]  # known from `start` alone
        network = self.model.network.to(self.machine.device)
        if self.training.frozen:
            network.requires_grad_(False)
            for layer in network.per_class_layers():
                layer.requires_grad_(True)
        learning = [tensor for tensor in network.parameters() if tensor.requires_grad]
        rate, decay = self.training.peak_rate(type(network)), self.training.weight_decay
        self.optimiser = torch.optim.AdamW(learning, rate, weight_decay=decay, fused=True)
        self.augmentation = self.windows.task.augmentation.changed(**self.training.augmentation or {})
        self.searches = self.windows.task.suits_augmentation
        self.searches &= not (self.training.frozen or self.training.shuffle_labels)
        self.telling = [name for name in TELLING if name not in (self.training.augmentation or {})]
        self.labels = self.windows.labels
        if self.training.shuffle_labels:  # true labels must not pick the epoch either
            self.labels, self.validation = (
                np.random.default_rng(self.training.seed).permutation(self.labels),
                None,
            )
        self.chances = self.windows.chances(self.training.real_share, self.training.class_weights)
        present = int(self.windows.present.sum())
        self.steps = self.training.steps_per_epoch(present)
        self.epochs = self.training.epochs_for(present, network)
        self.scheduler = self.training.scheduler(self.optimiser, self.epochs * self.steps)
        self.best: dict[str, torch.Tensor] = {}

    def run(self, checkpoint: Path | None = None, progress: Progress | None = None) -> Model:
        """Train, going on from the checkpoint if it exists."""
        if checkpoint and checkpoint.exists():
            self._restore(checkpoint)
        network, saved_at = self.model.network, -np.inf
        judge = _Loss(network, self.windows.task, self.training)
        shared = (
            DistributedDataParallel(judge, find_unused_parameters=network.any_radar)
            if self.machine.processes > 1
            else judge
        )
        while len(self.history) < self.epochs:
            self.history.append(self._epoch(shared, len(self.history), progress))
            self._suit_augmentation()
            if self.machine.leads:
                self._validate()
                if checkpoint and time.monotonic() - saved_at > CHECKPOINT_EVERY_S:
                    self._save(checkpoint)
                    saved_at = time.monotonic()
        if self.best:
            network.load_state_dict(self.best)
        if self.windows.task.enrols and isinstance(network, GaitNetwork) and len(self.card.classes) <= RANK:
            set_class_layer(network, self.windows, self.labels, self.training.seed)
        network.cpu().eval()
        return self.model

    def _suit_augmentation(self) -> None:
        """To the classes, in whatever the user has not set. The history carries the result on."""
        training, windows, epoch = self.training, self.windows, self.history[-1]
        before = self.history[-2] if len(self.history) > 1 else {"mirror_images": None, "held": {}}
        images, held = before["mirror_images"], dict(before["held"])
        due = len(self.history) in {math.ceil(share * self.epochs) for share in SEARCHES}
        if due and self.searches:
            given = training.augmentation or {}
            # The ready-made weights ignore left and right, and would take every class for its own image.
            sided = windows.preprocessing.sees == "points" and not windows.preprocessing.any_radar
            if self.machine.leads and "mirror" not in given and sided:
                images = mirror_images(self.model, windows).tolist()
            for name in self.telling if self.machine.leads else ():
                found = told_apart_by(name, self.augmentation, self.model, windows)
                held[name] = sorted({*held.get(name, ()), *found})
            images, held = self.machine.from_leader((images, held))
        epoch |= {"mirror_images": images, "held": held}

    def _batch(self, chosen: np.ndarray, seed: int) -> list[Tensor]:
        found, labels = self.history[-1] if self.history else {}, self.labels[chosen]
        rng, preprocessing = np.random.default_rng(seed), self.windows.preprocessing
        held = found.get("held")
        if self.searches and not held:  # a change that hid what tells classes apart could never be found out
            held = dict.fromkeys(self.telling, range(len(self.card.classes)))
        windows, changes = self.windows.varied(chosen, self.augmentation, rng, held)
        if images := found.get("mirror_images"):
            others = np.array(images)[labels]
            mirrored = (others != NONE) & (rng.random(len(labels)) < 0.5)
            changes[mirrored, MIRROR] *= -1
            labels = np.where(mirrored, others, labels)
        arrays = [*cut(preprocessing, windows, changes), labels]
        if self.training.pose_weight:
            arrays.append(cut_joints(preprocessing, windows, changes))
        return [torch.from_numpy(array) for array in arrays]

    def _epoch(self, shared: torch.nn.Module, epoch: int, progress: Progress | None) -> dict[str, Any]:
        network, machine, training = self.model.network, self.machine, self.training
        rng = np.random.default_rng([training.seed, epoch, machine.rank])
        torch.manual_seed(rng.integers(2**63))
        size = max(2, training.batch // machine.processes)
        draws = rng.choice(len(self.chances), (self.steps, size), p=self.chances)
        seeds = rng.integers(2**63, size=self.steps)
        batches = machine.fed(lambda step: self._batch(draws[step], seeds[step]), self.steps)
        totals, loading_s, began = torch.zeros(2, device=machine.device), 0.0, time.perf_counter()
        shared.train(not training.frozen)
        norms = [layer for layer in network.modules() if isinstance(layer, _BatchNorm) and not self.start]
        for step in range(self.steps):
            loading_s -= time.perf_counter()
            batch = next(batches)
            loading_s += time.perf_counter()
            for norm in norms:  # or a short run would end with statistics that are still partly made up
                norm.momentum = max(NORM_MOMENTUM, 1 / (epoch * self.steps + step + 1))
            with machine.mixed_precision(network.heavy):
                loss, record = shared(*batch)
            self.optimiser.zero_grad()
            loss.backward()
            self.optimiser.step()
            self.scheduler.step()
            if self.start and self.unshown:  # with no window of their own, they would only ever be unlearned
                _copy_classes(self.model, self.start, self.unshown)
            totals += record
            if progress and machine.leads:
                progress(epoch * self.steps + step + 1, self.epochs * self.steps)
        mean_loss, accuracy = (totals / self.steps).tolist()
        if not np.isfinite(mean_loss):
            raise InputError(
                "training diverged. Lower the learning rate, and check the data with `simradar info`."
            )
        return {
            "loss": mean_loss,
            "accuracy": accuracy,
            "seconds": time.perf_counter() - began,
            "loading_s": loading_s,
        }

    def _validate(self) -> None:
        if not self.validation:
            return
        score = Predictor(self.model).score(self.validation).balanced_accuracy
        self.history[-1]["validation"] = score
        error = np.sqrt(max(score * (1 - score), 0.05) / len(self.validation))
        if score >= max(epoch["validation"] for epoch in self.history) - CLEARLY_BETTER * error:
            self.best = {name: tensor.clone() for name, tensor in self.model.network.state_dict().items()}
            for epoch in self.history:
                epoch["kept"] = epoch is self.history[-1]

    def _save(self, path: Path) -> None:
        groups = {
            "now": self.model.network.state_dict(),
            "best": self.best,
            **self.optimiser.state_dict()["state"],
        }
        tensors = {
            f"{group}/{name}": tensor for group, named in groups.items() for name, tensor in named.items()
        }
        schedule = {"rate": self.scheduler.get_last_lr()[0], "scheduler": self.scheduler.state_dict()}
        write_tensors(path, tensors, {"job": self.card.job, "history": self.history, **schedule})

    def _restore(self, path: Path) -> None:
        tensors, description = read_tensors(path)
        groups: dict[str, dict[str, torch.Tensor]] = {}
        for key, tensor in tensors.items():
            group, name = key.split("/")
            groups.setdefault(group, {})[name] = tensor
        self.history, self.best = description["history"], groups.pop("best", {})
        self.model.network.load_state_dict(groups.pop("now"))
        state = {int(parameter): moments for parameter, moments in groups.items()}
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": state})
        self.scheduler.load_state_dict(description["scheduler"])
        self.optimiser.param_groups[0]["lr"] = description["rate"]


def _inherit(model: Model, start: Model) -> None:
    """Copy the weights. Outputs for a class that `start` does not know stay as they were initialised."""
    renewed = {id(tensor) for layer in model.network.per_class_layers() for tensor in layer.parameters()}
    state, old = model.network.state_dict(keep_vars=True), start.network.state_dict()
    model.network.load_state_dict({k: old[k] for k, v in state.items() if id(v) not in renewed}, strict=False)
    _copy_classes(model, start, [c for c in model.classes if c in start.classes and model.task == start.task])


@torch.no_grad()
def _copy_classes(model: Model, start: Model, classes: list[str]) -> None:
    new_rows, old_rows = ([m.classes.index(name) for name in classes] for m in (model, start))
    for new, old in zip(model.network.per_class_layers(), start.network.per_class_layers(), strict=True):
        for tensor, source in zip(new.parameters(), old.parameters(), strict=True):
            rows = source.unflatten(0, (-1, len(start.classes)))[:, old_rows].to(tensor.device)
            tensor.unflatten(0, (-1, len(model.classes)))[:, new_rows] = rows
