"""How well people are tracked, measured and recognised."""

import time
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from sklearn.metrics import roc_curve

from simradar.data.excerpts import Data, catalogue
from simradar.data.recording import Recording
from simradar.data.splits import split
from simradar.errors import InputError
from simradar.learn.enrolment.gallery import Gallery, is_walking, signatures_of
from simradar.learn.enrolment.templates import Template
from simradar.learn.inputs.cutting import windows_in
from simradar.learn.inputs.labelling import labelled_signals
from simradar.learn.inputs.signals import Signal
from simradar.learn.live import LivePredictor
from simradar.learn.model import Model
from simradar.synth.simulation import Simulation
from simradar.tracking.gait import gait_measures
from simradar.tracking.people import people_in
from studies.identity import from_first_steps
from studies.tracking import mota, overlaid, score_tracks

Figures = dict[str, float]
STRANGERS = 2
ENROLMENT_S = 30.0


def tracking_figures(scenes: Sequence[Recording]) -> Figures:
    scores = [score_tracks(people.recording, people.tracks) for people in people_in(scenes)]
    return {"right number": float(np.mean([score.right_number for score in scores])), "MOTA": mota(scores)}


def real_count_figures(walks: Sequence[Recording]) -> Figures:
    """For recordings of one walker each: how many give one person, and how many overlaid pairs give two."""

    def count(recording: Recording) -> int:
        return len(next(people_in([recording])).tracks)

    pairs = [count(overlaid(*pair)) for pair in combinations(walks, 2)]
    alone = [count(walk) for walk in walks]
    return {
        "walks": len(alone),
        "with one": alone.count(1),
        "overlaid": len(pairs),
        "with two": pairs.count(2),
    }


def gait_figures(simulations: Sequence[Simulation]) -> Figures:
    """Relative errors against the motion that was rendered."""
    names, rows = ("speed_mps", "cadence_hz", "stride_length_m"), []
    for simulation in simulations:
        person = next(people_in([simulation.recording()])).person
        gait = person and gait_measures(person)
        if gait and gait.cadence_hz and (truth := simulation.scene.motions[0].gait()):
            rows.append([[getattr(one, name) for name in names] for one in (gait, truth)])
    measured, true = np.array(rows, float).transpose(1, 2, 0)
    figures = {"measured": len(rows) / len(simulations)}
    for name, errors in zip(("speed", "cadence", "stride"), np.abs(measured / true - 1), strict=False):
        figures |= {f"{name} mean": float(errors.mean()), f"{name} median": float(np.median(errors))}
    return figures


def frame_cost(model: Model, scene: Recording) -> Figures:
    """CPU time to track and classify everyone in a frame, as a share of the frame period."""
    predictor, costs_s = (
        LivePredictor(model, scene.frame_rate_hz, scene.mount),
        [],
    )
    for frame in range(scene.frames):
        began = time.process_time()
        predictor.push(scene.frame_points(frame))
        costs_s.append(time.process_time() - began)
    shares = np.quantile(costs_s, [0.5, 0.99]) * scene.frame_rate_hz
    return {"median": float(shares[0]), "99th percentile": float(shares[1])}


def stranger_figures(model: Model, walks: Data, probe_s: float) -> Figures:
    """Enrol all but two people, each pair in turn, and meet everyone again in later walks of `probe_s`.

    Someone enrolled counts as rejected if they are called unknown or given another's name.
    """
    preprocessing = model.preprocessing
    parts = split(catalogue(walks), "subject", "time", preprocessing.window_s)
    earlier, later = (
        labelled_signals(part, preprocessing) for part in (from_first_steps(parts.train), parts.test)
    )

    def embedded(signal: Signal) -> np.ndarray:
        windows = windows_in(signal, preprocessing.window_s, preprocessing.hop_s)
        return signatures_of(model, list(filter(is_walking, windows)))

    templates = {}
    for signal in earlier:
        first = signal.cut(0, min(signal.frames, round(ENROLMENT_S * signal.frame_rate_hz)))
        if signal.subject not in templates and len(found := embedded(first)):
            templates[signal.subject] = Template.of(found, first.seconds)
    if len(templates) <= STRANGERS:
        raise InputError(f"it takes over {STRANGERS} people to treat {STRANGERS} of them as strangers.")
    probes = []
    for signal in later:
        length = round(probe_s * signal.frame_rate_hz)
        pieces = (signal.cut(start, start + length) for start in range(0, signal.frames - length + 1, length))
        probes += [(signal.subject, found) for piece in pieces if len(found := embedded(piece))]
    genuine, strange = [], []
    for strangers in combinations(templates, STRANGERS):
        gallery = Gallery(
            model="", people={name: t for name, t in templates.items() if name not in strangers}
        )
        for subject, walk in probes:
            distances = gallery.distances(walk, probe_s)
            nearest = min(distances.values())
            if subject not in distances:
                strange.append(nearest)
            else:
                genuine.append(nearest if distances[subject] == nearest else 1e9)
    accepted, passed, _ = roc_curve(
        [1] * len(genuine) + [0] * len(strange), -np.array(genuine + strange), drop_intermediate=False
    )
    return {
        "walks": len(probes),
        "equal error rate": float(np.maximum(accepted, 1 - passed).min()),
        "rejected": float(np.mean(np.array(genuine) >= 1)),
        "strangers named": float(np.mean(np.array(strange) < 1)),
    }
