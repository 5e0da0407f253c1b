"""`hil validate`: record a guided session, then check the link, the models and the simulator on it."""

import itertools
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
from hil.device.board import Board
from hil.device.calibration import as_simulated
from hil.device.recording import RecordingCutShort, record
from hil.device.stream import Arrival
from hil.emulator.scenes import STRANGER, is_simulated
from hil.errors import BoardError
from kinematics import ACTIVITIES
from simradar.data.recording import EMPTY
from simradar.errors import InputError
from simradar.files import exclusive
from simradar.learn.model import Model
from simradar.radar import Radar
from simradar.settings import unknown
from simradar.synth.floor_plan import is_overhead
from simradar.tracking.people import people_in

EMPTY_S = (5.0, 10.0)  # the least and the most
MAX_SECONDS = 600.0
EMULATED_WALKERS = 3

Step = tuple[str, str]  # activity and subject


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
    subjects: Sequence[str] = (),
    seconds: float = 20.0,
    out: str | Path | None = None,
    guide: Guide | None = None,
) -> Validation:
    """Every check runs, even after one fails. `out` gets report.html, results.json and recordings/.

    Without `radar`, the board runs the one that the first of `models` was trained for, or its preset.
    The first of `subjects` does every activity, and the others walk, for the identity models.
    """
    guide, started = guide or Guide(), datetime.now()
    radar = board.installed(choose_radar(board, radar, models, guide.say), height_m, tilt_deg)
    out = Path(out or f"validation/{started:%Y%m%d-%H%M%S}")
    if not 0 < seconds <= MAX_SECONDS:
        raise InputError(f"--seconds must be above 0 and at most {MAX_SECONDS:g}, not {seconds:g}.")
    with exclusive(out):
        make_room(out)
        activities = [activity for activity in dict.fromkeys(activities) if activity != EMPTY]
        chosen = choose_models(radar, models, activities, guide.say, guide.stage)
        known = sorted({*ACTIVITIES, *(c for m in chosen.values() if not m.tells_people for c in m.classes)})
        if strange := [activity for activity in activities if activity not in known]:
            raise InputError(f"{unknown('activity', strange[0], known)} `hil record` takes any label.")
        walkers = list(subjects) or _walkers(board, chosen, guide)
        for run, model in list(chosen.items()):
            if model.tells_people and not models and not set(walkers) & set(model.classes):
                guide.say(f"Leaving out {run}: it knows none of the walkers. Name them with --subject.")
                del chosen[run]
        # On the emulator a stranger does the activities, as the walkers may be in the training data.
        actor = STRANGER if board.firmware.emulated and not subjects else next(iter(walkers), "")
        steps = _steps(radar, chosen, activities, actor, walkers)
        steps = _possible(steps, board, are_named=bool(activities), guide=guide)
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


def _steps(
    radar: Radar, models: dict[str, Model], activities: Sequence[str], actor: str, walkers: list[str]
) -> list[Step]:
    if not activities:
        hidden = (EMPTY, "stand") if radar.detection.clutter_removal else (EMPTY,)
        classes = (model.classes for model in models.values() if not model.tells_people)
        activities = [name for name in itertools.chain(*classes) if name not in hidden]
    walks = [("walk", name) for name in walkers or [actor] if any(m.tells_people for m in models.values())]
    return list(dict.fromkeys([(EMPTY, actor), *((a, actor) for a in activities), *walks]))


def _possible(steps: list[Step], board: Board, are_named: bool, guide: Guide) -> list[Step]:
    """Without those that the emulator cannot act, which would be an empty room under another label."""
    possible = [step for step in steps if board.firmware.can_show(step[0])]
    if beyond := ", ".join(dict.fromkeys(step[0] for step in steps if step not in possible)):
        if are_named or len(possible) == 1:
            raise InputError(f"the emulator cannot act {beyond}. Use a board, or `hil emulate --replay`.")
        guide.say(f"Leaving out {beyond}, which the emulator cannot act.")
    return possible


def _record(
    board: Board, radar: Radar, steps: list[Step], seconds: float, out: Path, name: str, guide: Guide
) -> Session:
    session = Session()
    try:
        board.start(radar, **(radar.mount.model_dump() if radar.mount else {}))
        next(board.arrivals())  # before anyone is sent across the room
        for activity, subject in steps:
            length_s, run = sorted([seconds, *EMPTY_S])[1] if activity == EMPTY else seconds, list[Arrival]()
            label = "" if activity == EMPTY else subject
            guide.begin(activity, label, length_s)
            board.cue(activity, subject)
            try:
                with guide.stage("Recording") as progress:
                    path = record(
                        board, out, seconds=length_s, subject=label, activity=activity, session=name,
                        on_arrival=run.append, progress=progress,
                    )  # fmt: skip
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


def _check(board: Board, radar: Radar, models: dict[str, Model], session: Session, out: Path) -> Validation:
    empty, occupied = session.paths[:1], session.paths[1:]
    everyone = list(people_in(occupied, empty))
    link = [Finding("board", False, session.failure)] if session.failure else []
    link += check_link(radar, session.runs, board.firmware.speed)
    link.append(check_velocity_step(radar, [people.person for people in everyone if people.person]))
    simulator, comparison = check_simulator(radar, everyone, empty)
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
