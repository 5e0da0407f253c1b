#!/usr/bin/env python3
"""The MCL paper's protocol: which of five people is walking, by MCL and four other networks."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import simradar
from simradar.cli.common import comma_list, new_app, print_table, progress, run
from simradar.cli.learning import Epochs, Seed
from simradar.files import check_ours, write_text

PAPER_SCHEDULE = {"schedule": "constant", "learning_rate": 1e-3, "batch": 64, "epochs": 500}

app = new_app()


@app.command(help=__doc__, no_args_is_help=False)
def main(
    data: Annotated[
        Path | None, Option(help="Such as IDRad, after `simradar import idrad`. [default: simulated]")
    ] = None,
    takes: Annotated[int, Option(help="Simulated 20 s recordings per person; IDRad has 30 min.")] = 90,
    models: Annotated[str, Option(metavar="A,B")] = "mcl,idrad-cnn,alexnet,multiscale,resnet50",
    epochs: Epochs = None,
    paper_schedule: Annotated[bool, Option("--paper-schedule", help="Rate 0.001 for 500 epochs.")] = False,
    seed: Seed = 0,
    out: Path = Path("runs/mcl-paper"),
) -> None:
    from simradar.report.training import SPLITS
    from studies.papers import identity_comparison, identity_table

    check_ours(out / "results.json", b'"network"')
    if data is None:
        data, size = out / "simulated", {"subjects": 5, "recordings": takes, "seconds": 20}
        with progress("Simulating") as update:
            simradar.generate(radars=["idrad"], seed=seed, out=data, progress=update, **size)
    schedule = simradar.Training.checked(PAPER_SCHEDULE if paper_schedule else {})
    training = simradar.Training.among({"epochs": epochs, "seed": seed}, schedule)
    results = identity_comparison(data, comma_list(models), out, training, progress)
    write_text(out / "results.json", json.dumps(results, indent=1))
    first = next(iter(results.values()))
    typer.echo(f"\nAccuracy on {SPLITS[first['split']]} ({' and '.join(first['data'])}):")
    print_table(*identity_table(results))
    typer.echo(
        "\nThe published figures are for IDRad's real recordings, after 500 epochs; slow networks get fewer "
        "here unless you set --epochs. MCL's features span 11 s, while the others see 3 s.\n"
        f"Results: {out / 'results.json'}"
    )


if __name__ == "__main__":
    run(app)
