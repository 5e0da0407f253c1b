"""Does a simulated person look to this board as the real one did?"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hil.checks.findings import Finding
from kinematics import ACTIVITIES
from simradar.data.recording import Recording
from simradar.errors import InputError
from simradar.radar import Radar
from simradar.sim2real.body_statistics import Values
from simradar.sim2real.compare import Comparison, compare
from simradar.synth.floor_plan import reach_m
from simradar.synth.simulation import simulate
from simradar.tracking.people import People

SUBJECTS = 6
SECONDS = 10.0
MAX_RATIO = 2.0
MAX_INTENSITY_GAP_DB = 6.0
# Each is compared as a ratio after adding this much, so that two small values count as alike.
FLOORS = {"points per frame": 1.0, "spread (m)": 0.05, "RMS velocity (m/s)": 0.2}


def check_simulator(
    radar: Radar, everyone: Sequence[People], empty: Sequence[Path]
) -> tuple[list[Finding], Comparison | None]:
    """Simulate each activity at the distances where it was done, and compare the bodies' points."""
    findings, real, synthetic = [], list[Recording](), list[Recording]()
    for activity in dict.fromkeys(people.recording.activity for people in everyone):
        found = [people for people in everyone if people.recording.activity == activity and people.person]
        if activity not in ACTIVITIES:
            findings.append(Finding(activity, None, "the simulator has no such activity"))
        elif not found:
            findings.append(Finding(activity, False, "nobody was seen, so there is nothing to compare"))
        else:
            real += [people.recording for people in found]
            placement = _placement(radar, found, ACTIVITIES[activity].travels)
            synthetic += [
                simulate(radar, activity, subject, seconds=SECONDS, placement=placement)
                for subject in range(SUBJECTS)
            ]
    if not real:
        return findings, None
    try:
        comparison = compare(real, synthetic, empty)
    except InputError as error:
        return [*findings, Finding("comparison", False, str(error))], None
    for activity in dict.fromkeys(recording.activity for recording in real):
        if activity in comparison.samples:
            findings += _gaps(activity, *comparison.samples[activity])
        else:
            findings.append(Finding(activity, False, "a person was seen on one side only"))
    return findings, comparison


def _placement(radar: Radar, found: Sequence[People], travels: bool) -> dict[str, Any]:
    """Where the person was, grown to the least space that the activity needs."""
    tracks = [people.person for people in found if people.person]
    x_m, y_m, _ = np.concatenate([track.centre_m[track.point_counts > 0] for track in tracks]).T
    near_m, far_m = np.quantile(np.hypot(x_m, y_m), [0.02, 0.98]).tolist()
    length_m = 2.0 if travels else 0.6
    grow_m = max(0.25, (length_m - (far_m - near_m)) / 2)  # people turn short of the edge
    far_m = min(max(far_m + grow_m, 0.5 + length_m), reach_m(radar) - 0.1)
    return {
        "range_m": (max(0.5, min(near_m - grow_m, far_m - length_m)), far_m),
        "azimuth_deg": float(np.clip(np.degrees(np.quantile(np.arctan2(abs(x_m), y_m), 0.9)), 10, 60)),
        "route": "straight",
        "facing_deg": 30,
    }


def _measures(samples: dict[str, Values]) -> dict[str, float]:
    spread_m = np.sqrt(sum(samples[name].var() for name in ("across_m", "along_m", "height_m")))
    values = samples["points_per_frame"].mean(), spread_m, np.sqrt(np.mean(samples["velocity_mps"] ** 2))
    return dict(zip(FLOORS, values, strict=True))


def _gaps(activity: str, real: dict[str, Values], synthetic: dict[str, Values]) -> Iterator[Finding]:
    board, simulated = _measures(real), _measures(synthetic)
    for name, floor in FLOORS.items():
        ratio = (board[name] + floor) / (simulated[name] + floor)
        detail = f"board {board[name]:.2f}, simulated {simulated[name]:.2f}; within a factor of {MAX_RATIO:g}"
        yield Finding(f"{activity}, {name}", bool(1 / MAX_RATIO <= ratio <= MAX_RATIO), detail)
    if "intensity_db" in real:
        levels = [float(np.median(side["intensity_db"])) for side in (real, synthetic)]
        detail = f"board {levels[0]:.1f}, simulated {levels[1]:.1f}; within {MAX_INTENSITY_GAP_DB:g} dB"
        yield Finding(
            f"{activity}, intensity (dB)", abs(levels[0] - levels[1]) <= MAX_INTENSITY_GAP_DB, detail
        )
