"""Limp or walk, from CI4R's pictures: a simulation of that set, and the part of a clip that counts."""

from dataclasses import replace
from typing import Any

import joblib
import numpy as np
from scipy.ndimage import uniform_filter1d

from simradar.data.excerpts import Data, Excerpt, catalogue
from simradar.data.readers.ci4r import AXES, BINS, ci4r_radar
from simradar.data.recording import Recording
from simradar.errors import InputError
from simradar.progress import Stages, quietly
from simradar.synth.in_memory import simulate

ACTIVITIES = ("walk", "limp")
SUBJECTS = 700
# The simulation varies tempo and size already; more would blur slow walks into limps.
PRETRAINING = {"epochs": 40, "augmentation": {"tempo": 0.08, "size": 0.1}}
WINDOW_S = 3.0
MOVING_MPS = 0.1
STFT = {"joined_chirps": 256, "joined_bins": 2048}
FLOOR_DB = -45.0
DECIMATION = 4  # a lower sample rate over the same sweep keeps the range bins, and reaches far enough

# What the set does not state is drawn anew for each subject.
NEAR_END_M = (0.5, 1.8)
AXIS_ERROR = (0.95, 1.35)  # true speed over that on the inferred axis; real cadences suggest over 1
LANE_M = (2.3, 3.8)
# The real echoes hardly grow as people come closer. A gate beyond the lane, which sees them only through
# its side lobes, does the same.
GATE_BEYOND_M, GATE_M = (0.3, 2.5), 1.4
# The real streaks fade faster with speed than a leap in phase explains, as if through a low-pass.
ROLL_OFF_MPS = (0.8, 1.3)
# A real picture's 0 dB is its strongest cell, mostly the room's. Drawing the body's level below it keeps
# brightness from telling the classes apart.
BODY_DB = (-18.0, -7.0)
# Some people dawdle in a short lane, and a slow walk must not pass for a limp.
PACES = {"walk": (0.45, 1.1), "limp": (0.65, 1.05)}
SETTING: dict[str, Any] = {
    "seconds": AXES["seconds"],
    "room": {"preset": "open", "reflector_dbsm": (-60, -45)},
    "variation": {
        "height_m": (-0.15, 0.1),
        "tilt_deg": (-12, 3),
        "specular_db": (-14, 0),
        "arms_db": (-4, 8),
        "signal_db": (6, 6),
        "noise_db": (-45, -30),  # the real pictures show none
    },
}


def simulate_ci4r(activity: str, subject: int, seed: int = 0) -> Recording:
    """Ten seconds of one person coming towards CI4R's radar, pictured as that set does it."""
    rng = np.random.default_rng([seed, subject])
    near_m, lane_m, beyond_m, roll_off_mps = (
        rng.uniform(*span) for span in (NEAR_END_M, LANE_M, GATE_BEYOND_M, ROLL_OFF_MPS)
    )
    far_m = near_m + lane_m
    gate_m = far_m + beyond_m, far_m + beyond_m + GATE_M
    lane_corners_m = (-0.3, near_m), (0.3, near_m), (0.3, far_m), (-0.3, far_m)
    placement = {"area_m": lane_corners_m, "route": "towards", "pace": PACES[activity]}
    radar = ci4r_radar()
    sampling = {
        "samples": radar.chirp.samples // DECIMATION,
        "sample_rate_hz": radar.chirp.sample_rate_hz / DECIMATION,
    }
    quicker = radar.changed(chirp=sampling, spectrogram=STFT | {"range_m": gate_m})
    rendered = simulate(quicker, activity, subject, seed=seed, placement=placement, **SETTING)
    assert rendered.spectrogram is not None and rendered.velocity_mps is not None and rendered.recipe

    velocity_mps = ((np.arange(BINS) + 0.5) / BINS * 2 - 1) * AXES["max_speed_mps"]
    true_mps = rng.uniform(*AXIS_ERROR) * velocity_mps
    bins = np.rint((true_mps - rendered.velocity_mps[0]) / np.diff(rendered.velocity_mps[:2])).astype(int)
    level_db = rendered.spectrogram.take(bins, axis=1, mode="wrap")
    level_db = level_db - 10 * np.log10(1 + (velocity_mps / roll_off_mps) ** 6)
    level_db += rng.uniform(*BODY_DB) - np.quantile(level_db[:, velocity_mps < -2 * MOVING_MPS], 0.995)
    return replace(
        rendered,
        radar=radar,
        recipe=rendered.recipe | {"direction": "towards", "roll_off_mps": roll_off_mps},
        spectrogram=np.clip(level_db, FLOOR_DB, 0).astype(np.float32),
        velocity_mps=velocity_mps,
    )


def simulate_limp_set(
    seed: int = 0, subjects: int = SUBJECTS, jobs: int | None = None, stages: Stages = quietly
) -> list[Recording]:
    """A walk and a limp by each subject."""
    takes = [(activity, subject, seed) for subject in range(subjects) for activity in ACTIVITIES]
    work = (joblib.delayed(simulate_ci4r)(*take) for take in takes)
    recordings = []
    with stages("Simulating") as progress:
        for recording in joblib.Parallel(jobs or -1, return_as="generator")(work):
            recordings.append(recording)
            if progress:
                progress(len(recordings), len(takes))
    return recordings


def moving_frames(recording: Recording) -> tuple[int, int]:
    """From the first frame of approach to the end of the last, widened to `WINDOW_S` if shorter."""
    if recording.spectrogram is None or recording.velocity_mps is None or recording.scale != "db":
        raise InputError(f"{recording.path}: not a CI4R picture. Make them with `simradar import ci4r`.")
    # Streaks spread evenly to both sides, so they cancel in the mean velocity.
    level = (recording.spectrogram - recording.spectrogram.min()) ** 2
    smoothed = uniform_filter1d(level, round(0.4 * recording.frame_rate_hz), axis=0)
    approaching = np.flatnonzero(smoothed @ recording.velocity_mps < -MOVING_MPS * smoothed.sum(axis=1))
    start, stop = (
        (int(approaching[0]), int(approaching[-1]) + 1) if len(approaching) else (0, recording.frames)
    )
    length = min(recording.frames, max(stop - start, round(WINDOW_S * recording.frame_rate_hz)))
    start = min(max(0, (start + stop - length) // 2), recording.frames - length)
    return start, start + length


def moving_excerpts(data: Data) -> list[Excerpt]:
    """Each walk or limp towards the radar, cut to its motion. Walks away go: direction gives the class."""
    excerpts = []
    for excerpt in catalogue(data):
        recording = excerpt.load()
        if recording.activity in ACTIVITIES and (recording.recipe or {}).get("direction") != "away":
            start, stop = moving_frames(recording)
            excerpts.append(excerpt.cut(excerpt.start + start, excerpt.start + stop))
    return excerpts
