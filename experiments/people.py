#!/usr/bin/env python3
"""Measure tracking, gait measures and enrolment: on unseen synthetic people, and on real walks if given."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import simradar
from simradar.cli.common import new_app, print_table, progress, run

app = new_app()
GAITS = ("walk", "jog", "limp")
ACTIVITIES = (*GAITS, "squat")


@app.command(help=__doc__)
def main(
    scenes: Annotated[int, Option(min=1, help="Recordings of 20 s for each row.")] = 24,
    seed: Annotated[int, Option(min=1, help="Of the people tested. Training uses seed 0.")] = 7,
    real: Annotated[Path | None, Option(help="Imported walks, one person in each.")] = None,
    identity: Annotated[Path | None, Option(help="A model that has not seen those people.")] = None,
    synthetic: Annotated[bool, Option(help="Turn off to measure the real walks only.")] = True,
    out: Annotated[Path, Option(help="For the activity model and its data.")] = Path("runs/people"),
) -> None:
    from simradar.synth.simulation import Simulation
    from studies import people

    if synthetic:
        radar = simradar.Radar.load("iwr1443")
        data = []
        # In company people slow down, swerve and hide each other, which a model has to have seen.
        for count, subjects, folder in ((1, 40, "data"), (3, 24, "company")):
            with progress("Simulating") as update:
                sizes = {"people": count, "subjects": subjects, "recordings": 1, "seconds": 8}
                data += simradar.generate(radars=[radar], **sizes, out=out / folder, progress=update)
        model = simradar.train(
            data, "activity", "points", out=out / "model", split_by="none", stages=progress
        ).model

        recipe, rows = simradar.Recipe(seed=seed, company=ACTIVITIES), {}
        for count in (1, 2, 3):
            takes = [(ACTIVITIES[k % 4], count * k) for k in range(scenes)]
            recordings = [simradar.simulate(radar, *take, recipe=recipe, people=count) for take in takes]
            accuracy = simradar.evaluate(model, recordings).balanced_accuracy
            rows[count] = people.tracking_figures(recordings) | {"activity accuracy": accuracy}
        show("Synthetic scenes", "people", rows)
        show("Share of a frame period", "people", {3: people.frame_cost(model, recordings[0])})

        alone = simradar.Recipe(seed=seed)
        walkers = range(3 * scenes)  # a mean error rests on its few outliers
        walks = {
            gait: [Simulation(recipe=alone, radar=radar, activity=gait, subject=k) for k in walkers]
            for gait in GAITS
        }
        show("Synthetic gait errors", "gait", {gait: people.gait_figures(walks[gait]) for gait in GAITS})

    if real:
        recordings = [simradar.load_recording(path) for path in simradar.find_recordings(real)]
        show("Real walks, alone and overlaid in pairs", "", {"count": people.real_count_figures(recordings)})
        if identity:
            model = simradar.Model.load(identity)
            figures = {f"{s} s": people.stranger_figures(model, real, s) for s in (4, 10, 20, 60)}
            show("Real walks, two strangers at a time", "walk", figures)


def show(title: str, key: str, rows: dict) -> None:
    typer.echo(f"\n{title}")
    cells = [
        [name, *(v if isinstance(v, int) else f"{v:.1%}" for v in row.values())] for name, row in rows.items()
    ]
    print_table([key, *next(iter(rows.values()))], cells)


if __name__ == "__main__":
    run(app)
