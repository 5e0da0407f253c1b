"""Raw frames, synthetic or real, to a recording."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simradar.data.recording import Recording
from simradar.dsp.point_cloud import chip_of
from simradar.dsp.spectrogram import Spectrograph
from simradar.radar import Radar


class CubeProcessor:
    """Makes the consecutive pieces of one recording: the radar's own product, and what else is asked for."""

    def __init__(self, radar: Radar, *, spectrogram: bool = False, raw: bool = False) -> None:
        self._radar, self._raw = radar, raw
        self._chip = chip_of(radar) if radar.product == "points" else None
        self._spectrograph = Spectrograph(radar) if spectrogram or radar.product == "spectrogram" else None
        self.frames = 0  # processed so far

    def piece(
        self,
        adc: Iterable[NDArray[np.int16]],
        on_points: Callable[[NDArray[np.float32]], None] = lambda points: None,
    ) -> Recording:
        """The next frames, each (loop, tx, rx, sample, 1 or 2). `on_points` sees each one's points."""
        first, clouds, columns, kept = self.frames, [], [], []
        for cube in adc:
            self.frames += 1
            if self._chip:
                clouds.append(self._chip.points(cube))
                on_points(clouds[-1])
            if self._spectrograph:
                columns.append(self._spectrograph.column(cube))
            if self._raw:
                kept.append(cube)
        arrays: dict[str, Any] = {"adc": np.stack(kept)} if kept else {}
        if self._chip:
            arrays |= {
                "points": np.concatenate(clouds),
                "intensity": self._radar.intensity,
                "point_counts": np.array(list(map(len, clouds)), np.int32),
            }
        if self._spectrograph:
            arrays |= {
                "spectrogram": np.stack(columns),
                "velocity_mps": self._spectrograph.velocity_mps,
                "scale": self._spectrograph.scale,
            }
        time_s = np.multiply(np.arange(first, self.frames), self._radar.frame.period_s)
        return Recording(frame_rate_hz=self._radar.frame_rate_hz, time_s=time_s, radar=self._radar, **arrays)
