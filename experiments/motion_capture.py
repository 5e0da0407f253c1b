#!/usr/bin/env python3
"""Our gait beside motion capture of it, through the same radar with the same body and speed."""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from simradar.cli.common import new_app, print_table, run

app = new_app()


@app.command(help=__doc__)
def main(
    activity: Annotated[str, typer.Argument(help="walk, jog or limp.")],
    clips: Annotated[list[Path], typer.Argument(help="BVH files of straight travel.")],
    out: Path = Path("runs/motion-capture"),
) -> None:
    from simradar.files import atomic
    from simradar.report.page import new_figure
    from simradar.report.pictures import draw_spectrogram
    from studies.motion_capture import MEASURES, matched_pair, measures

    pairs = [matched_pair(clip, activity, subject) for subject, clip in enumerate(clips)]
    values = np.array([[measures(recording) for recording in pair] for pair in pairs])
    rows = [
        [name, *(f"{side.mean():.2f} ± {side.std():.2f}" for side in sides)]
        for name, sides in zip(MEASURES, values.T, strict=True)
    ]
    print_table([f"{len(clips)} clips", "captured", "ours"], rows)

    figure = new_figure(height_in=2.8)
    titles = f"Captured {activity}", f"Our {activity}"
    for axes, recording, title in zip(figure.subplots(1, 2), pairs[0], titles, strict=True):
        draw_spectrogram(axes, recording)
        axes.set(title=f"{title} (synthetic echoes)", ylim=(-7.5, 1.5))
    with atomic(out / f"{activity}.png") as scratch:
        figure.savefig(scratch, format="png", dpi=80)
    typer.echo(f"Picture: {out / f'{activity}.png'}")


if __name__ == "__main__":
    run(app)
