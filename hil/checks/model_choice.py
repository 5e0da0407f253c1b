"""Which models to check: the ones named, else the latest that suit, else one trained on simulation."""

import hashlib
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

import simradar
from hil.device.board import Board
from hil.device.calibration import as_simulated
from hil.device.radar_choice import runnable_cfg
from hil.emulator.routine import as_asked
from simradar.errors import InputError
from simradar.learn.enrolment.gallery import Gallery
from simradar.learn.fitting.runs import latest_runs
from simradar.learn.model import MODEL_FILE, Model
from simradar.learn.train import train
from simradar.progress import Stages, quietly
from simradar.radar import Radar
from simradar.synth.generation import generate
from simradar.synth.plan import DEFAULT_ACTIVITIES
from simradar.synth.recipe import Recipe

GAITS = DEFAULT_ACTIVITIES["points"]
FIRST_MODEL = {
    "subjects": 24,
    "recordings": 1,
    "seconds": 10,
    "variation": {"height_m": (-0.15, 0.15), "tilt_deg": (-4, 4)},
}


def choose_models(
    radar: Radar,
    named: Sequence[str | Path] = (),
    activities: Sequence[str] = (),
    say: Callable[[str], None] = lambda _: None,
    stages: Stages = quietly,
) -> dict[str, Model]:
    """By run folder."""
    if named:
        models = {str(run): Model.load(run) for run in named}
        for run, model in models.items():
            if reason := model.preprocessing.mismatch(["points"], radar.frame_rate_hz):
                raise InputError(f"{run}: {reason}. Use a model trained on this radar's points.")
            if other := trained_elsewhere(model, radar):
                say(f"{run}: {other}.")
        return models
    models = _latest(radar, say)
    for run, model in models.items():
        say(f"Using {run}, the latest {model.card.network} model of {model.task} for radar '{radar.name}'.")
    if all(model.tells_people for model in models.values()):
        folder = _trained_on_simulation(as_simulated(radar), activities, say, stages)
        models[str(folder)] = Model.load(folder)
    return models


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


def _latest(radar: Radar, say: Callable[[str], None]) -> dict[str, Model]:
    """One for each task and network."""
    latest: dict[tuple[str, str], tuple[str, Model]] = {}
    for run in latest_runs():
        try:
            model = Model.load(run)
        except InputError as error:
            say(f"Passed over: {error}")
            continue
        if radar.name in model.card.radars and not model.preprocessing.mismatch(
            ["points"], radar.frame_rate_hz
        ):
            latest.setdefault((model.task, model.card.network), (str(run), model))
    return dict(latest.values())


def _trained_on_simulation(
    radar: Radar, activities: Sequence[str], say: Callable[[str], None], stages: Stages
) -> Path:
    classes = sorted({*activities, *(GAITS if len(activities) < 2 else ())})
    recipe = Recipe.checked({"radars": [radar], "activities": classes, **FIRST_MODEL}, "--activities")
    # Half the people roam, and half follow the routine, whose tight turns would otherwise pass for a limp.
    routine = recipe.changed(placement=as_asked(radar).placement.model_dump(), first_subject=recipe.subjects)
    digest = hashlib.sha256((simradar.__version__ + routine.model_dump_json()).encode()).hexdigest()[:12]
    folder = user_cache_path("simradar") / "models" / digest
    if (folder / "run" / MODEL_FILE).exists():
        say(f"Using {folder / 'run'}, trained earlier on simulation.")
        return folder / "run"
    say(f"No model in runs/ suits radar '{radar.name}'. Training one on simulation, once, into {folder}.")
    for name, part in (("roaming", recipe), ("routine", routine)):
        with stages(f"Simulating ({name})") as progress:
            generate(part, out=folder / "data" / name, progress=progress)
    train(folder / "data", "activity", out=folder / "run", stages=stages)
    shutil.rmtree(folder / "data")
    return folder / "run"
