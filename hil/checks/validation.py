"""`hil validate`: record a guided session, then check the link, the models and the simulator on it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from hil.checks.findings import Finding
from hil.checks.guide import Guide
from hil.checks.link import Run, check_link, check_velocity_step
from hil.checks.model_choice import choose_models, choose_radar
from hil.checks.models import check_model
from hil.checks.results import Validation, make_room
from hil.checks.simulator import check_simulator
from hil.checks.steps import Step, chosen_activities, possible, steps_for
from hil.device.board import Board
from hil.device.calibration import as_simulated
from hil.device.recording import RecordingCutShort, record
from hil.device.stream import Arrival
from hil.emulator.routine import timeline
from hil.emulator.scenes import STRANGER, is_simulated
from hil.errors import BoardError
from kinematics import EVENTS
from simradar.data.recording import EMPTY
from simradar.errors import InputError
from simradar.files import exclusive
from simradar.learn.model import Model
from simradar.radar import Radar
from simradar.synth.floor_plan import is_overhead
from simradar.tracking.people import people_in

EMPTY_S = (5.0, 10.0)  # the least and the most
MAX_SECONDS = 600.0
EMULATED_WALKERS = 3


@dataclass
class Session:
    """What was recorded. Each path has its packets at the same index of `runs`."""

    paths: list[Path] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    failure: str = ""


def validate(
    board: Board,
    radar: str | Path | Radar | None = None,
    models: Sequence[str | Path] = (),
    *,
    height_m: float | None = None,
    tilt_deg: float | None = None,
    activities: Sequence[str] = (),
    falls: bool = False,
    subjects: Sequence[str] = (),
    seconds: float = 20.0,
    out: str | Path | None = None,
    guide: Guide | None = None,
) -> Validation:
    """Every check runs, even after one fails. `out` gets report.html, results.json and recordings/.

    Without `radar`, the board runs the one that the first of `models` was trained for, or its preset.
    The first of `subjects` does every activity, and the others walk, for the identity models.
    Nobody is asked to fall unless `falls` is set, or `activities` names a fall.
    """
    guide, started = guide or Guide(), datetime.now()
    radar = board.installed(choose_radar(board, radar, models, guide.say), height_m, tilt_deg)
    out = Path(out or f"validation/{started:%Y%m%d-%H%M%S}")
    if not 0 < seconds <= MAX_SECONDS:
        raise InputError(f"--seconds must be above 0 and at most {MAX_SECONDS:g}, not {seconds:g}.")
    with exclusive(out):
        make_room(out)
        chosen = choose_models(radar, models, falls or not set(EVENTS).isdisjoint(activities), guide.say)
        asked = chosen_activities(chosen.values(), radar, activities, falls, guide)
        walkers = list(subjects) or _walkers(board, chosen, guide)
        for run, model in list(chosen.items()):
            if model.tells_people and not models and not set(walkers) & set(model.classes):
                guide.say(f"Leaving out {run}: it knows none of the walkers. Name them with --subject.")
                del chosen[run]
        # On the emulator a stranger does the activities, as the walkers may be in the training data.
        actor = STRANGER if board.firmware.emulated and not subjects else next(iter(walkers), "")
        steps = steps_for(chosen.values(), asked, actor, walkers)
        steps = possible(steps, board, are_named=bool(activities) or falls, guide=guide)
        if is_overhead(radar):
            guide.say("The radar looks down: go to and fro under it, 2 m each way, and exercise 1 m from it.")
        session = _record(
            board, radar, steps, seconds, out / "recordings", f"{started:%Y-%m-%d_%H%M%S}", guide
        )
        guide.say("\nChecking the recordings.")
        validation = _check(board, as_simulated(radar), chosen, session, out)
        validation.write()
    return validation


def _walkers(board: Board, models: dict[str, Model], guide: Guide) -> list[str]:
    known = list(dict.fromkeys(c for model in models.values() if model.tells_people for c in model.classes))
    if board.firmware.emulated:
        return [name for name in known if is_simulated(name)][:EMULATED_WALKERS]
    return guide.who_walks(known) if known else []


def _record(
    board: Board, radar: Radar, steps: list[Step], seconds: float, out: Path, name: str, guide: Guide
) -> Session:
    session = Session()
    try:
        board.start(radar, **(radar.mount.model_dump() if radar.mount else {}))
        next(board.arrivals())  # before anyone is sent across the room
        for step in steps:
            run = list[Arrival]()
            try:
                path = _take(board, step, seconds, out, name, guide, run)
            except RecordingCutShort as error:
                path, session.failure = error.path, str(error)
            guide.end()
            session.paths.append(path)
            session.runs.append(run)
            if session.failure:
                break
        board.stop()
    except BoardError as error:
        session.failure = session.failure or str(error)
    return session


def _take(
    board: Board, step: Step, seconds: float, out: Path, session: str, guide: Guide, run: list[Arrival]
) -> Path:
    """One recording, whose packets go into `run`. An event is cued when the recording reaches its time."""
    activity, subject = step.activity, "" if step.activity == EMPTY else step.subject
    script = timeline(activity) if step.is_event else None
    if script:
        seconds, cue_s = script.seconds, script.changes_s[0]
        guide.prepare(activity, subject, cue_s)
    else:
        seconds, cue_s = sorted([seconds, *EMPTY_S])[1] if activity == EMPTY else seconds, math.inf
        guide.begin(activity, subject, seconds)

    def arrived(arrival: Arrival) -> None:
        nonlocal cue_s
        run.append(arrival)
        if arrival.place - run[0].place >= cue_s * board.radar.frame_rate_hz:
            cue_s = math.inf
            guide.now(activity)

    board.cue(activity, step.subject)
    with guide.stage("Recording") as progress:
        return record(
            board, out, seconds=seconds, subject=subject, activity=activity, session=session, script=script,
            on_arrival=arrived, progress=progress,
        )  # fmt: skip


def _check(board: Board, radar: Radar, models: dict[str, Model], session: Session, out: Path) -> Validation:
    empty, occupied = session.paths[:1], session.paths[1:]
    everyone = list(people_in(occupied, empty))
    link = [Finding("board", False, session.failure)] if session.failure else []
    link += check_link(radar, session.runs, board.firmware.speed)
    link.append(check_velocity_step(radar, [people.person for people in everyone if people.person]))
    lasting = [people for people in everyone if people.recording.person_activity is None]
    simulator, comparison = check_simulator(radar, lasting, empty)
    return Validation(
        folder=out,
        radar=radar,
        firmware=board.firmware,
        link=link,
        models={
            run: (m, check_model(m, radar, session.paths, session.runs[1:])) for run, m in models.items()
        },
        simulator=simulator or [Finding("comparison", False, "no activity was recorded")],
        comparison=comparison,
        recordings=session.paths,
    )
