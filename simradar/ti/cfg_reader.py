"""TI out-of-box `.cfg` text to a `Radar`. Vendor units end here."""

import math
import re
from typing import Any

from simradar.errors import InputError
from simradar.radar.model import Radar
from simradar.radar.parts import Board
from simradar.settings import unknown
from simradar.ti import boards

# Arguments that we read, not counting the leading sub-frame index of the later chips.
ARGUMENTS = {
    "dfeDataOutputMode": 1, "channelCfg": 3, "adcCfg": 2, "profileCfg": 14, "chirpCfg": 8, "frameCfg": 7,
    "lowPower": 2, "guiMonitor": 6, "cfarCfg": 7, "peakGrouping": 5, "multiObjBeamForming": 2,
    "clutterRemoval": 1, "compRangeBiasAndRxChanPhase": 17, "bpmCfg": 3,
}  # fmt: skip
PER_SUBFRAME = {"guiMonitor", "cfarCfg", "peakGrouping", "multiObjBeamForming", "clutterRemoval", "bpmCfg"}
WITHOUT_EFFECT = (
    "sensorStop", "sensorStart", "flushCfg", "version", "adcbufCfg", "calibDcRangeSig", "CQRxSatMonitor",
    "CQSigImgMonitor", "analogMonitor", "measureRangeBiasAndRxChanPhase", "aoaFovCfg", "cfarFovCfg",
    "calibData", "extendedMaxVelocity", "lvdsStreamCfg", "nearFieldCfg", "configDataPort", "queryDemoStatus",
    "advFrameCfg", "subFrameCfg",
)  # fmt: skip
SPELLING = {name.lower(): name for name in (*ARGUMENTS, *WITHOUT_EFFECT)}
NUMBER = re.compile(
    r"([-+]?(?:\d{1,12}\.?\d*|\.\d+)(?:[eE][-+]?\d)?)[a-zA-Z]?"
)  # the firmware ignores a tail

Commands = dict[str, list[list[float]]]


def read_cfg(text: str, name: str = "cfg", source: object = "") -> Radar:
    source = source or name
    try:
        commands, has_subframes = _commands(text)
        return Radar.checked({"name": name, **_settings(commands, has_subframes, text)})
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _commands(text: str) -> tuple[Commands, bool]:
    commands: Commands = {}
    has_subframes = False
    for number, line in enumerate(text.splitlines(), 1):
        words = re.split(r"[%#]|//", line)[0].strip().removeprefix("mmwDemo:/>").split()
        if not words:
            continue
        command = SPELLING.get(words[0].lower())
        if command is None:
            raise InputError(
                f"line {number}: {unknown('command', words[0][:40], list(SPELLING.values()))} "
                "This file may be for other firmware: only TI's out-of-box demo is supported."
            )
        if command == "flushCfg":
            commands.pop("chirpCfg", None)
            commands.pop("profileCfg", None)
        if command not in ARGUMENTS:
            continue
        values = []
        for word in words[1:]:
            if not (match := NUMBER.fullmatch(word)):
                raise InputError(f"line {number}: '{word[:40]}' is not a number. Write numbers as in 57.14.")
            values.append(float(match[1]))
        needed = ARGUMENTS[command]
        if command in PER_SUBFRAME and len(values) > needed:
            has_subframes = True
            values = values[1:]
        if len(values) < needed or (
            command not in ("cfarCfg", "compRangeBiasAndRxChanPhase") and values[needed:]
        ):
            raise InputError(f"line {number}: {command} takes {needed} numbers, not {len(words) - 1}.")
        commands.setdefault(command, []).append(values)
    for command in ("channelCfg", "profileCfg", "chirpCfg", "frameCfg"):
        if command not in commands:
            raise InputError(
                f"no {command} line. A complete out-of-box demo file with plain frames is needed."
            )
    return commands, has_subframes


def _last(commands: Commands, command: str, *default: float) -> list[float]:
    return commands[command][-1] if command in commands else list(default)


def _firing_order(commands: Commands) -> tuple[list[int], list[float]]:
    """The transmitter mask of each chirp in a loop, and their common profile."""
    first, last = (int(value) for value in _last(commands, "frameCfg")[:2])
    if not 0 <= last - first < 16:
        raise InputError(f"frameCfg names chirps {first} to {last}; a loop holds 1 to 16 chirps.")
    chirps = []
    for index in range(first, last + 1):
        defined = [chirp for chirp in commands["chirpCfg"] if chirp[0] <= index <= chirp[1]]
        if not defined:
            raise InputError(f"frameCfg uses chirp {index}, which no chirpCfg line defines.")
        chirps.append(defined[-1])
    if len({tuple(chirp[2:7]) for chirp in chirps}) > 1 or any(chirps[0][3:7]):
        raise InputError("chirps with several profiles or with offsets are not supported.")
    profiles = [profile for profile in commands["profileCfg"] if profile[0] == chirps[0][2]]
    if not profiles:
        raise InputError(f"chirpCfg uses profile {chirps[0][2]:g}, which no profileCfg line defines.")
    return [int(chirp[7]) for chirp in chirps], profiles[-1]


def _chip(text: str, has_subframes: bool, start_ghz: float, tx_enabled: int) -> str:
    if start_ghz < 70:
        return "xWR68xx"
    if not has_subframes:
        return "xWR14xx"
    return "xWR16xx" if tx_enabled <= 3 and "xwr18" not in text.lower() else "xWR18xx"


