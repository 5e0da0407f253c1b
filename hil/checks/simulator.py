"""Does a simulated person look to this board as the real one did?"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from hil.checks.findings import Finding
from kinematics import ACTIVITIES
from simradar.data.recording import Recording
from simradar.errors import InputError
from simradar.radar import Radar
from simradar.sim2real.body_statistics import Values
from simradar.sim2real.calibration.layout import placement_of
from simradar.sim2real.compare import Comparison, compare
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
            tracks, travels = [p.person for p in found if p.person], ACTIVITIES[activity].travels
            placement = placement_of(tracks if travels else [], [] if travels else tracks, radar)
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
