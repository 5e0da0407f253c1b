#!/usr/bin/env python3
"""Train on simulation, score on real people, and compare with training on real data."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from simradar.cli.common import new_app, print_next, print_table, progress, run
from simradar.cli.learning import Epochs

app = new_app()


@app.command(help=__doc__)
def main(
    experiment: Annotated[str, Argument(metavar="radhar|limp|identity")],
    real: Annotated[Path, Option(help="Imported recordings to fit, train or enrol on.")] = Path("data/real"),
    test: Annotated[Path | None, Option(help="Opened only to score. [default: a part of --real]")] = None,
    real_seconds: Annotated[
        float | None,
        Option(min=1, help="Labelled real data per class. [default: radhar 20, limp all, identity 30]"),
    ] = None,
    seeds: Annotated[int, Option(min=1, max=100, help="How many training seeds.")] = 1,
    model: Annotated[list[str] | None, Option(help="May repeat. [default: points; mcl for limp]")] = None,
    sweep: Annotated[bool, Option("--sweep", help="Also vary the real seconds per class.")] = False,
    subjects: Annotated[int | None, Option(min=2, help="Synthetic people. [default: hundreds]")] = None,
    epochs: Epochs = None,
    out: Annotated[Path | None, Option(help="[default: runs/EXPERIMENT]")] = None,
) -> None:
    from simradar.report.training import comparison_heading
    from studies.transfer import sim_to_real, summary_table

    out = out or Path("runs", experiment)
    results = sim_to_real(
        experiment,
        real,
        test,
        out=out,
        real_seconds=real_seconds,
        seeds=seeds,
        models=model or (),
        sweep=sweep,
        subjects=subjects,
        stages=progress,
        epochs=epochs,
    )
    typer.echo(comparison_heading(results))
    print_table(*summary_table(results))
    for name, score in {**results["controls"], "background only": results.get("background_only")}.items():
        if score is not None:
            typer.echo(f"Control, {name}: {score:.1%}")
    typer.echo(f"Results: {out / 'results.json'}\nPlot: {out / 'accuracy.png'}")
    print_next("simradar", "predict", out / "mixed", test or real)


if __name__ == "__main__":
    run(app)
