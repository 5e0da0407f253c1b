"""What the commands share: their options, and the way from those to a radar and a board."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from simradar.cli.common import (
    note,
)
from simradar.errors import InputError

if TYPE_CHECKING:
    from hil.device.board import Board
    from simradar.radar import Radar

Device = Annotated[
    str | None, typer.Option(help="The command port, such as /dev/ttyACM0 or COM4 (default: the only board).")
]
DataPort = Annotated[str | None, typer.Option(help="The data port (default: found from --device).")]
RadarName = Annotated[str, typer.Option("--radar", help="The iwr1443 preset, a TI .cfg or a TOML file.")]
ModelRadar = Annotated[
    str | None,
    typer.Option("--radar", help="A preset, a TI .cfg or a TOML file (default: --model's, else iwr1443)."),
]
Emulate = Annotated[bool, typer.Option("--emulate", help="Use the emulator in place of a board.")]
Models = Annotated[
    list[Path] | None,
    typer.Option("--model", help="A run's folder; may repeat (default: the latest that suit)."),
]
Yes = Annotated[bool, typer.Option("--yes", help="Wait for no key.")]


def chosen_radar(name: str | None, models: Models = None) -> "Radar":
    from simradar.radar import Radar

    if models and not name:
        from hil.checks.model_choice import radar_for

        return radar_for(models, note)
    return Radar.load(name or "iwr1443")


@contextmanager
def open_ports(
    device: str | None, data_port: str | None, emulate: bool, radar: "Radar"
) -> Iterator[tuple[str | None, str | None]]:
    """The user's ports, or those of an emulator that lives as long as the block."""
    with ExitStack() as stack:
        if emulate:
            from hil.emulator.device import Emulator

            if device or data_port:
                raise InputError("--emulate opens no port. Leave out either it, or --device and --data-port.")
            emulator = stack.enter_context(Emulator(mount=radar.mount))
            device, data_port = emulator.device, emulator.data_port
        try:
            yield device, data_port
        except KeyboardInterrupt as interruption:
            note(f"\nStopped. {interruption}")
            raise typer.Exit(130) from None


def placed(radar: "Radar", is_own: bool, emulate: bool, height: float | None, tilt: float | None) -> "Radar":
    """A model's radar brings its mount to the emulator, but says nothing of where a real board stands."""
    if emulate:
        return radar.mounted(height, tilt)
    return (radar if is_own else radar.changed(mount=None)).as_installed(height, tilt)


@contextmanager
def open_board(device: str | None, data_port: str | None, emulate: bool, radar: "Radar") -> Iterator["Board"]:
    from hil.device.board import Board, runnable_cfg

    runnable_cfg(radar)
    with open_ports(device, data_port, emulate, radar) as ports, Board(*ports) as board:
        yield board
