"""What a person looks like in a time-Doppler spectrogram: envelopes, cadence and levels."""

import numpy as np

from simradar.data.recording import Recording
from simradar.dsp.envelopes import envelopes
from simradar.dsp.rhythm import STEP_RATES_HZ, strongest_rate_hz
from simradar.sim2real.body_statistics import QUANTILES, WINDOW_S, Statistics, rhythms

STATIC_MPS = 0.1  # slower bins hold the room
MOTION_SHARE = 0.2  # of a busy frame's level, for a frame to count as motion
CADENCE_WINDOW_S = 3.0
LEVEL_SAMPLES = 50_000


def spectrogram_statistics(recording: Recording) -> Statistics:
    """Envelopes count along the torso's direction, so walking towards and away look alike."""
    if recording.spectrogram is None or recording.velocity_mps is None:
        return Statistics()
    level, rate_hz = recording.spectrogram.astype(float), recording.frame_rate_hz
    moving = np.abs(recording.velocity_mps) > STATIC_MPS
    finite = np.isfinite(level)
    if not moving.any() or not finite.any():
        return Statistics()
    level[~finite] = level[finite].min()
    floor, top = np.quantile(level[:, moving], [0.5, 0.999])
    # The lowest fifth above the median is noise, which would pull the envelopes out to the axis' ends.
    excess = np.maximum(level - floor - 0.2 * (top - floor), 0) * moving
    total = excess.sum(axis=1)
    motion = total > MOTION_SHARE * np.quantile(total, 0.95)
    if not motion.any():
        return Statistics()
    torso, low, high = np.nan_to_num(envelopes(excess.astype(np.float32), recording.velocity_mps)).T * motion
    series = {
        "torso_mps": np.abs(torso),
        "upper_envelope_mps": np.where(torso < 0, -low, high),
        "lower_envelope_mps": np.where(torso < 0, -high, low),
        "peak_level": level[:, moving].max(axis=1),
        "mean_level": level.mean(axis=1),
    }

    def spans(seconds: float, hop: float) -> list[slice]:
        length = max(2, round(seconds * rate_hz))
        starts = range(0, recording.frames - length + 1, max(1, round(hop * length)))
        return [slice(s, s + length) for s in starts if motion[s : s + length].mean() > 0.5]

    samples = {name: values[motion] for name, values in series.items()}
    widths = [(high - low)[span] for span in spans(CADENCE_WINDOW_S, 0.5)]
    samples["cadence_hz"] = np.array(
        [strongest_rate_hz((w - w.mean()) * np.hanning(len(w)), rate_hz, *STEP_RATES_HZ) for w in widths]
    )
    samples["level"] = np.random.default_rng(0).choice(level.ravel(), min(level.size, LEVEL_SAMPLES), False)
    windows = []
    for span in spans(WINDOW_S, 1):
        features: dict[str, float] = {}
        for name, values in series.items():
            features |= {f"{name}_q{100 * q:.0f}": float(np.quantile(values[span], q)) for q in QUANTILES}
            features |= rhythms(name, values[span], rate_hz)
        windows.append(features)
    return Statistics(samples, windows)
