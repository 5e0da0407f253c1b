"""Who was recorded and what they did, as users write it in flags, folder names and table columns."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from simradar.errors import InputError
from simradar.settings import unknown

LABELS = ("subject", "activity", "session")
SKIPPED_LEVEL = ("_", "-", "*", "skip")


def activity_label(typed: str) -> str:
    """`Jumping Jack` is `jumping_jack`, not a class of its own. Unsimulated labels stay as typed."""
    typed = typed.strip()
    plain = re.sub(r"[\s-]+", "_", typed.lower())
    if plain == typed:
        return typed
    from kinematics import ACTIVITIES

    return plain if plain in (*ACTIVITIES, "empty") else typed


def tidy(labels: dict[str, str]) -> dict[str, str]:
    return {
        kind: activity_label(text) if kind == "activity" else text.strip() for kind, text in labels.items()
    }


def spellings(labels: Iterable[str]) -> dict[str, str]:
    """For each label, the first one that differs from it only in case or outer spaces."""
    first: dict[str, str] = {}
    return {
        label: first.setdefault(unicodedata.normalize("NFKC", label).strip().casefold(), label.strip())
        for label in labels
    }


def folder_levels(labels: str) -> list[str]:
    """What `activity/_/subject` says of each level of folders."""
    levels = [level.strip().lower() for level in re.split(r"[/\\,]", labels.strip("/\\ "))]
    for level in levels:
        if level not in (*LABELS, *SKIPPED_LEVEL):
            raise InputError("--labels: " + unknown("level", level, [*LABELS, "_"]))
        if level in LABELS and levels.count(level) > 1:
            raise InputError(f"--labels names {level} twice. Write _ for a level to skip.")
    return levels


def folder_labels(levels: Sequence[str], folders: Sequence[str]) -> dict[str, str]:
    if missing := [level for level in levels[len(folders) :] if level in LABELS]:
        raise InputError(
            f"it lies {len(folders)} folders below the source, so --labels finds no {missing[0]} for it. "
            "Name the folder above as the source, or give fewer levels"
        )
    return tidy({level: name for level, name in zip(levels, folders, strict=False) if level in LABELS})


def frame_labels(
    frames: NDArray[np.int64], which: NDArray[np.intp], names: list[str]
) -> NDArray[np.str_] | None:
    """Each frame's label, from rows in frame order that each hold `names[which]`. The last name is empty.

    None if the labels belong to points, not frames. A frame with no row takes the label on both its sides.
    """
    spelling = spellings(names)
    distinct, merged = np.unique([spelling[name] for name in names], return_inverse=True)
    rows = merged[which]
    codes = np.full(frames[-1] + 1, -1)
    codes[frames] = 0
    codes[frames[rows > 0]] = rows[rows > 0]
    present = np.flatnonzero(codes >= 0)
    if len(np.unique(frames[(rows > 0) & (rows != codes[frames])])) > max(1, len(present) / 10):
        return None
    every = np.arange(len(codes))
    before = codes[present[np.maximum(np.searchsorted(present, every, "right") - 1, 0)]]
    after = codes[present[np.searchsorted(present, every)]]
    return distinct[np.where(before == after, before, 0)]
