"""What a point cloud gives away about the radar that made it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from simradar.data.recording import Recording
from simradar.errors import InputError
from simradar.radar import Radar
from simradar.radar.parts import SPEED_OF_LIGHT_MPS

EVIDENCE = 0.01  # the share of points that must show a trait before the chip is taken to have it


def radar_from_steps(recordings: Sequence[Recording]) -> Radar:
    """An IWR1443 whose range and velocity bins are the steps in the data."""
    points = np.concatenate([r.points for r in recordings if r.points is not None])
    range_m = np.linalg.norm(points[points[:, 1] > 0, :3], axis=1)
    range_bin_m, velocity_bin_mps = _step(range_m, 0.02, 0.3), _step(points[:, 3], 0.02, 1.5)
    if not range_bin_m or not velocity_bin_mps:
        raise InputError("the points show no range and velocity steps. Name their radar with --radar.")
    base = Radar.load("iwr1443")
    loops = max(
        16, 1 << int(np.ceil(np.log2(2 * np.quantile(abs(points[:, 3]), 0.9999) / velocity_bin_mps - 0.5)))
    )
    slope = SPEED_OF_LIGHT_MPS * base.chirp.sample_rate_hz / (2 * range_bin_m * base.range_bins)
    radar = base.changed(name="fitted", chirp={"slope_hz_per_s": slope}, frame={"loops": loops})
    period_s = radar.wavelength_m / (2 * loops * radar.tx * velocity_bin_mps)
    if period_s < radar.chirp.ramp_s:
        raise InputError(
            "no IWR1443 setting of ours gives these velocity steps. Name the radar with --radar."
        )
    frame_s = 1 / recordings[0].frame_rate_hz
    return radar.changed(chirp={"idle_s": period_s - radar.chirp.ramp_s}, frame={"period_s": frame_s})


def _step(values: NDArray[np.float32], low: float, high: float) -> float | None:
    """The widest spacing of a lattice that the values lie on."""
    distinct = np.unique(values.round(3))[:4000]
    sample = values[:: len(values) // 2000 + 1]
    steps = np.geomspace(low, high, 6000)
    fit = np.array([abs(np.exp(2j * np.pi / step * sample).mean()) for step in steps])
    fit *= [abs(np.exp(2j * np.pi / step * distinct).mean()) > 0.5 for step in steps]
    if fit.max() < 0.8:
        return None
    widest = steps[fit > 0.97 * fit.max()].max()
    return float(steps[np.argmax(fit * (abs(steps / widest - 1) < 0.1))])


def with_detection_traits(radar: Radar, recordings: Sequence[Recording], static_share: float) -> Radar:
    """The radar with the grouping, second peak and clutter removal that its points show."""
    if radar.detection.capon:  # it has none of these settings
        return radar
    cells = []
    for index, recording in enumerate(recordings):
        assert recording.points is not None
        range_m = np.linalg.norm(recording.points[:, :3], axis=1) + radar.detection.range_bias_m
        bins = np.rint(range_m / radar.range_bin_m), np.rint(recording.points[:, 3] / radar.velocity_bin_mps)
        frame = recording.point_frames * len(recordings) + index
        cell = (frame << 28) + (bins[0].astype(np.int64) << 14) + bins[1].astype(np.int64)
        cells.append(cell[recording.points[:, 1] > 0])  # an impossible angle gives y = 0 and a false range
    every = np.concatenate(cells)
    distinct = np.unique(every)
    has_second_peaks = 1 - len(distinct) / len(every) > EVIDENCE / 5
    ratio = radar.detection.second_peak_ratio
    return radar.changed(
        detection={
            "group_doppler": np.isin(distinct + 1, distinct).mean() < 5 * EVIDENCE,
            "group_range": np.isin(distinct + (1 << 14), distinct).mean() < 5 * EVIDENCE,
            "second_peak_ratio": (ratio if ratio < 1 else 0.5) if has_second_peaks else 1.0,
            "clutter_removal": static_share < 5 * EVIDENCE,
        }
    )
