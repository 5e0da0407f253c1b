#!/usr/bin/env python3
"""Score a fall detector on unseen synthetic people and bedrooms, from a wall and from the ceiling.

The aim is 97% of visible falls within 2 s of impact, and at most one false alarm in 10 hours. A fall is
visible if the radar has a point on the person in at least half of its frames.
"""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import simradar
from simradar.cli.common import new_app, print_table, progress, run

app = new_app()


@app.command(help=__doc__)
def main(
    model: Annotated[str, Argument(metavar="[RUN]", help="A model that knows `fall`.")] = "ready:activity",
    falls: Annotated[int, Option(min=1, help="For each mount, each by another person.")] = 200,
    hours: Annotated[float, Option(min=0.08, help="Of daily life for each mount, 5 minutes a person.")] = 5,
    seed: Annotated[int, Option(min=0, help="Of the people and rooms. Training uses seed 0.")] = 7,
    live: Annotated[bool, Option("--live", help="Stream them as hil live would; much slower.")] = False,
    real: Annotated[Path | None, Option(help="Imported clips, of which some are labelled `fall`.")] = None,
    jobs: Annotated[int | None, Option(min=1, help="[default: one for each core]")] = None,
    out: Annotated[Path, Option(help="Keeps the test data for the next model.")] = Path("runs/falls-test"),
) -> None:
    from studies import falls as study

    detector, columns = simradar.Model.load(model), {}
    study.check_unseen(detector, seed)
    clips = study.clip_figures(detector, real) if real else None
    for mount in study.MOUNTS:
        results = []
        for part in study.recordings_of(
            study.bedrooms(mount, seed), falls, hours, out / mount, jobs, progress
        ):
            with progress(f"Watching {part[0].parent}") as update:
                results.append(study.watch(detector, part, live, jobs, update))
        columns[mount] = study.bedroom_figures(*results)
    rows = [[name, *(column[name] for column in columns.values())] for name in columns["wall"]]
    print_table([f"Synthetic bedrooms, as {'streams' if live else 'files'}", *columns], rows)
    if clips:
        typer.echo()
        print_table(["Real clips", str(real)], clips.items())


if __name__ == "__main__":
    run(app)
