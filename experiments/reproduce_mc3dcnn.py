#!/usr/bin/env python3
"""The MC-3DCNN paper's protocol: eight people, four gaits, 2 s windows, four folds."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import simradar
from simradar.cli.common import comma_list, new_app, print_table, progress, run
from simradar.cli.learning import Epochs, Seed
from simradar.files import check_ours, write_text

PAPER_SCHEDULE = {"schedule": "mc3dcnn-paper", "epochs": 60}

app = new_app()


@app.command(help=__doc__, no_args_is_help=False)
def main(
    data: Annotated[Path | None, Option(help="Point clouds. [default: simulated as in the paper]")] = None,
    takes: Annotated[
        int, Option(help="Simulated 25 s recordings per person and gait; the paper has 250 s.")
    ] = 10,
    models: Annotated[str, Option(metavar="A,B")] = "mc3dcnn,sc3dcnn,points",
    epochs: Epochs = None,
    paper_schedule: Annotated[
        bool, Option("--paper-schedule", help="Rate 1e-5 for 60 epochs: hours.")
    ] = False,
    seed: Seed = 0,
    out: Path = Path("runs/mc3dcnn-paper"),
) -> None:
    from studies.papers import gait_folds, gait_table

    check_ours(out / "results.json", b'"network"')
    if data is None:
        data, size = out / "simulated", {"subjects": 8, "recordings": takes, "seconds": 25}
        with progress("Simulating") as update:
            simradar.generate(radars=["iwr1443"], seed=seed, out=data, progress=update, **size)
    schedule = simradar.Training.checked(PAPER_SCHEDULE if paper_schedule else {})
    training = simradar.Training.among({"epochs": epochs, "seed": seed}, schedule)
    results = gait_folds(data, comma_list(models), out, training, progress)
    write_text(out / "results.json", json.dumps(results, indent=1))
    for model, folds in results.items():
        sources, length = " and ".join(folds[0]["data"]), len(folds[0]["history"])
        typer.echo(
            f"\nAccuracy on people not trained on ({sources}), after {length} epochs; the paper ran 60."
        )
        print_table(*gait_table(model, folds))
    typer.echo(
        "\nThe published figures are for the paper's own real recordings. It gives a mean of 93.00% for "
        f"MC-3DCNN, though its folds average 91.48%.\nResults: {out / 'results.json'}"
    )


if __name__ == "__main__":
    run(app)
