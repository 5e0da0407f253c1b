"""The text of an out-of-box demo's `.cfg` to a `Radar`. Vendor units end here."""

import logging
import math
import re
from collections import defaultdict
from difflib import get_close_matches
from typing import Any

from simradar.errors import InputError
from simradar.radar import Radar
from simradar.radar.parts import BoardSetup, Chirp
from simradar.ti import boards
from simradar.ti.boards import Board
from simradar.ti.commands import (
    CFAR_MODES,
    NAMES,
    OUTPUTS,
    USUAL,
    WEIGHTS,
    Arguments,
    Line,
    lines_of,
    number_in,
)
from simradar.ti.firmwares import OTHER_FIRMWARES, SDK_2_DEMO, SDK_3_DEMO, XWR14XX_DEMO, Firmware

Commands = defaultdict[str, list[Arguments]]  # the arguments of each line, by its command

ONLY_THE_DEMO = "Only TI's out-of-box demo is supported; describe any other radar in a TOML file."
STUDIO = re.compile(r'\bar1\.\w+\(|"mmWaveDevices"|<apiname_')
MAX_THRESHOLD_DB = 100  # SDK 3.0 and 3.1 take fixed point, which a larger number must be
log = logging.getLogger("simradar")


def read_cfg(text: str, name: str = "cfg", source: object = "") -> Radar:
    """Lines that the board would skip are skipped, and logged."""
    source = source or name
    try:
        if STUDIO.search(text):
            raise InputError("is a set-up of mmWave Studio, which is not read. Describe it in a TOML file.")
        lines = list(lines_of(text))
        firmware = _firmware(lines)
        commands, skipped = _commands(lines, firmware)
        radar = _radar(name, commands, firmware, text)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    if skipped:
        more = f" and {len(skipped) - 5} more" * (len(skipped) > 5)
        log.warning("%s: skipped as the board would: %s%s.", source, ", ".join(skipped[:5]), more)
    return radar


def _firmware(lines: list[Line]) -> Firmware:
    """The demo that these lines were written for."""
    by_command = {line.command: line for line in lines}
    for other in OTHER_FIRMWARES:
        if telltale := next((command for command in other.commands if command in by_command), None):
            raise InputError(f"is for other firmware: {telltale} belongs to {other.name}. {ONLY_THE_DEMO}")
    if "advFrameCfg" in by_command and "frameCfg" not in by_command:
        raise InputError("advanced frames (advFrameCfg) are not supported. Use a file with a frameCfg line.")
    strange = [line for line in lines if line.command not in NAMES and line.words and _all_numbers(line)]
    counts = {line.command: len(line.words) for line in lines}
    if strange and (counts.get("guiMonitor", 6) not in (6, 7) or counts.get("cfarCfg", 7) not in (7, 8, 9)):
        raise InputError(f"is for other firmware, which has '{strange[0].command[:40]}'. {ONLY_THE_DEMO}")
    # People add lines of later chips to an xWR14xx's file, so the commands that shape the points decide.
    shared = [c for c in SDK_2_DEMO.per_subframe if c in counts and XWR14XX_DEMO.knows(c)]
    deciding = [c for c in shared if not _is_optional(c)] or shared
    is_indexed = any(counts[command] > len(XWR14XX_DEMO.argument_names(command)) for command in deciding)
    starts_ghz = [
        number_in(word) for line in lines if line.command == "profileCfg" for word in line.words[1:2]
    ]
    if not is_indexed and all(ghz is None or ghz >= 70 for ghz in starts_ghz):
        return XWR14XX_DEMO
    is_older = counts["cfarCfg"] < 9 if "cfarCfg" in counts else "peakGrouping" in counts
    return SDK_2_DEMO if is_older else SDK_3_DEMO


def _all_numbers(line: Line) -> bool:
    return None not in map(number_in, line.words)


def _is_optional(command: str) -> bool:
    return len(USUAL[command]) == len(NAMES[command])


