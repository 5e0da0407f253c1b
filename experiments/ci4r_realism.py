#!/usr/bin/env python3
"""CI4R's pictures beside simulated ones, and the measured gap between them."""

from pathlib import Path
from typing import Annotated

import typer

import simradar
from simradar.cli.common import new_app, print_table, progress, run

app = new_app()


@app.command(help=__doc__, no_args_is_help=False)
def main(
    real: Annotated[Path, typer.Argument(help="After `simradar import ci4r`.")] = Path("data/real"),
    subjects: Annotated[int, typer.Option(min=2, help="Synthetic people.")] = 40,
    out: Path = Path("runs/ci4r-realism"),
) -> None:
    from simradar.files import atomic
    from simradar.report.page import new_figure
    from simradar.report.pictures import draw_spectrogram
    from studies import limp

    sides = {"real": limp.moving_excerpts(real)}
    sides["synthetic"] = limp.moving_excerpts(limp.simulate_limp_set(1, subjects, stages=progress))
    clips = {side: [excerpt.load() for excerpt in excerpts] for side, excerpts in sides.items()}
    comparison = simradar.compare(clips["real"], clips["synthetic"])
    rows = [
        [activity, measure, f"{gap.real.mean:.2f}", f"{gap.synthetic.mean:.2f}"]
        for activity, gaps in comparison.activities.items()
        for measure, gap in gaps.items()
    ]
    print_table(["activity", "mean of", "real", "synthetic"], rows)
    typer.echo(
        f"Discriminator AUC: {comparison.discriminator_auc}; real to real: {comparison.real_to_real.auc}"
    )
    comparison.write_report(out / "report.html")

    figure = new_figure(height_in=4.6)
    for row, (side, recordings) in zip(figure.subplots(2, 2), clips.items(), strict=True):
        for axes, activity in zip(row, limp.ACTIVITIES, strict=True):
            for recording in [r for r in recordings if r.activity == activity][:1]:
                draw_spectrogram(axes, recording)
            axes.set_title(f"{activity}, {side}")
    with atomic(out / "ci4r.png") as scratch:
        figure.savefig(scratch, format="png", dpi=80)
    typer.echo(f"Report: {out / 'report.html'}\nPicture: {out / 'ci4r.png'}")


if __name__ == "__main__":
    run(app)
