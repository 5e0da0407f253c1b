"""The IF signal straight from its definition, in float64, moving every scatterer at every sample."""

import numpy as np

C = 299_792_458.0


def gain(radar, position):
    """The radar equation's amplitude for 1 m², with the two-way pattern."""
    distance = np.linalg.norm(position, axis=-1)
    pattern_db = sum(
        np.interp(np.degrees(np.arcsin(position[..., axis] / distance)), *np.transpose(pattern))
        for axis, pattern in ((0, radar.antennas.azimuth_pattern), (2, radar.antennas.elevation_pattern))
    )
    return radar.echo_counts * 10 ** (pattern_db / 20) / distance**2


def oracle(radar, trajectories, rcs_m2):
    """Each trajectory maps times (...) to positions (..., 3)."""
    chirp = radar.chirp
    loops, tx, _, samples = radar.cube_shape
    ramp_s = chirp.adc_start_s + np.arange(samples) / chirp.sample_rate_hz
    time_s = np.arange(loops * tx).reshape(loops, tx, 1, 1) * chirp.period_s + ramp_s
    transmitters = np.array(radar.antennas.tx_m)[:, None, None]
    receivers = np.array(radar.antennas.rx_m)[:, None]
    signal = np.zeros(radar.cube_shape, complex)
    for trajectory, rcs in zip(trajectories, rcs_m2, strict=True):
        at = trajectory(time_s)
        delay = (np.linalg.norm(at - transmitters, axis=-1) + np.linalg.norm(at - receivers, axis=-1)) / C
        cycles = delay * (chirp.start_hz + chirp.slope_hz_per_s * (ramp_s - delay / 2))
        signal += np.sqrt(rcs) * gain(radar, at) * np.exp(2j * np.pi * cycles)
    return signal


def straight_lines(position, velocity):
    return [lambda t, p=p, v=v: p + t[..., None] * v for p, v in zip(position, velocity, strict=True)]


def scene(count, seed=0, farthest_m=6.0):
    """Scatterers in the beam, with radial speeds spread evenly over ±4 m/s and some sideways motion."""
    rng = np.random.default_rng(seed)
    direction = np.column_stack(
        [rng.uniform(-0.6, 0.6, count), np.ones(count), rng.uniform(-0.3, 0.3, count)]
    )
    direction /= np.linalg.norm(direction, axis=1, keepdims=True)
    sideways = np.cross(direction, rng.normal(size=(count, 3)))
    velocity = direction * np.linspace(-4, 4, count)[:, None] + sideways
    return direction * rng.uniform(1, farthest_m, (count, 1)), velocity, rng.uniform(0.01, 1, count)


def relative_error(signal, truth):
    return np.linalg.norm(signal - truth) / np.linalg.norm(truth)
