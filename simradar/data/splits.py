"""Training, validation and test parts that cannot leak into each other."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from simradar.data.excerpts import Excerpt, Task, classes_of
from simradar.errors import InputError

Method = Literal["auto", "person", "session", "recording", "time", "official", "none"]
TEST_SHARE, TIME_TEST_SHARE, VALIDATION_SHARE = 0.25, 0.3, 0.12
GAP_S = 2.0
KEYS: dict[str, Callable[[Excerpt], tuple[str, ...]]] = {
    "person": lambda excerpt: excerpt.subjects,
    "session": lambda excerpt: (excerpt.session,) if excerpt.session else (),
    "recording": lambda excerpt: (excerpt.fingerprint,),
}
Parts = tuple[list[Excerpt], list[Excerpt]]


@dataclass(frozen=True)
class Split:
    method: str  # what keeps the test part apart
    train: list[Excerpt]
    validation: list[Excerpt]
    test: list[Excerpt]


def split(
    excerpts: Sequence[Excerpt], task: Task, method: Method = "auto", window_s: float = 2.0, seed: int = 0
) -> Split:
    """By person for activity, else by session, by recording or by time, whichever the labels first allow.

    Where there are real recordings, only they are held out. Recordings of the empty room go to every part.
    """
    rooms, labelled = [e for e in excerpts if e.empty], [e for e in excerpts if e.labels(task)]
    real = [e for e in labelled if not e.synthetic]
    rest, extra = (real, [e for e in labelled if e.synthetic]) if real else (labelled, [])
    levels = [level for level in (*KEYS, "time") if (level, task) != ("person", "identity")]
    rng = np.random.default_rng(seed)
    used, test, validation = "none", list[Excerpt](), list[Excerpt]()
    if method == "official":
        used, (rest, validation, test) = method, _official(rest)
    elif method != "none":
        for level in levels if method == "auto" else [method]:
            share = TIME_TEST_SHARE if level == "time" else TEST_SHARE
            if parts := _hold_out(rest, task, level, share, window_s, rng):
                used, (rest, test) = level, parts
                break
        else:
            if method != "auto":
                raise InputError(
                    f"these recordings cannot be split by {method} so that every class is trained on and "
                    "most are tested. Label or add recordings, or use --split auto."
                )
    for level in [] if validation else levels:
        parts = _hold_out(rest, task, level, VALIDATION_SHARE, window_s, rng)
        if parts and _seconds(parts[1]) <= 2 * VALIDATION_SHARE * _seconds(rest):
            rest, validation = parts
            break
    return Split(used, rest + extra + rooms, validation and validation + rooms, test and test + rooms)


def folds(excerpts: Sequence[Excerpt], task: Task, count: int = 4, seed: int = 0) -> list[Parts]:
    """(training, test) for cross-validation. Each person is tested once; for identity, each recording."""
    level = "person" if task == "activity" else "recording"
    groups = _groups([e for e in excerpts if e.labels(task)], level)
    if len(groups) < count:
        raise InputError(f"{count} folds need at least {count} of {level}, and there are {len(groups)}.")
    groups = [groups[i] for i in np.random.default_rng(seed).permutation(len(groups))]
    groups.sort(key=lambda group: classes_of(group, task))
    return [
        (
            [e for index, group in enumerate(groups) if index % count != fold for e in group],
            [e for group in groups[fold::count] for e in group],
        )
        for fold in range(count)
    ]


def _seconds(excerpts: Sequence[Excerpt]) -> float:
    return sum(excerpt.seconds for excerpt in excerpts)


def _official(excerpts: Sequence[Excerpt]) -> tuple[list[Excerpt], list[Excerpt], list[Excerpt]]:
    train, validation, test = (
        [e for e in excerpts if e.split.lower().startswith(name)] for name in ("train", "val", "test")
    )
    if not train or not test or len(train) + len(validation) + len(test) < len(excerpts):
        raise InputError("not all of these recordings belong to an official split. Use --split auto.")
    return train, validation, test


def _groups(excerpts: Sequence[Excerpt], level: str) -> list[list[Excerpt]]:
    """People who share a recording stay together. Empty if a recording lacks the label."""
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


def _hold_out(
    excerpts: Sequence[Excerpt],
    task: Task,
    level: str,
    share: float,
    window_s: float,
    rng: np.random.Generator,
) -> Parts | None:
    """(kept, held out), or None unless all classes are kept and most are also held out."""
    kept: list[Excerpt] = []
    held: list[Excerpt] = []
    if level == "time":
        for excerpt in excerpts:
            window = int(np.ceil(window_s * excerpt.frame_rate_hz))
            border = excerpt.stop - max(window, round(share * (excerpt.stop - excerpt.start)))
            end = border - round(GAP_S * excerpt.frame_rate_hz)
            long_enough = end - excerpt.start >= window
            kept.append(excerpt.frames(excerpt.start, end) if long_enough else excerpt)
            held += [excerpt.frames(border, excerpt.stop)] if long_enough else []
    else:
        groups = _groups(excerpts, level)
        total = Counter(label for excerpt in excerpts for label in excerpt.labels(task))
        taken: Counter[str] = Counter()
        for index in rng.permutation(len(groups)):
            counts = Counter(label for excerpt in groups[index] for label in excerpt.labels(task))
            wanted = any(not taken[c] or taken[c] + n / 2 < share * total[c] for c, n in counts.items())
            if wanted and all(taken[label] + count < total[label] for label, count in counts.items()):
                taken += counts
                held += groups[index]
            else:
                kept += groups[index]
    return (kept, held) if 2 * len(classes_of(held, task)) > len(classes_of(excerpts, task)) else None
