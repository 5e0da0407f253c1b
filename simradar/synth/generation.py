"""Make a data set, or finish one."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import joblib

from simradar.errors import InputError
from simradar.files import exclusive
from simradar.synth.plan import Plan
from simradar.synth.recipe import Recipe
from simradar.synth.simulation import Simulation
from simradar.synth.workers import run_here, run_on_cluster

DEFAULT_OUT = Path("data/synthetic")
FRAMES_PER_WORKER = 1500  # with fewer, a worker takes longer to start than to finish


def generate(
    recipe: Recipe | str | Path | None = None,
    *,
    out: str | Path = DEFAULT_OUT,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
    **changes: Any,
) -> list[Path]:
    """Write every recording of a recipe that `out` lacks, and return the paths of all of them.

    `changes` apply to the recipe, as in `generate(subjects=5, radars=["iwr1443"])`. The number of
    `jobs` (every core by default) and a Dask `scheduler` never change the data.
    """
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be at least 1, not {jobs}.")
    recipe = Recipe.load(recipe) if isinstance(recipe, str | Path) else recipe or Recipe()
    plan, out = Plan(recipe.changed(**changes).rooted(Path())), Path(out)
    report = progress or (lambda done, total: None)
    report(0, len(plan))
    _rehearse(plan)
    with exclusive(out):
        plan.check_folder(out)
        plan.check_space(out)
        sizes = [plan.frames(take) for take in plan if not (out / take.file).exists()]
        missing = (take for take in plan if not (out / take.file).exists())
        jobs = min(jobs or joblib.cpu_count(), len(sizes), 1 + int(sum(sizes)) // FRAMES_PER_WORKER)
        done = len(plan) - len(sizes)
        report(done, len(plan))
        if sizes:
            target = out.resolve()
            for _ in (
                run_on_cluster(missing, target, scheduler) if scheduler else run_here(missing, target, jobs)
            ):
                done += 1
                report(done, len(plan))
    return [out / take.file for take in plan]


def _rehearse(plan: Plan) -> None:
    """Render one frame of each kind of take, to find impossible settings and compile once for all workers."""
    seen = set()
    for take in plan:
        if (kind := (take.radar.name, "" if take.clip else take.activity)) not in seen:
            seen.add(kind)
            brief = take.recipe.model_copy(update={"seconds": take.radar.frame.period_s})
            next(Simulation(take.model_copy(update={"recipe": brief})).pieces(1))
