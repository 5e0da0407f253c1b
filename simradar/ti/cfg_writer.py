"""A `Radar` to the commands that set up its board."""

import math
from itertools import count, takewhile

from simradar.errors import InputError
from simradar.radar import Radar
from simradar.radar.parts import BoardSetup, Detection, Sdk3
from simradar.ti import boards
from simradar.ti.cfg_detection import SCAN_COMMANDS
from simradar.ti.commands import CFAR_MODES, CHANNELS, OUTPUTS, WEIGHTS, Arguments
from simradar.ti.firmwares import Firmware, firmware_of

Settings = dict[str, list[Arguments]]  # the lines of each command
ONLY_IF_SET = ("configDataPort", "fineMotionCfg", "queryDemoStatus")


def write_cfg(radar: Radar, firmware: Firmware | None = None) -> list[str]:
    """Every command from `sensorStop` to `sensorStart`, by default for the radar's usual firmware."""
    setup = radar.board
    if setup is None:
        raise InputError(f"radar '{radar.name}' is not a TI board. Use a preset such as iwr1443, or a .cfg.")
    if setup.firmware or setup.left_out:
        raise InputError(
            f"radar '{radar.name}' cannot be sent to a board: its file "
            f"{f'is for {setup.firmware}' if setup.firmware else f'uses {setup.left_out[0]}'}. "
            "Use a preset, or a .cfg of the out-of-box demo or the people-tracking firmware."
        )
    own = firmware_of(radar)
    firmware = firmware or own
    if (firmware.chain, bool(firmware.per_subframe)) != (own.chain, bool(own.per_subframe)):
        raise InputError(
            f"radar '{radar.name}' is set up for {own.name}, not for {firmware.name}. "
            "Use a preset or a .cfg for the board's firmware, or flash the other."
        )
    detection = _tracking if firmware.tracks else _demo
    settings = (
        _chirps(radar, setup, firmware)
        | _calibration(radar, setup, firmware)
        | detection(radar, setup, firmware)
    )
    optional = (*ONLY_IF_SET, "bpmCfg") if firmware.tracks else ONLY_IF_SET
    lines = ["sensorStop", "flushCfg"]
    for command in firmware.commands:
        kept = setup.arguments_of(command)
        if kept or command not in optional:
            earlier = takewhile(bool, (setup.arguments_of(f"{command} {number}") for number in count(1)))
            every = [*earlier, *(kept | arguments for arguments in settings.get(command, [{}]))]
            lines += [firmware.line(command, arguments) for arguments in every]
    return [*lines, "sensorStart"]


def _chirps(radar: Radar, setup: BoardSetup, firmware: Firmware) -> Settings:
    chirp, corners, kept = radar.chirp, radar.receiver.high_pass_hz, setup.arguments_of("profileCfg")
    if (
        len(corners) != 2
        or corners[0] not in boards.HIGH_PASS_1_HZ
        or corners[1] not in boards.HIGH_PASS_2_HZ
    ):
        raise InputError(f"radar '{radar.name}': the chip has no high-pass corners at {corners} Hz.")
    backoff_db, uneven = round(boards.TX_POWER_DBM - radar.receiver.tx_power_dbm), int(kept.get("backoff", 0))
    profile = {
        "profile": 0,
        "start_ghz": chirp.start_hz / 1e9,
        "idle_us": chirp.idle_s * 1e6,
        "adc_start_us": chirp.adc_start_s * 1e6,
        "ramp_us": chirp.ramp_s * 1e6,
        "backoff": uneven if uneven and uneven & 0xFF == backoff_db else max(0, backoff_db) * 0x010101,
        "slope_mhz_per_us": _slope_mhz_per_us(radar, boards.board_of(setup).chip),
        "samples": chirp.samples,
        "ksps": chirp.sample_rate_hz / 1e3,
        "high_pass_1": boards.HIGH_PASS_1_HZ.index(corners[0]),
        "high_pass_2": boards.HIGH_PASS_2_HZ.index(corners[1]),
        "gain": radar.receiver.gain_db + (int(kept.get("gain", 0)) & ~0x3F),
    }
    plain: Arguments = dict.fromkeys(
        ("profile", "start_offset", "slope_offset", "idle_offset", "adc_start_offset"), 0
    )
    return {
        "dfeDataOutputMode": [{"mode": 1}],
        "channelCfg": [{"rx_mask": setup.rx_mask, "tx_mask": setup.tx_enabled_mask}],
        "adcCfg": [{"format": chirp.complex_samples * setup.arguments_of("adcCfg").get("format", 1)}],
        "profileCfg": [profile],
        "chirpCfg": [
            plain | {"first": n, "last": n, "tx_mask": mask} for n, mask in enumerate(setup.tx_masks)
        ],
        "frameCfg": [
            {
                "first": 0,
                "last": radar.tx - 1,
                "loops": radar.frame.loops,
                "period_ms": radar.frame.period_s * 1e3,
            }
        ],
        "lowPower": [{"on": setup.low_power and firmware.low_power_adc}],
    }


