"""Labelled windows, as a torch data set and as batches."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray

from simradar.data.excerpts import Data, Task, catalogue
from simradar.learn.inputs.cutting import Augmentation, Batch, Place, cut, places_in
from simradar.learn.inputs.labelling import Clip, prepare
from simradar.learn.inputs.preprocessing import Preprocessing, Product
from simradar.learn.scores import NOBODY, Prediction, Score


class Windows(torch.utils.data.Dataset):
    """Item i is (signal, summary, class index); `simradar.learn.networks.Network` gives the shapes.

    Windows do not overlap unless `hop_s` is shorter than one. Those that show nobody are kept, and
    `present` marks the others. Clips of classes that are not in `classes` are left out.
    """

    def __init__(
        self,
        clips: Sequence[Clip],
        preprocessing: Preprocessing,
        task: Task = "activity",
        classes: Sequence[str] | None = None,
        hop_s: float | None = None,
    ) -> None:
        self.preprocessing, self.task = preprocessing, task
        self.classes = list(classes or sorted({clip.label(task) for clip in clips} - {""}))
        index = {label: place for place, label in enumerate(self.classes)}
        found = [
            (clip, place)
            for clip in clips
            if clip.label(task) in index
            for place in places_in(preprocessing, clip.signal, clip.start, clip.stop, hop_s)
        ]
        self.clips = [clip for clip, _ in found]
        self.places = [place for _, place in found]
        self.labels = np.array([index[clip.label(task)] for clip in self.clips], np.int64)
        self.present = np.array([place.shows_someone(preprocessing) for place in self.places], bool)

    @classmethod
    def load(
        cls,
        data: Data,
        task: Task = "activity",
        sees: Product = "points",
        window_s: float | None = None,
        hop_s: float | None = None,
    ) -> Self:
        """From folders, files or recordings, with the preprocessing that suits them."""
        excerpts = catalogue(data)
        preprocessing = Preprocessing.matching(excerpts, sees, task, window_s)
        return cls(prepare(excerpts, preprocessing), preprocessing, task, hop_s=hop_s)

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, torch.Tensor, int]:
        signal, summary = cut(self.preprocessing, [self.places[index]])
        return torch.from_numpy(signal[0]), torch.from_numpy(summary[0]), int(self.labels[index])

    @cached_property
    def synthetic(self) -> NDArray[np.bool_]:
        return np.array([clip.excerpt.synthetic for clip in self.clips], bool)

    def chances(self, real_share: float) -> NDArray[np.float64]:
        """How often to draw each window: every class alike, and `real_share` of it from real data."""
        cells = list(zip(self.labels.tolist(), self.synthetic.tolist(), strict=True))
        sizes = Counter(cell for cell, present in zip(cells, self.present, strict=True) if present)
        shares = {
            (label, synthetic): (1 - real_share if synthetic else real_share)
            if (label, not synthetic) in sizes
            else 1
            for label, synthetic in sizes
        }
        chances = self.present * np.array([shares.get(cell, 0) / max(1, sizes[cell]) for cell in cells])
        return chances / chances.sum()

    def varied(
        self, chosen: NDArray[np.int64], augmentation: Augmentation, rng: np.random.Generator
    ) -> Batch:
        """The chosen windows, each moved by up to half its length and augmented."""
        shifts_s = rng.uniform(-0.5, 0.5, len(chosen)) * self.preprocessing.window_s
        places = []
        for index, shift_s in zip(chosen.tolist(), shifts_s.tolist(), strict=True):
            signal, first, end, start = self.places[index]
            places.append(Place(signal, first, end, start + shift_s * signal.frame_rate_hz))
        return cut(self.preprocessing, places, augmentation.draw(rng, len(chosen)))

    def score(self, probabilities: NDArray[np.floating], classes: Sequence[str]) -> Score:
        """The score of any classifier, from its (window, class) probabilities."""
        predictions = []
        for clip, place, present, row in zip(
            self.clips, self.places, self.present, probabilities, strict=True
        ):
            start_s = clip.excerpt.start / clip.excerpt.frame_rate_hz + place.start_s
            span_s = start_s, start_s + self.preprocessing.window_s
            verdict = (classes[row.argmax()], float(row.max())) if present else (NOBODY, 1.0)
            predictions.append(
                Prediction(clip.excerpt.name, clip.subject, *span_s, clip.label(self.task), *verdict)
            )
        return Score(predictions, classes)
