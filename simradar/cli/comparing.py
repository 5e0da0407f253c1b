"""`simradar compare`."""

from itertools import count
from pathlib import Path
from typing import Annotated, Any

import typer

from simradar.cli.common import Json, new_app, note, print_json, print_next, print_table, progress
from simradar.errors import InputError

app = new_app()


@app.command()
def compare(
    real: Annotated[Path, typer.Argument(help="A folder or file of recordings.")] = Path("data/real"),
    synthetic: Annotated[Path, typer.Argument(help="Another one.")] = Path("data/synthetic"),
    out: Annotated[
        Path | None, typer.Option(help="The HTML report. [default: a new file in runs/, or none with --json]")
    ] = None,
    json: Json = False,
) -> None:
    """Measure the gap between real and synthetic recordings."""
    from simradar.sim2real.compare import compare

    out = _report_path(out) if out or not json else None
    with progress("Comparing") as update:
        comparison = compare(real, synthetic, progress=update)
    result: dict[str, Any] = comparison.to_json() | {"report": out and comparison.write_report(out)}
    if json:
        print_json(result)
        return
    print_table(
        ["activity", "measure", "real", "synthetic", "distance", "real to real"],
        [
            [
                activity,
                name,
                *(f"{side.mean:.2f} ± {side.sd:.2f}" for side in (gap.real, gap.synthetic)),
                *map(_figure, (gap.distance, gap.real_to_real)),
            ]
            for activity, gaps in comparison.activities.items()
            for name, gap in gaps.items()
        ],
    )
    for line in comparison.notes:
        note(line)
    typer.echo(
        f"\nDiscriminator AUC: {_figure(result['discriminator_auc'])} (0.5: alike; 1: always told apart)\n"
        f"Real to real:      {_figure(result['real_to_real_auc'])} ({comparison.reference})\nReport: {out}"
    )
    if comparison.kind == "points":
        print_next("simradar", "calibrate", real)


def _figure(value: float | None) -> str:
    return "too little data" if value is None else f"{value:.2f}"


def _report_path(given: Path | None) -> Path:
    if given is None:
        return next(path for n in count(1) if not (path := Path(f"runs/compare{n}.html")).exists())
    if given.is_dir() or not given.suffix:
        return given / "compare.html"
    if given.suffix.lower() not in (".html", ".htm"):
        raise InputError(
            f"{given}: the report is a web page. Give --out a folder, or a name that ends in .html."
        )
    return given
