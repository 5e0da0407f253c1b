"""How real the simulator is on recordings it was not fitted to, and what each part of the physics adds."""

import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from kinematics import ACTIVITIES
from simradar.data.recording import Recording
from simradar.data.store import Paths, find_recordings, read_header
from simradar.files import atomic, check_ours, write_text
from simradar.progress import Stages, quietly
from simradar.report.comparison import distributions
from simradar.sim2real.calibration.fit import calibrate
from simradar.sim2real.compare import Comparison, compare
from simradar.synth.in_memory import simulate
from simradar.synth.recipe import Physics, Recipe

IDRAD_PUBLISHED = {"mean": -16987.4, "standard deviation": 619.6, "maximum": -6727.0}
SCALED_MEASURES = ("points_per_frame", "across_m", "along_m", "height_m", "velocity_mps", "intensity_db")


def measure_realism(
    real: Paths,
    test: Paths,
    out: str | Path,
    *,
    subjects: int = 40,
    seconds: float = 6.0,
    parts: bool = False,
    stages: Stages = quietly,
) -> dict[str, Any]:
    """Fit to `real` without its labels, compare with `test`, and write all results to `out`.

    With `parts`, the same people are simulated again with each part of the physics off in turn.
    """
    out = Path(out)
    check_ours(out / "results.json", b'"without"')
    check_ours(out / "recipe.toml", b"fitted_to")
    activities = sorted({read_header(path).activity for path in find_recordings(test)} & set(ACTIVITIES))
    with stages("Calibrating") as progress:
        recipe = calibrate(real, activities=activities, split_by="none", progress=progress)
    recipe = recipe.changed(subjects=subjects, recordings=1, seconds=seconds)
    recipe.save(out / "recipe.toml")
    switches = list(Physics.model_fields) if parts else []
    variants = {"nothing": recipe} | {name: recipe.changed(physics={name: 0}) for name in switches}
    results: dict[str, Any] = {"without": {}}
    with stages("Comparing") as progress:
        for name, variant in variants.items():
            recordings, frame_s = _simulated(variant)
            comparison = compare(find_recordings(test), recordings)
            results["without"][name] = {"ms_per_frame": 1e3 * frame_s, **_gaps(comparison)}
            if variant is recipe:
                results |= comparison.to_json()
                _draw(comparison, out)
            if progress:
                progress(len(results["without"]), len(variants))
    write_text(out / "results.json", json.dumps(results, indent=1))
    return results


def _timed(recipe: Recipe, activity: str, subject: int) -> tuple[Recording, float]:
    start_s = time.process_time()
    recording = simulate(recipe.radars[0], activity, subject, recipe=recipe)
    return recording, (time.process_time() - start_s) / recording.frames


def _simulated(recipe: Recipe) -> tuple[Sequence[Recording], float]:
    """The recordings, and the median CPU seconds that a frame of them took."""
    cases = [(activity, subject) for activity in recipe.activities for subject in range(recipe.subjects)]
    made = joblib.Parallel(-1)(joblib.delayed(_timed)(recipe, *case) for case in cases)
    recordings, frame_s = zip(*made, strict=True)
    return recordings, float(np.median(frame_s))


def _gaps(comparison: Comparison) -> dict[str, Any]:
    gaps = list(comparison.activities.values())
    count_errors = [
        bands["synthetic"][band] / count - 1
        for bands in comparison.points_against_range.values()
        for band, count in bands["real"].items()
        if band in bands["synthetic"]
    ]
    levels = np.array(
        [np.subtract(g["intensity_db"].synthetic.quantiles, g["intensity_db"].real.quantiles) for g in gaps]
    )
    return {
        "auc": comparison.discriminator_auc,
        "distance": float(
            np.mean([g[name].distance / g[name].real.sd for g in gaps for name in SCALED_MEASURES])
        ),
        "ghosts_per_frame": float(np.mean([g["ghosts_per_frame"].synthetic.mean for g in gaps])),
        "count_errors": count_errors,
        "intensity_errors_db": levels.ravel().tolist(),
    }


def _draw(comparison: Comparison, out: Path) -> None:
    comparison.write_report(out / "report.html")
    for activity, pair in comparison.samples.items():
        with atomic(out / f"{activity}.png") as scratch:
            distributions(pair, comparison.points_against_range[activity]).savefig(scratch, format="png")


def realism_table(results: dict[str, Any]) -> tuple[list[str], list[list[str]]]:
    def within(errors: list[float], limit: float) -> str:
        return f"{np.sum(np.abs(errors) <= limit)} of {len(errors)}"

    rows = [
        [
            name,
            f"{gap['ms_per_frame']:.2f}",
            "-" if gap["auc"] is None else f"{gap['auc']:.3f}",
            f"{gap['distance']:.3f}",
            f"{gap['ghosts_per_frame']:.2f}",
            within(gap["count_errors"], 0.2),
            within(gap["intensity_errors_db"], 2),
        ]
        for name, gap in results["without"].items()
    ]
    return [
        "without",
        "ms/frame",
        "AUC",
        "distance",
        "ghosts/frame",
        "counts within 20%",
        "levels within 2 dB",
    ], rows


def idrad_table(subjects: int = 20, seconds: float = 10.0) -> tuple[list[str], list[list[str]]]:
    """The `idrad` preset's spectrogram statistics beside those published for IDRad's training set."""
    level = np.concatenate(
        [np.asarray(simulate("idrad", "walk", s, seconds=seconds).spectrogram) for s in range(subjects)]
    )
    ours = level.mean(dtype=float), level.std(dtype=float), level.max()
    rows = [
        [name, f"{real:.0f}", f"{value:.0f}"]
        for (name, real), value in zip(IDRAD_PUBLISHED.items(), ours, strict=True)
    ]
    return ["spectrogram", "IDRad, published", "synthetic"], rows
