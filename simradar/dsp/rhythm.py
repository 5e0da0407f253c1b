"""The rate of a repeating movement."""

import numpy as np
from numpy.typing import NDArray
from scipy import fft

STEP_RATES_HZ = (0.9, 3.6)  # from a slow limp to a run


def strongest_rhythm_hz(per_frame: NDArray[np.floating], frame_rate_hz: float) -> float:
    """The highest spectral peak among the step rates of people."""
    size = max(4 * len(per_frame), round(200 * frame_rate_hz))
    power = np.abs(fft.rfft((per_frame - per_frame.mean()) * np.hanning(len(per_frame)), size))
    frequency_hz = fft.rfftfreq(size, 1 / frame_rate_hz)
    possible = (frequency_hz >= STEP_RATES_HZ[0]) & (frequency_hz <= STEP_RATES_HZ[1])
    return float(frequency_hz[np.argmax(power * possible)])
