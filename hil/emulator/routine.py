"""The routine that the guide asks of a person, as a recipe."""

from simradar.radar import Radar
from simradar.synth.floor_plan import is_overhead, reach_m
from simradar.synth.recipe import Recipe


def as_asked(radar: Radar) -> Recipe:
    """Towards the radar and away again, or facing it from 2 m. On a ceiling, to and fro below it."""

    def strip(near_m: float, far_m: float) -> list[tuple[float, float]]:
        shrink = min(1, (reach_m(radar) - 0.3) / far_m)
        return [(x, shrink * y) for x, y in ((-0.4, near_m), (0.4, near_m), (0.4, far_m), (-0.4, far_m))]

    placement = {"route": "straight", "area_m": strip(1, 5.5), "spot_m": strip(1.6, 2.4), "facing_deg": 30}
    if is_overhead(radar):
        placement |= {"area_m": strip(-2, 2), "spot_m": strip(0.6, 1.4)}
    return Recipe.checked({"placement": placement})
