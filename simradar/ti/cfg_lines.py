"""The lines of a `.cfg`: which firmware they are for, and the commands that it would take from them."""

from difflib import get_close_matches
from typing import NamedTuple

from simradar.errors import InputError
from simradar.ti import boards
from simradar.ti.boards import Board
from simradar.ti.commands import GRAMMAR, NAMES, Arguments, Commands, Line, number_in, numbers_of, usual_in
from simradar.ti.firmwares import (
    CEILING_TRACKING,
    OTHER_FIRMWARES,
    SDK_2_DEMO,
    SDK_3_DEMO,
    WALL_TRACKING,
    XWR14XX_DEMO,
    Firmware,
)

CHIRP_COMMANDS = ("channelCfg", "profileCfg", "chirpCfg", "frameCfg")
ADVANCED_FRAME = ("advFrameCfg", "subFrameCfg")
# These mean the same to every firmware that is built on TI's mmWave SDK.
FRONT_END = (*CHIRP_COMMANDS, *ADVANCED_FRAME, "dfeDataOutputMode", "adcCfg")
ALSO_SHARED = (
    "adcbufCfg",
    "lowPower",
    "bpmCfg",
    "antGeometry0",
    "antGeometry1",
    "compRangeBiasAndRxChanPhase",
)
UNKNOWN_CHIPS = {
    "an AWR294x": ("intfMitigCfg", "compressionCfg", "antennaCalibParams"),
    "an IWRL6844": ("apllFreqShiftEn", "cfarProcCfg", "aoaProcCfg"),
}


class Program(NamedTuple):
    """What a file is for."""

    firmware: Firmware  # whose grammar is nearest
    other: str = ""  # its name, if it is not that firmware


def program_of(lines: list[Line], board: Board | None) -> Program:
    counts = {line.command: len(line.words) for line in lines}
    for chip, commands in UNKNOWN_CHIPS.items():
        if telltale := next((command for command in commands if command in counts), None):
            raise InputError(
                f"is for {chip}, as {telltale} shows, and that chip is not known. Describe it in a TOML file."
            )
    if any((number_in(word) or 0) > 7 for word in _words(lines, "channelCfg")[1:2]):
        raise InputError(
            f"is for a chip with four transmitters, such as {' or '.join(UNKNOWN_CHIPS)}, which is not "
            "known. Describe it in a TOML file."
        )
    if other := _other_firmware(lines, counts):
        is_14xx = counts.get("adcbufCfg") == 4 and _words(lines, "adcbufCfg")[2] == "0" and _is_77_ghz(lines)
        is_14xx = board.chip is boards.XWR14XX if board else is_14xx
        return Program(XWR14XX_DEMO if is_14xx else SDK_3_DEMO, other)
    if "dynamicRACfarCfg" in counts:
        is_ceiling = _words(lines, "dynamicRangeAngleCfg")[3:4] == ["2"]
        return Program(CEILING_TRACKING if is_ceiling else WALL_TRACKING)
    # People add lines of later chips to an xWR14xx's file, so the commands that shape the points decide.
    shared = [c for c in SDK_2_DEMO.per_subframe if c in counts and XWR14XX_DEMO.knows(c)]
    deciding = [c for c in shared if not _is_optional(c)] or shared
    is_indexed = any(counts[command] > len(XWR14XX_DEMO.argument_names(command)) for command in deciding)
    is_later_chip = board is not None and board.chip is not boards.XWR14XX
    if not is_indexed and not is_later_chip and _is_77_ghz(lines):
        return Program(XWR14XX_DEMO)
    is_older = counts["cfarCfg"] < 9 if "cfarCfg" in counts else "peakGrouping" in counts
    return Program(SDK_2_DEMO if is_older else SDK_3_DEMO)


def _words(lines: list[Line], command: str) -> list[str]:
    return next((line.words for line in reversed(lines) if line.command == command), [])


