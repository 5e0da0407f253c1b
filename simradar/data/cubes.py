"""Raw frames, synthetic or real, to a recording."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simradar.data.recording import Recording
from simradar.dsp.point_cloud import chip_of
from simradar.dsp.spectrogram import spectrogram as spectrogram_column
from simradar.radar import Radar


def recording_from_cubes(
    radar: Radar,
    adc: Iterable[NDArray[np.int16]],
    first_frame: int = 0,
    points: bool | None = None,
    spectrogram: bool | None = None,
    raw: bool = False,
    on_points: Callable[[NDArray[np.float32]], None] = lambda points: None,
    **labels: Any,
) -> Recording:
    """Process frames of (loop, tx, rx, sample, 1 or 2). By default the radar's own product is made."""
    chip = chip_of(radar) if (radar.product == "points" if points is None else points) else None
    spectrogram = radar.product == "spectrogram" if spectrogram is None else spectrogram
    clouds, columns, kept = [], [], []
    for cube in adc:
        if chip:
            clouds.append(chip.points(cube))
            on_points(clouds[-1])
        if spectrogram:
            columns.append(spectrogram_column(radar, cube))
        if raw:
            kept.append(cube)
    arrays: dict[str, Any] = {"adc": np.stack(kept)} if kept else {}
    if clouds:
        arrays |= {
            "points": np.concatenate(clouds),
            "point_counts": np.array(list(map(len, clouds)), np.int32),
        }
    if columns:
        arrays |= {"spectrogram": np.stack(columns), "velocity_mps": radar.velocity_axis_mps}
    time_s = np.multiply(first_frame + np.arange(max(len(clouds), len(columns))), radar.frame.period_s)
    return Recording(frame_rate_hz=radar.frame_rate_hz, time_s=time_s, radar=radar, **arrays, **labels)
