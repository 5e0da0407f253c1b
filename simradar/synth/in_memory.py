"""One recording in memory, from the keywords that a program gives."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simradar.data.recording import Recording
from simradar.errors import InputError
from simradar.radar import Radar
from simradar.scene.room import Room
from simradar.synth.clips import ClipFile, HeldMotion, InMemory, MotionFormat, choose_clip
from simradar.synth.floor_plan import outline_m
from simradar.synth.recipe import (
    Changes,
    Names,
    Physics,
    Placement,
    Recipe,
    Variation,
    as_ordered,
    known_activity,
)
from simradar.synth.scripts import SCRIPT, Step
from simradar.synth.simulation import Simulation, check_radar


def simulate(
    radar: Radar | str | Path,
    activity: str | None = None,
    subject: int = 0,
    *,
    recording: int = 0,
    recipe: Recipe | str | Path | None = None,
    seed: int | None = None,
    frailty: float | tuple[float, float] | None = None,
    stroke: float | None = None,
    seconds: float | None = None,
    people: int | None = None,
    company: Names | None = None,
    script: Sequence[Step | Changes] | None = None,
    motion: str | Path | InMemory | None = None,
    motion_format: MotionFormat | Changes | None = None,
    raw: bool | None = None,
    spectrogram: bool | None = None,
    placement: Placement | Changes | None = None,
    room: Room | Changes | None = None,
    physics: Physics | Changes | None = None,
    variation: Variation | Changes | None = None,
) -> Recording:
    """One recording in memory, equal to the one that `generate` writes.

    It has `points` (total, 5) or a `spectrogram` (frame, bin), and the true `joints_m` (frame, person,
    joint, 3) in the radar frame. `subject` and `recording` count from 0. The keywords from `seed` on
    override the recipe as they do in `generate`.

    `motion` is a BVH, `.npy` or `.npz` file or a joint array (frame, joint, 3), which the subject performs
    somewhere in the room. It may also be a `kinematics.Motion` or a list of them, which keep their own
    people and places. `activity` is by default the `script`, whose steps are dicts like a recipe's, or else
    `walk`. With a motion it is the label that the recording gets; with a folder of clips, or a recipe's
    `motion`, it chooses the clip.
    """
    named = {
        "seed": seed, "seconds": seconds, "people": people, "company": company, "motion": motion, "raw": raw,
        "spectrogram": spectrogram, "placement": placement, "room": room, "physics": physics,
        "variation": variation, "frailty": frailty, "stroke": stroke, "motion_format": motion_format,
        "script": script,
    }  # fmt: skip
    return _ordered(radar, activity, subject, recording, recipe, named).recording()


def cubes(
    radar: Radar | str | Path,
    activity: str | None = None,
    subject: int = 0,
    *,
    recording: int = 0,
    recipe: Recipe | None = None,
    seconds: float | None = None,
    placement: Placement | Changes | None = None,
) -> Iterator[NDArray[np.int16]]:
    """The raw frames behind `simulate`, one at a time: (loop, tx, rx, sample, 2 for I and Q or 1)."""
    named = {"seconds": seconds, "placement": placement}
    return _ordered(radar, activity, subject, recording, recipe, named).cubes()


def _ordered(
    radar: Radar | str | Path,
    activity: str | None,
    subject: int,
    number: int,
    recipe: Recipe | str | Path | None,
    named: Changes,
) -> Simulation:
    motion: Any = named.get("motion")
    in_memory = not isinstance(motion, str | Path | None)
    recipe, radar = as_ordered(recipe, named, in_memory), Radar.load(radar)
    check_radar(radar)
    clip: ClipFile | HeldMotion | None = None
    if in_memory:
        clip = HeldMotion.of(motion, recipe.motion_format, activity)
        activity = clip.activity
        if clip.placed:
            if subject or named.get("placement") is not None:
                raise InputError("a Motion has its own subject and place. Leave out subject and placement.")
            area_m = outline_m(clip.covered_m(), radar, recipe.spectrogram)  # the walls keep clear of it
            recipe = recipe.changed(placement=Placement(area_m=area_m))
    elif recipe.motion is None:
        activity = known_activity((SCRIPT if recipe.script else "walk") if activity is None else activity)
        if activity == SCRIPT and not recipe.script:
            raise InputError("the activity 'script' needs a script, as a keyword or in the recipe.")
        if activity != SCRIPT and named.get("script"):
            raise InputError(f"the script settles what is done. Leave out the activity '{activity}'.")
    else:
        label = activity if motion and not recipe.motion.is_dir() else None
        clip = choose_clip(recipe.motion, None if label else activity).changed(format=recipe.motion_format)
        activity = label or clip.activity
    who = {"activity": activity, "subject": subject, "number": number, "clip": clip}
    return Simulation.checked({"recipe": recipe, "radar": radar, **who})