def _commands(lines: list[Line], firmware: Firmware) -> tuple[Commands, list[str]]:
    """The settings, and the lines that were skipped."""
    commands, skipped = Commands(list), list[str]()
    for line in lines:
        if line.command == "flushCfg":
            commands["chirpCfg"], commands["profileCfg"] = [], []
        elif not firmware.knows(line.command):
            is_worth_a_hint = len(skipped) < 5 and line.command not in NAMES
            close = get_close_matches(line.command[:40], NAMES, 1, 0.85) if is_worth_a_hint else []
            skipped.append(
                f"line {line.number} ({line.command[:40]!r}{''.join(f', not {c}' for c in close)})"
            )
        elif NAMES[line.command]:
            try:
                commands[line.command] += _arguments(line, firmware)
            except InputError:
                if not _is_optional(line.command):
                    raise
                skipped.append(f"line {line.number} (wrong arguments for {line.command})")
    for command in ("channelCfg", "profileCfg", "chirpCfg", "frameCfg"):
        if not commands[command]:
            raise InputError(f"no {command} line. A complete .cfg of TI's out-of-box demo is needed.")
    return commands, skipped


def _arguments(line: Line, firmware: Firmware) -> list[Arguments]:
    """Nothing for a line that sets a later sub-frame, as plain frames have none."""
    names, values = firmware.argument_names(line.command), []
    for word in line.words:
        if (value := number_in(word)) is None:
            raise InputError(f"line {line.number}: '{word[:40]}' is not a number. Write numbers as in 57.14.")
        values.append(value)
    has_index = line.command in SDK_2_DEMO.per_subframe and len(values) == len(names) + 1
    if has_index and values.pop(0) > 0:
        return []
    if line.command == "compRangeBiasAndRxChanPhase" and len(values) >= 17:  # two transmitters need 8 pairs
        return [dict(zip(names, values, strict=False))]
    if len(values) != len(names):
        needed = len(names) + (line.command in firmware.per_subframe)
        raise InputError(f"line {line.number}: {line.command} takes {needed} numbers, not {len(line.words)}.")
    return [dict(zip(names, values, strict=True))]


def _last(commands: Commands, command: str) -> Arguments:
    return commands[command][-1] if commands[command] else {}


def _radar(name: str, commands: Commands, firmware: Firmware, text: str) -> Radar:
    if _last(commands, "dfeDataOutputMode").get("mode", 1) != 1 or _last(commands, "bpmCfg").get("on"):
        raise InputError("only plain frames are supported: dfeDataOutputMode 1, with bpmCfg off.")
    masks, profile = _firing_order(commands)
    channels, frame = _last(commands, "channelCfg"), _last(commands, "frameCfg")
    board = _board(commands, firmware, text, profile["start_ghz"], int(channels["tx_mask"]) | max(masks))
    setup = BoardSetup.checked(
        {
            "chip": board.chip.name,
            "name": "" if board is boards.boards_with(board.chip.name)[0] else board.name,
            "tx_masks": masks,
            "tx_enabled_mask": int(channels["tx_mask"]),
            "rx_mask": int(channels["rx_mask"]),
            "low_power": bool(_last(commands, "lowPower").get("on")),
            "outputs": [o for o in OUTPUTS if _last(commands, "guiMonitor").get(o, o == "points")],
            "arguments": _other_arguments(commands, profile),
        }
    )
    step = board.chip.slope_step_hz_per_s
    chirp = {
        "start_hz": profile["start_ghz"] * 1e9,
        "slope_hz_per_s": math.floor(profile["slope_mhz_per_us"] * 1e12 / step) * step,
        "sample_rate_hz": int(profile["ksps"]) * 1e3,
        "samples": int(profile["samples"]),
        "adc_start_s": _seconds(profile["adc_start_us"]),
        "ramp_s": _seconds(profile["ramp_us"]),
        "idle_s": _seconds(profile["idle_us"]),
        "complex_samples": bool(_last(commands, "adcCfg").get("format", 1)),
    }
    receiver = {
        "tx_power_dbm": boards.TX_POWER_DBM - (int(profile["backoff"]) & 0xFF),
        "gain_db": int(profile["gain"]) & 0x3F,  # the higher bits pick an RF gain target
        "high_pass_hz": [
            _choice(boards.HIGH_PASS_1_HZ, profile["high_pass_1"], "the first high-pass code"),
            _choice(boards.HIGH_PASS_2_HZ, profile["high_pass_2"], "the second high-pass code"),
        ],
    }
    detection = _detection(commands, firmware, board, setup) | _calibration(commands, board, setup)
    return Radar.checked(
        {
            "name": name,
            "chirp": chirp,
            "frame": {"loops": int(frame["loops"]), "period_s": frame["period_ms"] / 1e3},
            "antennas": board.antennas(setup),
            "receiver": receiver,
            "detection": detection | _range_limits(commands, Chirp.checked(chirp, "chirp")),
            "board": setup,
        }
    )


