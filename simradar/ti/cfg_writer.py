"""A `Radar` to the commands that set up an xWR14xx out-of-box demo."""

import math

from simradar.errors import InputError
from simradar.radar.model import Radar
from simradar.ti import boards


def write_cfg(radar: Radar, sdk: str = "2.1") -> list[str]:
    """Every command from `sensorStop` to `sensorStart`, for SDK "1.1", "1.2" or "2.1"."""
    board, chirp, detection = radar.board, radar.chirp, radar.detection
    if board is None or board.chip != "xWR14xx":
        raise InputError(
            f"radar '{radar.name}' is not an xWR14xx board. Use iwr1443, or a .cfg for that chip."
        )
    corners = radar.receiver.high_pass_hz
    if (
        len(corners) != 2
        or corners[0] not in boards.HIGH_PASS_1_HZ
        or corners[1] not in boards.HIGH_PASS_2_HZ
    ):
        raise InputError(f"radar '{radar.name}': the chip has no high-pass corners at {corners} Hz.")
    pairs = [(1.0, 0.0)] * 12
    for slot, weight in zip(boards.calibration_slots(board), detection.channel_weights, strict=False):
        pairs[slot] = weight
    backoff = max(0, round(12 - radar.receiver.tx_power_dbm)) * 0x010101  # a byte per transmitter
    # fmt: off
    commands: list[tuple[str | float, ...]] = [
        ("sensorStop",),
        ("flushCfg",),
        ("dfeDataOutputMode", 1),
        ("channelCfg", board.rx_mask, board.tx_enabled_mask, 0),
        ("adcCfg", 2, chirp.complex_samples),
        ("adcbufCfg", 0, 1, 0, 1),
        ("profileCfg", 0, chirp.start_hz / 1e9, chirp.idle_s * 1e6, chirp.adc_start_s * 1e6,
         chirp.ramp_s * 1e6, backoff, 0, _slope_mhz_per_us(radar), 1, chirp.samples,
         chirp.sample_rate_hz / 1e3, boards.HIGH_PASS_1_HZ.index(corners[0]),
         boards.HIGH_PASS_2_HZ.index(corners[1]), radar.receiver.gain_db),
        *(("chirpCfg", index, index, 0, 0, 0, 0, 0, mask) for index, mask in enumerate(board.tx_masks)),
        ("frameCfg", 0, radar.tx - 1, radar.frame.loops, 0, radar.frame.period_s * 1e3, 1, 0),
        ("lowPower", 0, board.low_power and sdk == "2.1"),
        ("guiMonitor", *(output in board.outputs for output in boards.OUTPUTS)),
        ("cfarCfg", 0, boards.CFAR_MODES.index(detection.cfar), detection.window, detection.guard,
         detection.noise_shift, detection.cyclic,
         round(detection.threshold_db / boards.threshold_step_db(radar.tx * radar.rx))),
        ("peakGrouping", 1, detection.group_range, detection.group_doppler, detection.first_bin,
         detection.last_bin),
        ("multiObjBeamForming", detection.second_peak_ratio < 1, detection.second_peak_ratio),
        ("clutterRemoval", detection.clutter_removal),
        ("calibDcRangeSig", 0, -5, 8, 256),
        # Four decimals keep the line under the 255 bytes that the firmware reads.
        ("compRangeBiasAndRxChanPhase", round(detection.range_bias_m, 4),
         *(round(part, 4) for pair in pairs for part in pair)),
        ("measureRangeBiasAndRxChanPhase", 0, 1.5, 0.2),
        ("CQRxSatMonitor", 0, 3, 5, 123, 0),
        ("CQSigImgMonitor", 0, 119, 4),
        ("analogMonitor", 0, 0),
        ("sensorStart",),
    ]
    # fmt: on
    since_1_2 = ("lowPower", "CQRxSatMonitor", "CQSigImgMonitor", "analogMonitor")
    return [
        " ".join(word if isinstance(word, str) else f"{word:.9g}" for word in command)
        for command in commands
        if sdk != "1.1" or command[0] not in since_1_2
    ]


def _slope_mhz_per_us(radar: Radar) -> float:
    """The shortest decimal that the chip truncates to this radar's slope."""
    step = boards.slope_step_hz_per_s("xWR14xx") / 1e12
    code = round(radar.chirp.slope_hz_per_s / 1e12 / step)
    candidates = (math.ceil((code + 0.01) * step * 10**digits) / 10**digits for digits in range(4))
    return next(value for value in candidates if value < (code + 0.99) * step)
