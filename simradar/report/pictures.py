"""Pictures of one recording, with real axes."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from simradar.data.recording import Recording
from simradar.dsp.spectrogram import range_doppler, range_doppler_axes
from simradar.radar import Radar
from simradar.report.page import new_figure

VELOCITY = "velocity (m/s), receding > 0"
STATIC_MPS = 0.25
MIN_SPAN_DB = 20  # so that an empty room is dark


def draw_spectrogram(axes: Axes, recording: Recording) -> None:
    assert recording.spectrogram is not None and recording.velocity_mps is not None
    level, velocity = recording.spectrogram.T, recording.velocity_mps
    label = "level (dB)"
    if recording.scale == "db_sum":
        level, label = level - level.min(), "dB over the floor, range sum"
    half = (velocity[-1] - velocity[0]) / max(1, len(velocity) - 1) / 2
    # A static line is far stronger than any person, so it must not set the colours.
    moving = abs(velocity) > min(5 * half, STATIC_MPS)
    top = float(np.quantile(level[moving] if moving.any() else level, 0.995))
    extent = (0, recording.seconds, velocity[0] - half, velocity[-1] + half)
    image = axes.imshow(
        level,
        origin="lower",
        aspect="auto",
        extent=extent,
        vmax=max(float(top), float(level.min()) + MIN_SPAN_DB),
        cmap="magma",
    )
    axes.figure.colorbar(image, ax=axes, label=label, pad=0.01, fraction=0.1)
    axes.set(xlabel="time (s)", ylabel=VELOCITY)


def draw_points_over_time(range_axes: Axes, velocity_axes: Axes, recording: Recording) -> None:
    assert recording.points is not None
    points, time_s = recording.points, recording.point_frames / recording.frame_rate_hz
    style: dict[str, Any] = {"c": points[:, 4], "s": 5, "linewidths": 0, "cmap": "viridis"}
    range_axes.scatter(time_s, np.linalg.norm(points[:, :3], axis=1), **style)
    range_axes.set(xlabel="time (s)", ylabel="range (m)", ylim=(0, None))
    dots = velocity_axes.scatter(time_s, points[:, 3], **style)
    top_mps = 1.1 * float(np.nanmax(abs(points[:, 3]), initial=1))
    velocity_axes.set(xlabel="time (s)", ylabel=VELOCITY, ylim=(-top_mps, top_mps))
    label = "SNR (dB)" if recording.intensity == "snr_db" else "intensity (dB)"
    velocity_axes.figure.colorbar(dots, ax=velocity_axes, label=label, pad=0.01, fraction=0.1)


def _panels(columns: int, height_in: float, titled: bool = False) -> tuple[Figure, Any]:
    """Fixed margins: working them out takes matplotlib longer than drawing."""
    figure = new_figure(height_in=height_in)
    figure.set_layout_engine(None)
    top, bottom = 1 - (0.3 if titled else 0.1) / height_in, 0.5 / height_in
    margins = {"left": 0.06, "right": 0.965, "top": top, "bottom": bottom, "wspace": 0.32}
    return figure, figure.subplots(1, columns, gridspec_kw=margins)


def recording_figures(recording: Recording) -> list[Figure]:
    figures = []
    if recording.points is not None:
        figure, (range_axes, velocity_axes) = _panels(2, 2.6)
        draw_points_over_time(range_axes, velocity_axes, recording)
        figures.append(figure)
    if recording.spectrogram is not None:
        figure, axes = _panels(1, 3.2)
        draw_spectrogram(axes, recording)
        figures.append(figure)
    return figures


def cube_figure(radar: Radar, adc: NDArray[np.int16]) -> Figure:
    """One frame's range-Doppler map, and its first raw chirp."""
    figure, (map_axes, chirp_axes) = _panels(2, 3.2, titled=True)
    (ranges, velocity), half = range_doppler_axes(radar), radar.velocity_resolution_mps / 2
    extent = (velocity[0] - half, velocity[-1] + half, ranges[0], ranges[-1])
    image = map_axes.imshow(
        range_doppler(radar, adc), origin="lower", aspect="auto", extent=extent, vmin=-60, cmap="magma"
    )
    figure.colorbar(image, ax=map_axes, label="dB below the peak", pad=0.01, fraction=0.1)
    map_axes.set(xlabel=VELOCITY, ylabel="range (m)", title="Range-Doppler map")
    time_us = np.arange(radar.chirp.samples) / radar.chirp.sample_rate_hz * 1e6
    for part, name in zip(adc[0, 0, 0].T, "IQ", strict=False):
        chirp_axes.plot(time_us, part, linewidth=0.8, label=name)
    chirp_axes.set(xlabel="time (µs)", ylabel="ADC counts", title="Raw chirp")
    chirp_axes.legend(loc="upper right")
    return figure