def _firing_order(commands: Commands) -> tuple[list[int], Arguments]:
    """The transmitter mask of each chirp in a loop, and their common profile."""
    first, last = (int(_last(commands, "frameCfg")[end]) for end in ("first", "last"))
    if not 0 <= last - first < 16:
        raise InputError(f"frameCfg names chirps {first} to {last}; a loop holds 1 to 16 chirps.")
    chirps = []
    for index in range(first, last + 1):
        defined = [chirp for chirp in commands["chirpCfg"] if chirp["first"] <= index <= chirp["last"]]
        if not defined:
            raise InputError(f"frameCfg uses chirp {index}, which no chirpCfg line defines.")
        chirps.append(defined[-1])
    number, *others = {chirp["profile"] for chirp in chirps}
    if others or any(value for chirp in chirps for name, value in chirp.items() if name.endswith("offset")):
        raise InputError("chirps with several profiles or with offsets are not supported.")
    profiles = [profile for profile in commands["profileCfg"] if profile["profile"] == number]
    if not profiles:
        raise InputError(f"chirpCfg uses profile {number:g}, which no profileCfg line defines.")
    return [int(chirp["tx_mask"]) for chirp in chirps], profiles[-1]


def _board(commands: Commands, firmware: Firmware, text: str, start_ghz: float, tx_mask: int) -> Board:
    """By the signs in the calibration line, or else by the Visualizer's `% Platform:` comment."""
    if firmware is XWR14XX_DEMO:
        chip = boards.XWR14XX
    elif start_ghz < 70:
        chip = boards.XWR68XX
    else:
        chip = boards.XWR16XX if tx_mask <= 3 and "xwr18" not in text.lower() else boards.XWR18XX
    usual, *others = boards.boards_with(chip.name)
    first_tx = _weights(commands)[:4]
    for board in others:
        in_phase = abs(sum(weight * sign for weight, sign in zip(first_tx, board.rx_signs, strict=True)))
        if -1 in board.rx_signs and in_phase > 0.8 * sum(map(abs, first_tx)):
            return board
    return others[0] if others and re.search(r"(?i)Platform *: *\w+AOP", text) else usual


def _other_arguments(commands: Commands, profile: Arguments) -> list[tuple[str, float]]:
    """Those that no setting of a `Radar` holds, where they are not the usual ones."""
    lines = {command: _last(commands, command) for command in NAMES} | {"profileCfg": profile}
    lines["cfarFovCfg"] = next((c for c in reversed(commands["cfarFovCfg"]) if c["along_doppler"]), {})
    backoff = int(profile["backoff"])
    is_kept = {
        "adcbufCfg.q_first": True,  # evidence for a raw capture, which a file without the line does not give
        "adcCfg.format": lines["adcCfg"].get("format", 1) > 1,
        "profileCfg.backoff": backoff != (backoff & 0xFF) * 0x010101,  # a byte for each transmitter
        "profileCfg.gain": profile["gain"] > 0x3F,
    }
    return [
        (f"{command}.{name}", value)
        for command, arguments in lines.items()
        for name, value in arguments.items()
        if is_kept.get(f"{command}.{name}", value != USUAL[command].get(name, value))
    ]


