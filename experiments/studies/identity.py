"""A crowd of synthetic walkers in front of a real installation, to pre-train an embedding of people."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from simradar.data.excerpts import Excerpt
from simradar.learn.enrolment.gallery import WALKING_MPS
from simradar.progress import Stages, quietly
from simradar.sim2real.calibration.fit import calibrate
from simradar.synth.generation import generate
from simradar.synth.recipe import Recipe
from simradar.tracking.people import people_in

SUBJECTS = 1500  # with fewer, a network learns their recordings by heart
PRETRAINING = {"epochs": 40, "batch": 96}
SECONDS = 20.0
UNDER_WAY_S = 5.0
CALIBRATION_CLIPS = 60  # there is one activity to fit
FIXED = ("tilt_deg", "threshold_db", "noise_db", "range_bias_m", "gain_error_db", "phase_error_deg")
WIDER_BY = {"specular_db": 2.5, "arms_db": 2.0}  # clothes


def from_first_steps(excerpts: Sequence[Excerpt]) -> list[Excerpt]:
    """Each recording without the wait before the walk, so that a budget of seconds is spent on walking."""
    trimmed = []
    for excerpt in excerpts:
        person = None if excerpt.empty else next(people_in([excerpt.load()])).person
        if person and person.frames > (span := round(UNDER_WAY_S * person.frame_rate_hz)):
            walks = (person.point_counts > 0) & (np.linalg.norm(person.velocity_mps, axis=1) > WALKING_MPS)
            under_way = walks[: 1 - span] & (np.convolve(walks, np.ones(span), "valid") > 0.7 * span)
            excerpt = excerpt.cut(excerpt.start + int(under_way.argmax()), excerpt.stop)
        trimmed.append(excerpt)
    return trimmed


def crowd(fitted: Recipe) -> Recipe:
    """One walk each. The board and the room stay the same, or they would name the walker."""
    spans = dict(fitted.variation)
    variation = {name: (sum(spans[name]) / 2,) * 2 for name in FIXED}
    variation |= {name: (spans[name][0] - more, spans[name][1] + more) for name, more in WIDER_BY.items()}
    return fitted.changed(
        recordings=1,
        seconds=SECONDS,
        variation=variation | {"height_m": (-0.03, 0.03), "signal_db": (-1, 1)},
        physics={"wall_bounce": False},  # the tracker drops those ghosts anyway
    )


def synthetic_people(
    real: Sequence[Excerpt], out: Path, subjects: int = SUBJECTS, stages: Stages = quietly
) -> list[Path]:
    """The simulator is fitted to `real` without its labels. A second call finishes the first."""
    digest = hashlib.sha256(" ".join(sorted(f"{e.fingerprint}{e.start}-{e.stop}" for e in real)).encode())
    saved = out / f"crowd-{digest.hexdigest()[:8]}.toml"
    if not saved.exists():
        with stages("Calibrating") as progress:
            walks = [excerpt for excerpt in real if not excerpt.empty]
            fitted = calibrate(
                walks, activities=["walk"], split_by="none", clips=CALIBRATION_CLIPS, progress=progress
            )
        crowd(fitted).save(saved)
    with stages("Simulating") as progress:
        return generate(saved, out=out, subjects=subjects, progress=progress)
