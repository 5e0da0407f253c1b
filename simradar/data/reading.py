"""One reading for all the tables of an import: settled by their evidence, or given by the user."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from simradar.data.evidence import MAX_DB, MAX_RANGE_M, Evidence
from simradar.data.options import ImportOptions, Note
from simradar.data.point_tables import AMPLITUDE, LENGTHS_M, SPEEDS_MPS, PointTable
from simradar.errors import InputError
from simradar.settings import Frozen

MIN_POINTS = 50
MIN_SIGN_PASSES, MIN_SCALE_PASSES = 4, 12
AGREEMENT = 0.85
# Doppler over range rate. Swinging limbs, coarse bins and a changing aspect move it this far from 1.
RIGHT_RATIO = (0.58, 1.75)
MAX_BODY_MPS = 15
MIN_RANGE_M = 0.15
LINEAR_TAIL = 5.0  # amplitudes have a long tail, and decibels none
NAME_UNIT = "Say in what: --velocity-unit m/s, cm/s, mm/s or km/h, or the m/s of one Doppler bin"


class Reading(Frozen):
    """How a table's numbers become the recording's. A unit in a column's name comes before it."""

    unit: str = "m"
    forward: str = "y"
    velocity_unit_mps: float = 1.0
    positive: str = "receding"
    intensity: dict[str, str] = {}  # noqa: RUF012 (pydantic copies it). By the column's plain name

    def differences(self, other: Reading) -> str:
        """The other's sign and scale, as flags, where they differ. One table alone may not show these."""
        flags = {f"--positive {other.positive}"} if other.positive != self.positive else set()
        flags |= {
            f"--intensity {kind}"
            for name, kind in other.intensity.items()
            if self.intensity.get(name, kind) != kind
        }
        return " ".join(sorted(flags))

    def applied(self, table: PointTable) -> tuple[NDArray[np.float32], Literal["peak_db", "snr_db"]]:
        """The points in the radar's frame and units, and what their intensity is."""
        length_m = 1 if table.in_metres else LENGTHS_M[self.unit]
        speed_mps = (1 if table.in_mps else self.velocity_unit_mps) * (
            -1 if self.positive == "approaching" else 1
        )
        x, y, z, velocity, level = table.points.T
        x, y, z = {"y": (x, y, z), "x": (-y, x, z), "z": (x, z, y)}[self.forward]
        kind = self.intensity[table.names.get("intensity", "")]
        if kind in ("peak", "power"):
            # Zero has no level in dB. It takes one count, or the weakest value where that is less.
            floor = level.min(where=level > 0, initial=1)
            level = (20 if kind == "peak" else 10) * np.log10(np.maximum(level, floor))
        elif kind == "snr_tenths":
            level = level / 10
        columns = [x * length_m, y * length_m, z * length_m, velocity * speed_mps, level]
        return np.stack(columns, axis=1, dtype=np.float32), "snr_db" if kind.startswith("snr") else "peak_db"


def settle(
    tables: Sequence[Evidence], options: ImportOptions, earlier: Reading | None, note: Note
) -> Reading:
    """`earlier` is how these files were read among others, and stands where they alone show nothing."""
    unit = _unit(tables, options, earlier, note)
    tables = [table for table in tables if _fits_unit(table, unit)] or tables
    velocity_unit_mps = _velocity_unit_mps(tables, options, earlier, note)
    names = sorted({table.intensity_name for table in tables})
    return Reading(
        unit=unit,
        forward=_forward(tables, options, note),
        velocity_unit_mps=velocity_unit_mps,
        positive=_positive(tables, velocity_unit_mps, options, earlier, note),
        intensity={
            name: _intensity([t for t in tables if t.intensity_name == name], options, earlier, note)
            for name in names
        },
    )


