"""Does a simulated person look to this board as the real one did?"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from hil.checks.findings import Finding
from kinematics import ACTIVITIES
from simradar.data.recording import Recording
from simradar.errors import InputError
from simradar.radar import Radar
from simradar.sim2real.body_statistics import Values, body_statistics
from simradar.sim2real.calibration.layout import placement_of
from simradar.sim2real.compare import Comparison, compare
from simradar.synth.in_memory import simulate
from simradar.tracking.people import People, people_in

SUBJECTS = 6
SECONDS = 10.0
MAX_RATIO = 2.0
MAX_INTENSITY_GAP_DB = 6.0
POINTS = "points per frame"
# Each is compared as a ratio after adding this much, so that two small values count as alike.
FLOORS = {POINTS: 1.0, "spread (m)": 0.05, "RMS velocity (m/s)": 0.2}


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
            alike = [recording for recording in synthetic if recording.activity == activity]
            findings += _gaps(activity, *comparison.samples[activity], _points_of_each(alike))
        else:
            findings.append(Finding(activity, False, "a person was seen on one side only"))
    return findings, comparison


def _measures(samples: dict[str, Values]) -> dict[str, float]:
    spread_m = np.sqrt(sum(samples[name].var() for name in ("across_m", "along_m", "height_m")))
    values = samples["points_per_frame"].mean(), spread_m, np.sqrt(np.mean(samples["velocity_mps"] ** 2))
    return dict(zip(FLOORS, values, strict=True))


def _points_of_each(recordings: Sequence[Recording]) -> list[float]:
    each = (body_statistics(people).samples for people in people_in(recordings))
    return [float(samples["points_per_frame"].mean()) for samples in each if samples]


def _gaps(
    activity: str, real: dict[str, Values], synthetic: dict[str, Values], points: Sequence[float]
) -> Iterator[Finding]:
    """On the tracking firmware, one person can give four times the points of another. So this one
    is held to the span of the simulated people's `points`, and not to their mean."""
    board, simulated = _measures(real), _measures(synthetic)
    simulated[POINTS] = float(np.clip(board[POINTS], min(points), max(points)))
    shown = {name: f"{value:.2f}" for name, value in simulated.items()}
    shown[POINTS] = f"{min(points):.2f} to {max(points):.2f}"
    for name, floor in FLOORS.items():
        ratio = (board[name] + floor) / (simulated[name] + floor)
        detail = f"board {board[name]:.2f}, simulated {shown[name]}; within a factor of {MAX_RATIO:g}"
        yield Finding(f"{activity}, {name}", bool(1 / MAX_RATIO <= ratio <= MAX_RATIO), detail)
    if "intensity_db" in real:
        levels = [float(np.median(side["intensity_db"])) for side in (real, synthetic)]
        detail = f"board {levels[0]:.1f}, simulated {levels[1]:.1f}; within {MAX_INTENSITY_GAP_DB:g} dB"
        yield Finding(
            f"{activity}, intensity (dB)", abs(levels[0] - levels[1]) <= MAX_INTENSITY_GAP_DB, detail
        )