def _calibration(radar: Radar, setup: BoardSetup, firmware: Firmware) -> Settings:
    """The demo undoes the receivers' signs only through these weights; tracking has a line for it."""
    board, detection, weights = boards.board_of(setup), radar.detection, [1 + 0j] * 12
    for slot, weight in zip(boards.calibration_slots(setup), detection.channel_weights, strict=False):
        weights[slot] = complex(*weight)
    signs = (1,) * 12 if firmware.tracks else board.rx_signs * 3
    signed = [weight * sign for weight, sign in zip(weights, signs, strict=True)][: 4 * len(board.tx)]
    # Four decimals keep the line under the 255 bytes that the firmware reads.
    parts = (round(part, 4) + 0.0 for weight in signed for part in (weight.real, weight.imag))
    line = {"bias_m": round(detection.range_bias_m, 4), **dict(zip(WEIGHTS, parts, strict=False))}
    return {"compRangeBiasAndRxChanPhase": [line]}


def _demo(radar: Radar, setup: BoardSetup, firmware: Firmware) -> Settings:
    detection, sdk3 = radar.detection, radar.detection.sdk3

    def cfar(settings: Detection | Sdk3, along_doppler: bool) -> Arguments:
        units = round(settings.threshold_db / firmware.threshold_step_db(radar.tx * radar.rx))
        return {
            "along_doppler": along_doppler,
            "mode": CFAR_MODES.index(settings.cfar),
            "window": settings.window,
            "guard": settings.guard,
            "shift": settings.noise_shift,
            "cyclic": settings.cyclic,
            "threshold": round(settings.threshold_db, 2) if sdk3 else units,
            "grouping": detection.group_doppler if along_doppler else detection.group_range,
        }

    grouping: Arguments = {
        "along_range": detection.group_range,
        "along_doppler": detection.group_doppler,
        "first_bin": detection.first_bin,
        "last_bin": detection.last_bin,
    }
    outputs = {
        name: (name in setup.outputs) * setup.arguments_of("guiMonitor").get(name, 1) for name in OUTPUTS
    }
    settings: Settings = {
        "guiMonitor": [outputs],
        "cfarCfg": [cfar(detection, False)],
        "peakGrouping": [grouping],
        "multiObjBeamForming": [
            {"on": detection.second_peak_ratio < 1, "ratio": detection.second_peak_ratio}
        ],
        "clutterRemoval": [{"on": detection.clutter_removal}],
        "extendedMaxVelocity": [{"on": detection.extended_velocity}],
    }
    if sdk3:
        range_m = [round(edge * radar.range_bin_m, 4) for edge in (detection.first_bin, detection.last_bin)]
        settings["cfarCfg"].append(cfar(sdk3, True))
        settings["cfarFovCfg"] = [
            {"along_doppler": along_doppler, "low": low, "high": high}
            for along_doppler, (low, high) in enumerate((range_m, sdk3.velocity_mps))
        ]
        field = (*sdk3.azimuth_deg, *sdk3.elevation_deg)
        settings["aoaFovCfg"] = [dict(zip(firmware.argument_names("aoaFovCfg"), field, strict=True))]
    return settings


def _tracking(radar: Radar, setup: BoardSetup, firmware: Firmware) -> Settings:
    board, detection, mount = boards.board_of(setup), radar.detection, radar.assumed_mount
    assert detection.capon is not None
    scan = detection.capon.model_dump() | {
        "skip_near": detection.first_bin,
        "skip_far": max(0, radar.range_bins - 1 - detection.last_bin),
        "window": detection.window,
        "guard": detection.guard,
        "threshold": round(10 ** (detection.threshold_db / 10), 4),
        "method": 1 + detection.capon.ceiling,
    }
    settings: Settings = {
        command: [{name: value for name, value in scan.items() if name not in firmware.usual(command)}]
        for command in SCAN_COMMANDS
    }
    per_channel = {
        "antGeometry0": board.channel_places(0),
        "antGeometry1": board.channel_places(1),
        "antPhaseRot": list(board.rx_signs * 3),
    }
    settings |= {
        command: [dict(zip(CHANNELS, values, strict=True))] for command, values in per_channel.items()
    }
    return settings | {"sensorPosition": [{"height_m": mount.height_m, "down_deg": 0 - mount.tilt_deg}]}


def _slope_mhz_per_us(radar: Radar, chip: boards.Chip) -> float:
    """The shortest decimal that the chip truncates to this radar's slope."""
    step = chip.slope_step_hz_per_s / 1e12
    code = round(radar.chirp.slope_hz_per_s / 1e12 / step)
    candidates = (math.ceil((code + 0.01) * step * 10**digits) / 10**digits for digits in range(4))
    return next(value for value in candidates if value < (code + 0.99) * step)
