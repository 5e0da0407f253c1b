"""`simradar radar`, `info` and `show`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from simradar.cli.common import RADAR_HELP, BoardName, Json, new_app, print_json, print_next, print_table
from simradar.errors import InputError

app = new_app()
DataSet = Annotated[Path, typer.Argument(help="A recording, or a folder of them.")]
DEFAULT_DATA = Path("data/synthetic")
CHECKED_CHIPS = ("xWR14xx", "xWR16xx", "xWR18xx", "xWR68xx")
EXPLANATION = """\
{name}: {tx} Tx, {rx} Rx, makes {product}
Frame     {loops} loops of {samples} samples, {frame_rate_hz:.4g} a second, duty cycle {duty_cycle:.0%}
Sweep     from {start_ghz:g} GHz, {bandwidth_ghz:.3f} GHz of it sampled
Range     bins of {range_bin_m:.4f} m, resolution {range_resolution_m:.4f} m, up to {max_range_m:.1f} m
Velocity  bins of {velocity_bin_mps:.4f} m/s, up to ±{max_speed_mps:.2f} m/s
Mount     {height_m:g} m high, tilted {tilt_deg:g}°"""


@app.command()
def radar(
    source: Annotated[str, typer.Argument(help=RADAR_HELP)] = "iwr1443",
    board: BoardName = None,
    as_json: Json = False,
) -> None:
    """Explain a radar, and name each device limit that it breaks (exit 1)."""
    from simradar import Radar, explain

    facts = explain(Radar.load(source, board))
    if as_json:
        print_json(facts)
    else:
        in_ghz = {"start_ghz": facts["start_hz"] / 1e9, "bandwidth_ghz": facts["sampled_bandwidth_hz"] / 1e9}
        typer.echo(EXPLANATION.format(**facts, **in_ghz))
        typer.echo("\n".join(f"Blind     {spot}" for spot in facts["blind_spots"]))
        if facts["board"]:
            typer.echo(f"Antennas  as on the {facts['board']}\nSet up    for {facts['firmware']}")
        if facts["not_simulated"]:
            typer.echo(f"Not simulated: {', '.join(facts['not_simulated'])}")
        checked = "limits of physics" + f" and of the {facts['chip']}" * (facts["chip"] in CHECKED_CHIPS)
        typer.echo("\n".join(f"Problem   {p}" for p in facts["problems"]) or f"Within the {checked}.")
        named = ["--radar", source, *(["--board", board] if board else [])]
        if facts["not_simulated"]:
            print_next("simradar", "import", "uart", "CAPTURE", *named)
        elif not facts["problems"]:
            print_next("simradar", "generate", *named)
    if facts["problems"]:
        raise typer.Exit(1)


@app.command()
def info(path: DataSet = DEFAULT_DATA, as_json: Json = False) -> None:
    """Summarise a data set, and name any damaged file."""
    from simradar.data import summary

    found = summary.info(path)
    if as_json:
        print_json(found)
    elif found["recordings"]:
        print_table(*summary.summary_table(found))
        print_next("simradar", "show", path)
    _refuse_damage(found)


@app.command()
def show(
    path: DataSet = DEFAULT_DATA,
    out: Annotated[Path | None, typer.Option(help="The HTML file. [default: beside the data]")] = None,
    as_json: Json = False,
) -> None:
    """Draw a data set as a self-contained HTML page."""
    import simradar

    found = simradar.info(path)
    page = simradar.show(path, out, found)
    if as_json:
        print_json({"preview": page})
    else:
        typer.echo(f"Preview: {page}")
        print_next("simradar", "train", path)
    _refuse_damage(found)


def _refuse_damage(summary: dict[str, Any]) -> None:
    from simradar.data.summary import unread_recordings

    if messages := unread_recordings(summary):
        raise InputError("\n".join(messages))
