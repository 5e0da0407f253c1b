"""The text of a TI `.cfg`, or of a set-up of mmWave Studio, to a `Radar`. Vendor units end here."""

import logging
import math
import re
from typing import Any

from simradar.errors import InputError
from simradar.radar import Radar
from simradar.radar.parts import BoardSetup, Chirp
from simradar.ti import boards
from simradar.ti.boards import Board, Chip
from simradar.ti.cfg_board import calibration_of, choose_board, has_geometry_of
from simradar.ti.cfg_chirps import Loop, loop_of, low_power_loop
from simradar.ti.cfg_detection import USUAL_IF_OMITTED, detection_of
from simradar.ti.cfg_lines import Program, commands_of, program_of, sensor_position
from simradar.ti.commands import BOXES, OUTPUTS, Arguments, Commands, choice, lines_of
from simradar.ti.firmwares import LOW_POWER_FIRMWARE, SDK_3_DEMO, STUDIO, XWR14XX_DEMO, Firmware
from simradar.ti.studio import is_studio, read_studio

log = logging.getLogger("simradar")


def read_cfg(text: str, name: str = "cfg", source: object = "", board: str | None = None) -> Radar:
    """`board` settles which board it is for. Lines that the board would skip are skipped, and logged."""
    source, named = source or name, None if board is None else boards.board_named(board)
    try:
        radar, notes = (_from_studio if is_studio(text) else _from_cfg)(text, name, named)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    for note in notes:
        log.warning("%s: %s.", source, note)
    return radar


def _from_cfg(text: str, name: str, named: Board | None) -> tuple[Radar, list[str]]:
    lines = list(lines_of(text))
    program = program_of(lines, named)
    if program.other == LOW_POWER_FIRMWARE.name:
        commands, skipped = Commands(), list[str]()
        loop = low_power_loop(lines, commands)
        for line in lines:
            commands[line.command] += sensor_position(line) if line.command == "sensorPosition" else []
        chips = [boards.XWRL6432 if loop.profile["start_ghz"] < 70 else boards.XWRL1432]
    else:
        commands, skipped = commands_of(lines, program)
        loop = loop_of(commands)
        chips = _chips(commands, loop, program.firmware, text)
    radar = _radar(name, commands, loop, program, choose_board(commands, text, chips, named))
    more = f" and {len(skipped) - 5} more" * (len(skipped) > 5)
    notes = [f"skipped as the board would: {', '.join(skipped[:5])}{more}"] * bool(skipped)
    if radar.detection.capon and (omitted := [name for name in USUAL_IF_OMITTED if not commands[name]]):
        notes.append(f"has no {' or '.join(omitted)} line, so TI's usual values are taken")
    return radar, notes


def _from_studio(text: str, name: str, named: Board | None) -> tuple[Radar, list[str]]:
    setup = read_studio(text, named)
    commands, loop = setup.commands, loop_of(setup.commands)
    loop.left_out.extend(setup.left_out)
    later = _chips(commands, loop, SDK_3_DEMO, text)
    chips = later if later == [boards.XWR68XX] else [boards.XWR14XX, *later]
    chips.sort(key=lambda chip: (chip is not setup.chip, chip.lanes != (setup.lanes or chip.lanes)))
    board = choose_board(commands, text, chips, named)
    program = Program(XWR14XX_DEMO if board.chip is boards.XWR14XX else SDK_3_DEMO, STUDIO)
    note = f"does not name its board, so it is taken for the {board.name}; --board names another"
    return _radar(name, commands, loop, program, board), [] if named else [note]


def _chips(commands: Commands, loop: Loop, firmware: Firmware, text: str) -> list[Chip]:
    """Those that can run it, the likeliest first."""
    if firmware is XWR14XX_DEMO:
        return [boards.XWR14XX]
    if loop.profile["start_ghz"] < 70:
        return [boards.XWR68XX]
    if int(commands.last("channelCfg")["tx_mask"]) | max(loop.tx_masks) > 3:
        return [boards.XWR18XX]
    is_18xx = re.search(r"(?i)xwr18", text) or loop.profile["ksps"] > boards.XWR16XX.max_ksps
    return [boards.XWR18XX, boards.XWR16XX] if is_18xx else [boards.XWR16XX, boards.XWR18XX]


