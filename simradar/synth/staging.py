"""What one recording shows: the walls, the furniture, and what its people do there."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

import kinematics
from kinematics import KinematicsError, Motion, Subject
from kinematics.activity import Routine
from kinematics.navigation.floor import Floor
from simradar.radar import Radar
from simradar.radar.parts import Mount
from simradar.scene.furnishing import Furnishing
from simradar.scene.room import FloorPlan
from simradar.synth.clips import ClipFile, HeldMotion
from simradar.synth.floor_plan import floor_plan
from simradar.synth.recipe import EMPTY, Recipe
from simradar.synth.scripts import SCRIPT, as_scripts, floor_places_m

TRIES_IN_OWN_ROOM, TRIES_IN_ROOMIEST = 3, 8
CLIP_TRIES = 12
CLIP_ROOM_M = 0.2  # between a replayed pelvis and the furniture


class Staged(NamedTuple):
    plan: FloorPlan
    things: Furnishing
    motions: list[Motion]

    @property
    def floor(self) -> Floor:
        """With the room's furniture, and any that the activities brought along."""
        brought = (piece for motion in self.motions for piece in motion.furniture)
        return Floor(self.plan.area, tuple(dict.fromkeys([*self.things.obstacles, *brought])))


@dataclass(frozen=True)
class Casting:
    """Who is to do what."""

    recipe: Recipe
    activity: str
    subject: int
    clip: ClipFile | HeldMotion | None

    def staged(
        self,
        radar: Radar,
        mount: Mount,
        walls: tuple[float, float, float],
        furniture_rng: np.random.Generator,
        motion_rng: np.random.Generator,
    ) -> Staged:
        """In the session's room, or if people do not fit in there, in the roomiest that the recipe allows.

        `walls` and `mount` are as in `floor_plan`.
        """

        def room(walls: tuple[float, float, float], sparse: bool) -> tuple[FloorPlan, Furnishing]:
            plan, furniture = floor_plan(self.recipe, radar, walls, mount), self.recipe.room.furniture
            used_m = floor_places_m(self.recipe.script) + [tuple(plan.spot.centre_m)] * (
                plan.spot != plan.area
            )
            return plan, Furnishing.draw(furniture, plan.area, used_m, plan.walls, furniture_rng, sparse)

        own, errors = room(walls, False), []
        for attempt in range(TRIES_IN_OWN_ROOM + TRIES_IN_ROOMIEST):
            plan, things = own if attempt < TRIES_IN_OWN_ROOM else room((1.0, 1.0, 1.0), True)
            try:
                return self._acted(plan, things, motion_rng)
            except KinematicsError as error:
                errors.append(error)
        raise errors[0]

    def _subjects(self, count: int) -> list[Subject]:
        """People share a scene with their neighbours in the population, however many subjects there are."""
        recipe, first = self.recipe, self.subject - self.subject % count
        indices = [first + (self.subject + step) % count for step in range(count)]
        return [kinematics.draw_subject(recipe.seed, i, recipe.frailty, recipe.stroke) for i in indices]

    def _acted(self, plan: FloorPlan, things: Furnishing, rng: np.random.Generator) -> Staged:
        recipe, placement, clip = self.recipe, self.recipe.placement, self.clip
        subjects, facing_rad = self._subjects(recipe.people), np.radians(placement.facing_deg)
        if clip:
            return _replayed(
                lambda: clip.motions(subjects[0], rng, plan.area, facing_rad, self.activity), plan, things
            )
        if self.activity == EMPTY:
            return Staged(plan, things, [])
        route = str(rng.choice(["free", "straight", "loop"])) if placement.route == "any" else placement.route
        manner = route, facing_rad, rng.uniform(*placement.pace)
        if self.activity == SCRIPT:
            scripts = as_scripts(recipe.script, recipe.seconds, things.named)
            motions = kinematics.enact(
                self._subjects(len(scripts)), scripts, rng, plan.area, *manner, False, things.obstacles
            )
            return Staged(plan, things, motions)
        activities = [self.activity, *(name for name in recipe.company if name != self.activity)]
        kinds = [kinematics.ACTIVITIES[name] for name in activities]
        travels = len(subjects) > 1 or kinds[0].travels or any(isinstance(kind, Routine) for kind in kinds)
        area = plan.area if travels else plan.spot
        motions = kinematics.perform_together(
            subjects, activities, recipe.seconds, rng, area, *manner, furniture=things.obstacles
        )
        return Staged(plan, things, motions)


def _replayed(replay: Callable[[], list[Motion]], plan: FloorPlan, things: Furnishing) -> Staged:
    """A clip knows no room. It is tried in several places, and drawn furniture makes way for the best."""
    tried: list[tuple[int, Staged]] = []
    while len(tried) < CLIP_TRIES and all(blocking for blocking, _ in tried):
        motions = replay()
        pelvis_m = np.vstack([one.joints_m(np.arange(0, one.seconds, 0.2))[:, 0, :2] for one in motions])
        in_the_way = [piece for piece in things.obstacles if piece.clearance_m(pelvis_m).min() < CLIP_ROOM_M]
        tried.append((len(in_the_way), Staged(plan, things.without_drawn(in_the_way), motions)))
    return min(tried, key=lambda one: one[0])[1]
