"""Make a data set, or finish one: plan, check, render what is missing, and see that all is there."""

from collections.abc import Callable, Sequence
from pathlib import Path

from simradar.errors import InputError
from simradar.files import exclusive
from simradar.radar import Radar
from simradar.scene.room import Room
from simradar.synth.clips import MotionFormat
from simradar.synth.plan import Plan
from simradar.synth.recipe import Changes, Names, Physics, Placement, Recipe, Variation, as_ordered
from simradar.synth.scripts import Step
from simradar.synth.workers import run_here, run_on_cluster

DEFAULT_OUT = Path("data/synthetic")


def generate(
    recipe: Recipe | str | Path | None = None,
    *,
    out: str | Path = DEFAULT_OUT,
    radars: Sequence[Radar | str | Path | Changes] | Radar | Path | None = None,
    activities: Names | None = None,
    motion: str | Path | None = None,
    motion_format: MotionFormat | Changes | None = None,
    subjects: int | None = None,
    first_subject: int | None = None,
    recordings: int | None = None,
    seconds: float | None = None,
    people: int | None = None,
    company: Names | None = None,
    script: Sequence[Step | Changes] | None = None,
    seed: int | None = None,
    frailty: float | tuple[float, float] | None = None,
    stroke: float | None = None,
    raw: bool | None = None,
    spectrogram: bool | None = None,
    placement: Placement | Changes | None = None,
    room: Room | Changes | None = None,
    physics: Physics | Changes | None = None,
    variation: Variation | Changes | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> list[Path]:
    """Write every recording of a recipe that `out` lacks, and return the paths of all of them.

    The keywords from `radars` to `variation` override the recipe's settings of the same names. Each of
    `subjects` people makes `recordings` recordings of `seconds` s for every radar and activity. `motion`
    is a BVH, `.npy` or `.npz` file or a folder of them, in place of the activities. A dict changes part of
    a table, as in `placement={"range_m": (1.5, 4)}` or `motion_format={"frame_rate_hz": 30}`.
    A `script` is a list of steps, such as `{"start_s": 8, "activity": "sit", "place": "chair"}`.

    The work runs in `jobs` processes (one per core by default) or on the Dask cluster at `scheduler`,
    which never changes the data. `progress(done, total)` counts recordings.
    """
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be at least 1, not {jobs}.")
    if jobs is not None and scheduler is not None:
        raise InputError("a cluster has its own workers. Give jobs or a scheduler, not both.")
    named = {
        "radars": radars, "activities": activities, "motion": motion, "subjects": subjects,
        "first_subject": first_subject, "recordings": recordings, "seconds": seconds, "people": people,
        "company": company, "seed": seed, "raw": raw, "spectrogram": spectrogram, "placement": placement,
        "room": room, "physics": physics, "variation": variation, "frailty": frailty, "stroke": stroke,
        "motion_format": motion_format,
        "script": script,
    }  # fmt: skip
    plan, out = Plan(as_ordered(recipe, named)), Path(out)
    report = progress or (lambda done, total: None)
    report(0, len(plan))
    plan.rehearse()
    with exclusive(out):
        plan.check_folder(out)
        plan.check_space(out)
        _render_missing(plan, out.resolve(), jobs, scheduler, report)
        if absent := next(plan.missing(out), None):
            raise InputError(
                f"{out / absent.file} was made but is not there. If a cluster made it, put --out on a file "
                "system that every worker shares. The same command makes what is missing."
            )
    return [out / simulation.file for simulation in plan]


def _render_missing(
    plan: Plan, out: Path, jobs: int | None, scheduler: str | None, report: Callable[[int, int], None]
) -> None:
    frames = [plan.frames(simulation) for simulation in plan.missing(out)]
    there = len(plan) - len(frames)
    report(there, len(plan))
    if frames:
        missing = plan.missing(out)
        made = (
            run_here(missing, out, jobs, frames)
            if scheduler is None
            else run_on_cluster(missing, out, scheduler)
        )
        for done, _ in enumerate(made, there + 1):
            report(done, len(plan))
