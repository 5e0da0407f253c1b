"""Tiny recordings with known content, far cheaper than simulated ones."""

import numpy as np

from simradar import Recording, save_recording

RHYTHM_HZ = {"walk": 1.8, "squat": 0.5, "wave": 3.0}
REFLECTOR = [1.0, 4.0, 0.2, 0.0, 60.0]


def toy_points(activity="walk", subject="s001", take=0, seconds=6, rate_hz=10, x_m=0.0, **labels):
    """One person's eight points a frame, and one reflector. Everyone has a height of their own."""
    rng = np.random.default_rng([take, *subject.encode(), *activity.encode()])
    time_s = np.arange(round(seconds * rate_hz)) / rate_hz
    points = rng.normal(
        [x_m, 2.5, 0.25 * int(subject[-1]) - 0.5, 0, 50], [0.08, 0.05, 0.2, 0.05, 4], (len(time_s), 8, 5)
    )
    if activity != "empty":
        phase = 2 * np.pi * RHYTHM_HZ[activity] * time_s[:, None] + rng.uniform(0, 6)
    if activity == "walk":
        points[..., 1] += np.sin(0.8 * time_s[:, None])
        points[..., 3] += 0.8 * np.cos(0.8 * time_s[:, None]) + np.sin(phase) * rng.normal(
            0, 1, (len(time_s), 8)
        )
    elif activity == "squat":
        points[..., 2] += 0.35 * np.sin(phase)
    elif activity == "wave":
        points[..., 0] += 0.3 * np.sin(phase) * rng.choice([-1, 1], 8)
    points = points[:, : 0 if activity == "empty" else 8]
    points = np.concatenate([points, np.broadcast_to(REFLECTOR, (len(time_s), 1, 5))], 1)
    return Recording(
        frame_rate_hz=rate_hz,
        time_s=time_s,
        points=points.reshape(-1, 5).astype(np.float32),
        point_counts=np.full(len(time_s), points.shape[1], np.int32),
        **{"source": "synthetic", "activity": activity, "subject": subject} | labels,
    )


def toy_spectrogram(
    steps_hz=2.0, speed_mps=1.0, seconds=6, rate_hz=15, bins=64, span_mps=3.8, take=0, **labels
):
    """A torso at `speed_mps`, and limbs that reach three times that once a step, 30 dB over the noise."""
    rng = np.random.default_rng([take, round(100 * steps_hz)])
    time_s, velocity = np.arange(round(seconds * rate_hz)) / rate_hz, np.linspace(-span_mps, span_mps, bins)
    reach = speed_mps * (2.2 + 0.8 * np.cos(2 * np.pi * steps_hz * time_s[:, None] + take))
    body = 20.0 * ((velocity > 0) & (velocity < reach)) + 10 * np.exp(-(((velocity - speed_mps) / 0.15) ** 2))
    level = body * (speed_mps > 0) + rng.normal(-45, 1, body.shape)
    return Recording(
        frame_rate_hz=rate_hz,
        time_s=time_s,
        spectrogram=level.astype(np.float32),
        velocity_mps=velocity,
        **{"scale": "db", "source": "synthetic", "activity": "walk"} | labels,
    )


def toy_set(subjects=4, activities=("walk", "squat"), takes=(0,), **settings):
    return [
        toy_points(activity, f"s00{subject + 1}", take, **settings)
        for subject in range(subjects)
        for activity in activities
        for take in takes
    ]


def saved(folder, recordings):
    for index, recording in enumerate(recordings):
        save_recording(folder / f"{index:02}.h5", recording)
    return folder
