"""Draw one take's room, board and people from its recipe."""

from dataclasses import replace

import numpy as np

import kinematics
from kinematics import Area, Motion
from simradar.radar import Radar
from simradar.render.receiver import Impairments
from simradar.scene.body import Scatterers
from simradar.scene.room import draw_layout
from simradar.scene.scene import Scene
from simradar.synth.floor_plan import floor_plan
from simradar.synth.recipe import EMPTY
from simradar.synth.take import Take


class Stage:
    def __init__(self, take: Take) -> None:
        recipe, physics = take.recipe, take.recipe.physics
        rng = take.rng("variation")
        drawn = {name: rng.uniform(*span) for name, span in recipe.variation}
        self.radar = _varied(take.radar, drawn)
        self.impairments = Impairments(
            high_pass=physics.high_pass,
            noise_gain=physics.noise * 10 ** (drawn["noise_db"] / 20),
            leakage_db=drawn["leakage_db"] if physics.leakage else None,
            range_bias_m=physics.range_bias * drawn["range_bias_m"],
            gain_error_db=physics.channel_errors * drawn["gain_error_db"],
            phase_error_deg=physics.channel_errors * drawn["phase_error_deg"],
            phase_noise_deg=physics.phase_noise * drawn["phase_noise_deg"],
            clipping=physics.clipping,
        )

        rng = take.rng("room")
        sides_m, area, spot = floor_plan(recipe, take.radar, (rng.random(), rng.random()))
        eye_m = np.array([0, 0, self.radar.assumed_mount.height_m])
        layout = draw_layout(recipe.room, sides_m, area, eye_m, self.radar.wavelength_m, rng)
        self.motions = _motions(take, area, spot)
        self.seconds = self.motions[0].seconds if take.clip else recipe.seconds

        subjects = [motion.subject for motion in self.motions]
        specular, diffuse, arms = (
            10 ** (drawn[f"{kind}_db"] / 10) for kind in ("specular", "diffuse", "arms")
        )
        gains = physics.specular * specular, diffuse, arms
        self.scene = Scene(
            self.radar,
            layout if physics.clutter else replace(layout, reflectors_m=np.empty((0, 3)), rcs_m2=np.empty(0)),
            self.motions,
            Scatterers.of(subjects, physics.skin_points, *gains, take.rng("skin")) if subjects else None,
            signal_gain=10 ** (drawn["signal_db"] / 20),
            mirrors=[
                m for m in layout.mirrors if (physics.floor_bounce if m.axis == 2 else physics.wall_bounce)
            ],
            body_shadows=physics.body_shadows,
            room_shadows=physics.room_shadows,
        )

    @property
    def frames(self) -> int:
        return max(1, round(self.seconds * self.radar.frame_rate_hz))


def _varied(radar: Radar, drawn: dict[str, float]) -> Radar:
    return radar.changed(
        mount={
            "height_m": max(0.05, radar.assumed_mount.height_m + drawn["height_m"]),
            "tilt_deg": float(np.clip(radar.assumed_mount.tilt_deg + drawn["tilt_deg"], -90, 90)),
        },
        detection={"threshold_db": max(0, radar.detection.threshold_db + drawn["threshold_db"])},
    )


def _motions(take: Take, area: Area, spot: Area) -> list[Motion]:
    recipe, placement = take.recipe, take.recipe.placement
    if take.activity == EMPTY and not take.clip:
        return []
    subjects = [kinematics.draw_subject(recipe.seed, index) for index in take.subjects]
    rng = take.rng("motion", per_activity=True)
    if take.clip:
        return [
            kinematics.replay(
                subjects[0], kinematics.load_clip(take.clip), rng, area, np.radians(placement.facing_deg)
            )
        ]
    activities = [take.activity, *(name for name in recipe.company if name != take.activity)]
    travels = len(subjects) > 1 or kinematics.ACTIVITIES[take.activity].travels
    route = str(rng.choice(["free", "straight", "loop"])) if placement.route == "any" else placement.route
    manner = route, np.radians(placement.facing_deg), rng.uniform(*placement.pace)
    return kinematics.perform_together(
        subjects, activities, recipe.seconds, rng, area if travels else spot, *manner
    )
