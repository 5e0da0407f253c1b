"""A trained network, with all that is needed to use it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field

import simradar
from simradar.data.excerpts import Data, Span
from simradar.data.overlap import Seen
from simradar.errors import InputError
from simradar.learn.inputs.cutting import Window, cut
from simradar.learn.inputs.preprocessing import Preprocessing
from simradar.learn.inputs.windows import Windows
from simradar.learn.networks import Network, network_named
from simradar.learn.tasks import task_named
from simradar.learn.tensor_file import read_tensors, write_tensors
from simradar.radar import Radar
from simradar.settings import Frozen, unknown

MODEL_FILE = "model.safetensors"
READY, READY_FOLDER = "ready:", Path(simradar.__file__).parent / "ready"
READY_ACTIVITY = f"{READY}activity"
BATCH = 64
ALIKE = 1.3  # radars whose steps or rates differ by less than this factor give much the same points


def is_ready(run: object) -> bool:
    """Whether this names a model that comes with the package. Nothing is ever written beside those."""
    return str(run).startswith(READY)


class Card(Frozen):
    """What a model is, and what it was trained on."""

    network: str
    task: str
    classes: tuple[str, ...] = Field(min_length=2)
    preprocessing: Preprocessing
    radars: tuple[str, ...] = ()  # names
    radar: Radar | None = None  # the settings of the main one among them, for setting up a board
    sources: tuple[str, ...] = ()
    seed: int | None = None  # of the synthetic people whose names carry none
    seen: tuple[Span, ...] = ()  # these two are the `Seen` of training and validation
    marks: tuple[int, ...] = ()
    fitted_to: Seen = Seen()  # the real frames that its simulator was calibrated on
    knows_machines: bool = False  # some class moves like a cart or a fan, so that is no reason for `unknown`
    job: str = ""  # a digest of the data and settings that made it

    @property
    def trained_on(self) -> Seen:
        return Seen(spans=self.seen, marks=self.marks)

    @property
    def events(self) -> tuple[str, ...]:
        """The classes that happen at a moment. The others are states."""
        return tuple(name for name in self.classes if name in self.preprocessing.events)

    def build(self) -> Network:
        shape = self.preprocessing.frames, len(self.preprocessing.velocity_mps)
        return network_named(self.network)(*shape, len(self.classes))

    def unlike(self, radar: Radar | None, frame_rate_hz: float) -> list[str]:
        """How this radar differs from the one that the model was trained for; empty if it hardly does."""
        ours = self.radar
        if (
            ours is None
            or self.preprocessing.any_radar
            or (radar and len(self.radars) > 1 and radar.name in self.radars)
        ):
            return []
        sizes = {"frames a second": (frame_rate_hz, self.preprocessing.frame_rate_hz)}
        if max(frame_rate_hz / ours.frame_rate_hz, ours.frame_rate_hz / frame_rate_hz) < ALIKE:
            sizes = {}
        if radar is None:
            switches = [] if "real" in self.sources else ["settings that are not known"]
        else:
            sizes["m/s a Doppler bin"] = radar.velocity_bin_mps, ours.velocity_bin_mps
            sizes["m a range bin"] = radar.range_bin_m, ours.range_bin_m
            switches = [
                f"{name} {'on' if getattr(radar.detection, name) else 'off'}"
                for name in ("clutter_removal", "group_range", "group_doppler")
                if getattr(radar.detection, name) != getattr(ours.detection, name)
            ]
        differing = {unit: pair for unit, pair in sizes.items() if max(pair) > ALIKE * min(pair)}
        return [f"{now:.3g} {unit}, not {then:.3g}" for unit, (now, then) in differing.items()] + switches


@dataclass(frozen=True, eq=False)
class Model:
    card: Card
    network: Network
    folder: Path | None = None  # where it is kept, with the people who are enrolled with it

    @classmethod
    def load(cls, run: str | Path | Self) -> Self:
        """From a run's folder, its model file, or the name of a ready-made one, such as `ready:activity`."""
        if not isinstance(run, str | Path):
            return run
        path = Path(run) / MODEL_FILE if Path(run).is_dir() else Path(run)
        if is_ready(run):
            shipped = {f"{READY}{file.stem}": file for file in READY_FOLDER.glob("*.safetensors")}
            if str(run) not in shipped:
                raise InputError(unknown("ready-made model", str(run), list(shipped)))
            path = shipped[str(run)]
        if not path.is_file():
            raise InputError(f"{run}: no trained model there. Make or finish one with `simradar train`.")
        tensors, description = read_tensors(path)
        card = Card.checked(description, path)
        task_named(card.task)
        with torch.device("meta"):  # sizes in the card allocate nothing until the weights bear them out
            network = card.build()
        try:
            network.load_state_dict(tensors, assign=True)
        except RuntimeError:
            raise InputError(
                f"{path}: the weights do not fit a {card.network} network. Train again."
            ) from None
        return cls(card, network.eval(), None if is_ready(run) else path.parent)

    def save(self, run: str | Path) -> None:
        write_tensors(Path(run) / MODEL_FILE, self.network.state_dict(), self.card.model_dump())

    @property
    def task(self) -> str:
        return self.card.task

    @property
    def tells_people(self) -> bool:
        """Whether its classes are individuals, so that more can be enrolled."""
        return task_named(self.task).enrols

    @property
    def classes(self) -> tuple[str, ...]:
        return self.card.classes

    @property
    def preprocessing(self) -> Preprocessing:
        return self.card.preprocessing

    def windows(self, data: Data) -> Windows:
        """Labelled recordings as this model takes them, with its class numbers."""
        return Windows.load(data, like=Windows([], self.preprocessing, task_named(self.task), self.classes))

    def probabilities(
        self, windows: Sequence[Window], changes: np.ndarray | None = None
    ) -> NDArray[np.float32]:
        """(window, class). `changes` are drawn by an `Augmentation`."""
        return self.applied(lambda *inputs: self.network(*inputs).softmax(1), windows, changes)

    def embeddings(self, windows: Sequence[Window]) -> NDArray[np.float32]:
        """(window, feature), of unit length."""
        return self.applied(
            lambda *inputs: torch.nn.functional.normalize(self.network.embed(*inputs)), windows
        )

    def applied(
        self,
        function: Callable[..., torch.Tensor],
        windows: Sequence[Window],
        changes: np.ndarray | None = None,
    ) -> NDArray[np.float32]:
        """A function of the network's two inputs, over these windows in batches."""
        if self.network.training:
            self.network.eval()
        device, parts = next(self.network.parameters()).device, []
        with torch.inference_mode():
            for first in range(0, len(windows), BATCH):
                batch = slice(first, first + BATCH)
                inputs = cut(self.preprocessing, windows[batch], None if changes is None else changes[batch])
                parts.append(
                    function(*(torch.from_numpy(array).to(device) for array in inputs)).cpu().numpy()
                )
        return np.concatenate(parts) if parts else np.empty((0, 0), np.float32)
