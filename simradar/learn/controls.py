"""Random forests to hold a network against: one that only counts points, and one on summary statistics."""

from collections.abc import Callable

import numpy as np

from simradar.learn.cutting import Place, cut
from simradar.learn.preprocessing import Preprocessing
from simradar.learn.scores import Score
from simradar.learn.windows import Windows

MOST_WINDOWS = 5000
Features = Callable[[Preprocessing, Place], np.ndarray]


def count_control(train: Windows, test: Windows) -> Score:
    """Sees only the number of the person's points in each frame."""
    return _forest(_count_features, train, test, trees=50)


def forest_baseline(train: Windows, test: Windows) -> Score:
    """Sees spreads, velocity shares and the spectra of per-frame summaries. On windows whose preprocessing
    keeps the background, it shows what the room alone gives away."""
    return _forest(_summary_features, train, test, trees=200)


def _forest(features: Features, train: Windows, test: Windows, trees: int) -> Score:
    from sklearn.ensemble import RandomForestClassifier  # slow to import, and `evaluate` never needs it

    chosen = np.random.default_rng(0).permutation(np.flatnonzero(train.present))[:MOST_WINDOWS]
    forest = RandomForestClassifier(trees, min_samples_leaf=2, class_weight="balanced", random_state=0)
    forest.fit([features(train.preprocessing, train.places[i]) for i in chosen], train.labels[chosen])
    chances = forest.predict_proba([features(test.preprocessing, place) for place in test.places])
    return test.score(chances, [train.classes[label] for label in forest.classes_])


def _count_features(preprocessing: Preprocessing, place: Place) -> np.ndarray:
    start, length = round(place.start), round(preprocessing.window_s * place.signal.frame_rate_hz)
    counts = np.diff(place.signal.offsets[start : start + length + 1])
    return np.array(
        [counts.mean(), counts.std(), (counts == 0).mean(), *np.quantile(counts, [0.1, 0.5, 0.9])]
    )


def _summary_features(preprocessing: Preprocessing, place: Place) -> np.ndarray:
    (window,), (body,) = cut(preprocessing, [place])
    count = body[:, 0]
    points = window[np.arange(window.shape[1]) < count[:, None]] if count.any() else window[0, :1]
    speed_shares = np.histogram(np.abs(points[:, 3]), [0, 0.1, 0.7, 1.3, 2, np.inf])[0] / len(points)
    centred = points - points.mean(0) * [0, 0, 1, 0, 0]
    means = np.where(count[:, None] > 0, window.sum(1) / count.clip(min=1)[:, None], points.mean(0))
    series = np.column_stack([count, means, np.abs(window[..., [0, 3]]).max(1)])
    spectra = np.abs(np.fft.rfft(series - series.mean(0), axis=0))[1:9] / len(series)
    quantiles = np.quantile(centred, [0.05, 0.25, 0.5, 0.75, 0.95], axis=0)
    parts = quantiles, points.std(0), speed_shares, spectra, body.mean(0)[[0, 2]], series.std(0)
    return np.concatenate([np.ravel(part) for part in parts])
