"""The page of one training run, from its plain results."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from simradar.report.page import new_figure, write_page

MOST_LABELLED_CLASSES = 25
SPLITS = {
    "person": "other people",
    "session": "other sessions",
    "recording": "other recordings",
    "time": "the end of each recording, after a gap",
    "official": "the data set's official test part",
    "given": "the test data given",
}


def interval_text(score: Mapping[str, Any]) -> str:
    return "{:.1%} to {:.1%}".format(*score["interval"]) if score["interval"] else "not known"


def tested_on(results: Mapping[str, Any]) -> str:
    """Such as "other people (synthetic)"."""
    return f"{SPLITS[results['split']]} ({' and '.join(results['test_data'])})"


def comparison_heading(results: Mapping[str, Any]) -> str:
    """For the results of `train_mixed`."""
    subject = f"{results['task'].capitalize()} with {results['model']}"
    if not results["split"]:
        return f"{subject}: there was too little data to hold any out for a test."
    lines = [f"{subject}, tested on {tested_on(results)}.", *results["notes"], *results["synthetic"]["notes"]]
    if untested := results["synthetic"]["untested"]:
        lines.append(f"Not tested: {', '.join(untested)}.")
    return "\n".join(lines)


def comparison_table(results: Mapping[str, Any]) -> tuple[list[str], list[list[str]]]:
    """The header and rows of `train_mixed`'s table, with the controls under it."""
    rows = [
        [arm, f"{s['balanced_accuracy']:.1%}", interval_text(s), f"{s['accuracy']:.1%}", str(s["windows"])]
        for arm in ("real", "synthetic", "mixed", "mixed_all_classes")
        if (s := results.get(arm))
    ]
    rows += [[f"control: {name}", f"{v:.1%}", "", "", ""] for name, v in (results["controls"] or {}).items()]
    return ["trained on", "balanced accuracy", "95% interval", "accuracy", "windows"], rows


def event_table(events: Mapping[str, Mapping[str, Any]]) -> tuple[list[str], list[list[str]]]:
    """The header and rows for a score's `events`."""

    def shown(value: float | None, form: str) -> str:
        return "" if value is None else form.format(value)

    rows = [
        [
            name,
            f"{s['found']} of {s['labelled']}",
            shown(s["recall"], "{:.1%}"),
            str(s["false_alarms"]),
            shown(s["false_alarms_per_hour"], "{:.2f}"),
            shown(s["delay_s"], "{:+.1f} s"),
            shown(None if s["delay_s"] is None else s["late"], "{}"),
        ]
        for name, s in events.items()
    ]
    return ["event", "found", "recall", "false alarms", "an hour", "median delay", "over 2 s"], rows


def curves_figure(history: list[dict[str, Any]]) -> Figure:
    figure = new_figure(height_in=2.8)
    loss_axes, accuracy_axes = figure.subplots(1, 2)
    epochs = np.arange(1, len(history) + 1)
    loss_axes.plot(epochs, [epoch["loss"] for epoch in history], marker=".")
    loss_axes.set(xlabel="epoch", ylabel="training loss (nats)")
    for key, label in (("accuracy", "training, augmented"), ("validation", "validation")):
        if key in history[0]:
            accuracy_axes.plot(epochs, [epoch[key] for epoch in history], marker=".", label=label)
    for number, epoch in zip(epochs, history, strict=True):
        if epoch.get("kept"):
            accuracy_axes.axvline(number, color="grey", linestyle=":", label="weights kept")
    accuracy_axes.set(xlabel="epoch", ylabel="balanced accuracy", ylim=(0, 1.02))
    accuracy_axes.yaxis.set_major_formatter(PercentFormatter(1))
    accuracy_axes.legend(loc="lower right")
    for axes in (loss_axes, accuracy_axes):
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def confusion_figure(score: Mapping[str, Any]) -> Figure:
    counts, names = np.array(score["confusion"]), [name[:24] for name in score["classes"]]
    side_in = min(9, 2.6 + 0.4 * len(names))
    figure = new_figure(side_in + 1.4, side_in)
    axes = figure.subplots()
    shares = counts / counts.sum(1, keepdims=True).clip(min=1)
    image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    figure.colorbar(image, label="share of the true class's windows", format=PercentFormatter(1))
    axes.set(xlabel="predicted", ylabel="true")
    if len(names) <= MOST_LABELLED_CLASSES:
        axes.set_xticks(range(len(names)), names, rotation=40, ha="right")
        axes.set_yticks(range(len(names)), names)
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if shares[row, column] > 0.5 else "black"
            axes.text(column, row, str(count or ""), ha="center", va="center", color=colour)
    return figure


def write_training_report(folder: str | Path, results: Mapping[str, Any]) -> Path:
    """`report.html` in the run's folder."""
    test = results.get("test")
    return write_page(
        Path(folder) / "report.html",
        "training.html",
        run=results,
        curves=curves_figure(results["history"]),
        test=test and test | {"figure": confusion_figure(test), "on": tested_on(results)},
        events=test and test.get("events") and event_table(test["events"]),
        interval=test and interval_text(test),
    )
