"""The `.cfg` grammar: each command's arguments, and lines to and from them."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

Arguments = dict[str, float]

CFAR_MODES = ("average", "greatest", "smallest")
OUTPUTS = ("points", "range_profile", "noise_profile", "azimuth_heat_map", "doppler_heat_map", "stats")
WEIGHTS = tuple(f"{part}_{channel}" for channel in range(12) for part in ("real", "imaginary"))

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
    "bpmCfg": "on first_chirp second_chirp",
    "extendedMaxVelocity": "on=0",
    "nearFieldCfg": "on=0 first_bin=0 last_bin=0",
    "cfarFovCfg": "along_doppler=1 low=-1000 high=1000",
    "aoaFovCfg": "left_deg=-90 right_deg=90 down_deg=-90 up_deg=90",
    "lvdsStreamCfg": "header=0 format=0 software_data=0",
    "calibData": "save=0 restore=0 flash_offset=0",
    "configDataPort": "baud=921600 ping=0",
}
NAMES = {command: [word.partition("=")[0] for word in text.split()] for command, text in GRAMMAR.items()}
USUAL = {
    command: {name: float(value) for name, value in re.findall(r"(\w+)=(\S+)", text)}
    for command, text in GRAMMAR.items()
}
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


def write_line(command: str, arguments: Mapping[str, float]) -> str:
    values = {**USUAL[command], **arguments}
    return " ".join([command, *(f"{values[name]:.9g}" for name in NAMES[command] if name in values)])
