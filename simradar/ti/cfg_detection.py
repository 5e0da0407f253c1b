"""The detection that a `.cfg` sets up, for each firmware's chain."""

import math
from typing import Any

from simradar.errors import InputError
from simradar.radar.parts import BoardSetup, Capon, Chirp
from simradar.ti import boards
from simradar.ti.boards import Board
from simradar.ti.commands import CFAR_MODES, Arguments, Commands, choice
from simradar.ti.firmwares import XWR14XX_DEMO, Firmware

MAX_THRESHOLD_DB = 100  # SDK 3.0 and 3.1 take fixed point, which a larger number must be
SCAN_COMMANDS = ("dynamicRACfarCfg", "dynamicRangeAngleCfg", "dynamic2DAngleCfg", "fovCfg")
USUAL_IF_OMITTED = SCAN_COMMANDS[1:]  # `Capon` then has the values of TI's file for a wall


def detection_of(
    commands: Commands, firmware: Firmware, board: Board, setup: BoardSetup, chirp: Chirp
) -> dict[str, Any]:
    if firmware.tracks:
        return _capon(commands, firmware, chirp)
    has_elevation = len(board.tx) == 3 and 2 in setup.tx_masks and len(setup.tx_masks) > 1
    grouping, second_peak = commands.last("peakGrouping"), commands.last("multiObjBeamForming")
    detection: dict[str, Any] = {
        "group_range": bool(grouping.get("along_range", 0)),
        "group_doppler": bool(grouping.get("along_doppler", 1)),
        "first_bin": int(grouping.get("first_bin", 1)),
        "last_bin": int(grouping.get("last_bin", 4095)),
        "clutter_removal": bool(commands.last("clutterRemoval").get("on")),
        "second_peak_ratio": second_peak["ratio"] if second_peak.get("on") else 1.0,
        "max_points": firmware.max_points_with_elevation if has_elevation else firmware.max_points,
        "extended_velocity": bool(commands.last("extendedMaxVelocity").get("on"))
        and not board.single_patches,
    }
    passes = {bool(c["along_doppler"]) and firmware is not XWR14XX_DEMO: c for c in commands["cfarCfg"]}
    step_db = firmware.threshold_step_db(len(boards.calibration_slots(setup)))
    if False in passes:
        detection |= _cfar(passes[False], firmware, step_db)
    if firmware.chain == "sdk2":  # of its second pass, only the grouping is modelled
        return detection

    sdk3 = _cfar(passes[True], firmware, step_db) if True in passes else {}
    sdk3 |= {"processor": "dsp" if board.demo_uses_dsp else "accelerator", "planar": board.single_patches}
    for along_doppler, cfar in passes.items():
        detection["group_doppler" if along_doppler else "group_range"] = bool(cfar["grouping"])
    for limits in commands["cfarFovCfg"]:
        if limits["along_doppler"]:
            sdk3["velocity_mps"] = limits["low"], limits["high"]
        else:  # it rounds to the nearest bin
            first, last = (round(limits[end] / chirp.range_bin_m) for end in ("low", "high"))
            detection |= {"first_bin": max(1, first), "last_bin": last}
    if field := list(commands.last("aoaFovCfg").values()):
        sdk3 |= {"azimuth_deg": field[:2], "elevation_deg": field[2:]}
    return detection | {"sdk3": sdk3, "doppler_padding": 1}


def _cfar(line: Arguments, firmware: Firmware, step_db: float) -> dict[str, Any]:
    is_db = firmware.chain == "sdk3" and line["threshold"] <= MAX_THRESHOLD_DB
    return {
        "cfar": choice(CFAR_MODES, line["mode"], "the CFAR mode"),
        "window": int(line["window"]),
        "guard": int(line["guard"]),
        "noise_shift": int(line["shift"]),
        "cyclic": bool(line["cyclic"]),
        "threshold_db": line["threshold"] * (1 if is_db else step_db),
    }


def _capon(commands: Commands, firmware: Firmware, chirp: Chirp) -> dict[str, Any]:
    scan: Arguments = {}
    for command in SCAN_COMMANDS:
        if not commands[command] and command not in USUAL_IF_OMITTED:
            raise InputError(f"no {command} line, which the people-tracking firmware needs.")
        scan |= {
            name: value
            for name, value in commands.last(command).items()
            if name not in firmware.usual(command)
        }
    if scan["threshold"] < 1:
        raise InputError("dynamicRACfarCfg's range threshold is a power ratio, and must be at least 1.")
    capon = {name: value for name, value in scan.items() if name in Capon.model_fields}
    return {
        "window": int(scan["window"]),
        "guard": int(scan["guard"]),
        "threshold_db": 10 * math.log10(scan["threshold"]),
        "first_bin": int(scan["skip_near"]),
        "last_bin": chirp.range_bins - 1 - int(scan["skip_far"]),
        "max_points": firmware.max_points,
        "doppler_padding": 2 if commands.last("fineMotionCfg").get("on") else 1,
        "capon": capon | {"ceiling": firmware.chain == "ceiling"},
    }
