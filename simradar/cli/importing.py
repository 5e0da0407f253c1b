"""`simradar import`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from simradar.cli.common import (
    BoardName,
    Height,
    Json,
    Tilt,
    comma_list,
    new_app,
    note,
    print_json,
    print_next,
    progress,
)
from simradar.errors import InputError

app = new_app()
MAX_NOTES = 20


def _option(about: str, *names: str) -> Any:
    return typer.Option(*names, help=about, show_default=False)


@app.command("import")
def import_(
    format: Annotated[
        str, typer.Argument(help="csv, array, uart, replay, dca1000, image, idrad, radhar, mmgait or ci4r.")
    ],
    source: Annotated[str, typer.Argument(help="A file, or a folder to search.")],
    radar: Annotated[str | None, _option("The .cfg, TOML file or preset that made the data.")] = None,
    board: BoardName = None,
    height: Height = None,
    tilt: Tilt = None,
    subject: Annotated[str | None, _option("Who was recorded.")] = None,
    activity: Annotated[str | None, _option("What they did.")] = None,
    session: Annotated[str | None, _option("A name shared by recordings of one room and day.")] = None,
    labels: Annotated[
        str | None, _option("What the folders under SOURCE name, as in activity/_/subject.")
    ] = None,
    raw: Annotated[bool, _option("idrad, dca1000: keep the chirps too.", "--raw")] = False,
    out: Annotated[Path, typer.Option(help="Where the recordings go.")] = Path("data/real"),
    frame_rate: Annotated[
        float | None, _option("Point clouds: frames a second, if no time column or --radar.")
    ] = None,
    columns: Annotated[
        str | None, _option("csv, array: names or numbers from 0, as in frame=nr,velocity=5.")
    ] = None,
    variable: Annotated[str | None, _option("array: the one that holds the points.")] = None,
    axes: Annotated[str | None, _option("array: as in frame,point,column (default: found).")] = None,
    forward: Annotated[
        str | None, _option("csv, array: the axis out of the antenna, y (default), x or z.")
    ] = None,
    unit: Annotated[str | None, _option("csv, array: m, cm or mm (default: found).")] = None,
    velocity_unit: Annotated[
        str | None,
        _option("csv, array: m/s, cm/s, mm/s, km/h, mph, bin, or one step in m/s (default: found)."),
    ] = None,
    intensity: Annotated[
        str | None, _option("csv, array: peak or power (linear), peak_db, snr_db or snr_tenths.")
    ] = None,
    positive: Annotated[
        str | None, _option("What positive velocity, or up in a picture, means: receding or approaching.")
    ] = None,
    seconds: Annotated[float | None, _option("image: the time that it spans.")] = None,
    max_speed: Annotated[float | None, _option("image: the speed at its top edge, in m/s.")] = None,
    range_db: Annotated[float | None, _option("image: the dB that its colours span (default 45).")] = None,
    colours: Annotated[str | None, _option("image: matlab_jet or a matplotlib map (default: found).")] = None,
    lanes: Annotated[int | None, _option("dca1000: 4 or 2 (default: by the radar's chip).")] = None,
    word_order: Annotated[str | None, _option("dca1000: iiqq or iqiq (default: found).")] = None,
    i_first: Annotated[bool, _option("dca1000: I was captured before Q.", "--i-first")] = False,
    q_first: Annotated[bool, _option("dca1000: Q was captured before I.", "--q-first")] = False,
    whole_frames: Annotated[bool, _option("dca1000: drop an unfinished frame.", "--whole-frames")] = False,
    spectrogram: Annotated[bool, _option("dca1000: make a spectrogram too.", "--spectrogram")] = False,
    as_json: Json = False,
) -> None:
    """Turn real data into recordings."""
    from simradar.data.importing import IncompleteImport, import_recordings

    pairs = [item.partition("=") for item in comma_list(columns or "")]
    try:
        with progress("Importing") as update:
            imported = import_recordings(
                format, source, out, progress=update, radar=radar, height_m=height, tilt_deg=tilt,
                subject=subject, activity=activity, session=session, raw=raw, frame_rate_hz=frame_rate,
                columns={role.strip().lower(): name for role, _, name in pairs} or None, forward=forward,
                unit=unit, intensity=intensity, positive=positive, seconds=seconds, max_speed_mps=max_speed,
                range_db=range_db, colours=colours, lanes=lanes, q_first=q_first, spectrogram=spectrogram,
                word_order=word_order, i_first=i_first, whole_frames=whole_frames,
                labels=labels, board=board, velocity_unit=velocity_unit, variable=variable,
                axes=comma_list((axes or "").lower()) or None,
            )  # fmt: skip
    except IncompleteImport as error:
        imported = error.imported
    for line in imported.notes[:MAX_NOTES]:
        note(line)
    if len(imported.notes) > MAX_NOTES:
        note(f"... and {len(imported.notes) - MAX_NOTES} more notes, which --json lists.")
    if as_json:
        print_json(vars(imported))
    elif imported.recordings:
        counts = {"already there": imported.already_there, "updated": imported.updated}
        kept = "".join(f" ({count} {state})" for state, count in counts.items() if count)
        typer.echo(f"Recordings in {out}: {len(imported.recordings)}{kept}")
        print_next("simradar", "show", out)
    if imported.failures:
        raise InputError("\n".join(imported.failures))
