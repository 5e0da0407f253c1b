"""Labelled windows, as a torch data set and as batches."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray

from simradar.data.excerpts import Data, Excerpt
from simradar.data.overlap import distinct
from simradar.errors import InputError
from simradar.learn.augmentation import Augmentation
from simradar.learn.inputs.cutting import Window, cut, windows_in
from simradar.learn.inputs.labelling import labelled_signals
from simradar.learn.inputs.preprocessing import Preprocessing, Product
from simradar.learn.inputs.signals import Signal
from simradar.learn.tasks import ACTIVITY, Task, task_named
from simradar.settings import listed


class Windows(torch.utils.data.Dataset):
    """Item i is the network's two inputs and an index into `classes`; `Network` gives the shapes.

    Windows do not overlap unless `hop_s` is shorter than one. Those that show nobody are kept, and
    `present` marks the others. Signals of classes that are not in `classes` are left out.
    """

    def __init__(
        self,
        signals: Sequence[Signal],
        preprocessing: Preprocessing,
        task: Task = ACTIVITY,
        classes: Sequence[str] | None = None,
        hop_s: float | None = None,
    ) -> None:
        self.preprocessing, self.task, self.hop_s = preprocessing, task, hop_s
        self.classes = list(classes or sorted({signal.label(task.target) for signal in signals} - {""}))
        index = {label: place for place, label in enumerate(self.classes)}
        self.signals = [signal for signal in signals if signal.label(task.target) in index]
        self.items = [w for signal in self.signals for w in windows_in(signal, preprocessing.window_s, hop_s)]
        self.labels = np.array([index[w.signal.label(task.target)] for w in self.items], np.int64)
        self.present = np.array([window.shows_someone for window in self.items], bool)

    @classmethod
    def load(
        cls,
        data: Data,
        task: str = "activity",
        sees: Product = "points",
        window_s: float | None = None,
        hop_s: float | None = None,
        *,
        like: Windows | None = None,
    ) -> Self:
        """From folders, files or recordings, with the preprocessing that suits them.

        Load test data `like` the training windows, so that each class has the same index in both, and both
        have the same task and preprocessing. A class that `like` lacks is refused.
        """
        seeds = [s.excerpt.seed for s in (like.signals if like else ()) if s.excerpt]
        seed = min((seed for seed in seeds if seed is not None), default=None)
        excerpts = distinct(data, () if like is None else like.classes, seed)
        if like is None:
            wanted = task_named(task)
            preprocessing, classes = Preprocessing.matching(excerpts, sees, wanted, window_s), None
        else:
            wanted, preprocessing, classes = like.task, like.preprocessing, like.classes
            if (
                task not in ("activity", wanted.name)
                or sees not in ("points", preprocessing.sees)
                or window_s
            ):
                raise InputError("`like` sets the task, the input and the window. Leave those out.")
            if new := sorted(set(wanted.classes_in(excerpts)) - set(classes)):
                raise InputError(f"the windows given as `like` have no class for {', '.join(new)}.")
        wanted.classes_in(excerpts)
        return cls(labelled_signals(excerpts, preprocessing), preprocessing, wanted, classes, hop_s)

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, torch.Tensor, int]:
        signal, summary = cut(self.preprocessing, [self.items[index]])
        return torch.from_numpy(signal[0]), torch.from_numpy(summary[0]), int(self.labels[index])

    def __add__(self, other: Windows) -> Windows:  # type: ignore[override]
        """Both sets of windows, with their classes numbered together."""
        mounts = {"mount_height_m", "mount_tilt_deg"}  # the signals' heights are worked out already
        mine, theirs = ((w.task, w.hop_s, w.preprocessing.model_dump(exclude=mounts)) for w in (self, other))
        if mine != theirs:
            raise InputError("these windows were prepared differently. Load their folders in one call.")
        classes = list(dict.fromkeys([*self.classes, *other.classes]))
        return Windows([*self.signals, *other.signals], self.preprocessing, self.task, classes, self.hop_s)

    @cached_property
    def synthetic(self) -> NDArray[np.bool_]:
        return np.array([window.signal.synthetic for window in self.items], bool)

    def chances(self, real_share: float, weights: Mapping[str, float] | None = None) -> NDArray[np.float64]:
        """How often to draw each window: every class alike, or by its weight, and `real_share` of it from
        real data."""
        cells = list(zip(self.labels.tolist(), self.synthetic.tolist(), strict=True))
        sizes = Counter(cell for cell, present in zip(cells, self.present, strict=True) if present)
        shares = {
            (label, synthetic): (1 - real_share if synthetic else real_share)
            if (label, not synthetic) in sizes
            else 1
            for label, synthetic in sizes
        }
        chances = self.present * np.array([shares.get(cell, 0) / max(1, sizes[cell]) for cell in cells])
        chances *= np.array([(weights or {}).get(name, 1.0) for name in self.classes])[self.labels]
        return chances / chances.sum()

    def varied(
        self,
        chosen: NDArray[np.int64],
        augmentation: Augmentation,
        rng: np.random.Generator,
        held: Mapping[str, Sequence[int]] | None = None,
    ) -> tuple[list[Window], NDArray[np.float64]]:
        """The chosen windows, each moved by up to half its length, and the changes to `cut` them with.

        `held` gives, for a setting of the augmentation, the classes that it must not change.
        """
        starts = rng.uniform(self._leeway[chosen, 0], self._leeway[chosen, 1]).tolist()
        windows = (self.items[index] for index in chosen.tolist())
        moved = [Window(signal, start, n) for (signal, _, n), start in zip(windows, starts, strict=True)]
        unchanged = {name: np.isin(self.labels[chosen], labels) for name, labels in (held or {}).items()}
        return moved, augmentation.draw(rng, len(chosen), unchanged)

    @cached_property
    def _leeway(self) -> NDArray[np.float64]:
        """(window, 2): the earliest and the latest start. Together they cover each signal."""
        spans = []
        for signal, start, length in self.items:
            room = max(start, signal.frames - length + signal.overhang[1])
            last = start + 2 * length > signal.frames + 0.5
            spans.append(
                (start - length / 2 if start else -signal.overhang[0], room if last else start + length / 2)
            )
        return np.array(spans)


def left_out(excerpts: Sequence[Excerpt], signals: Sequence[Signal], windows: Windows) -> list[str]:
    """Notes on the recordings that gave no window."""
    target, notes = windows.task.target, []
    if others := sorted({signal.label(target) or "unlabelled" for signal in signals} - set(windows.classes)):
        notes.append(f"Left out what is none of the classes: {listed(others)}.")
    used = {signal.excerpt for signal in signals}
    if brief := [e.name for e in excerpts if e.whole and e.labels(target) and e not in used]:
        notes.append(
            f"Left out {len(brief)} recordings in which no one person does one thing for half a window of "
            f"{windows.preprocessing.window_s:g} s, such as {brief[0]}."
        )
    return notes
