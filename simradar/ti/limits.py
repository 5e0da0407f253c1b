"""What an xWR14xx cannot run, and what of a board's settings our own processing leaves out."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from simradar.radar import Radar
from simradar.radar.parts import BoardSetup
from simradar.ti.boards import XWR14XX, board_of
from simradar.ti.firmwares import XWR14XX_DEMO, Firmware, processing_s
from simradar.ti.packets import UART_S_PER_BYTE, fullest_packet_bytes, payload_bytes
from simradar.ti.points import speed_spans

FIRING_ORDERS = ((1, 4), (1, 2), (1, 4, 2))  # the demo takes its antennas in the order in which they fire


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


def device_problems(radar: Radar, firmware: Firmware = XWR14XX_DEMO) -> list[Problem]:
    """Each limit that the radar breaks. Only those of the xWR14xx are checked."""
    if radar.board is None or board_of(radar.board).chip is not XWR14XX:
        return []
    refusals = [Problem(Effect.REFUSES_TO_START, message) for message in _front_end(radar, radar.board)]
    return [*refusals, *_demo(radar, radar.board, firmware)]


def _front_end(radar: Radar, setup: BoardSetup) -> Iterator[str]:
    chip, chirp, gain_db = board_of(setup).chip, radar.chirp, radar.receiver.gain_db
    start_ghz = chirp.start_hz / 1e9
    end_ghz = start_ghz + chirp.slope_hz_per_s * chirp.ramp_s / 1e9
    max_ksps = chip.max_ksps / (2 if setup.low_power else 1)
    if not any(low <= start_ghz and end_ghz <= high + 1e-6 for low, high in chip.bands_ghz):
        bands = " and ".join(f"{low}-{high}" for low, high in chip.bands_ghz)
        yield f"the ramp spans {start_ghz:g} to {end_ghz:.3f} GHz; the bands are {bands} GHz"
    if chirp.slope_hz_per_s > chip.max_slope_mhz_per_us * 1e12:
        yield f"the slope is above {chip.max_slope_mhz_per_us} MHz/µs"
    if not 2000 <= chirp.sample_rate_hz / 1e3 <= max_ksps:
        yield f"the ADC rate is outside 2000 to {max_ksps:g} ksps"
    if chirp.samples < 64:
        yield "there are fewer than 64 samples per chirp"
    if chirp.idle_s < 7e-6 - 1e-12:
        yield "the idle time is under 7 µs"
    if gain_db not in range(24, 49, 2):
        yield f"the receiver gain of {gain_db:g} dB is not even and within 24 to 48"
    if radar.chirping_s > radar.frame.period_s / 2:
        yield "the duty cycle is above 50%"
    if any(mask & ~setup.tx_enabled_mask for mask in setup.tx_masks):
        yield "a chirp uses a transmitter that channelCfg leaves off"


def _demo(radar: Radar, setup: BoardSetup, firmware: Firmware) -> Iterator[Problem]:
    loops, bins, buffer = radar.frame.loops, radar.range_bins, setup.arguments_of("adcbufCfg")
    memory = (
        bins * loops * (4 * radar.tx * radar.rx + 2) + 800 + payload_bytes(radar).get("azimuth_heat_map", 0)
    )
    busy_s = radar.chirping_s + processing_s(radar, radar.detection.max_points)
    busy_s += fullest_packet_bytes(radar) * UART_S_PER_BYTE
    if not radar.chirp.complex_samples or buffer.get("real") or "bits" in setup.arguments_of("adcCfg"):
        yield Problem(Effect.HALTS_AT_START, "the demo needs complex samples of 16 bits")
    if buffer.get("by_receiver"):
        yield Problem(Effect.HALTS_AT_START, "the demo needs an interleaved buffer: adcbufCfg 0 1 0 1")
    if loops.bit_count() != 1 or loops > 128:
        yield Problem(Effect.REFUSES_TO_START, f"{loops} loops is not a power of two up to 128")
    if radar.chirp.samples + loops > 1024:
        yield Problem(Effect.REFUSES_TO_START, "samples plus loops exceed the window memory of 1024")
    if memory > firmware.radar_memory_bytes:
        has = f"SDK {firmware.sdk} has {firmware.radar_memory_bytes:,}"
        yield Problem(Effect.RUNS_OUT_OF_MEMORY, f"the cube needs {memory:,} bytes of radar memory; {has}")
    if bins * loops > 16_384:
        yield Problem(
            Effect.RUNS_OUT_OF_MEMORY, "range bins times loops exceed the CFAR memory of 16,384 cells"
        )
    if radar.tx > 1 and setup.tx_masks not in FIRING_ORDERS:
        yield Problem(
            Effect.WRONG_ANGLES,
            f"the chirp order {setup.tx_masks} gives wrong angles; "
            f"the masks must be {' or '.join(map(str, FIRING_ORDERS))}",
        )
    if busy_s > radar.frame.period_s:
        yield Problem(
            Effect.OVERRUNS,
            f"chirps, processing and a full packet take {busy_s * 1e3:.0f} ms, longer than the frame period; "
            "the firmware halts on an overrun",
        )


def unmodelled(radar: Radar) -> list[str]:
    """Settings that change a person's points on the board, but not those that we compute from samples."""
    if (setup := radar.board) is None:
        return []
    speeds, reach_mps = setup.arguments_of("cfarFovCfg"), radar.max_speed_mps - radar.velocity_bin_mps / 2
    changes = {
        "extendedMaxVelocity": speed_spans(radar) > 1,
        "cfarFovCfg's limit on speed": min(-speeds.get("low", -1e3), speeds.get("high", 1e3)) < reach_mps,
        "aoaFovCfg": any(abs(degrees) < 90 for degrees in setup.arguments_of("aoaFovCfg").values()),
        "nearFieldCfg": setup.arguments_of("nearFieldCfg").get("on"),
        "adcCfg's complex 2x format": setup.arguments_of("adcCfg").get("format"),
        "a back-off that differs between transmitters": setup.arguments_of("profileCfg").get("backoff"),
    }
    return [setting for setting, is_on in changes.items() if is_on]
