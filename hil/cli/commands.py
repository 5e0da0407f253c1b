"""Each command's arguments and printing."""

import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from hil.cli.common import (
    Acted,
    Acting,
    DataPort,
    Device,
    Emulate,
    ModelRadar,
    Models,
    People,
    RadarName,
    RecipeFile,
    Room,
    Wanted,
    Yes,
    open_board,
    open_ports,
)
from simradar.cli.common import (
    BoardName,
    EventLines,
    Height,
    Json,
    Tilt,
    activity_label,
    comma_list,
    new_app,
    note,
    print_json,
    print_line,
    print_next,
)
from simradar.errors import InputError

app = new_app("Check models and the simulator against a live TI board, or against its emulator.")


@app.command()
def validate(
    device: Device = None,
    data_port: DataPort = None,
    radar: ModelRadar = None,
    board_name: BoardName = None,
    model: Models = None,
    height: Height = None,
    tilt: Tilt = None,
    activities: Annotated[
        str, typer.Option(help="With commas (default: a short routine for the models).")
    ] = "",
    falls: Annotated[bool, typer.Option("--falls", help="Also ask for a fall, onto a thick mat.")] = False,
    subject: Annotated[str, typer.Option(help="Who does them; more names, with commas, only walk.")] = "",
    seconds: Annotated[float, typer.Option(help="Of each activity that is no event.")] = 20.0,
    yes: Yes = False,
    emulate: Emulate = False,
    out: Annotated[Path | None, typer.Option(help="Default: a new folder under validation/.")] = None,
    as_json: Json = False,
) -> None:
    """Record a guided session, then check the link, the models and the simulator. Exits 1 if any fails."""
    from hil.cli.guide import TerminalGuide

    wanted = Wanted(device, data_port, emulate, radar, board_name, height, tilt, model or ())
    with open_board(wanted) as board:
        from hil.checks import validation

        is_real = not board.firmware.emulated
        result = validation.validate(
            board, radar, model or (), height_m=height, tilt_deg=tilt,
            activities=list(map(activity_label, comma_list(activities))),
            falls=falls, subjects=comma_list(subject), seconds=seconds, out=out,
            guide=TerminalGuide(asks=is_real and not yes, counts_down=is_real),
        )  # fmt: skip
    if as_json:
        print_json(result.to_json())
    else:
        by_model = {f"Model {run}": checked.findings for run, (_, checked) in result.models.items()}
        for title, findings in {"Link": result.link, **by_model, "Simulator": result.simulator}.items():
            typer.echo("\n  ".join([title, *map(str, findings)]))
        failed = ", ".join(name for name, passed in result.checks.items() if not passed)
        typer.echo(f"{f'FAILED: {failed}' if failed else 'PASSED'}, on {result.firmware}.")
        typer.echo(f"Report: {result.folder / 'report.html'}")
        if not result.checks["link"]:
            print_next("hil", "doctor", *wanted.flags())
        elif not is_real:
            print_next("hil", "live", *wanted.flags())
        elif start := next(iter(result.models), None):
            print_next("simradar", "train", result.folder / "recordings", "--start", start)
    raise typer.Exit(not result.passed)


@app.command()
def record(
    device: Device = None,
    data_port: DataPort = None,
    radar: RadarName = None,
    board_name: BoardName = None,
    height: Height = None,
    tilt: Tilt = None,
    subject: Annotated[str, typer.Option(help="Who is recorded.")] = "",
    activity: Annotated[str, typer.Option(help="What they do; `empty` is the room alone.")] = "",
    session: Annotated[str | None, typer.Option(help="Names one room and day (default: the date).")] = None,
    seconds: Annotated[float | None, typer.Option(help="Default: 30.")] = None,
    frames: Annotated[int | None, typer.Option(min=1, help="Stop after this many frames.")] = None,
    countdown: Annotated[bool, typer.Option(help="On a terminal, leave time to cross the room.")] = True,
    emulate: Emulate = False,
    out: Annotated[
        Path | None, typer.Option(help="Default: data/real; data/emulated for the emulator.")
    ] = None,
) -> None:
    """Record labelled points. An error or Ctrl-C keeps what came before."""
    from hil.cli.guide import TerminalGuide
    from hil.device import recording

    activity = activity_label(activity)
    if frames and seconds is not None:
        raise InputError("--seconds and --frames both give the length. Leave one out.")
    with open_board(Wanted(device, data_port, emulate, radar, board_name, height, tilt)) as board:
        settings = board.radar_for(radar, note)
        seconds = frames / settings.frame_rate_hz if frames else 30.0 if seconds is None else seconds
        recording.frames_in(seconds, settings.frame_rate_hz)
        guide = TerminalGuide(False, countdown and sys.stderr.isatty() and not board.firmware.emulated)
        if activity:
            board.cue(activity, subject)
        guide.begin(activity, subject, seconds)
        with guide.stage("Recording") as update:
            path = recording.record(
                board.start(settings, height_m=height, tilt_deg=tilt), out,
                seconds=seconds, subject=subject, activity=activity,
                session=session, progress=update,
            )  # fmt: skip
        guide.end()
        typer.echo(f"Saved {path}, from {board.firmware}. Frames lost: {board.stream.counter.lost}.")
    print_next("simradar", "show", path)