def check_fit(table: Evidence, reading: Reading, options: ImportOptions) -> None:
    """Refuse a table that plainly needs another reading than the rest. What a flag says, stands."""
    passes = _passes_mps([table], reading.velocity_unit_mps)
    speed_mps = table.high_speed * (1 if table.in_mps else reading.velocity_unit_mps)
    ratio = _ratio(passes)
    cause = None
    if table.intensity_name not in reading.intensity or not (options.unit or _fits_unit(table, reading.unit)):
        cause = f"its positions are not in {reading.unit} (--unit)"
    elif not options.forward and _axis_doubt([table], "y"):
        cause = "y does not point out of its antenna (--forward)"
    elif not (options.velocity_unit or table.in_mps) and (
        speed_mps > MAX_BODY_MPS or _unit_is_off(passes, ratio)
    ):
        cause = "its velocity has another unit (--velocity-unit)"
    elif not options.positive and _is_unsigned([table], passes):
        cause = "its velocity has no sign (--columns velocity=NAME)"
    elif not options.positive and _shown_sign(passes, MIN_SCALE_PASSES) not in (None, reading.positive):
        cause = f"its positive velocity is not {reading.positive} (--positive)"
    if cause:
        raise InputError(
            f"unlike the other tables, {cause}. One import has one reading, so import it by itself"
        )


def _unit_is_off(passes: NDArray[np.float64], ratio: float) -> bool:
    return len(passes) >= MIN_SCALE_PASSES and not 1 / 2.5 < ratio < 2.5 and not _wraps(passes)


