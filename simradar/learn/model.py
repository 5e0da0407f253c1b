"""A trained network, with all that is needed to use it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field

from simradar.data.excerpts import Excerpt, Task
from simradar.errors import InputError
from simradar.learn.inputs.cutting import Place, cut
from simradar.learn.inputs.preprocessing import Preprocessing
from simradar.learn.inputs.windows import Windows
from simradar.learn.networks import Network, network_named
from simradar.learn.scores import Score
from simradar.learn.tensor_file import read_tensors, write_tensors
from simradar.radar import Radar
from simradar.settings import Frozen

MODEL_FILE = "model.safetensors"
BATCH = 64


class Card(Frozen):
    """What a model is, and what it was trained on."""

    network: str
    task: Task
    classes: tuple[str, ...] = Field(min_length=2)
    preprocessing: Preprocessing
    radars: tuple[str, ...] = ()  # names
    radar: Radar | None = None  # the settings of the main one among them, for setting up a board
    sources: tuple[str, ...] = ()
    seen: tuple[tuple[str, int, int], ...] = ()  # each excerpt's fingerprint, start and stop
    job: str = ""  # a digest of the data and settings that made it

    def build(self) -> Network:
        shape = self.preprocessing.frames, len(self.preprocessing.velocity_mps)
        return network_named(self.network)(*shape, len(self.classes))


@dataclass(frozen=True, eq=False)
class Model:
    card: Card
    network: Network

    @classmethod
    def load(cls, run: "str | Path | Self") -> Self:
        """From a run's folder, or its model file."""
        if not isinstance(run, str | Path):
            return run
        path = Path(run) / MODEL_FILE if Path(run).is_dir() else Path(run)
        if not path.is_file():
            raise InputError(f"{run}: no trained model there. Make or finish one with `simradar train`.")
        tensors, description = read_tensors(path)
        card = Card.checked(description, path)
        with torch.device("meta"):  # sizes in the card allocate nothing until the weights bear them out
            network = card.build()
        try:
            network.load_state_dict(tensors, assign=True)
        except RuntimeError:
            raise InputError(
                f"{path}: the weights do not fit a {card.network} network. Train again."
            ) from None
        return cls(card, network.eval())

    def save(self, run: str | Path) -> None:
        write_tensors(Path(run) / MODEL_FILE, self.network.state_dict(), self.card.model_dump())

    @property
    def task(self) -> Task:
        return self.card.task

    @property
    def classes(self) -> tuple[str, ...]:
        return self.card.classes

    @property
    def preprocessing(self) -> Preprocessing:
        return self.card.preprocessing

    def probabilities(self, places: Sequence[Place]) -> NDArray[np.float32]:
        """(window, class)."""
        return self.applied(lambda *inputs: self.network(*inputs).softmax(1), places)

    def embeddings(self, places: Sequence[Place]) -> NDArray[np.float32]:
        """(window, feature), of unit length."""
        return self.applied(
            lambda *inputs: torch.nn.functional.normalize(self.network.embed(*inputs)), places
        )

    def score(self, windows: Windows, among: Sequence[str] | None = None) -> Score:
        """`among` narrows the classes that may be predicted."""
        kept = [index for index, label in enumerate(self.classes) if among is None or label in among]
        return windows.score(self.probabilities(windows.places)[:, kept], [self.classes[i] for i in kept])

    def unseen(self, excerpts: Sequence[Excerpt], gap_s: float) -> list[Excerpt]:
        """What is left of the excerpts without the frames that training used, and `gap_s` after them."""
        seen_until: dict[str, int] = {}
        for fingerprint, _, stop in self.card.seen:
            seen_until[fingerprint] = max(stop, seen_until.get(fingerprint, 0))
        rest = []
        for excerpt in excerpts:
            if excerpt.fingerprint in seen_until:
                start = seen_until[excerpt.fingerprint] + round(gap_s * excerpt.frame_rate_hz)
                excerpt = excerpt.frames(max(start, excerpt.start), excerpt.stop)
            if excerpt.stop > excerpt.start:
                rest.append(excerpt)
        return rest

    def applied(self, function: Callable[..., torch.Tensor], places: Sequence[Place]) -> NDArray[np.float32]:
        """A function of the network's two inputs, over these windows in batches."""
        if self.network.training:
            self.network.eval()
        device, parts = next(self.network.parameters()).device, []
        with torch.inference_mode():
            for first in range(0, len(places), BATCH):
                inputs = cut(self.preprocessing, places[first : first + BATCH])
                parts.append(
                    function(*(torch.from_numpy(array).to(device) for array in inputs)).cpu().numpy()
                )
        return np.concatenate(parts) if parts else np.empty((0, 0), np.float32)
