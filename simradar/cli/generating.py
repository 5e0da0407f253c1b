"""`simradar generate`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from simradar.cli.common import (
    RADAR_HELP,
    BoardName,
    Height,
    Json,
    Tilt,
    new_app,
    note,
    print_json,
    print_next,
    print_table,
    progress,
)
from simradar.errors import InputError

app = new_app()
FEW_POINTS = 2  # on a person, per frame
STILL = ("stand", "sit", "lie")  # which give few points on any radar


@app.command()
def generate(
    recipe_file: Annotated[
        Path | None, Argument(metavar="RECIPE.toml", help="Settings; flags override it.")
    ] = None,
    subjects: Annotated[int | None, Option(help="Number of people. [default: 5]")] = None,
    activities: Annotated[
        str | None,
        Option(
            metavar="A,B",
            help="From walk, jog, limp, squat, jump, jumping_jack, boxing, stand, other, sit, lie, sit_down, "
            "stand_up, lie_down, get_up, bend, fall, daily and empty. "
            "[default: the recipe's script, else the first four for point clouds, walk for spectrograms]",
        ),
    ] = None,
    radar: Annotated[
        list[str] | None, Option(metavar="R", help=f"{RADAR_HELP} May repeat. [default: iwr1443 and idrad]")
    ] = None,
    board: BoardName = None,
    recordings: Annotated[int | None, Option(help="Per subject and activity. [default: 6]")] = None,
    seconds: Annotated[float | None, Option(help="Length of each recording. [default: 20]")] = None,
    people: Annotated[int | None, Option(help="People in each scene. [default: 1]")] = None,
    motion: Annotated[
        Path | None,
        Option(
            help="A .bvh, .npy or .npz file or a folder, in place of the activities. A sub-folder is a class."
        ),
    ] = None,
    layout: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The order of the joints in --motion: humanml3d, smpl, kit, kinect1, kinect2, azure, "
            "mediapipe, h36m, coco or simradar. [default: from their number]",
        ),
    ] = None,
    frame_rate: Annotated[
        float | None, Option(metavar="HZ", help="Of --motion. [default: the file's or its layout's]")
    ] = None,
    up: Annotated[
        str | None, Option(metavar="AXIS", help="Of --motion, such as z or -y. [default: from the data]")
    ] = None,
    room: Annotated[
        str | None,
        Option(
            metavar="NAME", help="lab, corridor, open, or a furnished bedroom or living_room. [default: lab]"
        ),
    ] = None,
    height: Height = None,
    tilt: Tilt = None,
    seed: Annotated[
        int | None, Option(help="Another seed gives other people and rooms. [default: 0]")
    ] = None,
    raw: Annotated[bool, Option("--raw", help="Also store the IF chirps.")] = False,
    spectrogram: Annotated[
        bool, Option("--spectrogram", help="Also store a spectrogram from array radars.")
    ] = False,
    jobs: Annotated[int | None, Option(help="Worker processes. [default: one per core]")] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    out: Annotated[Path, Option(help="Folder of the data set.")] = Path("data/synthetic"),
    as_json: Json = False,
) -> None:
    """Simulate people in front of a radar and write a data set."""
    from simradar import Radar, Recipe, generate, info, show
    from simradar.data.summary import summary_table, unread_recordings
    from simradar.synth.clips import clip_notes
    from simradar.synth.plan import DEFAULT_RADARS

    if activities is not None and not activities.strip(", "):
        raise InputError("give --activities a list such as walk,jog, or leave it out.")
    recipe = Recipe.load(recipe_file) if recipe_file else Recipe()
    if board and not radar:
        raise InputError("--board names the board of a file that --radar gives. Give both, or neither.")
    radars = [
        Radar.load(one, board).mounted(height, tilt) for one in radar or recipe.radars or DEFAULT_RADARS
    ]
    stated = {"layout": layout, "frame_rate_hz": frame_rate, "up": up}
    recipe = recipe.changed(motion_format={key: value for key, value in stated.items() if value is not None})
    with progress("Recordings") as update:
        generate(
            recipe,
            out=out,
            radars=radars,
            activities=activities,
            motion=motion,
            subjects=subjects,
            recordings=recordings,
            seconds=seconds,
            people=people,
            room=None if room is None else {"preset": room},
            seed=seed,
            raw=raw or None,
            spectrogram=spectrogram or None,
            jobs=jobs,
            scheduler=scheduler,
            progress=update,
        )
    if clips := motion or recipe.motion:
        for line in clip_notes(clips, recipe.motion_format):
            note(line)
    summary = info(out)
    if messages := unread_recordings(summary):
        raise InputError("\n".join(messages))
    preview = show(out, summary=summary)
    for group in summary["groups"]:
        moving_s = sum(seconds for name, seconds in group["seconds_by_activity"].items() if name not in STILL)
        points = group["points_per_person"]
        if points is not None and points < FEW_POINTS * moving_s / group["seconds"]:
            note(
                f"Radar '{group['radar']}' barely sees these people: {points:.1f} points a frame. Check "
                "--height and --tilt, bring placement.range_m closer, or lower its detection threshold."
            )
    if as_json:
        print_json(summary | {"out": out, "preview": preview})
        return
    print_table(*summary_table(summary))
    typer.echo(f"Data: {out}\nPreview: {preview}")
    print_next("simradar", "train", out)