def _unit(tables: Sequence[Evidence], options: ImportOptions, earlier: Reading | None, note: Note) -> str:
    unnamed = sorted((table for table in tables if not table.in_metres), key=lambda t: t.typical_range)
    if not unnamed:
        return options.unit or "m"
    typical = unnamed[(len(unnamed) - 1) // 2]
    if options.unit:
        if not _fits_unit(typical, options.unit):
            far_m = typical.typical_range * LENGTHS_M[options.unit]
            note(f"with --unit {options.unit}, which is used, a typical point is {far_m:.3g} m away")
        return options.unit
    if typical.unit != "m":
        # Only in the right unit does a body hold together and move at a person's speed.
        walked = sum(len(table.passes) for table in unnamed if table.unit == typical.unit) >= MIN_SIGN_PASSES
        if not walked and not (earlier and earlier.unit == typical.unit):
            raise InputError(
                f"a typical point is {typical.typical_range:.0f} away. Say in what: --unit m, cm or mm"
            )
        note(f"positions are read as --unit {typical.unit}, in which people move at a person's speed")
    return typical.unit


def _fits_unit(table: Evidence, unit: str) -> bool:
    range_m = table.typical_range * LENGTHS_M[unit]
    return table.in_metres or (MIN_RANGE_M * (unit != "m") <= range_m <= MAX_RANGE_M)


def _forward(tables: Sequence[Evidence], options: ImportOptions, note: Note) -> str:
    """Points can show that y is not forward, but not which way is left, so another axis is never assumed."""
    forward = options.forward or "y"
    if doubt := _axis_doubt(tables, forward):
        if not options.forward:
            raise InputError(
                f"{doubt}. Say which axis points out of the antenna: --forward x (y is then left), "
                "--forward z (y is then up) or --forward y. For other axes, swap the names with --columns"
            )
        note(f"--forward {forward} is used, but {doubt}")
    return forward


def _axis_doubt(tables: Sequence[Evidence], forward: str) -> str | None:
    if sum(table.points for table in tables) < MIN_POINTS:
        return None
    behind = np.median([table.behind for table in tables], axis=0)
    alignment = np.median([table.alignment for table in tables], axis=0)
    own, best = "xyz".index(forward), int(alignment.argmax())
    if best != own and behind[best] < 0.02 and (behind[own] > 0.1 or alignment[own] < 0.35):
        return f"the points lie along {'xyz'[best]}, and beside or behind a radar that faces along {forward}"
    return f"{behind[own]:.0%} of the points would be behind the radar" if behind[own] > 0.9 else None


def _passes_mps(tables: Sequence[Evidence], unit_mps: float) -> NDArray[np.float64]:
    scaled = (t.passes if t.in_mps else t.passes * [1, unit_mps, unit_mps] for t in tables)
    return np.concatenate([np.empty((0, 3)), *scaled])


def _ratio(passes: NDArray[np.float64]) -> float:
    return float(np.sort(abs(passes[:, 1] / passes[:, 0]))[len(passes) // 2]) if len(passes) else 1.0


def _wraps(passes: NDArray[np.float64]) -> bool:
    return bool(np.isfinite(passes[:, 2]).sum() > len(passes) / 2)


def _velocity_unit_mps(
    tables: Sequence[Evidence], options: ImportOptions, earlier: Reading | None, note: Note
) -> float:
    given = options.velocity_unit
    unnamed = [table for table in tables if not table.in_mps]
    if given == "bin":
        unit_mps = options.needed_radar("--velocity-unit bin needs the size of a bin").velocity_bin_mps
    elif given:
        unit_mps = SPEEDS_MPS[given] if isinstance(given, str) else given
    else:
        unit_mps = _shown_unit_mps(unnamed, options, earlier, note) if unnamed else 1.0

    passes = _passes_mps(tables, unit_mps)
    ratio = _ratio(passes)
    if len(passes) >= MIN_SCALE_PASSES and (
        ratio > RIGHT_RATIO[1] or (ratio < RIGHT_RATIO[0] and not _wraps(passes))
    ):
        fault = f"the velocities are {ratio:.2g} times the speed at which people's range changes"
        unit_is_known = given or not unnamed
        # A ratio this near 1 fits no other unit, so it speaks against the frame rate that the user gave.
        rate_is_blamed = options.frame_rate_hz and (unit_is_known or 0.3 < ratio < 3.3)
        opposed = not options.positive and _shown_sign(passes) == "approaching"
        if not given and (opposed or not rate_is_blamed):
            raise InputError(
                f"{fault}. Either the frame rate is wrong (--frame-rate HZ), or Doppler wraps, or it has "
                f"another unit. {NAME_UNIT}"
            )
        note(f"{fault}. The flags are used; check --frame-rate and --velocity-unit")
    return unit_mps


def _shown_unit_mps(
    tables: Sequence[Evidence], options: ImportOptions, earlier: Reading | None, note: Note
) -> float:
    passes = _passes_mps(tables, 1)
    ratio, walked = _ratio(passes), len(passes) >= MIN_SIGN_PASSES
    speeds = sorted(table.high_speed for table in tables if table.moving) or [0]
    high_speed = speeds[(len(speeds) - 1) // 2]
    in_bins = (
        all(table.whole_speeds for table in tables)
        and max(table.speed_levels + table.signed for table in tables) >= 3
        and sum(table.moving for table in tables) >= 2 * MIN_POINTS
    )
    units_mps = {name: SPEEDS_MPS[name] for name in ("cm/s", "mm/s")}
    if in_bins and options.radar:
        units_mps = {"bin": options.radar.velocity_bin_mps} | units_mps
    for name, unit_mps in units_mps.items() if walked else ():
        if RIGHT_RATIO[0] < ratio * unit_mps < RIGHT_RATIO[1]:
            note(f"velocity is read as --velocity-unit {name}, in which it matches people's change of range")
            return unit_mps
    # Too low a frame rate gives this ratio too, but then people seem to creep.
    in_kmh = walked and not in_bins and 2.9 < ratio < 4.8 and high_speed > 3
    if in_kmh and len(passes) >= MIN_SCALE_PASSES and np.median(abs(passes[:, 1])) > 2.2:
        note("velocity is read as --velocity-unit km/h, in which it matches people's change of range")
        return SPEEDS_MPS["km/h"]
    if earlier and earlier.velocity_unit_mps != 1 and len(passes) < MIN_SCALE_PASSES:
        note("velocity keeps the unit that the earlier import found")
        return earlier.velocity_unit_mps
    if high_speed > MAX_BODY_MPS or in_kmh:
        raise InputError(f"velocities reach {high_speed:g}, faster than these people move. {NAME_UNIT}")
    if in_bins and not (walked and 0.85 < ratio < 1.15):
        raise InputError(f"the velocities are whole numbers, as Doppler bins are. {NAME_UNIT}")
    return 1.0


def _shown_sign(passes: NDArray[np.float64], least: int = MIN_SIGN_PASSES) -> str | None:
    rate, doppler, top = passes.T
    misses = np.abs([doppler - rate, doppler + rate])
    wraps = np.isfinite(top)
    misses[:, wraps] = np.abs((misses[:, wraps] + top[wraps]) % (2 * top[wraps]) - top[wraps])
    # Near the speed at which Doppler wraps, both signs fit.
    telling = ~wraps | (abs(misses[0] - misses[1]) > 0.6 * top)
    receding = (misses[0] < misses[1])[telling]
    if len(receding) < least or 1 - AGREEMENT < receding.mean() < AGREEMENT:
        return None
    best = 0 if receding.mean() > 0.5 else 1
    if _wraps(passes) and np.median((misses[best] / top)[telling & wraps].tolist() or [0]) > 0.3:
        return None  # neither sign fits, as when the frame rate is wrong too
    return ("receding", "approaching")[best]


def _is_unsigned(tables: Sequence[Evidence], passes: NDArray[np.float64]) -> bool:
    if any(table.signed for table in tables):
        return False
    varied = max(table.speed_levels for table in tables) >= 3
    approached, receded = ((way * passes[:, 0] > 0).sum() >= MIN_SIGN_PASSES for way in (-1, 1))
    named = all("speed" in table.velocity_name for table in tables)
    many = sum(table.moving for table in tables) >= (2 if named else 40) * MIN_POINTS
    return bool((approached and (receded or varied or named)) or (varied and many and not receded))


def _positive(
    tables: Sequence[Evidence], unit_mps: float, options: ImportOptions, earlier: Reading | None, note: Note
) -> str:
    passes = _passes_mps(tables, unit_mps)
    shown = _shown_sign(passes)
    if _is_unsigned(tables, passes):
        fault = (
            "the velocity is never negative, so it is a speed that does not tell approaching from receding"
        )
        if not options.positive:
            raise InputError(
                f"{fault}. Name a signed column with --columns velocity=NAME, or keep this one with "
                "--positive receding or approaching"
            )
        note(fault)
    if options.positive:
        if shown not in (None, options.positive):
            note(f"--positive {options.positive} is used, but people's change of range shows {shown}")
        return options.positive
    if shown == "approaching":
        note("Doppler opposes people's change of range, so it is read as --positive approaching")
    elif shown is None and earlier and earlier.positive == "approaching":
        note("velocity is read as --positive approaching, which the earlier import found")
        return earlier.positive
    elif shown is None and sum(table.moving for table in tables) >= 2 * MIN_POINTS:
        note(
            "nobody walks far enough to show Doppler's sign, so positive is taken as receding; "
            "--positive sets it"
            + ". The velocity is never negative, so check that it is not a speed"
            * (not any(t.signed for t in tables))
        )
    return shown or "receding"


def _intensity(
    tables: Sequence[Evidence], options: ImportOptions, earlier: Reading | None, note: Note
) -> str:
    name, points = tables[0].intensity_name, sum(table.points for table in tables)
    lowest, highest = min(table.lowest for table in tables), max(table.highest for table in tables)
    too_high = sum(table.over_max_db for table in tables) > points / 1000
    long_tail = points >= 4 * MIN_POINTS and np.median([table.tail for table in tables]) > LINEAR_TAIL
    in_db = lowest < 0 or bool(re.search("db(m|sm)?$", name))
    if not name:
        return "peak_db"
    if options.intensity:
        if options.intensity in ("peak", "power") and in_db:
            note(f"--intensity {options.intensity} is used, but '{name}' is negative or named as dB")
        elif options.intensity.endswith("_db") and too_high:
            note(f"--intensity {options.intensity} is used, but values up to {highest:g} cannot be dB")
        return options.intensity
    plain, scaled = (
        ("snr_db", "snr_tenths")
        if "snr" in name
        else ("peak_db", "power" if re.search("power|rcs", name) else "peak")
    )
    if in_db:
        return plain
    if re.fullmatch(AMPLITUDE, name):
        return "peak"
    if too_high:
        cause = f"values over {MAX_DB}"
    elif plain == "peak_db" and (long_tail or (lowest < highest <= 1)):
        cause = "a few values far above the rest" if long_tail else "no value over 1"
    elif earlier and earlier.intensity.get(name) == scaled:
        cause = "been read so by the earlier import"
    else:
        return plain
    note(f"'{name}' is not in dB, and is read as --intensity {scaled}: it has {cause}")
    return scaled
