"""What the commands share: their options, and the way from those to a radar and a board."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from simradar.cli.common import (
    note,
)
from simradar.errors import InputError

if TYPE_CHECKING:
    from hil.device.board import Board
    from hil.emulator.scenes import Simulated
    from simradar.radar import Radar
    from simradar.synth.recipe import Recipe

Device = Annotated[
    str | None, typer.Option(help="The command port, such as /dev/ttyACM0 or COM4 (default: the only board).")
]
DataPort = Annotated[str | None, typer.Option(help="The data port (default: found from --device).")]
RadarName = Annotated[
    str | None,
    typer.Option("--radar", help="A preset, a TI .cfg or a TOML file (default: the board's preset)."),
]
ModelRadar = Annotated[
    str | None,
    typer.Option(
        "--radar", help="A preset, a TI .cfg or a TOML file (default: --model's, else the board's preset)."
    ),
]
Emulate = Annotated[bool, typer.Option("--emulate", help="Use the emulator in place of a board.")]
Models = Annotated[
    list[Path] | None,
    typer.Option(
        "--model", help="A run's folder; may repeat (default: the latest that suit, else ready:activity)."
    ),
]
Yes = Annotated[bool, typer.Option("--yes", help="Wait for no key.")]
Acted = Annotated[
    str | None,
    typer.Option("--activity", help="What the emulator's person keeps doing, such as fall or daily."),
]
Room = Annotated[str | None, typer.Option(help="The emulator's room, such as bedroom or living_room.")]
RecipeFile = Annotated[
    Path | None,
    typer.Option("--recipe", help="A recipe for the emulator: its radar, room, and script or activities."),
]
People = Annotated[int | None, typer.Option(help="How many are in the emulator's room (default: 1).")]


@dataclass(frozen=True)
class Acting:
    """What the flags say of the emulator's room and its people."""

    activity: str | None = None
    room: str | None = None
    recipe: Path | None = None
    people: int | None = None

    @property
    def given(self) -> list[str]:
        return [f"--{name}" for name, value in asdict(self).items() if value is not None]

    @cached_property
    def _settings(self) -> Recipe | None:
        from simradar.synth.recipe import as_ordered

        if self.room is None and self.recipe is None and self.people in (None, 1):
            return None
        return as_ordered(self.recipe, {"people": self.people, "room": self.room and {"preset": self.room}})

    def scene(self) -> Simulated:
        from hil.emulator.scenes import Simulated

        return Simulated(self.activity, self._settings)

    def radar(self) -> Radar | None:
        radars = self._settings.radars if self._settings else ()
        if len(radars) > 1:
            raise InputError(f"{self.recipe}: has {len(radars)} radars. Choose the emulator's with --radar.")
        return radars[0] if radars else None


@dataclass(frozen=True)
class Wanted:
    """What the flags say of the board, and of the radar that it is to run."""

    device: str | None = None
    data_port: str | None = None
    emulate: bool = False
    radar: str | None = None
    board: str | None = None
    height: float | None = None
    tilt: float | None = None
    models: Sequence[str | Path] = ()
    acting: Acting = Acting()

    def named_radar(self) -> str | Radar | None:
        return self.radar or self.acting.radar()

    def expected(self) -> Radar:
        """As far as the flags alone tell. The emulator is this radar's board."""
        from hil.device.radar_choice import preset_for
        from simradar.radar import Radar
        from simradar.ti.boards import board_named

        if named := self.named_radar():
            return Radar.load(named, self.board)
        if self.board:
            return preset_for(board_named(self.board))
        if self.models:
            from hil.checks.model_choice import radar_for

            return radar_for(self.models) or Radar.load("iwr1443")
        return Radar.load("iwr1443")

    def flags(self) -> list[str]:
        """Those that lead the next command to the same board."""
        given = {
            "--device": self.device,
            "--data-port": self.data_port,
            "--radar": self.radar,
            "--board": self.board,
        }
        return [word for flag, value in given.items() if value for word in (flag, value)] + [
            "--emulate"
        ] * self.emulate


@contextmanager
def open_ports(wanted: Wanted) -> Iterator[tuple[str | None, str | None]]:
    """The user's ports, or those of an emulator that lives as long as the block."""
    with ExitStack() as stack:
        ports = wanted.device, wanted.data_port
        if wanted.emulate:
            from hil.emulator.device import Emulator

            if any(ports):
                raise InputError("--emulate opens no port. Leave out either it, or --device and --data-port.")
            radar = wanted.expected().mounted(wanted.height, wanted.tilt)
            emulator = stack.enter_context(Emulator(wanted.acting.scene(), radar=radar))
            ports = emulator.device, emulator.data_port
        elif flags := wanted.acting.given:
            raise InputError(f"{flags[0]} is for the emulator. Add --emulate, or leave it out.")
        try:
            yield ports
        except KeyboardInterrupt as interruption:
            note(f"\nStopped. {interruption}")
            raise typer.Exit(130) from None


@contextmanager
def open_board(wanted: Wanted) -> Iterator[Board]:
    """What is wrong with the flags is said before any port is opened."""
    from hil.device.board import Board
    from hil.device.radar_choice import check_ahead
    from simradar.radar import Radar

    radar = Radar.load(wanted.radar or "iwr1443", wanted.radar and wanted.board)
    check_ahead(radar)
    (radar.mounted if wanted.emulate else radar.as_installed)(wanted.height, wanted.tilt)
    with open_ports(wanted) as ports, Board(*ports, wanted.board) as board:
        yield board
