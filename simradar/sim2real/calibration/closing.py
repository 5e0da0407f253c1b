"""The last step for a radar that reports SNR: check whole walks of the finished recipe, and close the gap.

Its points lie just over the threshold, so their number swings with small errors in the levels. The same
walks are therefore simulated again and again, which makes the slopes exact and lets each step be checked.
"""

from collections.abc import Sequence

import joblib
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from simradar.progress import Progress
from simradar.sim2real.body_statistics import QUANTILES, Values, body_samples, points_against_range, pooled
from simradar.sim2real.calibration.levels import FIRST_SUBJECT, KNOBS, turned
from simradar.synth.in_memory import simulate
from simradar.synth.recipe import Recipe
from simradar.tracking.people import people_in
from simradar.tracking.tracks import Track

WALK_S = 6.0
# How far each knob is turned to find its slope. Moving it three times as far counts as one unit of error.
STEPS = {"signal_db": 2.0, "threshold_db": 0.4, "diffuse_db": 2.0, "arms_db": 2.0, "log_phase_error": 0.15}
CORRECTIONS = 5
CLOSING_ROUNDS = 1 + len(STEPS) + CORRECTIONS
COUNT_TOLERANCE, SNR_TOLERANCE_DB = 0.1, 0.8
LONGEST_MOVE = 3.0  # in steps


def closed(
    recipe: Recipe,
    activities: Sequence[str],
    walkers: Sequence[Track],
    walks: int,
    jobs: int,
    progress: Progress,
) -> Recipe:
    """The recipe whose walkers have most nearly the real ones' points in each metre, and their SNR."""
    real = pooled([body_samples(track) for track in walkers])
    scale = np.array([[step * (knob == name) for name in KNOBS] for knob, step in STEPS.items()])
    cases = [(activities[walk % len(activities)], FIRST_SUBJECT + walk) for walk in range(walks)]
    tried: list[tuple[float, NDArray[np.float64], NDArray[np.float64]]] = []
    with joblib.Parallel(jobs) as parallel:

        def errors(moves: NDArray[np.float64]) -> NDArray[np.float64]:
            progress(len(tried), CLOSING_ROUNDS)
            trial = turned(recipe, moves @ scale)
            synthetic = pooled(parallel(joblib.delayed(_walk)(trial, *case) for case in cases))
            found = np.r_[_errors(real, synthetic), moves / 3]
            tried.append((np.nanmean(found**4) if synthetic else np.inf, moves, found))
            return found

        start = errors(np.zeros(len(STEPS)))
        slopes = np.column_stack([errors(move) - start for move in np.eye(len(STEPS))])
        for _ in range(CORRECTIONS):
            _, moves, found = min(tried, key=lambda trial: trial[0])
            known = np.isfinite(found + slopes.sum(axis=1))
            change = _best_move(slopes[known], found[known])
            # Broyden's update: the next step starts from slopes that explain this one.
            surprise = np.nan_to_num(errors(moves + change) - found - slopes @ change)
            slopes += np.outer(surprise, change) / max(float(change @ change), 1.0)
    progress(CLOSING_ROUNDS, CLOSING_ROUNDS)
    return turned(recipe, min(tried, key=lambda trial: trial[0])[1] @ scale)


def _best_move(slopes: NDArray[np.float64], errors: NDArray[np.float64]) -> NDArray[np.float64]:
    """By the fourth powers of the errors. Their squares would give up one metre to flatter the others."""
    start, reach = np.zeros(slopes.shape[1]), (-LONGEST_MOVE, LONGEST_MOVE)
    return least_squares(lambda move: (errors + slopes @ move) ** 2, start, bounds=reach).x


def _walk(recipe: Recipe, activity: str, subject: int) -> dict[str, Values]:
    walk = simulate(recipe.radars[0], activity, subject, recipe=recipe, seconds=WALK_S)
    person = next(people_in([walk])).person
    return {} if person is None else body_samples(person)


def _errors(real: dict[str, Values], synthetic: dict[str, Values]) -> NDArray[np.float64]:
    """In tolerances, for each real metre of range and each quantile of SNR; NaN where nobody was seen."""
    wanted, found = points_against_range(real), points_against_range(synthetic) if synthetic else {}
    counts = [np.log((found.get(band, np.nan) + 0.1) / (count + 0.1)) for band, count in wanted.items()]
    levels_db = np.quantile(synthetic.get("intensity_db", [np.nan]), QUANTILES) - np.quantile(
        real["intensity_db"], QUANTILES
    )
    return np.r_[np.divide(counts, COUNT_TOLERANCE), levels_db / SNR_TOLERANCE_DB]
