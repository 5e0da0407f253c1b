"""How `ready:activity` is made: from simulation alone, each few recordings in another installation."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np

import kinematics
from kinematics.life.choices import weighted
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
from simradar.ready.installations import as_reported, draw_bench, draw_installation
from simradar.synth.simulation import Simulation

SEED = 77_000_000  # of the people; far from any that a user's test would draw
INSTALLATIONS, BENCHES, RECORDINGS_EACH = 2700, 1500, 3
FIRST_BENCH = 10**7
# Each one's seconds, and its share of the recordings in an installation and on a bench.
REPERTOIRE = {
    "walk": (7, 9, 8), "jog": (6, 6, 10), "limp": (6, 3, 1), "squat": (8, 8, 9), "jump": (5, 6, 11),
    "jumping_jack": (5, 6, 10), "boxing": (5, 5, 8), "stand": (6, 1.5, 1), "other": (8, 13, 10),
    "sit": (6, 1, 0), "lie": (6, 1, 0), "sit_down": (6, 4, 1), "stand_up": (6, 3, 1), "lie_down": (9, 5, 1),
    "get_up": (9, 2.5, 0), "bend": (6, 6, 2), "fall": (6, 15, 7), "daily": (40, 2, 0), EMPTY: (6, 2, 0),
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
    epochs=30,
    batch=64,
    learning_rate=2.5e-3,
    augmentation={
        "mirror": True, "tempo": 0.15, "size": 0.12, "contrast": 0.6, "lift_m": 0.15, "dropout": 0.5,
        "stretch": 0.35, "stray": 0.3,
    },
    # What is common and varied is drawn more often, so that a doubtful walk is not called a limp.
    class_weights={
        "walk": 2, "other": 2, "jog": 1.5, "squat": 1.5, "jump": 1.3, "jumping_jack": 1.2, "fall": 1.3,
        "limp": 0.3, "stand_up": 0.5, "get_up": 0.5, "sit_down": 0.7, "sit": 0.7, "lie": 0.7, NOBODY: 0.25,
    },
    pose_weight=4,
)  # fmt: skip


def examples(installation: int, bench: bool = False) -> list[Signal]:
    """The labelled signals of one installation, as its user would have imported them."""
    installation += FIRST_BENCH * bench
    rng = np.random.default_rng([SEED, installation])
    recipe, signals = (draw_bench if bench else draw_installation)(rng), []
    (radar,) = recipe.radars
    for take in range(RECORDINGS_EACH):
        activity = weighted(rng, {name: row[1 + bench] for name, row in REPERTOIRE.items()})
        own = recipe.changed(seed=SEED, seconds=REPERTOIRE[activity][0])
        if activity == EMPTY:
            own = own.changed(room={"furniture": [{"kind": weighted(rng, NOT_PEOPLE)}]})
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


def remake(out: str | Path, scale: float = 1.0, jobs: int | None = None, stages: Stages = quietly) -> Model:
    """Simulate and train, and save the model as a run in `out`. `scale` multiplies the data."""
    out, signals = Path(out), []
    cases = [
        (index, bench)
        for bench, count in enumerate((INSTALLATIONS, BENCHES))
        for index in range(round(scale * count))
    ]
    with exclusive(out):
        if (out / MODEL_FILE).exists():
            raise InputError(f"{out}: holds a model already. Use another --out.")
        with stages("Simulating") as progress, joblib.parallel_config("loky", inner_max_num_threads=1):
            run = joblib.Parallel(jobs or joblib.cpu_count(), return_as="generator", batch_size=1)
            for done, found in enumerate(run(joblib.delayed(examples)(*case) for case in cases), 1):
                signals += found
                if progress:
                    progress(done, len(cases))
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
