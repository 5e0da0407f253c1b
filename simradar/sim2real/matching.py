"""Synthetic data to go with a set of real recordings."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.spatial import ConvexHull

from kinematics import ACTIVITIES
from simradar.data.excerpts import Excerpt, classes_of
from simradar.errors import InputError
from simradar.learn.tasks import Task
from simradar.progress import Stages, quietly
from simradar.sim2real.calibration.fit import calibrate
from simradar.synth.generation import generate
from simradar.synth.recipe import Recipe

# Knowing people again takes more of them, each on several occasions.
SIZE = {"subjects": 60, "recordings": 1, "seconds": 6.0}
SIZE_TO_ENROL = {"subjects": 100, "recordings": 3, "seconds": 8.0}

# The next person, day and mounting will differ from those that were fitted.
WIDER = {"height_m": (-0.2, 0.2), "tilt_deg": (-5, 5), "threshold_db": (-2, 1.5), "signal_db": (-3, 4)}
FACING_DEG = 45


def widened(recipe: Recipe) -> Recipe:
    """A fitted recipe made broad enough to train on. People may exercise wherever they were seen at all."""
    placement = recipe.placement
    corners = np.array([*(placement.area_m or ()), *(placement.spot_m or ())])
    everywhere = corners[ConvexHull(corners).vertices].tolist()
    return recipe.changed(variation=WIDER, placement={"spot_m": everywhere, "facing_deg": FACING_DEG})


def simulate_like(
    real: Sequence[Excerpt],
    out: str | Path,
    task: Task,
    seed: int = 0,
    stages: Stages = quietly,
    subjects: int | None = None,
    simulated: Sequence[str] = (),
) -> list[Path]:
    """Many people doing those of the real activities that can be simulated, in front of the same radar.

    `simulated` names the activities to simulate in place of those.
    For point clouds the simulator is first calibrated to the recordings. A second call finishes the first.
    """
    excerpts = [excerpt for excerpt in real if not excerpt.empty]
    job = [task.name, str(seed), *simulated, *sorted(f"{e.span}{e.activities}" for e in excerpts)]
    saved = Path(out) / f"matching-{hashlib.sha256(' '.join(job).encode()).hexdigest()[:8]}.toml"
    first, found = excerpts[0], classes_of(excerpts, "activity")
    activities = [name for name in found if name in ACTIVITIES]
    if not task.enrols and len(simulated or activities) < 2:
        raise InputError(
            f"{first.name}: of the real activities ({', '.join(found)}), fewer than two can be simulated. "
            f"Name them from {', '.join(ACTIVITIES)}, or use `simradar train` on the real data alone."
        )
    if not saved.exists():
        activities = activities if simulated else activities or ["walk"]
        if "points" in first.products:
            with stages("Calibrating") as progress:
                recipe = widened(
                    calibrate(excerpts, activities=activities, split_by="none", progress=progress)
                )
        elif first.radar:
            recipe = Recipe.checked({"radars": [first.radar.changed(product="spectrogram")]})
        else:
            raise InputError(
                f"{first.name}: its radar is unknown. Import it with --radar, or give --synthetic."
            )
        recipe.changed(
            activities=simulated or activities, seed=seed, **(SIZE_TO_ENROL if task.enrols else SIZE)
        ).save(saved)
    with stages("Simulating") as progress:
        return generate(saved, out=out, subjects=subjects, progress=progress)
