"""Point clouds with known truth, made without the simulator."""

import numpy as np

RATE_HZ = 20.0


def body(rng, x_m, y_m, frames, points=8, doppler=True):
    """A frame list for someone at (x, y), each a number or a function of time."""
    time_s = np.arange(frames) / RATE_HZ
    path = np.column_stack([axis(time_s) if callable(axis) else np.full(frames, axis) for axis in (x_m, y_m)])
    radial_mps = np.gradient(np.hypot(*path.T), time_s)
    clouds = []
    for (x, y), speed in zip(path, radial_mps, strict=True):
        cloud = rng.normal([x, y, 0, speed, 55], [0.12, 0.1, 0.3, 0.4, 4], (rng.poisson(points), 5))
        cloud[:, 3] *= doppler | (rng.random(len(cloud)) < 0.1)
        clouds.append(cloud)
    return clouds


def reflector(rng, position_m, level_db, frames):
    return list(rng.normal([*position_m, 0, level_db], [0.002, 0.002, 0.002, 0, 0.15], (frames, 1, 5)))


def merged(*things):
    """Points, their counts, and the index of the thing that each came from."""
    frames = list(zip(*things, strict=True))
    points = np.concatenate([part for frame in frames for part in frame]).astype(np.float32)
    owner = np.concatenate([np.full(len(part), k) for frame in frames for k, part in enumerate(frame)])
    return points, np.array([sum(map(len, frame)) for frame in frames], np.int32), owner


def frames_of(points, counts):
    return np.split(points, np.cumsum(counts)[:-1])
