#!/usr/bin/env python3
"""Fit the simulator to some real point clouds, and measure its gap to others."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from simradar.cli.common import new_app, print_table, progress, run
from simradar.errors import InputError

app = new_app()


@app.command(help=__doc__, no_args_is_help=False)
def main(
    real: Annotated[
        Path | None, Option(help="Recordings to fit to. [default: only check the idrad preset]")
    ] = None,
    test: Annotated[Path | None, Option(help="Another day or person, to compare with.")] = None,
    parts: Annotated[
        bool, Option("--parts", help="Also switch each part of the physics off in turn.")
    ] = False,
    subjects: Annotated[int, Option(min=2)] = 40,
    seconds: Annotated[float, Option(min=2)] = 6.0,
    out: Annotated[Path, Option(help="Folder for the recipe, report and figures.")] = Path("runs/realism"),
) -> None:
    from studies.realism import idrad_table, measure_realism, realism_table

    if real is None and test is None:
        print_table(*idrad_table())
        return
    if real is None or test is None:
        raise InputError("give both --real, to fit to, and --test, to compare with.")
    results = measure_realism(
        real, test, out, subjects=subjects, seconds=seconds, parts=parts, stages=progress
    )
    print_table(*realism_table(results))
    typer.echo(f"Report: {out / 'report.html'}")


if __name__ == "__main__":
    run(app)
