"""The `.cfg` grammar: each command's arguments, and lines to and from them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from simradar.errors import InputError

Arguments = dict[str, float]

CFAR_MODES = ("average", "greatest", "smallest")
OUTPUTS = ("points", "range_profile", "noise_profile", "azimuth_heat_map", "doppler_heat_map", "stats")
WEIGHTS = tuple(f"{part}_{channel}" for channel in range(12) for part in ("real", "imaginary"))
CHANNELS = tuple(f"channel_{channel}" for channel in range(12))
BOXES = ("staticBoundaryBox", "boundaryBox", "presenceBoundaryBox")  # a file may have several of each

# A bare name is an argument that follows from a `Radar`'s own settings. `name=value` is one that does not:
# the value is the usual one, and a file's other value is kept in `radar.board.arguments` and sent unchanged.
GRAMMAR = {
    "version": "",
    "queryDemoStatus": "",
    "sensorStop": "",
    "sensorStart": "",
    "flushCfg": "",
    "dfeDataOutputMode": "mode",
    "channelCfg": "rx_mask tx_mask cascading=0",
    "adcCfg": "bits=2 format",
    "adcbufCfg": "real=0 q_first=1 by_receiver=0 chirp_threshold=1",
    "profileCfg": "profile start_ghz idle_us adc_start_us ramp_us backoff tx_phase=0 slope_mhz_per_us "
    "tx_start_us=1 samples ksps high_pass_1 high_pass_2 gain",
    "chirpCfg": "first last profile start_offset slope_offset idle_offset adc_start_offset tx_mask",
    "frameCfg": "first last loops frames=0 period_ms trigger=1 delay_ms=0",
    "lowPower": "reserved=0 on",
    "guiMonitor": " ".join(OUTPUTS),
    "cfarCfg": "along_doppler mode window guard shift cyclic threshold grouping",
    "peakGrouping": "scheme=1 along_range along_doppler first_bin last_bin",
    "multiObjBeamForming": "on ratio",
    "clutterRemoval": "on",
    "calibDcRangeSig": "on=0 first_bin=-5 last_bin=8 chirps=256",
    "compRangeBiasAndRxChanPhase": "bias_m " + " ".join(WEIGHTS),
    "measureRangeBiasAndRxChanPhase": "on=0 distance_m=1.5 window_m=0.2",
    "CQRxSatMonitor": "profile=0 mode=3 slice_length=5 slices=123 rx_mask=0",
    "CQSigImgMonitor": "profile=0 slices=119 slice_samples=4",
    "analogMonitor": "saturation=0 signal_and_image=0",
    "bpmCfg": "on=0 first_chirp=0 second_chirp=1",
    "extendedMaxVelocity": "on",
    "nearFieldCfg": "on=0 first_bin=0 last_bin=0",
    "cfarFovCfg": "along_doppler low high",
    "aoaFovCfg": "left_deg right_deg down_deg up_deg",
    "lvdsStreamCfg": "header=0 format=0 software_data=0",
    "calibData": "save=0 restore=0 flash_offset=0",
    "configDataPort": "baud=921600 ping=0",
    "advFrameCfg": "subframes force_profile frames trigger delay_ms",
    "subFrameCfg": "subframe force_profile first chirps loops burst_ms offset bursts burst_loops period_ms",
    # The people-tracking firmware. The usual values are those of TI's file for a wall.
    "dynamicRACfarCfg": "skip_near skip_far skip_left skip_right window angle_window guard angle_guard "
    "threshold angle_threshold sidelobe_ratio second_pass=1 dynamic=1",
    "staticRACfarCfg": "skip_near=6 skip_far=2 skip_left=2 skip_right=2 window=8 angle_window=8 guard=6 "
    "angle_guard=4 threshold=8 angle_threshold=15 sidelobe_ratio=0.3 second_pass=0 dynamic=0",
    "dynamicRangeAngleCfg": "step_deg loading method doppler_method=0",
    "dynamic2DAngleCfg": "elevation_step_deg elevation_loading peaks=1 neighbours=0 expansion_cells=1 "
    "sidelobe_ratio=0.3 expansion_ratio=0.85 expansion_snr=8",
    "staticRangeAngleCfg": "on=0 azimuth_decimation=8 elevation_decimation=8",
    "fineMotionCfg": "on=0 observation_s=1 cycle_frames=10 doppler_bins=2",
    "antGeometry0": " ".join(CHANNELS),
    "antGeometry1": " ".join(CHANNELS),
    "antPhaseRot": " ".join(CHANNELS),
    "fovCfg": "azimuth_deg elevation_deg",
    "staticBoundaryBox": "left_m=-3 right_m=3 near_m=0.5 far_m=7.5 low_m=0 high_m=3",
    "boundaryBox": "left_m=-4 right_m=4 near_m=0 far_m=8 low_m=0 high_m=3",
    "presenceBoundaryBox": "left_m=-3 right_m=3 near_m=0.5 far_m=7.5 low_m=0 high_m=3",
    "sensorPosition": "height_m turn_deg=0 down_deg",
    "gatingParam": "gain=3 width_m=2 depth_m=2 height_m=2 speed_mps=4",
    "stateParam": "to_active=3 to_free=3 active_to_free=12 static_to_free=500 exit_to_free=5 "
    "sleep_to_free=6000",
    "allocationParam": "snr=40 obscured_snr=100 speed_mps=0.1 points=20 distance=0.5 spread_mps=20",
    "maxAcceleration": "x=0.1 y=0.1 z=0.1",
    "trackingCfg": "on=1 parameters=2 points=800 tracks=30 top_speed=46 speed_step=96 period_ms=55",
    # The IWRL6432's firmware
    "chirpComnCfg": "divider bit_selection filter samples mimo ramp_us high_pass",
    "chirpTimingCfg": "idle_us skipped_samples tx_start_us slope_mhz_per_us start_ghz",
}


def names_in(grammar: str) -> list[str]:
    return [word.partition("=")[0] for word in grammar.split()]


def usual_in(grammar: str) -> Arguments:
    return {name: float(value) for name, value in re.findall(r"(\w+)=(\S+)", grammar)}


NAMES = {command: names_in(grammar) for command, grammar in GRAMMAR.items()}
SPELLING = {command.lower(): command for command in GRAMMAR}
# The firmware ignores what follows a number, as in 1.5f.
NUMBER = re.compile(r"([-+]?(?:\d{1,12}\.?\d*|\.\d+)(?:[eE][-+]?\d)?)(?:[a-zA-Z]|(?<=\b0)x[\da-fA-F]+)?")


class Line(NamedTuple):
    number: int
    command: str
    words: list[str]


def lines_of(text: str) -> Iterator[Line]:
    """The lines that are not comments, with known commands in their proper letter case."""
    for number, line in enumerate(text.splitlines(), 1):
        if words := re.split(r"[%#]|//", line)[0].strip().removeprefix("mmwDemo:/>").split():
            yield Line(number, SPELLING.get(words[0].lower(), words[0]), words[1:])


def number_in(word: str) -> float | None:
    match = NUMBER.fullmatch(word)
    return float(match[1]) if match else None


def numbers_of(line: Line) -> list[float]:
    values = []
    for word in line.words:
        if (value := number_in(word)) is None:
            raise InputError(f"line {line.number}: '{word[:40]}' is not a number. Write numbers as in 57.14.")
        values.append(value)
    return values


def choice[Option](table: tuple[Option, ...], code: float, what: str) -> Option:
    if not 0 <= code < len(table):
        raise InputError(f"{what} must be 0 to {len(table) - 1}, not {code:g}.")
    return table[int(code)]


class Commands(defaultdict[str, list[Arguments]]):
    """The arguments of each line, by its command."""

    def __init__(self) -> None:
        super().__init__(list)

    def last(self, command: str) -> Arguments:
        return self[command][-1] if self[command] else {}
