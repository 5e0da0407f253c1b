#!/usr/bin/env python3
"""Train on real data alone, synthetic alone and both, and score all three on the same real windows."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

import simradar
from simradar.cli.common import new_app, print_next, print_table, progress, run
from simradar.cli.learning import MODEL_HELP, Epochs, RealSeconds, Seed, TaskName, Window

app = new_app()


@app.command(help=__doc__, no_args_is_help=False)
def main(
    task: TaskName = None,
    model: Annotated[str | None, Option(help=MODEL_HELP)] = None,
    synthetic: Annotated[
        Path | None, Option(help="[default: simulated to match --real; without that, data/synthetic]")
    ] = None,
    real: Annotated[Path | None, Option(help="Labelled real recordings.")] = None,
    test: Annotated[Path | None, Option(help="Real recordings to score. [default: a part of --real]")] = None,
    real_seconds: RealSeconds = None,
    mixing: Annotated[
        Literal["finetune", "ratio"],
        Option(help="Go on from the synthetic model, or start afresh on the mix."),
    ] = "finetune",
    real_share: Annotated[float, Option(help="Share of real windows in the mix.")] = 0.3,
    window: Window = None,
    epochs: Epochs = None,
    seed: Seed = 0,
    out: Annotated[Path, Option(help="Folder for results.json and the models.")] = Path("runs/mixed"),
) -> None:
    from simradar.report.training import comparison_heading, comparison_table

    # With nothing chosen, both papers' networks are trained, each for the task that the data allows.
    models = [model] if model or real or test else ["mcl", "mc3dcnn"]
    for name in models:
        folder = out / str(name) if len(models) > 1 else out
        results = simradar.train_mixed(
            synthetic or (None if real else "data/synthetic"),
            real,
            test,
            out=folder,
            task=task,
            model=name,
            real_seconds=real_seconds,
            mixing=mixing,
            window_s=window,
            stages=progress,
            real_share=real_share,
            epochs=epochs,
            seed=seed,
        )
        typer.echo(f"\n{comparison_heading(results)}")
        print_table(*comparison_table(results))
        typer.echo(f"Results: {folder / 'results.json'}")
    if not real:
        typer.echo(
            "\nNo real data was given, so these models have learned from simulation alone. To add some, run "
            "`simradar import` or `hil record`, then this script with --real data/real."
        )
    print_next("hil", "validate", "--emulate", "--model", folder / ("mixed" if real else "synthetic"))


if __name__ == "__main__":
    run(app)
