"""A `Radar` to the commands that set up an xWR14xx out-of-box demo."""

import math

from simradar.errors import InputError
from simradar.radar import Radar
from simradar.radar.parts import BoardSetup
from simradar.ti import boards
from simradar.ti.commands import CFAR_MODES, OUTPUTS, WEIGHTS, Arguments, write_line
from simradar.ti.firmwares import XWR14XX_DEMO, Firmware


def write_cfg(radar: Radar, firmware: Firmware = XWR14XX_DEMO) -> list[str]:
    """Every command from `sensorStop` to `sensorStart`."""
    setup = radar.board
    if setup is None or setup.chip != boards.XWR14XX.name:
        raise InputError(
            f"radar '{radar.name}' is not an xWR14xx board. Use iwr1443, or a .cfg for that chip."
        )
    settings = _chirps(radar, setup, firmware) | _detection(radar, setup, firmware)
    lines = [
        write_line(command, setup.arguments_of(command) | arguments)
        for command in firmware.commands
        for arguments in settings.get(command, [{}])
    ]
    return ["sensorStop", "flushCfg", *lines, "sensorStart"]


def _chirps(radar: Radar, setup: BoardSetup, firmware: Firmware) -> dict[str, list[Arguments]]:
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
        "slope_mhz_per_us": _slope_mhz_per_us(radar),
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


def _detection(radar: Radar, setup: BoardSetup, firmware: Firmware) -> dict[str, list[Arguments]]:
    detection, pairs = radar.detection, [(1.0, 0.0)] * 12
    for slot, weight in zip(boards.calibration_slots(setup), detection.channel_weights, strict=False):
        pairs[slot] = weight
    # Four decimals keep the line under the 255 bytes that the firmware reads.
    weights = dict(zip(WEIGHTS, (round(part, 4) for pair in pairs for part in pair), strict=True))
    cfar: Arguments = {
        "along_doppler": 0,
        "mode": CFAR_MODES.index(detection.cfar),
        "window": detection.window,
        "guard": detection.guard,
        "shift": detection.noise_shift,
        "cyclic": detection.cyclic,
        "threshold": round(detection.threshold_db / firmware.threshold_step_db(radar.tx * radar.rx)),
    }
    grouping: Arguments = {
        "along_range": detection.group_range,
        "along_doppler": detection.group_doppler,
        "first_bin": detection.first_bin,
        "last_bin": detection.last_bin,
    }
    return {
        "guiMonitor": [{output: output in setup.outputs for output in OUTPUTS}],
        "cfarCfg": [cfar],
        "peakGrouping": [grouping],
        "multiObjBeamForming": [
            {"on": detection.second_peak_ratio < 1, "ratio": detection.second_peak_ratio}
        ],
        "clutterRemoval": [{"on": detection.clutter_removal}],
        "compRangeBiasAndRxChanPhase": [{"bias_m": round(detection.range_bias_m, 4), **weights}],
    }


def _slope_mhz_per_us(radar: Radar) -> float:
    """The shortest decimal that the chip truncates to this radar's slope."""
    step = boards.XWR14XX.slope_step_hz_per_s / 1e12
    code = round(radar.chirp.slope_hz_per_s / 1e12 / step)
    candidates = (math.ceil((code + 0.01) * step * 10**digits) / 10**digits for digits in range(4))
    return next(value for value in candidates if value < (code + 0.99) * step)
