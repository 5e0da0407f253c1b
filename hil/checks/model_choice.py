"""Which models to check: the ones named, else the latest that suit, else the ready-made one."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from hil.device.board import Board
from hil.device.radar_choice import runnable_cfg
from simradar.errors import InputError
from simradar.learn.enrolment.gallery import Gallery
from simradar.learn.fitting.runs import latest_runs
from simradar.learn.model import READY_ACTIVITY, Model
from simradar.radar import Radar


def choose_models(
    radar: Radar,
    named: Sequence[str | Path] = (),
    events: bool = False,
    say: Callable[[str], None] = lambda _: None,
) -> dict[str, Model]:
    """By run folder. If `events` are wanted, a model of activities suits only if it has some."""
    if named:
        return {str(run): _named(run, radar, say) for run in named}
    models = _latest(radar, events, say)
    for run, model in models.items():
        say(f"Using {run}, the latest {model.card.network} model of {model.task} for radar '{radar.name}'.")
    if all(model.tells_people for model in models.values()):
        say(f"Using {READY_ACTIVITY}, as no model of activities in runs/ suits radar '{radar.name}'.")
        models[READY_ACTIVITY] = _named(READY_ACTIVITY, radar, say)
    return models


def _named(run: str | Path, radar: Radar, say: Callable[[str], None]) -> Model:
    model = Model.load(run)
    if reason := model.preprocessing.mismatch(["points"], radar.frame_rate_hz):
        raise InputError(f"{run}: {reason}. Use a model trained on this radar's points.")
    if other := trained_elsewhere(model, radar):
        say(f"{run}: {other}.")
    return model


def radar_for(named: Sequence[str | Path], check: Callable[[Radar], object] = runnable_cfg) -> Radar | None:
    """What the first of these models was trained for, if `check` finds that a board can run that."""
    if named and (radar := Model.load(named[0]).card.radar):
        with suppress(InputError):
            check(radar)
            return radar
    return None


def choose_radar(
    board: Board, given: str | Path | Radar | None, named: Sequence[str | Path], say: Callable[[str], None]
) -> Radar:
    """The user's, else the first model's, else the board's preset."""
    if given is None and (radar := radar_for(named, board.radar_for)):
        say(f"Using radar '{radar.name}', as {named[0]} was trained.")
        return radar.changed(mount=None)  # where a model was trained says nothing of where this board stands
    return board.radar_for(given, say)


def trained_elsewhere(model: Model, radar: Radar) -> str:
    """Empty if the model has met this radar."""
    if not model.card.radars or radar.name in model.card.radars:
        return ""
    names = ", ".join(f"'{name}'" for name in model.card.radars)
    return f"trained for {names}, while the board runs '{radar.name}'; --radar chooses the board's settings"


def without_invented_people(models: dict[str, Model], say: Callable[[str], None]) -> dict[str, Model]:
    """An identity model that knows only simulated people would give their names to real ones."""
    kept = {}
    for run, model in models.items():
        if model.tells_people and model.card.sources == ("synthetic",) and not Gallery.load(model).people:
            say(f"Leaving out {run}: it knows only simulated people. `simradar enroll` adds real ones.")
        else:
            kept[run] = model
    return kept


def _latest(radar: Radar, events: bool, say: Callable[[str], None]) -> dict[str, Model]:
    """One for each task and network."""
    latest: dict[tuple[str, str], tuple[str, Model]] = {}
    for run in latest_runs():
        try:
            model = Model.load(run)
        except InputError as error:
            say(f"Passed over: {error}")
            continue
        fits = radar.name in model.card.radars and not model.preprocessing.mismatch(
            ["points"], radar.frame_rate_hz
        )
        if fits and (model.tells_people or model.card.events or not events):
            latest.setdefault((model.task, model.card.network), (str(run), model))
    return dict(latest.values())