def _radar(name: str, commands: Commands, loop: Loop, program: Program, board: Board) -> Radar:
    profile, setup = loop.profile, _setup(commands, loop, program, board)
    chirp = _chirp(commands, profile, board.chip)
    receiver = {
        "tx_power_dbm": boards.TX_POWER_DBM - (int(profile["backoff"]) & 0xFF),
        "noise_figure_db": board.chip.noise_figure_db,
        "gain_db": int(profile["gain"]) & 0x3F,  # the higher bits pick an RF gain target
        "high_pass_hz": [
            choice(boards.HIGH_PASS_1_HZ, profile["high_pass_1"], "the first high-pass code"),
            choice(boards.HIGH_PASS_2_HZ, profile["high_pass_2"], "the second high-pass code"),
        ],
    }
    antennas = board.antennas(setup)
    detection = detection_of(commands, program.firmware, board, setup, chirp)
    if program.other == STUDIO:  # no firmware pads its samples
        detection["doppler_padding"] = 0
    settings: dict[str, Any] = {
        "name": name,
        "chirp": chirp,
        "frame": {"loops": loop.loops, "period_s": loop.period_ms / 1e3},
        "antennas": antennas,
        "receiver": receiver,
        "detection": detection | calibration_of(commands, board, setup),
        "board": setup,
    }
    position = commands.last("sensorPosition")
    if position.get("height_m", 0) > 0:  # files write 0 where they mean no height
        settings["mount"] = {"height_m": position["height_m"], "tilt_deg": 0 - position["down_deg"]}
    return Radar.checked(settings)


def _chirp(commands: Commands, profile: Arguments, chip: Chip) -> Chirp:
    def seconds(microseconds: float) -> float:
        """The chip counts in steps of 10 ns."""
        return math.floor(microseconds * 100 + 1e-6) / 1e8

    step = chip.slope_step_hz_per_s
    chirp = {
        "start_hz": profile["start_ghz"] * 1e9,
        "slope_hz_per_s": math.floor(profile["slope_mhz_per_us"] * 1e12 / step) * step,
        "sample_rate_hz": (profile["ksps"] if "divider" in profile else int(profile["ksps"])) * 1e3,
        "samples": int(profile["samples"]),
        "adc_start_s": seconds(profile["adc_start_us"]),
        "ramp_s": seconds(profile["ramp_us"]),
        "idle_s": seconds(profile["idle_us"]),
        "complex_samples": bool(commands.last("adcCfg").get("format", 1)),
    }
    return Chirp.checked(chirp, "chirp")


def _setup(commands: Commands, loop: Loop, program: Program, board: Board) -> BoardSetup:
    channels, left_out = commands.last("channelCfg"), loop.left_out
    if program.firmware.tracks and commands["antGeometry0"]:
        turns = commands.last("antPhaseRot").values()
        signs = {turn * sign for turn, sign in zip(turns, board.rx_signs * 3, strict=False)}
        if not has_geometry_of(commands, board) or len(signs) > 1:
            left_out = [*left_out, "antennas (antGeometry, antPhaseRot) that no known board has"]
    return BoardSetup.checked(
        {
            "chip": board.chip.name,
            "name": "" if board is boards.boards_with(board.chip.name)[0] else board.name,
            "tx_masks": loop.tx_masks,
            "tx_enabled_mask": int(channels["tx_mask"]),
            "rx_mask": int(channels["rx_mask"]),
            "low_power": bool(commands.last("lowPower").get("on")),
            "outputs": [o for o in OUTPUTS if commands.last("guiMonitor").get(o, o == "points")],
            "arguments": _other_arguments(commands, loop.profile, program.firmware),
            "firmware": program.other,
            "left_out": left_out,
        }
    )


def _other_arguments(commands: Commands, profile: Arguments, firmware: Firmware) -> list[tuple[str, float]]:
    """Those that no setting of a `Radar` holds, where they are not the usual ones."""
    lines = {command: commands.last(command) for command in firmware.commands} | {"profileCfg": profile}
    backoff = int(profile["backoff"])
    is_kept = {
        "adcbufCfg.q_first": True,  # evidence for a raw capture, which a file without the line does not give
        "adcCfg.format": lines["adcCfg"].get("format", 1) > 1,
        "profileCfg.backoff": backoff != (backoff & 0xFF) * 0x010101,  # a byte for each transmitter
        "profileCfg.gain": profile["gain"] > 0x3F,
        "guiMonitor.points": lines.get("guiMonitor", {}).get("points", 1) > 1,
        "trackingCfg.boresight_filter": True,
    }
    kept = [
        (f"{command}.{name}", value)
        for command, arguments in lines.items()
        for name, value in arguments.items()
        if is_kept.get(f"{command}.{name}", value != firmware.usual(command).get(name, value))
    ]
    earlier_boxes = ((f"{c} {n}", box) for c in BOXES for n, box in enumerate(commands[c][:-1], 1))
    return kept + [(f"{key}.{name}", value) for key, box in earlier_boxes for name, value in box.items()]
