"""What the guide asks of a person. Its prompts, the labels and the emulator's acting all come from here."""

from kinematics import POSTURE_AFTER, Script
from simradar.radar import Radar
from simradar.synth.floor_plan import is_overhead, reach_m
from simradar.synth.recipe import Recipe

BEFORE_S, AFTER_S = 4.0, 5.0
POSTURE_BEFORE = {"stand_up": "sit", "get_up": "lie"}  # any other event starts from standing
EVENT_S = {"fall": 2.0, "lie_down": 5.0, "get_up": 5.0}
USUAL_EVENT_S = 3.0
ON_A_CHAIR = ("sit_down", "stand_up")
CHAIR_BEHIND_M = 0.5


def as_asked(radar: Radar) -> Recipe:
    """Towards the radar and away again, or facing it from 2 m. On a ceiling, to and fro below it."""

    def strip(near_m: float, far_m: float) -> list[tuple[float, float]]:
        shrink = min(1, (reach_m(radar) - 0.3) / far_m)
        return [(x, shrink * y) for x, y in ((-0.4, near_m), (0.4, near_m), (0.4, far_m), (-0.4, far_m))]

    placement = {"route": "straight", "area_m": strip(1, 5.5), "spot_m": strip(1.6, 2.4), "facing_deg": 30}
    if is_overhead(radar):
        placement |= {"area_m": strip(-2, 2), "spot_m": strip(0.6, 1.4)}
    return Recipe.checked({"placement": placement})


def timeline(event: str) -> Script:
    """One take of an event: a wait, the event from its cue on, and the posture that it leads to."""
    end_s = BEFORE_S + EVENT_S.get(event, USUAL_EVENT_S)
    activities = POSTURE_BEFORE.get(event, "stand"), event, POSTURE_AFTER.get(event, "")
    return Script(end_s + AFTER_S, activities, (BEFORE_S, end_s))


def acting_once(event: str, radar: Radar, room: Recipe | None = None) -> Recipe:
    """The event's timeline as a recipe: on the guide's spot, or wherever suits in the user's own `room`."""
    place: object = "chair" if event in ON_A_CHAIR else None
    if room is None:
        room = as_asked(radar)
        near_m, *_, far_m = sorted(y for _, y in room.placement.spot_m or ())
        spot_m = (near_m + far_m) / 2
        if place:
            room = room.changed(
                room={"furniture": [{"kind": place, "position_m": (0, spot_m + CHAIR_BEHIND_M)}]}
            )
        place = place or (0, spot_m)
    script = timeline(event)
    steps = [
        {"activity": name, "start_s": start_s, "place": place}
        for name, start_s in zip(script.activities, (0, script.changes_s[0]), strict=False)
    ]
    return room.changed(script=steps, activities=(), people=1, company=(), placement={"spot_m": None})
