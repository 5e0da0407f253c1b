"""`simradar calibrate`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from simradar.cli.common import (
    RADAR_HELP,
    Json,
    comma_list,
    new_app,
    print_json,
    print_next,
    print_table,
    progress,
)
from simradar.cli.learning import SplitName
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
