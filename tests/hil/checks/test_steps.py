from types import SimpleNamespace

import pytest

from hil.checks.guide import Guide
from hil.checks.steps import chosen_activities, steps_for
from kinematics import ACTIVITIES
from simradar import InputError

EVERYTHING = sorted({*ACTIVITIES, "nobody"} - {"daily"})


def knowing(*classes, events=()):
    return [SimpleNamespace(classes=classes, tells_people=False, card=SimpleNamespace(events=events))]


@pytest.mark.parametrize(
    ("classes", "named", "falls", "asked"),
    [
        (EVERYTHING, [], False, "walk squat sit_down stand_up bend"),
        (EVERYTHING, [], True, "walk squat sit_down stand_up bend fall"),
        (EVERYTHING, ["fall"], False, "fall"),
        (["jog", "limp", "squat", "stand", "walk"], [], False, "jog limp squat walk"),
        (["fainting", "fall_forward", "triple_jump", "wave"], [], False, "triple_jump wave"),
    ],
)
def test_the_routine_is_short_and_has_no_fall_unless_asked(iwr1443, classes, named, falls, asked):
    assert chosen_activities(knowing(*classes), iwr1443, named, falls, Guide()) == asked.split()


def test_falls_need_a_model_that_knows_them(iwr1443):
    with pytest.raises(InputError, match="knows falls"):
        chosen_activities(knowing("walk", "jog"), iwr1443, [], True, Guide())


def test_events_alone_get_a_walk_for_the_other_checks():
    steps = steps_for(knowing("walk", "clap", events=["clap"]), ["clap", "bend"], "s001", [])
    assert [step.activity for step in steps] == ["empty", "walk", "clap", "bend"]
    assert [step.is_event for step in steps] == [False, False, True, True]