@app.command()
def live(
    device: Device = None,
    data_port: DataPort = None,
    radar: ModelRadar = None,
    board_name: BoardName = None,
    model: Models = None,
    height: Height = None,
    tilt: Tilt = None,
    seconds: Annotated[float, typer.Option(help="Stop after this long.", show_default=False)] = float("inf"),
    events: EventLines = False,
    emulate: Emulate = False,
    activity: Acted = None,
    room: Room = None,
    recipe: RecipeFile = None,
    people: People = None,
) -> None:
    """Show the points from above, each person's activity and name, and events such as a fall."""
    if not seconds > 0:
        raise InputError(f"--seconds must be above 0, not {seconds:g}.")
    acting = Acting(activity, room, recipe, people)
    wanted = Wanted(device, data_port, emulate, radar, board_name, height, tilt, model or (), acting)
    with open_board(wanted) as board:
        from hil.checks.live import Watcher
        from hil.checks.model_choice import choose_models, choose_radar, without_invented_people
        from hil.cli import screen

        settings = board.installed(choose_radar(board, wanted.named_radar(), model or (), note), height, tilt)
        chosen = choose_models(settings, model or (), events, note)
        watcher = Watcher(settings, chosen if model else without_invented_people(chosen, note))
        if events and not watcher.events:
            raise InputError(f"{', '.join(chosen)}: no class is an event. Give --model ready:activity.")
        frames = seconds * settings.frame_rate_hz
        views = watcher.views(board.start(settings, height_m=height, tilt_deg=tilt), frames)
        try:
            with suppress(KeyboardInterrupt):
                if events:
                    for event in (event for view in views for event in view.events):
                        print_line(screen.event_line(event))
                else:
                    screen.show(views, settings, str(board.firmware))
        finally:  # also if the board fails
            for event in watcher.finish():
                print_line(screen.event_line(event)) if events else typer.echo(screen.announce(event))


@app.command()
def doctor(
    device: Device = None,
    data_port: DataPort = None,
    radar: RadarName = None,
    board_name: BoardName = None,
    emulate: Emulate = False,
) -> None:
    """Go from the cable to the points, and say what is wrong. Exits 1 if anything is."""
    from hil.checks.doctor import examine

    wanted, failed = Wanted(device, data_port, emulate, radar, board_name), False
    with open_ports(wanted) as ports:
        for finding in examine(*ports, radar, board_name):
            typer.echo(finding)
            failed |= finding.passed is False
    if failed:
        raise typer.Exit(1)
    print_next("hil", "validate", *wanted.flags())


@app.command()
def calibrate(
    device: Device = None,
    data_port: DataPort = None,
    radar: RadarName = None,
    board_name: BoardName = None,
    distance: Annotated[float, typer.Option(help="From the antennas to the reflector's apex, in m.")] = 1.5,
    yes: Yes = False,
    emulate: Emulate = False,
) -> None:
    """Measure range bias and channel phases against a corner reflector, and keep them for this board."""
    from hil.device import reflector

    wanted = Wanted(device, data_port, emulate, radar, board_name)
    with open_board(wanted) as board:
        reflector.measuring_radar(board, distance, radar)  # before anyone is asked to set up
        note(f"A corner reflector must stand straight ahead, {distance:g} m away, at the antennas' height.")
        if not (yes or board.firmware.emulated) and sys.stdin.isatty():
            note("Step behind the board, then press Enter.")
            sys.stdin.readline()
        calibration = reflector.calibrate(board, distance, radar)
        typer.echo(f"Range bias: {100 * calibration.range_bias_m:+.1f} cm")
        typer.echo("Channel phases (degrees): " + " ".join(f"{p:+.0f}" for p in calibration.phases_deg))
    if board.identity:
        typer.echo(f"Kept in {calibration.path(board.identity)}; this board uses it from now on.")
        print_next("hil", "validate", *wanted.flags())
    else:
        path = calibration.write_radar(Path(), board.boards[0].preset)
        typer.echo(
            f"SDK 1 cannot tell one board from another. Give --radar {path} whenever you use this one."
        )
        print_next("hil", "validate", *replace(wanted, radar=str(path)).flags())


@app.command()
def emulate(
    radar: Annotated[
        str | None, typer.Option(help="Be the board and firmware that this is for (default: iwr1443).")
    ] = None,
    board_name: BoardName = None,
    sdk: Annotated[
        str | None, typer.Option(help="The demo's version: 1.1, 1.2 or 2.1 on an IWR1443, else 3.2 to 3.6.")
    ] = None,
    activity: Acted = None,
    room: Room = None,
    recipe: RecipeFile = None,
    people: People = None,
    replay: Annotated[
        Path | None, typer.Option(help="Play these recordings in place of a simulation.")
    ] = None,
    fault: Annotated[
        list[str] | None, typer.Option(help="stray, cut, stall, exception, unplug or supply; may repeat.")
    ] = None,
    height: Height = None,
    tilt: Tilt = None,
) -> None:
    """Be a board on two pseudo-terminals, until Ctrl-C."""
    from hil.emulator.device import Emulator
    from hil.emulator.faults import Faults
    from hil.emulator.scenes import Replay

    if replay and (flags := Acting(None, room, recipe, None if people == 1 else people).given):
        raise InputError(f"{flags[0]} is for a simulated room. Leave out either it or --replay.")
    faults, acting = Faults.named(comma_list(",".join(fault or ()))), Acting(activity, room, recipe, people)
    played = Wanted(radar=radar, board=board_name, acting=acting).expected().mounted(height, tilt)
    scene = Replay(replay, activity) if replay else acting.scene()
    with Emulator(scene, radar=played, sdk=sdk, faults=faults) as emulator, suppress(KeyboardInterrupt):
        typer.echo(f"Command port: {emulator.device}\nData port: {emulator.data_port}")
        print_next("hil", "live", "--device", emulator.device, *(["--radar", radar] if radar else []))
        emulator.wait()
