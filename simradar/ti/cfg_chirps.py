"""The chirps of a `.cfg` as one loop of equal chirps, which is what a `Radar` holds."""

from typing import NamedTuple

from simradar.errors import InputError
from simradar.ti.commands import NAMES, Arguments, Commands, Line, numbers_of

MAX_TURNS = 16
MAX_CHIRPS = 512  # in the chip's table
SWEEP = ("start_ghz", "slope_mhz_per_us", "samples", "ksps")
LOW_POWER_CLOCK_KHZ = 100_000
LOW_POWER_FRAME = ("chirps", "accumulated", "burst_us", "bursts", "period_ms", "frames")
BPM_PATTERN = 4


class Loop(NamedTuple):
    tx_masks: list[int]  # in firing order
    profile: Arguments  # its idle time makes the loop last as long as the file's
    loops: int
    period_ms: float
    left_out: list[str]


def loop_of(commands: Commands) -> Loop:
    frame, left_out = _frame(commands)
    if not 0 <= frame["first"] <= frame["last"] < MAX_CHIRPS:
        raise InputError(
            f"frameCfg names chirps {frame['first']:g} to {frame['last']:g}, not some of 0 to 511."
        )
    chirps = [_chirp(commands, index) for index in range(int(frame["first"]), int(frame["last"]) + 1)]
    first, repeats = chirps[0], 1
    if len(chirps) > MAX_TURNS:  # a long table usually spells out a short loop many times
        chirps = chirps[: next((n for n, c in enumerate(chirps) if not _sweeps_alike(c, first)), None)]
        turns = next((n for n in range(1, MAX_TURNS + 1) if chirps == chirps[:n] * (len(chirps) // n)), None)
        if turns is None:
            raise InputError(
                f"its frame is not a loop of up to {MAX_TURNS} chirps. Describe it in a TOML file."
            )
        if len(chirps) <= frame["last"] - frame["first"]:
            left_out.append("chirps of several profiles")
        chirps, repeats = chirps[:turns], len(chirps) // turns
    alike = [chirp for chirp in chirps if _sweeps_alike(chirp, first)]
    if any(chirp | {"tx_mask": 0, "profile": 0} != first | {"tx_mask": 0, "profile": 0} for chirp in chirps):
        left_out.append("chirps that differ within a loop")
        loop_us = sum(chirp["idle_us"] + chirp["ramp_us"] for chirp in chirps)
        first = first | {"idle_us": loop_us / len(alike) - first["ramp_us"]}
    elif any(first[name] for name in first if name.endswith("offset")):
        left_out.append("chirpCfg's offsets")
    masks = [int(chirp["tx_mask"]) for chirp in alike]
    return Loop(masks, first, int(frame["loops"]) * repeats, frame["period_ms"], left_out)


def _sweeps_alike(one: Arguments, other: Arguments) -> bool:
    return all(one[name] == other[name] for name in SWEEP)


def _frame(commands: Commands) -> tuple[Arguments, list[str]]:
    """Of an advanced frame, the first sub-frame, which comes round once in the time that all of them take."""
    mode = commands.last("dfeDataOutputMode").get("mode", 1 if commands["frameCfg"] else 3)
    if mode == 1 and commands["frameCfg"]:
        return commands.last("frameCfg"), []
    count = commands.last("advFrameCfg").get("subframes", 4)
    subframes = {line["subframe"]: line for line in commands["subFrameCfg"] if line["subframe"] < count}
    if mode != 3 or 0 not in subframes:
        raise InputError(
            "has no frames: it needs dfeDataOutputMode 1 with frameCfg, or 3 with subFrameCfg 0. "
            "Continuous waves (mode 2) are not supported."
        )
    first = subframes[0]
    frame = first | {
        "last": first["first"] + first["chirps"] - 1,
        "period_ms": sum(subframe["period_ms"] for subframe in subframes.values()),
    }
    is_plain = len(subframes) == first["bursts"] == first["burst_loops"] == 1
    return frame, [] if is_plain else ["advanced frames (advFrameCfg), of which the first burst is described"]


def _chirp(commands: Commands, index: int) -> Arguments:
    """Its profile, with its transmitters and its offsets in time added."""
    chirp = next((c for c in reversed(commands["chirpCfg"]) if c["first"] <= index <= c["last"]), None)
    if chirp is None:
        raise InputError(f"frameCfg uses chirp {index}, which no chirpCfg line defines.")
    profile = next((p for p in reversed(commands["profileCfg"]) if p["profile"] == chirp["profile"]), None)
    if profile is None:
        raise InputError(f"chirpCfg uses profile {chirp['profile']:g}, which no profileCfg line defines.")
    return profile | {
        "idle_us": profile["idle_us"] + chirp["idle_offset"],
        "adc_start_us": profile["adc_start_us"] + chirp["adc_start_offset"],
        **{name: chirp[name] for name in ("tx_mask", "start_offset", "slope_offset")},
    }


def low_power_loop(lines: list[Line], commands: Commands) -> Loop:
    """The IWRL6432 chirps in bursts. Its Doppler FFT runs over the bursts, or within the only one."""

    def arguments(command: str, names: tuple[str, ...] | list[str]) -> Arguments:
        line = next((line for line in reversed(lines) if line.command == command), None)
        if line is None or len(line.words) < len(names):
            raise InputError(f"the IWRL6432 needs a {command} line with {len(names)} numbers.")
        return dict(zip(names, numbers_of(line), strict=False))

    channels = arguments("channelCfg", ("rx_mask", "tx_mask"))
    frame = arguments("frameCfg", LOW_POWER_FRAME)
    chirp = arguments("chirpComnCfg", NAMES["chirpComnCfg"]) | arguments(
        "chirpTimingCfg", NAMES["chirpTimingCfg"]
    )
    if chirp["divider"] < 1 or channels["tx_mask"] not in (1, 2, 3):
        raise InputError("the IWRL6432 needs a rate divider of at least 1, and a Tx mask of 1, 2 or 3.")
    is_bpm = channels["tx_mask"] == 3 and chirp["mimo"] == BPM_PATTERN
    masks = [3 if is_bpm else mask for mask in (1, 2) if mask & int(channels["tx_mask"])]
    if frame["bursts"] > 1:
        loops, turn_us = frame["bursts"], frame["burst_us"] / len(masks)
    else:
        loops = frame["chirps"] // len(masks)
        turn_us = (chirp["idle_us"] + chirp["ramp_us"]) * max(1, frame["accumulated"])
    ksps = LOW_POWER_CLOCK_KHZ / chirp["divider"]
    profile = chirp | {
        "ksps": ksps,
        "adc_start_us": chirp["skipped_samples"] / ksps * 1e3,
        "idle_us": turn_us - chirp["ramp_us"],
        **{"backoff": 0, "gain": 30, "high_pass_1": 0, "high_pass_2": 0},
    }
    commands["channelCfg"], commands["adcCfg"], commands["bpmCfg"] = (
        [channels],
        [{"format": 0}],
        [{"on": is_bpm}],
    )
    return Loop(masks, profile, int(loops), frame["period_ms"], [])
