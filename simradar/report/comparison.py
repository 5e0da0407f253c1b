"""Two data sets side by side."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from numpy.typing import NDArray

from simradar.data.recording import Recording
from simradar.report.page import SOURCE_COLOURS, new_figure, write_page
from simradar.report.pictures import draw_spectrogram

SIDES = ("real", "synthetic")
EXAMPLE_S = 10.0
VELOCITY_COLOURS = LinearSegmentedColormap.from_list("velocity", ["blue", "0.6", "red"])
UNITS = {"m": "m", "mps": "m/s", "db": "dB", "hz": "Hz"}

Samples = dict[str, NDArray[np.float64]]


def write_comparison(
    path: Path,
    result: dict[str, Any],
    samples: dict[str, tuple[Samples, Samples]],
    examples: dict[str, tuple[Recording, Recording]],
) -> Path:
    figures = {
        activity: (
            distributions(pair, result["points_against_range"].get(activity)),
            example_pair(examples[activity], result["kind"]),
        )
        for activity, pair in samples.items()
    }
    return write_page(path, "comparison.html", figures=figures, **result)


def distributions(pair: tuple[Samples, Samples], against_range: dict[str, dict[int, float]] | None) -> Figure:
    names = [name for name in pair[0] if all(len(side[name]) for side in pair)]
    rows = 1 + (len(names) + bool(against_range)) // 5  # with a place left for the legend
    figure = new_figure(11, 1.9 * rows)
    panels = iter(figure.subplots(rows, 5).ravel())
    for name, axes in zip(names, panels, strict=False):
        edges = _bin_edges([side[name] for side in pair])
        for side, values in zip(SIDES, pair, strict=True):
            share = np.histogram(values[name], edges)[0] / len(values[name])
            axes.stairs(share, edges, color=SOURCE_COLOURS[side], label=side, linewidth=1.5)
        axes.set(xlabel=_axis_label(name), ylabel="share", yticks=[])
    if against_range:
        axes = next(panels)
        for side, bands in against_range.items():
            axes.plot(np.add(list(bands), 0.5), list(bands.values()), "o-", color=SOURCE_COLOURS[side])
        axes.set(xlabel="range (m)", ylabel="points per frame", ylim=(0, 1.1 * axes.get_ylim()[1]))
    for axes in panels:
        axes.set_axis_off()
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="lower right", frameon=False)
    return figure


def _axis_label(measure: str) -> str:
    name, _, unit = measure.rpartition("_")
    return (f"{name} ({UNITS[unit]})" if unit in UNITS else measure).replace("_", " ")


def _bin_edges(sides: list[NDArray[np.float64]]) -> NDArray[np.float64]:
    """Counts and Doppler bins come in steps, and bins that straddle those would draw a comb."""
    low, high = np.quantile(np.concatenate(sides), [0.002, 0.998])
    step, grain = (high - low) / 30 or 1.0, 0.0
    for values in sides:
        if 1 < len(levels := np.unique(values.round(3))) < 100:
            grain = max(grain, float(np.median(np.diff(levels))))
    step = grain * np.ceil(step / grain) if grain else step
    return np.arange(low - grain / 2, high + 1.5 * step, step)


def example_pair(pair: tuple[Recording, Recording], kind: str) -> Figure:
    figure = new_figure(11, 2.8)
    for side, recording, axes in zip(
        SIDES, pair, figure.subplots(1, 2, sharex=kind == "points", sharey=True), strict=True
    ):
        length = round(EXAMPLE_S * recording.frame_rate_hz)
        start = max(0, (recording.frames - length) // 2)
        _draw(axes, recording.cut(start, start + length), kind)
        axes.set(title=side, xlabel="time (s)")
    if axes.collections:
        figure.colorbar(axes.collections[0], ax=figure.axes, label="velocity (m/s)", pad=0.01)
    return figure


def _draw(axes: Axes, recording: Recording, kind: str) -> None:
    if kind == "points" and recording.points is not None:
        time_s, range_m = (
            recording.point_frames / recording.frame_rate_hz,
            np.linalg.norm(recording.points[:, :3], axis=1),
        )
        axes.scatter(time_s, range_m, 3, recording.points[:, 3], cmap=VELOCITY_COLOURS, vmin=-2, vmax=2)
        axes.set_ylabel("range (m)")
    elif recording.spectrogram is not None:
        draw_spectrogram(axes, recording)
