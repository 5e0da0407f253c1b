"""What a validation asks for, of whom, and in which order."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from hil.checks.guide import Guide
from hil.device.board import Board
from kinematics import ACTIVITIES, EVENTS, POSTURES
from kinematics.activity import Routine
from simradar.data.recording import EMPTY
from simradar.errors import InputError
from simradar.learn.model import Model
from simradar.learn.scores import NOBODY
from simradar.radar import Radar
from simradar.settings import unknown

MOST_CLASSES = 6  # a model with more is checked on a few of them
FEW = ("walk", "squat", "sit_down", "stand_up", "bend")  # anyone fit can do these, with only a chair


class Step(NamedTuple):
    activity: str
    subject: str
    is_event: bool = False


def is_fall(activity: str) -> bool:
    """By its name, since a user's own classes may be falls too."""
    return bool(re.search(r"fall|fell\b|faint|collaps|slip|trip(?!l)|tumbl", activity))


def chosen_activities(
    models: Collection[Model], radar: Radar, named: Sequence[str], falls: bool, guide: Guide
) -> list[str]:
    """Those `named`, or a short routine for these models. Nobody is asked to fall unless they say so."""
    classes = [[c for c in m.classes if c not in (EMPTY, NOBODY)] for m in models if not m.tells_people]
    taught = list(dict.fromkeys(name for own in classes for name in own))
    known = sorted({*taught, *(name for name, kind in ACTIVITIES.items() if not isinstance(kind, Routine))})
    if strange := [name for name in named if name not in (*known, EMPTY)]:
        raise InputError(f"{unknown('activity', strange[0], known)} `hil record` takes any label.")
    falling = list(filter(is_fall, taught))
    if falls and not falling:
        raise InputError(
            "--falls needs a model that knows falls. Leave it out, or give --model ready:activity."
        )
    chosen = [name for name in named if name != EMPTY]
    if not chosen:
        hidden = ("stand", *POSTURES) if radar.detection.clutter_removal else ()
        for own in classes:
            chosen += _routine([name for name in own if name not in (*hidden, *falling)])
        if rest := [name for name in taught if name not in (*chosen, *hidden, *falling)]:
            guide.say(f"To keep it short, this leaves out {', '.join(rest)}. --activities names others.")
        if falling and not falls:
            guide.say("Nobody is asked to fall. --falls adds that, for someone fit who has a thick mat.")
    return list(dict.fromkeys([*chosen, *falling * falls]))


def _routine(classes: list[str]) -> list[str]:
    if len(classes) <= MOST_CLASSES:
        return classes
    own = [name for name in classes if name not in ACTIVITIES]  # what the user's model was made for
    return [*own, *(name for name in FEW if name in classes)][:MOST_CLASSES] or classes[:MOST_CLASSES]


def steps_for(
    models: Collection[Model], activities: Sequence[str], actor: str, walkers: Sequence[str]
) -> list[Step]:
    """The empty room, what goes on, and then the events. The link and the simulator need more than those."""
    events = {*EVENTS, *(name for model in models for name in model.card.events)}
    once = [Step(name, actor, True) for name in activities if name in events]
    lasting = [Step(name, actor) for name in activities if name not in events]
    lasting = lasting or [Step("walk", actor)] * bool(once)
    walks = [Step("walk", name) for name in walkers or [actor] if any(m.tells_people for m in models)]
    return list(dict.fromkeys([Step(EMPTY, actor), *lasting, *once, *walks]))


def possible(steps: list[Step], board: Board, are_named: bool, guide: Guide) -> list[Step]:
    """Without those that the emulator cannot act, which would be an empty room under another label."""
    kept = [step for step in steps if board.firmware.can_show(step.activity)]
    if beyond := ", ".join(dict.fromkeys(step.activity for step in steps if step not in kept)):
        if are_named or len(kept) == 1:
            raise InputError(f"the emulator cannot act {beyond}. Use a board, or `hil emulate --replay`.")
        guide.say(f"Leaving out {beyond}, which the emulator cannot act.")
    return kept
