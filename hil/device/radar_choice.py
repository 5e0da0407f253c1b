"""Which radar a board runs: the user's, if it is for this board and firmware, or else the board's preset."""

from pathlib import Path

from hil.device.version import Version
from hil.errors import FLASH
from simradar.errors import InputError
from simradar.radar import Radar
from simradar.ti.boards import Board, board_named, board_of, boards_with
from simradar.ti.cfg_reader import read_cfg
from simradar.ti.cfg_writer import write_cfg
from simradar.ti.firmwares import Firmware, firmware_of
from simradar.ti.presets import PRESETS

TRACKING_PRESET = "iwr6843-tracking"
WIDE_FIELD = (
    "fovCfg -1 70 70\ndynamic2DAngleCfg -1 3 0.03 1 0 1 0.3 0.85 8"  # TI's, for single patches on a wall
)
ANGLE_BINS = 64


def preset_for(board: Board, tracks: bool = False) -> Radar:
    if tracks and board.single_patches:
        name = f"{board.preset}-tracking"
        return read_cfg(PRESETS[TRACKING_PRESET] + WIDE_FIELD, name, name, board.name)
    if not board.preset:
        raise InputError(f"the {board.name} has no preset. Give its .cfg: --radar FILE.cfg.")
    return Radar.load(TRACKING_PRESET if tracks else board.preset)


def possible_boards(version: Version, named: str | None) -> list[Board]:
    boards = version.boards()
    if named and board_named(named) not in boards:
        raise InputError(
            f"the board answers as an {_names(boards)}, not an {board_named(named).name}. Check --board."
        )
    return [board_named(named)] if named else boards


def radar_on(boards: list[Board], version: Version, source: str | Path | Radar | None) -> Radar:
    """A preset says nothing of where a real board stands, so it comes without a mount."""
    if source is None:
        if len(boards) > 1:
            raise InputError(
                f"the board answers as {version}, which may be an {_names(boards)}. "
                f"Say which, as in --board {boards[0].name}, or give its .cfg with --radar."
            )
        return preset_for(boards[0], version.tracks).changed(mount=None)
    radar = Radar.load(source)
    if radar.board and board_of(radar.board) not in boards:
        mismatch = InputError(
            f"radar '{radar.name}' is for the {board_of(radar.board).name}, but the board is an "
            f"{_names(boards)}. Leave out --radar to run its preset, or give a .cfg for this board."
        )
        if len(boards) > 1:
            raise mismatch
        try:  # a file may leave its board open
            radar = Radar.load(source, boards[0].name)
        except InputError:
            raise mismatch from None
    return radar.changed(mount=None) if str(source).lower() in PRESETS else radar


def firmware_for(radar: Radar, version: Version) -> Firmware | None:
    """The one to write this radar for. No reply tells a wall's tracking image from a ceiling's."""
    if radar.board is None:
        return None
    if not version.tracks:
        return version.demo_on(board_of(radar.board))
    if not radar.detection.capon:
        raise InputError(
            f"radar '{radar.name}' is not for the people-tracking firmware, which the board runs. "
            f"Use --radar {TRACKING_PRESET} or a .cfg of that firmware, or change the firmware. {FLASH}"
        )
    return firmware_of(radar)


def runnable_cfg(radar: Radar, firmware: Firmware | None = None) -> list[str]:
    """The commands, by default for the radar's usual firmware.

    Settings that would halt the firmware, or give no usable points, are refused.
    """
    commands, firmware = write_cfg(radar, firmware), firmware or firmware_of(radar)
    assert radar.board is not None
    if firmware.chain == "sdk2" and firmware.per_subframe:
        raise InputError(
            f"radar '{radar.name}' is for SDK 2, and hil drives an {radar.board.chip} from SDK 3.2 on. "
            "Use a preset, or a .cfg for SDK 3."
        )
    problems = radar.problems(firmware.sdk)
    if "points" not in radar.board.outputs:
        problems.append("guiMonitor leaves the points off")
    if "azimuth_heat_map" in radar.board.outputs and firmware.sdk == "2.1":
        problems.append("the azimuth heat map spoils the points' angles; turn it off in guiMonitor")
    if radar.board.arguments_of("frameCfg").keys() & {"frames", "trigger"}:
        problems.append("frameCfg must ask for endless frames (0) and the software trigger (1)")
    if radar.detection.angle_bins != ANGLE_BINS:
        problems.append(f"the chip's beam scan has {ANGLE_BINS} steps, so detection.angle_bins cannot be set")
    if problems:
        raise InputError(f"radar '{radar.name}' cannot run on {firmware.name}: {'; '.join(problems)}.")
    return commands


def check_ahead(radar: Radar) -> None:
    """Before any port is opened, unless the limits depend on which of its chip's boards answers."""
    if radar.board is None or radar.board.name or len(boards_with(radar.board.chip)) == 1:
        runnable_cfg(radar)


def _names(boards: list[Board]) -> str:
    return " or ".join(board.name for board in boards)