def _choice(table: tuple[Any, ...], code: float, what: str) -> Any:
    if not 0 <= code < len(table):
        raise InputError(f"{what} must be 0 to {len(table) - 1}, not {code:g}.")
    return table[int(code)]


def _seconds(microseconds: float) -> float:
    """The chip counts in steps of 10 ns."""
    return math.floor(microseconds * 100 + 1e-6) / 1e8


def _settings(commands: Commands, has_subframes: bool, text: str) -> dict[str, Any]:
    if _last(commands, "dfeDataOutputMode", 1) != [1] or _last(commands, "bpmCfg", 0)[0]:
        raise InputError("only plain frames are supported: dfeDataOutputMode 1, with bpmCfg off.")
    masks, profile = _firing_order(commands)
    _, start_ghz, idle_us, adc_start_us, ramp_us, backoff, _, slope, _, samples, ksps, hpf1, hpf2, gain = (
        profile
    )
    rx_mask, tx_enabled, _ = (int(value) for value in _last(commands, "channelCfg"))
    shown = _last(commands, "guiMonitor", 1, 0, 0, 0, 0, 0)
    board = Board.checked(
        {
            "chip": _chip(text, has_subframes, start_ghz, tx_enabled | max(masks)),
            "tx_masks": masks,
            "tx_enabled_mask": tx_enabled,
            "rx_mask": rx_mask,
            "low_power": bool(_last(commands, "lowPower", 0, 0)[1]),
            "outputs": [output for output, on in zip(boards.OUTPUTS, shown, strict=True) if on],
        }
    )
    step = boards.slope_step_hz_per_s(board.chip)
    loops, _, period_ms = _last(commands, "frameCfg")[2:5]
    return {
        "chirp": {
            "start_hz": start_ghz * 1e9,
            "slope_hz_per_s": math.floor(slope * 1e12 / step) * step,
            "sample_rate_hz": int(ksps) * 1e3,
            "samples": int(samples),
            "adc_start_s": _seconds(adc_start_us),
            "ramp_s": _seconds(ramp_us),
            "idle_s": _seconds(idle_us),
            "complex_samples": bool(_last(commands, "adcCfg", 2, 1)[1]),
        },
        "frame": {"loops": int(loops), "period_s": period_ms / 1e3},
        "antennas": boards.antennas_of(board),
        "receiver": {
            "tx_power_dbm": 12.0 - (int(backoff) & 0xFF),
            "gain_db": int(gain) & 0x3F,  # the higher bits pick an RF gain target
            "high_pass_hz": [
                _choice(boards.HIGH_PASS_1_HZ, hpf1, "the first high-pass code"),
                _choice(boards.HIGH_PASS_2_HZ, hpf2, "the second high-pass code"),
            ],
        },
        "detection": _detection(commands, board),
        "board": board,
    }


def _detection(commands: Commands, board: Board) -> dict[str, Any]:
    channels = len(board.tx_masks) * board.rx_mask.bit_count()
    has_elevation = board.chip != "xWR16xx" and 2 in board.tx_masks and len(board.tx_masks) > 1
    _, by_range, by_doppler, first_bin, last_bin = _last(commands, "peakGrouping", 1, 0, 1, 1, 4095)
    second_peak, ratio = _last(commands, "multiObjBeamForming", 0, 1)
    detection: dict[str, Any] = {
        "group_range": bool(by_range),
        "group_doppler": bool(by_doppler),
        "first_bin": int(first_bin),
        "last_bin": int(last_bin),
        "clutter_removal": bool(_last(commands, "clutterRemoval", 0)[0]),
        "second_peak_ratio": ratio if second_peak else 1.0,
        "max_points": 64 if has_elevation else 100,
    }
    for direction, mode, window, guard, shift, cyclic, threshold, *grouping in commands.get("cfarCfg", []):
        if direction and board.chip != "xWR14xx":
            # Later chips add a CFAR pass along Doppler, of which only the grouping is modelled.
            detection.update({"group_doppler": bool(grouping[0])} if grouping else {})
            continue
        if grouping:  # SDK 3 takes dB
            detection.update(group_range=bool(grouping[0]), max_points=500)
        elif board.chip == "xWR14xx":
            threshold *= boards.threshold_step_db(channels)
        else:
            threshold *= boards.DB_PER_BIT / (256 * channels)
        detection.update(
            cfar=_choice(boards.CFAR_MODES, mode, "the CFAR mode"),
            window=int(window),
            guard=int(guard),
            noise_shift=int(shift),
            cyclic=bool(cyclic),
            threshold_db=threshold,
        )
    bias_m, *pairs = _last(commands, "compRangeBiasAndRxChanPhase", 0, *[1, 0] * 12)
    slots = boards.calibration_slots(board)
    if len(pairs) < 2 * max(slots) + 2:
        raise InputError("compRangeBiasAndRxChanPhase has too few numbers for the antennas in use.")
    weights = [(pairs[2 * slot], pairs[2 * slot + 1]) for slot in slots]
    return detection | {
        "range_bias_m": bias_m,
        "channel_weights": weights if set(weights) != {(1, 0)} else [],
    }
