"""A random forest that only counts points, to hold a network against."""

import numpy as np

from simradar.learn.inputs.cutting import Place
from simradar.learn.inputs.preprocessing import Preprocessing
from simradar.learn.inputs.windows import Windows
from simradar.learn.scores import Score

MOST_WINDOWS = 5000


def count_control(train: Windows, test: Windows) -> Score:
    """Sees only the number of the person's points in each frame."""
    from sklearn.ensemble import RandomForestClassifier  # slow to import, and `evaluate` never needs it

    chosen = np.random.default_rng(0).permutation(np.flatnonzero(train.present))[:MOST_WINDOWS]
    forest = RandomForestClassifier(50, min_samples_leaf=2, class_weight="balanced", random_state=0)
    forest.fit([_count_features(train.preprocessing, train.places[i]) for i in chosen], train.labels[chosen])
    chances = forest.predict_proba([_count_features(test.preprocessing, place) for place in test.places])
    return test.score(chances, [train.classes[label] for label in forest.classes_])


def _count_features(preprocessing: Preprocessing, place: Place) -> np.ndarray:
    start, length = round(place.start), round(preprocessing.window_s * place.signal.frame_rate_hz)
    counts = np.diff(place.signal.offsets[start : start + length + 1])
    return np.array(
        [counts.mean(), counts.std(), (counts == 0).mean(), *np.quantile(counts, [0.1, 0.5, 0.9])]
    )
