"""Training, validation and test parts that cannot leak into each other."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from simradar.data.excerpts import Excerpt, Label, classes_of
from simradar.data.overlap import GAP_S
from simradar.errors import InputError
from simradar.settings import unknown

Method = Literal["auto", "person", "session", "recording", "time", "official", "none"]
TEST_SHARE, TIME_TEST_SHARE, VALIDATION_SHARE = 0.25, 0.3, 0.12
TESTED_FIRST = ("real", "synthetic", "emulated")
KEYS: dict[str, Callable[[Excerpt], tuple[str, ...]]] = {
    "person": lambda excerpt: excerpt.subjects,
    "session": lambda excerpt: (excerpt.session,) if excerpt.session else (),
    "recording": lambda excerpt: (excerpt.fingerprint,),
}
Parts = tuple[list[Excerpt], list[Excerpt]]  # kept, and held out


@dataclass(frozen=True)
class Split:
    method: str  # what keeps the test part apart
    train: list[Excerpt]
    validation: list[Excerpt]
    test: list[Excerpt]


def split(
    excerpts: Sequence[Excerpt], label: Label, method: Method = "auto", window_s: float = 2.0, seed: int = 0
) -> Split:
    """By person, session, recording or time: the first that lets every class of `label` be trained on.

    Where there are real recordings, only they are held out. Recordings of the empty room go to every part.
    """
    if method not in get_args(Method):
        raise InputError(unknown("split", method, list(get_args(Method))))
    rooms, labelled = [e for e in excerpts if e.empty], [e for e in excerpts if e.labels(label)]
    source = next((name for name in TESTED_FIRST if any(e.source == name for e in labelled)), "")
    rest, extra = [e for e in labelled if e.source == source], [e for e in labelled if e.source != source]
    levels = [level for level in (*KEYS, "time") if (level, label) != ("person", "subject")]
    rng = np.random.default_rng(seed)
    used, test, validation = "none", list[Excerpt](), list[Excerpt]()
    if method == "official":
        used, (rest, validation, test) = method, _official(rest)
    elif method != "none":
        for level in levels if method == "auto" else [method]:
            share = TIME_TEST_SHARE if level == "time" else TEST_SHARE
            if parts := _hold_out(rest, label, level, share, window_s, rng):
                used, (rest, test) = level, parts
                break
        else:
            if method != "auto":
                raise InputError(
                    f"these recordings cannot be split by {method} so that every class is trained on and "
                    "most are tested. Label or add recordings, or use --split auto."
                )
    for level in [] if validation else levels:
        parts = _hold_out(rest, label, level, VALIDATION_SHARE, window_s, rng)
        if parts and _seconds(parts[1]) <= 2 * VALIDATION_SHARE * _seconds(rest):
            rest, validation = parts
            break
    return Split(used, rest + extra + rooms, validation and validation + rooms, test and test + rooms)


def groups_of(excerpts: Sequence[Excerpt], level: str) -> list[list[Excerpt]]:
    """Those of one person, session or recording; people who share a recording stay together.

    Empty if a recording lacks that label.
    """
    keys = [KEYS[level](excerpt) for excerpt in excerpts]
    if not all(keys):
        return []
    joined = DisjointSet(name for names in keys for name in names)
    for first, *others in keys:
        for other in others:
            joined.merge(first, other)
    groups: dict[str, list[Excerpt]] = {}
    for excerpt, names in zip(excerpts, keys, strict=True):
        groups.setdefault(joined[names[0]], []).append(excerpt)
    return [groups[name] for name in sorted(groups)]


def _seconds(excerpts: Sequence[Excerpt]) -> float:
    return sum(excerpt.seconds for excerpt in excerpts)


def _official(excerpts: Sequence[Excerpt]) -> tuple[list[Excerpt], list[Excerpt], list[Excerpt]]:
    train, validation, test = (
        [e for e in excerpts if e.split.lower().startswith(name)] for name in ("train", "val", "test")
    )
    if not train or not test or len(train) + len(validation) + len(test) < len(excerpts):
        raise InputError("not all of these recordings belong to an official split. Use --split auto.")
    return train, validation, test


def _hold_out(
    excerpts: Sequence[Excerpt],
    label: Label,
    level: str,
    share: float,
    window_s: float,
    rng: np.random.Generator,
) -> Parts | None:
    """None unless all classes are kept and most are also held out."""
    if level == "time":  # where one class follows another, the end of a recording shows only the last
        episodes = [e.cut(one.start, one.stop) for e in excerpts for one in e.episodes if one.person == 0]
        options = [_by_time(pieces, share, window_s) for pieces in (excerpts, episodes)]
    else:
        options = [_by_group(groups_of(excerpts, level), label, share, rng)]
    classes = classes_of(excerpts, label)
    options = [parts for parts in options if classes_of(parts[0], label) == classes]
    best = max(options, key=lambda parts: len(classes_of(parts[1], label)), default=([], []))
    return best if 2 * len(classes_of(best[1], label)) > len(classes) else None


def _by_time(excerpts: Sequence[Excerpt], share: float, window_s: float) -> Parts:
    kept, held = list[Excerpt](), list[Excerpt]()
    for excerpt in excerpts:
        window, gap = int(np.ceil(window_s * excerpt.frame_rate_hz)), round(GAP_S * excerpt.frame_rate_hz)
        follows = held and (held[-1].fingerprint, held[-1].stop) == (excerpt.fingerprint, excerpt.start)
        start = min(excerpt.start + gap, excerpt.stop) if follows else excerpt.start
        border = excerpt.stop - max(window, round(share * (excerpt.stop - excerpt.start)))
        if border - gap - start >= window:
            kept.append(excerpt.cut(start, border - gap))
            held.append(excerpt.cut(border, excerpt.stop))
        elif start < excerpt.stop:
            kept.append(excerpt.cut(start, excerpt.stop))
    return kept, held


def _by_group(groups: list[list[Excerpt]], label: Label, share: float, rng: np.random.Generator) -> Parts:
    kept, held = list[Excerpt](), list[Excerpt]()
    counted = [Counter(name for excerpt in group for name in excerpt.labels(label)) for group in groups]
    total, taken = Counter(name for counts in counted for name in counts.elements()), Counter[str]()
    for index in rng.permutation(len(groups)):
        counts = counted[index]
        wanted = any(not taken[c] or taken[c] + n / 2 < share * total[c] for c, n in counts.items())
        if wanted and all(taken[name] + count < total[name] for name, count in counts.items()):
            taken += counts
            held += groups[index]
        else:
            kept += groups[index]
    return kept, held
