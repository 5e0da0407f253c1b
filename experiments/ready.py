#!/usr/bin/env python3
"""Score ready:activity on the public sets, and what `train` and `adapt` make of it."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from simradar.cli.common import new_app, print_table, progress, run

app = new_app()


@app.command(help=__doc__)
def main(
    sets: Annotated[
        Path, Argument(help="Holds the folders radhar, mmgait, mars, jog, ropehar and tracking.")
    ],
    model: Annotated[str, Option(metavar="RUN", help="The model to score.")] = "ready:activity",
    training: Annotated[bool, Option(help="Also the rows that train. They take some minutes.")] = True,
    out: Annotated[Path, Option(help="Folder for the imports and models.")] = Path("runs/ready"),
) -> None:
    from studies.ready import adapted_rows, default_rows, imported, ready_rows

    real = imported(sets, out / "real", progress)
    rows = list(ready_rows(model, real))
    if training:
        rows += [*default_rows(real, out, progress), *adapted_rows(real, out, progress)]
    print_table(["Test (real recordings)", "Result", "Target"], rows)


if __name__ == "__main__":
    run(app)