def _choice(table: tuple[Any, ...], code: float, what: str) -> Any:
    if not 0 <= code < len(table):
        raise InputError(f"{what} must be 0 to {len(table) - 1}, not {code:g}.")
    return table[int(code)]


def _seconds(microseconds: float) -> float:
    """The chip counts in steps of 10 ns."""
    return math.floor(microseconds * 100 + 1e-6) / 1e8


def _detection(commands: Commands, firmware: Firmware, board: Board, setup: BoardSetup) -> dict[str, Any]:
    has_elevation = len(board.tx) == 3 and 2 in setup.tx_masks and len(setup.tx_masks) > 1
    grouping, second_peak = _last(commands, "peakGrouping"), _last(commands, "multiObjBeamForming")
    detection: dict[str, Any] = {
        "group_range": bool(grouping.get("along_range", 0)),
        "group_doppler": bool(grouping.get("along_doppler", 1)),
        "first_bin": int(grouping.get("first_bin", 1)),
        "last_bin": int(grouping.get("last_bin", 4095)),
        "clutter_removal": bool(_last(commands, "clutterRemoval").get("on")),
        "second_peak_ratio": second_peak["ratio"] if second_peak.get("on") else 1.0,
        "max_points": firmware.max_points_with_elevation if has_elevation else firmware.max_points,
    }
    for cfar in commands["cfarCfg"]:
        along_doppler = cfar["along_doppler"] and firmware is not XWR14XX_DEMO
        if firmware.groups_in_cfar:
            detection["group_doppler" if along_doppler else "group_range"] = bool(cfar["grouping"])
        if along_doppler:  # of this second pass, only the grouping is modelled
            continue
        is_db = firmware.groups_in_cfar and cfar["threshold"] <= MAX_THRESHOLD_DB
        step_db = 1 if is_db else firmware.threshold_step_db(len(boards.calibration_slots(setup)))
        detection.update(
            cfar=_choice(CFAR_MODES, cfar["mode"], "the CFAR mode"),
            window=int(cfar["window"]),
            guard=int(cfar["guard"]),
            noise_shift=int(cfar["shift"]),
            cyclic=bool(cfar["cyclic"]),
            threshold_db=cfar["threshold"] * step_db,
        )
    return detection


def _range_limits(commands: Commands, chirp: Chirp) -> dict[str, int]:
    """`cfarFovCfg` rounds to the nearest bin."""
    for limits in reversed(commands["cfarFovCfg"]):
        if not limits["along_doppler"]:
            first, last = (round(limits[end] / chirp.range_bin_m) for end in ("low", "high"))
            return {"first_bin": max(1, first), "last_bin": last}
    return {}


def _weights(commands: Commands) -> list[complex]:
    line = _last(commands, "compRangeBiasAndRxChanPhase")
    parts = [line[name] for name in WEIGHTS if name in line] or [1, 0] * 12
    return list(map(complex, parts[::2], parts[1::2]))


def _calibration(commands: Commands, board: Board, setup: BoardSetup) -> dict[str, Any]:
    """The weights are for samples whose signs have been put right, as the simulator's are."""
    stated, slots = _weights(commands), boards.calibration_slots(setup)
    if len(stated) <= max(slots):
        raise InputError("compRangeBiasAndRxChanPhase has too few numbers for the antennas in use.")
    weights = [stated[slot] * board.rx_signs[slot % 4] for slot in slots]
    is_neutral = {1} in (set(weights), set(stated))
    return {
        "range_bias_m": _last(commands, "compRangeBiasAndRxChanPhase").get("bias_m", 0),
        "channel_weights": [] if is_neutral else [(weight.real, weight.imag) for weight in weights],
    }
