"""mmWave Studio's set-ups (`.mmwave.json`, `.xml` and `.lua`) as the commands of a `.cfg`."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from xml.etree import ElementTree

from simradar.errors import InputError
from simradar.ti import boards
from simradar.ti.boards import Board, Chip
from simradar.ti.commands import Arguments, Commands
from simradar.ti.lua import calls_in

# Our name for each argument, and that of the .xml. The .json adds a unit to it.
PROFILE = {
    "start_ghz": "startFreqConst", "idle_us": "idleTimeConst", "adc_start_us": "adcStartTimeConst",
    "ramp_us": "rampEndTime", "slope_mhz_per_us": "freqSlopeConst", "samples": "numAdcSamples",
    "ksps": "digOutSampleRate",
}  # fmt: skip
PROFILE_EXTRAS = {
    "profile": "profileId", "high_pass_1": "hpfCornerFreq1", "high_pass_2": "hpfCornerFreq2",
    "gain": "rxGain", "backoff": "txOutPowerBackoffCode",
}  # fmt: skip
CHIRP = {"first": "chirpStartIdx", "last": "chirpEndIdx"}
CHIRP_EXTRAS = {
    "profile": "profileId", "start_offset": "startFreqVar", "slope_offset": "freqSlopeVar",
    "idle_offset": "idleTimeVar", "adc_start_offset": "adcStartTimeVar",
}  # fmt: skip
# The arguments of each call in a script, as far as they are needed, and how many of them tell calls apart.
LUA_CALLS = {
    "ChanNAdcConfig": ("tx0 tx1 tx2 rx0 rx1 rx2 rx3 bits format q_first", 0),
    "ProfileConfig": (
        "profile start_ghz idle_us adc_start_us ramp_us backoff0 backoff1 backoff2 phase0 phase1 phase2 "
        "slope_mhz_per_us tx_start_us samples ksps high_pass_1 high_pass_2 gain",
        1,
    ),
    "ChirpConfig": (
        "first last profile start_offset slope_offset idle_offset adc_start_offset tx0 tx1 tx2",
        2,
    ),
    "FrameConfig": ("first last _ loops period_ms", 0),
}
PART_NUMBERS = {boards.XWR14XX: 1443, boards.XWR16XX: 1642, boards.XWR18XX: 1843, boards.XWR68XX: 6843}
USUAL_GAIN_DB = 30


class StudioSetup(NamedTuple):
    commands: Commands
    lanes: int | None = None
    chip: Chip | None = None
    left_out: tuple[str, ...] = ()


def is_studio(text: str) -> bool:
    return bool(re.search(r'(?m)^[^%\n]*?(\bar1\.\w+ *\(|"mmWaveDevices"|<apiname_)', text))


def read_studio(text: str, board: Board | None) -> StudioSetup:
    try:
        if '"mmWaveDevices"' in text:
            setup = _from_json(json.loads(text))
        else:
            setup = _from_xml(text) if "<apiname_" in text else _from_lua(text, board)
        for profile in setup.commands["profileCfg"]:  # Studio puts the RF gain target in the higher bits
            profile |= {name: int(profile[name]) & 0xFF for name in ("high_pass_1", "high_pass_2")}
        return setup
    except InputError:
        raise
    except (
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        RecursionError,
        ElementTree.ParseError,
    ) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)[:100]
        raise InputError(
            f"is not a whole set-up of mmWave Studio: {cause}. Save it again once the profile, chirps and "
            "frame are set, or describe it in a TOML file."
        ) from None


def _number(value: Any) -> float:
    """Masks and gains are written as hexadecimal text."""
    number = float(int(value, 16) if str(value).lower().startswith("0x") else value)
    if not math.isfinite(number) or abs(number) > 1e12:
        raise ValueError(f"{value} is out of range")
    return number


def _picked(table: Mapping[str, Any], needed: Mapping[str, str], extras: Mapping[str, str]) -> Arguments:
    plain = {key.partition("_")[0]: value for key, value in table.items()}
    picked = {name: _number(plain[key]) for name, key in needed.items()}
    return picked | {
        name: _number(plain.get(key, USUAL_GAIN_DB * (name == "gain"))) for name, key in extras.items()
    }


def _mask(table: Mapping[str, Any], names: Sequence[str]) -> int:
    return sum(bool(_number(table.get(name, 0))) << bit for bit, name in enumerate(names))


def _numbered(pattern: str, count: int, start: int = 0) -> list[str]:
    return [pattern.format(number) for number in range(start, start + count)]


def _backoff(table: Mapping[str, Any], pattern: str) -> int:
    return sum(int(_number(table.get(name, 0))) << 8 * tx for tx, name in enumerate(_numbered(pattern, 3)))


def _commands(rx_mask: float, tx_mask: float, adc_format: Any, q_first: Any) -> Commands:
    commands = Commands()
    commands["channelCfg"] = [{"rx_mask": rx_mask, "tx_mask": tx_mask}]
    commands["adcCfg"] = [{"format": _number(adc_format) % 3}]  # 3 is real samples too
    commands["adcbufCfg"] = [] if q_first is None else [{"q_first": _number(q_first)}]
    return commands


def _from_json(document: Any) -> StudioSetup:
    if len(document["mmWaveDevices"]) != 1:
        raise ValueError(f"it has {len(document['mmWaveDevices'])} devices, and only one is supported")
    device = document["mmWaveDevices"][0]
    rf, capture = device["rfConfig"], device.get("rawDataCaptureConfig", {})
    commands = _commands(
        _number(rf["rlChanCfg_t"]["rxChannelEn"]),
        _number(rf["rlChanCfg_t"]["txChannelEn"]),
        rf.get("rlAdcOutCfg_t", {}).get("fmt", {}).get("b2AdcOutFmt", 1),
        capture.get("rlDevDataFmtCfg_t", {}).get("iqSwapSel"),
    )
    if not rf["rlProfiles"] or not rf["rlChirps"]:
        raise ValueError("its list of profiles or of chirps is empty")
    commands["profileCfg"] = [_picked(p["rlProfileCfg_t"], PROFILE, PROFILE_EXTRAS) for p in rf["rlProfiles"]]
    chirp = CHIRP | {"tx_mask": "txEnable"}
    commands["chirpCfg"] = [_picked(c["rlChirpCfg_t"], chirp, CHIRP_EXTRAS) for c in rf["rlChirps"]]
    frame = CHIRP | {"loops": "numLoops", "period_ms": "framePeriodicity"}
    commands["frameCfg"] = [_picked(rf["rlFrameCfg_t"], frame, {})]
    lanes = int(_number(capture.get("rlDevLaneEnable_t", {}).get("laneEn", 0))).bit_count()
    return StudioSetup(commands, lanes or None)


def _from_xml(text: str) -> StudioSetup:
    if "<!ENTITY" in text:
        raise ValueError("it defines entities")
    tables = {
        element.tag.removeprefix("apiname_"): {
            p.get("name", ""): p.get("value", "") for p in element.iter("param")
        }
        for element in ElementTree.fromstring(text.strip()).iter()
        if element.tag.startswith("apiname_")
    }
    channels, adc, profile, chirp = (tables[f"{name}_cfg"] for name in ("channel", "adc", "profile", "chirp"))
    enabled = _mask(channels, _numbered("tx{}En", 3))
    commands = _commands(
        _mask(channels, _numbered("rx{}En", 4)), enabled, adc.get("formatVal", 1), adc.get("IQSwap")
    )
    backoff = {"backoff": _backoff(profile, "tx{}OutPowerBackoffCode")}
    commands["profileCfg"] = [_picked(profile, PROFILE, PROFILE_EXTRAS) | backoff]
    names = {
        "first": "fchirpStartIdx",
        "last": "fchirpEndIdx",
        "loops": "loopCount",
        "period_ms": "periodicity",
    }
    commands["frameCfg"] = [frame := _picked(tables["frame_cfg"], names, {})]
    saved = _picked(chirp, CHIRP, CHIRP_EXTRAS) | {"tx_mask": _mask(chirp, _numbered("tx{}Enable", 3, 1))}
    # Studio saves only the chirp that it shows. The other turns must be those of the other transmitters.
    turns = range(int(frame["first"]), int(frame["last"]) + 1)[:512]
    missing = [turn for turn in turns if not saved["first"] <= turn <= saved["last"]]
    others = [1 << bit for bit in boards.bits(enabled & ~int(saved["tx_mask"]))]
    masks = others if len(others) == len(missing) else [int(saved["tx_mask"])] * len(missing)
    guessed = (
        saved | {"first": n, "last": n, "tx_mask": mask} for n, mask in zip(missing, masks, strict=True)
    )
    commands["chirpCfg"] = [saved, *guessed]
    is_known = not missing or len(missing) == len(others) == 1
    return StudioSetup(commands, left_out=() if is_known else ("a firing order that the .xml does not hold",))


def _from_lua(text: str, board: Board | None) -> StudioSetup:
    fixed = {"partId": PART_NUMBERS[board.chip]} if board and board.chip in PART_NUMBERS else {}
    found: dict[str, dict[tuple[float, ...], Arguments]] = {name: {} for name in LUA_CALLS}
    lanes = set()
    for call in calls_in(text, fixed):
        if call.name == "LVDSLaneConfig":
            lanes.add(sum(map(bool, call.arguments[1:5])))
        if call.name not in LUA_CALLS:
            continue
        names, key_length = LUA_CALLS[call.name][0].split(), LUA_CALLS[call.name][1]
        given = {
            name: v for name, v in zip(names, call.arguments, strict=False) if v is not None and name != "_"
        }
        if unknown := [name for name in names if name not in given and name != "_"]:
            raise InputError(
                f"mmWave Studio's script gives ar1.{call.name} its {unknown[0]} in a way that only "
                "running it would tell. Name the chip with --board, write the number there, or use "
                "Studio's .mmwave.json."
            )
        key = tuple(given.values())[:key_length]
        if not call.is_certain and found[call.name].get(key, given) != given:
            raise InputError(
                f"mmWave Studio's script calls ar1.{call.name} in several ways. Name the chip with --board, "
                "keep one of the calls in a copy, or use Studio's .mmwave.json."
            )
        found[call.name][key] = given
    if absent := [name for name, calls in found.items() if not calls]:
        raise KeyError(f"ar1.{absent[0]}")
    channels, tx = found["ChanNAdcConfig"][()], _numbered("tx{}", 3)
    masks = _mask(channels, _numbered("rx{}", 4)), _mask(channels, tx)
    commands = _commands(*masks, channels["format"], channels["q_first"])
    commands["profileCfg"] = [
        p | {"backoff": _backoff(p, "backoff{}")} for p in found["ProfileConfig"].values()
    ]
    commands["chirpCfg"] = [chirp | {"tx_mask": _mask(chirp, tx)} for chirp in found["ChirpConfig"].values()]
    commands["frameCfg"] = [found["FrameConfig"][()]]
    selected = re.findall(r"""(?m)^[ \t]*ar1\.SelectChipVersion\(["']\w*?(\d{4})""", text)
    chips = [chip for chip, number in PART_NUMBERS.items() if selected[-1:] == [str(number)]]
    return StudioSetup(commands, lanes.pop() if len(lanes) == 1 else None, chips[0] if chips else None)