def _is_77_ghz(lines: list[Line]) -> bool:
    starts_ghz = (
        number_in(word) for line in lines if line.command == "profileCfg" for word in line.words[1:2]
    )
    return all(ghz is None or ghz >= 70 for ghz in starts_ghz)


def _other_firmware(lines: list[Line], counts: dict[str, int]) -> str:
    """Named by a command of its own, or by one that we do not know beside others that do not fit."""
    for other in OTHER_FIRMWARES:
        if counts.keys() & other.commands:
            return other.name
    fits = {
        "guiMonitor": (6, 7),
        "cfarCfg": (7, 8, 9),
        "dynamicRACfarCfg": (14,),
        "dynamic2DAngleCfg": (7, 9),
    }
    if any(counts.get(command, lengths[0]) not in lengths for command, lengths in fits.items()):
        for line in lines:
            is_foreign = line.command not in NAMES or line.command == "trackingCfg"
            if is_foreign and line.words and None not in map(number_in, line.words):
                return f"other firmware, which has '{line.command[:40]}'"
    return ""


def _is_optional(command: str) -> bool:
    return len(usual_in(GRAMMAR[command])) == len(NAMES[command]) or command == "extendedMaxVelocity"


def commands_of(lines: list[Line], program: Program) -> tuple[Commands, list[str]]:
    """The settings, and the lines that the board would skip."""
    commands, skipped, firmware = Commands(), list[str](), program.firmware
    for line in lines:
        name = line.command
        if name == "flushCfg":
            commands["chirpCfg"], commands["profileCfg"] = [], []
        elif name == "sensorPosition":
            commands[name] += sensor_position(line)
        elif program.other and name not in (*FRONT_END, *ALSO_SHARED):
            continue
        elif not (program.other or firmware.knows(name) or name in ADVANCED_FRAME):
            is_worth_a_hint = len(skipped) < 5 and name not in NAMES
            close = get_close_matches(name[:40], NAMES, 1, 0.85) if is_worth_a_hint else []
            skipped.append(f"line {line.number} ({name[:40]!r}{''.join(f', not {c}' for c in close)})")
        elif NAMES[name]:
            try:
                commands[name] += _arguments(line, firmware)
            except InputError:
                if not (_is_optional(name) or (program.other and name in ALSO_SHARED)):
                    raise
                skipped.append(f"line {line.number} (wrong arguments for {name})")
    for name in CHIRP_COMMANDS:
        if not commands[name] and not (name == "frameCfg" and commands["subFrameCfg"]):
            raise InputError(f"no {name} line. A complete .cfg of a TI radar is needed.")
    return commands, skipped


def sensor_position(line: Line) -> list[Arguments]:
    """Its three values follow an x and a y on the IWRL6432, and in a vehicle there are three angles."""
    match numbers_of(line):
        case [height, turn, down] | [_, _, height, turn, down] | [_, _, height, down, turn, _]:
            return [{"height_m": height, "turn_deg": turn, "down_deg": down}]
    raise InputError(f"line {line.number}: sensorPosition takes 3 numbers, not {len(line.words)}.")


def _arguments(line: Line, firmware: Firmware) -> list[Arguments]:
    """Nothing for a line that sets a later sub-frame, as only the first is read."""
    command, names, values = line.command, firmware.argument_names(line.command), numbers_of(line)
    takes_index = command in SDK_2_DEMO.per_subframe or command in firmware.per_subframe
    if takes_index and len(values) == len(names) + 1 and values.pop(0) > 0:
        return []
    # Two transmitters need 8 pairs of weights, and the tracker's last flag may be left off.
    fewest = {"compRangeBiasAndRxChanPhase": 17, "trackingCfg": 7}.get(command, len(names))
    if len(values) < fewest or (len(values) > len(names) and command != "compRangeBiasAndRxChanPhase"):
        needed = len(names) + (command in firmware.per_subframe)
        raise InputError(f"line {line.number}: {command} takes {needed} numbers, not {len(line.words)}.")
    return [dict(zip(names, values, strict=False))]
