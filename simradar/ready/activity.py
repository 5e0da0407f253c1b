"""How `ready:activity` is made: from simulation alone, each few recordings in another installation."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np

import kinematics
from simradar.data.excerpts import catalogue
from simradar.data.recording import EMPTY
from simradar.errors import InputError
from simradar.files import exclusive
from simradar.learn.fitting.loop import Trainer
from simradar.learn.fitting.settings import Training
from simradar.learn.inputs.labelling import labelled_signals
from simradar.learn.inputs.preprocessing import ANY_RADAR_RATE_HZ, MEMORY_S, Preprocessing
from simradar.learn.inputs.signals import Signal
from simradar.learn.inputs.windows import Windows
from simradar.learn.model import MODEL_FILE, Card, Model
from simradar.learn.scores import NOBODY
from simradar.learn.tasks import ACTIVITY
from simradar.progress import Progress, Stages, quietly
from simradar.ready.installations import as_reported, draw_installation, pick
from simradar.synth.simulation import Simulation

SEED = 77_000_000  # of the people; far from any that a user's test would draw
INSTALLATIONS, RECORDINGS_EACH = 6000, 3
# Each one's share of the recordings, and its seconds.
REPERTOIRE = {
    "walk": (9, 7), "jog": (6, 6), "limp": (3, 6), "squat": (8, 8), "jump": (6, 5), "jumping_jack": (6, 5),
    "boxing": (5, 5), "stand": (1.5, 6), "other": (13, 8), "sit": (1, 6), "lie": (1, 6),
    "sit_down": (4, 6), "stand_up": (3, 6), "lie_down": (5, 9), "get_up": (2.5, 9), "bend": (6, 6),
    "fall": (15, 6), "daily": (2, 40), EMPTY: (2, 6),
}  # fmt: skip
NOT_PEOPLE = {"fan": 2, "oscillating_fan": 2, "ceiling_fan": 1, "curtain": 2, "cart": 2, "vacuum": 1}
PREPROCESSING = Preprocessing(
    reads="points",
    sees="points",
    frame_rate_hz=ANY_RADAR_RATE_HZ,
    frames=(_FRAMES := round(ACTIVITY.window_s * ANY_RADAR_RATE_HZ)),
    feature_frames=_FRAMES,
    any_radar=True,
    memory_frames=round(MEMORY_S * ANY_RADAR_RATE_HZ),
    events=kinematics.EVENTS,
)
TRAINING = Training(
    epochs=40,
    batch=512,
    learning_rate=3e-3,
    augmentation={
        "mirror": True,
        "tempo": 0.15,
        "size": 0.12,
        "contrast": 0.6,
        "lift_m": 0.15,
        "dropout": 0.6,
    }
    | {"stretch": 0.35, "stray": 0.4},
    # What is common and varied is drawn more often, so that a doubtful walk is not called a limp.
    class_weights={"walk": 3, "other": 3, "fall": 1.5, "squat": 1.5, "bend": 1.5, "limp": 0.4, NOBODY: 0.4},
    pose_weight=6,
)


def examples(installation: int) -> list[Signal]:
    """The labelled signals of one installation, as its user would have imported them."""
    rng = np.random.default_rng([SEED, installation])
    recipe, signals = draw_installation(rng), []
    (radar,) = recipe.radars
    for take in range(RECORDINGS_EACH):
        activity = pick({name: share for name, (share, _) in REPERTOIRE.items()}, rng)
        own = recipe.changed(seed=SEED, seconds=REPERTOIRE[activity][1])
        if activity == EMPTY:
            own = own.changed(room={"furniture": [{"kind": pick(NOT_PEOPLE, rng)}]})
        subject = installation * RECORDINGS_EACH + take
        try:
            recording = Simulation(recipe=own, radar=radar, activity=activity, subject=subject).recording()
        except InputError:  # this room has no space for that
            continue
        (excerpt,) = catalogue(replace(recording, activity=NOBODY) if activity == EMPTY else recording)
        told, mount = as_reported(radar, rng)
        options = {"options": mount.model_dump() if mount else {}}
        origin = replace(recording, radar=told, recipe=options)
        excerpt = replace(excerpt, origin=origin, radar=told, mount=mount)
        signals += labelled_signals([excerpt], PREPROCESSING, joints=True)
    return [replace(signal, excerpt=None) for signal in signals]  # or each would hold its recording


def remake(
    out: str | Path, installations: int | None = None, jobs: int | None = None, stages: Stages = quietly
) -> Model:
    """Simulate and train, and save the model as a run in `out`. Nothing else is written to disk."""
    out, count, signals = Path(out), installations or INSTALLATIONS, []
    with exclusive(out):
        if (out / MODEL_FILE).exists():
            raise InputError(f"{out}: holds a model already. Use another --out.")
        with stages("Simulating") as progress, joblib.parallel_config("loky", inner_max_num_threads=1):
            run = joblib.Parallel(jobs or joblib.cpu_count(), return_as="generator", batch_size=1)
            for done, found in enumerate(run(map(joblib.delayed(examples), range(count))), 1):
                signals += found
                if progress:
                    progress(done, count)
        with stages("Training") as progress:
            model = fitted(signals, TRAINING, progress)
        model.save(out)
    return model


def fitted(signals: Sequence[Signal], training: Training, progress: Progress | None = None) -> Model:
    windows = Windows(signals, PREPROCESSING, ACTIVITY)
    job = json.dumps([training.model_dump(), [signal.checksum for signal in signals]])
    card = Card(
        network="motion",
        task=ACTIVITY.name,
        classes=tuple(windows.classes),
        preprocessing=PREPROCESSING,
        sources=("synthetic",),
        job=hashlib.sha256(job.encode()).hexdigest()[:20],
    )
    return Trainer(card, windows, None, training).run(progress=progress)
