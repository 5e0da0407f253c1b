"""Knowing frames again, also in a copy that was cut differently, so that no score rests on seen ones."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Self

import numpy as np

from simradar.data.excerpts import MARK_FRAMES, Data, Excerpt, Span, catalogue, with_one_name_each
from simradar.settings import Frozen

GAP_S = 2.0  # frames this near to seen ones are too like them
MARK_EVERY_S = 1.0
MOST_MARKS = 200_000  # 55 hours; beyond that, only whole copies are known


class Seen(Frozen):
    """What a model or a calibration was given. It holds digests, and nothing of the signal."""

    spans: tuple[Span, ...] = ()
    marks: tuple[int, ...] = ()

    @classmethod
    def of(cls, excerpts: Iterable[Excerpt], every_s: float = MARK_EVERY_S) -> Self:
        real_first = sorted(excerpts, key=lambda excerpt: (excerpt.synthetic, excerpt.span))
        marks = islice((mark for excerpt in real_first for mark in _landmarks(excerpt, every_s)), MOST_MARKS)
        return cls(spans=tuple(sorted({e.span for e in real_first})), marks=tuple(sorted(set(marks))))

    def __or__(self, other: Self) -> Self:
        spans, marks = {*self.spans, *other.spans}, {*self.marks, *other.marks}
        return type(self)(spans=tuple(sorted(spans)), marks=tuple(sorted(marks)))

    def rest_of(self, excerpts: Sequence[Excerpt]) -> list[Excerpt]:
        """The parts of the excerpts that are at least `GAP_S` from any frame seen, and the empty rooms."""
        index = _Index()
        index.add(self.spans, self.marks)
        return [part for e in excerpts for part in ([e] if e.empty else index.rest_of(e))]


def distinct(data: Data, known: Sequence[str] = (), seed: int | None = None) -> list[Excerpt]:
    """Each frame of the data once, and each label in one spelling, as `with_one_name_each` gives it."""
    return without_repeats(with_one_name_each(catalogue(data), known, seed))


def without_repeats(excerpts: Sequence[Excerpt]) -> list[Excerpt]:
    """Each frame once under one set of labels, from the longest recording that holds it, real ones first."""
    indexes: dict[tuple[object, ...], _Index] = {}
    parts = {}
    for excerpt in sorted(excerpts, key=lambda e: (e.synthetic, -e.seconds)):
        index = indexes.setdefault((excerpt.subjects, excerpt.activities, excerpt.products), _Index())
        parts[excerpt] = index.rest_of(excerpt)
        index.add([excerpt.span], _landmarks(excerpt))
    return [part for excerpt in excerpts for part in parts[excerpt]]


def _landmarks(excerpt: Excerpt, every_s: float = MARK_EVERY_S) -> list[int]:
    """Evenly spaced marks, and the last. They are looked for among all the marks of another recording."""
    marks = excerpt.marks[excerpt.start : max(excerpt.start, excerpt.stop - MARK_FRAMES + 1)]
    frames = np.flatnonzero(marks)
    firsts = np.unique(frames // (every_s * excerpt.frame_rate_hz), return_index=True)[1]
    return marks[np.r_[frames[firsts], frames[-1:]]].tolist()


class _Index:
    def __init__(self) -> None:
        self.spans: dict[str, list[tuple[int, int]]] = {}
        self.marks: set[int] = set()

    def add(self, spans: Iterable[Span], marks: Iterable[int]) -> None:
        for fingerprint, start, stop in spans:
            self.spans.setdefault(fingerprint, []).append((start, stop))
        self.marks.update(marks)

    def rest_of(self, excerpt: Excerpt) -> list[Excerpt]:
        taken = list(self.spans.get(excerpt.fingerprint, ()))
        if shared := self.marks.intersection(excerpt.marks.tolist()):
            frames = np.flatnonzero(np.isin(excerpt.marks, list(shared))).tolist()
            taken += [(frame, frame + MARK_FRAMES) for frame in frames]
        if not taken:
            return [excerpt]
        gap, parts, free_from = round(GAP_S * excerpt.frame_rate_hz), [], excerpt.start
        for start, stop in sorted([*taken, (excerpt.stop + gap, excerpt.stop + gap)]):
            if (until := min(start - gap, excerpt.stop)) > free_from:
                parts.append(excerpt.cut(free_from, until))
            free_from = max(free_from, stop + gap)
        return parts
