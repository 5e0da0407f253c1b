"""What a board cannot run, and what of its settings our own processing leaves out."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from simradar.radar import Radar
from simradar.radar.parts import BoardSetup
from simradar.ti.boards import XWR14XX, XWR68XX, board_of, bpm_pair, decoded_masks
from simradar.ti.firmwares import STUDIO, Firmware, firmware_of, processing_s
from simradar.ti.packets import UART_S_PER_BYTE, fullest_packet_bytes, payload_bytes

FIRING_ORDERS = ((1, 4), (1, 2), (1, 4, 2))  # the demo takes its antennas in the order in which they fire
LOW_POWER_KSPS = 9375
ACCELERATOR_CELLS = 16_384
SDK_3_POINT_BYTES = 20


class Effect(Enum):
    """What the board does with a setting that breaks a limit."""

    REFUSES_TO_START = auto()
    RUNS_OUT_OF_MEMORY = auto()
    HALTS_AT_START = auto()
    OVERRUNS = auto()
    WRONG_ANGLES = auto()


class Problem(NamedTuple):
    effect: Effect
    message: str


def device_problems(radar: Radar, firmware: Firmware | None = None) -> list[Problem]:
    """Each limit that the radar breaks, by default under its usual firmware.

    Of a firmware that is known only by name, and of the xWR16xx's SDK 2, only the chip's limits are checked.
    """
    if (setup := radar.board) is None or setup.chip.startswith("xWRL"):
        return []
    firmware = firmware or firmware_of(radar)
    problems = [Problem(Effect.REFUSES_TO_START, message) for message in _front_end(radar, setup)]
    if setup.firmware:
        return problems
    if board_of(setup).chip is XWR14XX:
        return [*problems, *_xwr14xx_demo(radar, setup, firmware)]
    if firmware.chain == "sdk2":
        return problems
    chain = _tracking(radar, setup) if firmware.tracks else _sdk_3_demo(radar, setup, firmware)
    return [*problems, *_samples(radar, setup), *chain]


def _front_end(radar: Radar, setup: BoardSetup) -> Iterator[str]:
    chip, chirp, gain_db = board_of(setup).chip, radar.chirp, radar.receiver.gain_db
    start_ghz = chirp.start_hz / 1e9
    end_ghz = start_ghz + chirp.slope_hz_per_s * chirp.ramp_s / 1e9
    max_ksps = min(chip.max_ksps, LOW_POWER_KSPS) if setup.low_power else chip.max_ksps
    if not any(low <= start_ghz and end_ghz <= high + 1e-6 for low, high in chip.bands_ghz):
        bands = " and ".join(f"{low}-{high}" for low, high in chip.bands_ghz)
        yield f"the ramp spans {start_ghz:g} to {end_ghz:.3f} GHz; the bands are {bands} GHz"
    if chirp.slope_hz_per_s > chip.max_slope_mhz_per_us * 1e12:
        yield f"the slope is above {chip.max_slope_mhz_per_us} MHz/µs"
    if not 2000 <= chirp.sample_rate_hz / 1e3 <= max_ksps:
        yield f"the ADC rate is outside 2000 to {max_ksps:g} ksps"
    if chirp.samples < 64:
        yield "there are fewer than 64 samples per chirp"
    if chirp.idle_s < chip.min_idle_us * 1e-6 - 1e-12:
        yield f"the idle time is under {chip.min_idle_us:g} µs"
    if gain_db not in range(chip.min_gain_db, 49, 2):
        yield f"the receiver gain of {gain_db:g} dB is not even and within {chip.min_gain_db} to 48"
    if chip is XWR14XX and not setup.firmware and radar.chirping_s > radar.frame.period_s / 2:
        yield "the duty cycle is above 50%"
    if any(mask & ~setup.tx_enabled_mask for mask in setup.tx_masks):
        yield "a chirp uses a transmitter that channelCfg leaves off"


def _samples(radar: Radar, setup: BoardSetup) -> Iterator[Problem]:
    is_real = not radar.chirp.complex_samples or setup.arguments_of("adcbufCfg").get("real")
    if is_real or "bits" in setup.arguments_of("adcCfg"):
        yield Problem(Effect.HALTS_AT_START, "the demo needs complex samples of 16 bits")


def _memory(needed_bytes: int, setup: BoardSetup, firmware: Firmware) -> Iterator[Problem]:
    if needed_bytes > (has := firmware.radar_memory_bytes or board_of(setup).chip.radar_memory_bytes):
        yield Problem(
            Effect.RUNS_OUT_OF_MEMORY,
            f"the cube needs {needed_bytes:,} bytes of radar memory; SDK {firmware.sdk} has {has:,}",
        )


def _accelerator(radar: Radar) -> Iterator[Problem]:
    if radar.range_bins * radar.doppler_bins > ACCELERATOR_CELLS:
        yield Problem(
            Effect.RUNS_OUT_OF_MEMORY,
            f"range bins times Doppler bins exceed the CFAR memory of {ACCELERATOR_CELLS:,} cells",
        )


def _firing_order(setup: BoardSetup, orders: tuple[tuple[int, ...], ...]) -> Iterator[Problem]:
    if len(setup.tx_masks) > 1 and tuple(decoded_masks(setup)) not in orders:
        yield Problem(
            Effect.WRONG_ANGLES,
            f"the chirp order {setup.tx_masks} gives wrong angles on the {board_of(setup).name}; "
            f"the masks must be {' or '.join(map(str, orders))}, or --board must name another board",
        )


def _xwr14xx_demo(radar: Radar, setup: BoardSetup, firmware: Firmware) -> Iterator[Problem]:
    loops, bins, buffer = radar.frame.loops, radar.range_bins, setup.arguments_of("adcbufCfg")
    memory = (
        bins * loops * (4 * radar.tx * radar.rx + 2) + 800 + payload_bytes(radar).get("azimuth_heat_map", 0)
    )
    busy_s = radar.chirping_s + processing_s(radar, radar.detection.max_points)
    busy_s += fullest_packet_bytes(radar) * UART_S_PER_BYTE
    yield from _samples(radar, setup)
    if buffer.get("by_receiver"):
        yield Problem(Effect.HALTS_AT_START, "the demo needs an interleaved buffer: adcbufCfg 0 1 0 1")
    if loops.bit_count() != 1 or loops > 128:
        yield Problem(Effect.REFUSES_TO_START, f"{loops} loops is not a power of two up to 128")
    if radar.chirp.samples + loops > 1024:
        yield Problem(Effect.REFUSES_TO_START, "samples plus loops exceed the window memory of 1024")
    yield from _memory(memory, setup, firmware)
    yield from _accelerator(radar)
    yield from _firing_order(setup, FIRING_ORDERS)
    if busy_s > radar.frame.period_s:
        yield Problem(
            Effect.OVERRUNS,
            f"chirps, processing and a full packet take {busy_s * 1e3:.0f} ms, longer than the frame period; "
            "the firmware halts on an overrun",
        )


def points_that_fit(radar: Radar) -> int:
    """How many points the demo of SDK 3 can send in a frame. With more it overruns, and halts."""
    others_bytes = fullest_packet_bytes(radar) - payload_bytes(radar).get("points", 0)
    spare_s = radar.frame.period_s - radar.chirping_s - others_bytes * UART_S_PER_BYTE
    return int(spare_s // (SDK_3_POINT_BYTES * UART_S_PER_BYTE))


def _sdk_3_demo(radar: Radar, setup: BoardSetup, firmware: Firmware) -> Iterator[Problem]:
    board, detection, loops = board_of(setup), radar.detection, radar.frame.loops
    assert detection.sdk3 is not None
    yield from _memory(
        radar.range_bins * (4 * loops * radar.tx * radar.rx + 2 * radar.doppler_bins), setup, firmware
    )
    if not board.demo_uses_dsp:
        yield from _accelerator(radar)
    elif radar.doppler_bins < 16 or loops % 4:
        yield Problem(Effect.REFUSES_TO_START, "the demo needs 12 loops or more, in a multiple of 4")
    for axis, cfar, bins in (
        ("range", detection, radar.range_bins),
        ("Doppler", detection.sdk3, radar.doppler_bins),
    ):
        if cfar.threshold_db and 2 * (cfar.window + cfar.guard) >= bins:
            yield Problem(Effect.REFUSES_TO_START, f"the {axis} CFAR's windows do not fit in {bins} bins")
        if cfar.threshold_db > 100:
            yield Problem(Effect.REFUSES_TO_START, f"the {axis} CFAR's threshold is above 100 dB")
    if setup.arguments_of("bpmCfg").get("on") and not firmware.knows("bpmCfg"):
        yield Problem(Effect.WRONG_ANGLES, f"the demo of the {board.name} has no BPM")
    if not board.single_patches:
        yield from _firing_order(setup, FIRING_ORDERS)
    elif radar.rx < 4:
        yield Problem(Effect.REFUSES_TO_START, f"the demo of the {board.name} needs all four receivers")
    if points_that_fit(radar) < 1 and "baud" not in setup.arguments_of("configDataPort"):
        yield Problem(
            Effect.OVERRUNS,
            "the chirps and the outputs that guiMonitor asks for leave no time for a point; "
            "the firmware halts on an overrun",
        )


def _tracking(radar: Radar, setup: BoardSetup) -> Iterator[Problem]:
    if board_of(setup).chip is not XWR68XX or (radar.tx, radar.rx) != (3, 4):
        yield Problem(Effect.REFUSES_TO_START, "the tracking firmware needs an xWR68xx with 3 Tx and 4 Rx")
    yield from _memory(
        4 * radar.range_bins * radar.frame.loops * radar.tx * radar.rx, setup, firmware_of(radar)
    )
    yield from _firing_order(setup, ((1, 2, 4),))


def unmodelled(radar: Radar) -> list[str]:
    """Settings that change a person's points on the board, but not those that we compute from samples."""
    if (setup := radar.board) is None:
        return []
    changes = {
        f"the detection of {setup.firmware}": setup.firmware not in ("", STUDIO),
        "bpmCfg without two chirps that fire the same two transmitters": (
            setup.arguments_of("bpmCfg").get("on") and not bpm_pair(setup)
        ),
        "nearFieldCfg": setup.arguments_of("nearFieldCfg").get("on"),
        "fineMotionCfg": setup.arguments_of("fineMotionCfg").get("on"),
        "staticRangeAngleCfg": setup.arguments_of("staticRangeAngleCfg").get("on"),
        "dynamicRangeAngleCfg's Doppler CFAR": setup.arguments_of("dynamicRangeAngleCfg").get(
            "doppler_method"
        ),
        "adcCfg's complex 2x format": setup.arguments_of("adcCfg").get("format"),
        "a back-off that differs between transmitters": _is_uneven(setup),
    }
    return [*(setting for setting, is_on in changes.items() if is_on), *setup.left_out]


def _is_uneven(setup: BoardSetup) -> bool:
    """Among those that fire, against the first, whose back-off sets the radar's power."""
    backoff = int(setup.arguments_of("profileCfg").get("backoff", 0))
    used = (tx for tx in range(3) if any(mask >> tx & 1 for mask in setup.tx_masks))
    return any(backoff >> 8 * tx & 0xFF != backoff & 0xFF for tx in used)
