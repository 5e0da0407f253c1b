"""How well a classifier tells the windows of two data sets apart."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score
from sklearn.utils.class_weight import compute_sample_weight
from threadpoolctl import threadpool_limits

from simradar.sim2real.body_statistics import Statistics

FOLDS = 5
MIN_WINDOWS = 8  # on each side

ByActivity = dict[str, list[Statistics]]


@dataclass(frozen=True)
class Discrimination:
    auc: float | None  # 0.5 cannot tell, 1 always can; None with too few windows
    windows: tuple[int, int]
    split: str
    activity_auc: dict[str, float]
    giveaways: dict[str, float]  # the features that tell most on their own, with their AUC


def discriminate(first: ByActivity, second: ByActivity) -> Discrimination:
    """Cross-validate by recording, with each activity on each side weighing the same."""
    groups: dict[tuple[str, int], list[list[dict[str, float]]]] = {}
    for activity in sorted(first.keys() & second.keys()):
        sides = [[r.windows for r in side[activity] if r.windows] for side in (first, second)]
        if min(sum(map(len, recordings)) for recordings in sides) >= 2:
            groups |= {(activity, side): recordings for side, recordings in enumerate(sides)}
    counts = [
        sum(len(r) for (_, s), recordings in groups.items() if s == side for r in recordings)
        for side in (0, 1)
    ]
    if min(counts) < MIN_WINDOWS:
        return Discrimination(None, (counts[0], counts[1]), "too few windows", {}, {})

    fewest = min(map(len, groups.values()))
    folds = min(FOLDS, max(2, fewest))
    rows = [(key, w) for key, recordings in groups.items() for windows in recordings for w in windows]
    features = np.array([list(window.values()) for _, window in rows])
    activity_of, side_of = np.array([key[0] for key, _ in rows]), np.array([key[1] for key, _ in rows])
    group = 2 * np.unique(activity_of, return_inverse=True)[1] + side_of
    fold = np.concatenate([_folds(list(map(len, recordings)), folds) for recordings in groups.values()])
    # A window that is in both sets must not be learned under one label and scored under the other.
    _, first_copy, copy_of = np.unique(features, axis=0, return_index=True, return_inverse=True)
    fold = fold[first_copy][copy_of]
    score = np.empty(len(rows))
    with threadpool_limits(1):  # threads only wait for each other on tables this small
        for held_out in np.unique(fold):
            train = fold != held_out
            classifier = HistGradientBoostingClassifier(
                max_iter=100,
                max_leaf_nodes=15,
                max_bins=63,
                min_samples_leaf=int(np.clip(train.sum() // 8, 2, 20)),
                early_stopping=False,
                random_state=0,
            )
            classifier.fit(features[train], side_of[train], compute_sample_weight("balanced", group[train]))
            score[~train] = classifier.decision_function(features[~train])

    weight = compute_sample_weight("balanced", group)

    def auc(values: NDArray[np.float64], chosen: NDArray[np.bool_] | slice = slice(None)) -> float:
        return float(roc_auc_score(side_of[chosen], values[chosen], sample_weight=weight[chosen]))

    alone = {name: 0.5 + abs(auc(column) - 0.5) for name, column in zip(rows[0][1], features.T, strict=True)}
    return Discrimination(
        auc(score),
        (counts[0], counts[1]),
        "by recording" if fewest > 1 else "by recording, and by time where an activity has only one",
        {activity: auc(score, activity_of == activity) for activity, side in groups if side == 0},
        dict(sorted(alone.items(), key=lambda item: -item[1])[:6]),
    )


def _folds(windows: list[int], folds: int) -> NDArray[np.int64]:
    """The fold of each window of some recordings. A lone recording is cut into consecutive parts."""
    if len(windows) == 1:
        return np.arange(windows[0]) * folds // windows[0]
    return np.repeat(np.arange(len(windows)) % folds, windows)
