"""The limits of physics, and of the xWR14xx with its out-of-box demo."""

from collections.abc import Iterator

from simradar.radar.model import Radar
from simradar.radar.parts import Board

UART_S_PER_BYTE = 11.2e-6
PROCESSING_S = 2.7e-3  # measured with 2 Tx and a 256 x 16 cube
Limit = tuple[bool, str]  # whether it is broken, and what to say


def broken_limits(radar: Radar, sdk: str) -> list[str]:
    limits = list(physical_limits(radar))
    if radar.board and radar.board.chip == "xWR14xx":
        limits += [*_front_end_limits(radar, radar.board), *_demo_limits(radar, radar.board, sdk)]
    return [message for broken, message in limits if broken]


def physical_limits(radar: Radar) -> Iterator[Limit]:
    """No radar can break these, so neither can a simulation."""
    chirp = radar.chirp
    last_sample_s = chirp.adc_start_s + chirp.sampled_s
    yield (
        last_sample_s > chirp.ramp_s + 0.5 / chirp.sample_rate_hz,
        f"sampling ends at {last_sample_s * 1e6:.2f} µs, after the ramp ({chirp.ramp_s * 1e6:.2f} µs)",
    )
    yield (
        radar.chirping_s > radar.frame.period_s * (1 + 1e-9),
        f"the chirps take {radar.chirping_s * 1e3:.1f} ms, longer than the frame period",
    )


def _front_end_limits(radar: Radar, board: Board) -> Iterator[Limit]:
    chirp, gain_db = radar.chirp, radar.receiver.gain_db
    start_ghz = chirp.start_hz / 1e9
    end_ghz = start_ghz + chirp.slope_hz_per_s * chirp.ramp_s / 1e9
    in_band = any(low <= start_ghz and end_ghz <= high + 1e-6 for low, high in ((76, 78), (77, 81)))
    top_ksps = 9375 if board.low_power else 18750
    yield not in_band, f"the ramp spans {start_ghz:g} to {end_ghz:.3f} GHz; the bands are 76-78 and 77-81 GHz"
    yield chirp.slope_hz_per_s > 100e12, "the slope is above 100 MHz/µs"
    yield (
        not 2000 <= chirp.sample_rate_hz / 1e3 <= top_ksps,
        f"the ADC rate is outside 2000 to {top_ksps} ksps",
    )
    yield chirp.samples < 64, "there are fewer than 64 samples per chirp"
    yield chirp.idle_s < 7e-6 - 1e-12, "the idle time is under 7 µs"
    yield (
        gain_db not in range(24, 49, 2),
        f"the receiver gain of {gain_db:g} dB is not even and within 24 to 48",
    )
    yield radar.chirping_s > radar.frame.period_s / 2, "the duty cycle is above 50%"
    yield (
        any(mask & ~board.tx_enabled_mask for mask in board.tx_masks),
        "a chirp uses a transmitter that channelCfg leaves off",
    )


def _demo_limits(radar: Radar, board: Board, sdk: str) -> Iterator[Limit]:
    loops, bins = radar.frame.loops, radar.range_bins
    sizes = {
        "points": 4 + 12 * radar.detection.max_points,
        "range_profile": 2 * bins,
        "noise_profile": 2 * bins,
        "azimuth_heat_map": 4 * bins * radar.rx * sum(mask != 2 for mask in board.tx_masks),
        "doppler_heat_map": 2 * bins * loops,
        "stats": 24,
    }
    memory = bins * loops * (4 * radar.tx * radar.rx + 2) + 800
    memory += sizes["azimuth_heat_map"] * ("azimuth_heat_map" in board.outputs)
    available = 393_216 if sdk == "2.1" else 262_144
    packet = 36 + sum(8 + sizes[output] for output in board.outputs)
    busy_s = radar.chirping_s + PROCESSING_S + packet * UART_S_PER_BYTE
    yield not radar.chirp.complex_samples, "the demo needs complex samples"
    yield loops.bit_count() != 1 or loops > 128, f"{loops} loops is not a power of two up to 128"
    yield radar.chirp.samples + loops > 1024, "samples plus loops exceed the window memory of 1024"
    yield memory > available, f"the cube needs {memory:,} bytes of radar memory; SDK {sdk} has {available:,}"
    yield 2 * bins * loops > 32_768, "range bins times loops exceed the CFAR memory of 16,384 cells"
    yield (
        radar.tx == 3 and board.tx_masks != (1, 4, 2),
        "the chirp order must be TX1, TX3, TX2 (masks 1, 4, 2), or the angles are wrong",
    )
    yield (
        busy_s > radar.frame.period_s,
        f"chirps, processing and a full packet take {busy_s * 1e3:.0f} ms, longer than the frame period; "
        "the firmware halts on an overrun",
    )
