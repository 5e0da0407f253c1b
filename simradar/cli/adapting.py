"""`simradar calibrate`, `adapt` and `remake`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from simradar.cli.common import (
    RADAR_HELP,
    Json,
    comma_list,
    new_app,
    note,
    print_json,
    print_next,
    print_table,
    progress,
)
from simradar.cli.learning import RealSeconds, Seed, SplitName, TaskName
from simradar.errors import InputError

app = new_app()


@app.command()
def calibrate(
    real: Annotated[Path, Argument(help="Imported point clouds, one person at a time.")] = Path("data/real"),
    radar: Annotated[str | None, Option(help=f"{RADAR_HELP} [default: that of the recordings]")] = None,
    activities: Annotated[str, Option(metavar="A,B", help="What people may be doing in them.")] = "",
    split: Annotated[
        SplitName, Option(help="Leave out what `train` would test on with this split; none fits to all.")
    ] = "auto",
    jobs: Annotated[int | None, Option(min=1, help="Worker processes. [default: one per core]")] = None,
    out: Annotated[Path, Option(metavar="RECIPE.toml", help="The recipe to write.")] = Path("recipe.toml"),
    as_json: Json = False,
) -> None:
    """Fit a recipe for `generate` to unlabelled real recordings."""
    import simradar

    if out.exists():
        raise InputError(f"{out} exists, and may hold your edits. Choose another --out.")
    with progress("Rounds") as update:
        recipe = simradar.calibrate(
            real, radar, activities=comma_list(activities), split_by=split, jobs=jobs, progress=update
        )
    recipe.save(out)
    fitted = recipe.radars[0]
    facts = {
        "radar": fitted.name,
        "height_m": round(fitted.assumed_mount.height_m, 2),
        "tilt_deg": round(fitted.assumed_mount.tilt_deg, 1),
        "losses_db": round(fitted.receiver.losses_db, 1),
        "noise_figure_db": round(fitted.receiver.noise_figure_db, 1),
        "threshold_db": round(fitted.detection.threshold_db, 1),
        "reflectors": len(recipe.room.fixed),
        "real_seconds_used": round(sum(b - a for _, a, b in recipe.fitted_to) / fitted.frame_rate_hz),
    }
    if as_json:
        print_json(facts | {"recipe": out})
        return
    print_table(["fitted", "value"], facts.items())
    typer.echo(f"Recipe: {out}")
    print_next("simradar", "generate", out, "--out", Path("data", out.stem))


@app.command()
def adapt(
    real: Annotated[Path, Argument(help="Imported recordings, labelled or not.")] = Path("data/real"),
    task: TaskName = None,
    real_seconds: RealSeconds = None,
    seed: Seed = 0,
    out: Annotated[Path, Option(metavar="RUN", help="The folder for the model.")] = Path("runs/adapted"),
    as_json: Json = False,
) -> None:
    """Make a model for your radar, room and classes, and say what it gained."""
    import simradar

    result = simradar.adapt(real, task, real_seconds=real_seconds, out=out, seed=seed, stages=progress)
    for remark in result["notes"]:
        note(remark)
    if as_json:
        print_json(result)
        return
    if scores := result["scores"]:
        typer.echo(f"Tested on {result['tested_on']}:")
        print_table(
            ["model", "balanced accuracy"], [[name, f"{share:.1%}"] for name, share in scores.items()]
        )
        before, after = scores.values()
        typer.echo(f"Gained {100 * (after - before):+.1f} points.")
    else:
        typer.echo("There was too little to hold some out, so the gain is not known.")
    typer.echo(f"Model: {out}")
    print_next("simradar", "predict", out, real)


@app.command()
def remake(
    scale: Annotated[
        float, Option(min=0.05, max=100, help="Times as much data as the shipped one had.")
    ] = 1.0,
    jobs: Annotated[int | None, Option(min=1, help="Worker processes. [default: one per core]")] = None,
    out: Annotated[Path, Option(metavar="RUN", help="The folder for the model.")] = Path("runs/remade"),
) -> None:
    """Make ready:activity again from its recipe. That takes over an hour of one core."""
    from simradar.ready.activity import remake

    remake(out, scale, jobs, progress)
    typer.echo(f"Model: {out}")
    print_next("simradar", "evaluate", out, "data/real")
