"""`simradar train`, `evaluate`, `predict` and `export`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from simradar.cli.common import (
    EventLines,
    Json,
    comma_list,
    new_app,
    note,
    print_json,
    print_line,
    print_next,
    print_table,
    progress,
)
from simradar.errors import InputError

app = new_app()

DEFAULT_DATA = Path("data/synthetic"), Path("data/real")
MODEL_HELP = (
    "motion, points, gait, mc3dcnn or sc3dcnn for point clouds; mcl, mcl-narrow, idrad-cnn, alexnet, "
    "multiscale or resnet50 for either kind of data. [default: motion, from ready:activity, if that "
    "knows most classes, else points; gait for identity; mcl for spectrograms]"
)
RunFolder = Annotated[
    Path | None,
    Argument(metavar="[RUN]", help="A trained model, or ready:activity. [default: the newest in runs/]"),
]
Folders = Annotated[
    list[Path] | None,
    Argument(metavar="[DATA]...", help="Folders or files. [default: data/synthetic, data/real]"),
]
SplitName = Literal["auto", "person", "session", "recording", "time", "official", "none"]
TaskName = Annotated[
    str | None,
    Option("--task", help="activity or identity. [default: identity only if everyone does the same]"),
]
Epochs = Annotated[int | None, Option(min=1, help="[default: suits the model and the amount of data]")]
Seed = Annotated[int, Option(min=0, help="Of the weights, the order of windows and what is held out.")]
Window = Annotated[
    float | None,
    Option(
        min=0.1,
        max=60,
        help="Seconds per window. [default: 2 for activity, 4 for identity, 3 for spectrograms]",
    ),
]
RealSeconds = Annotated[
    float | None, Option(min=0, help="Labelled real data allowed per class. [default: all]")
]


def data_or_default(data: list[Path] | None) -> list[Path]:
    return data or [folder for folder in DEFAULT_DATA if folder.exists()] or [DEFAULT_DATA[0]]


def run_or_newest(run: Path | None) -> Path:
    from simradar.learn.fitting.runs import latest_runs

    if not (found := [run] if run else latest_runs()):
        raise InputError(
            "runs: holds no trained model. Name ready:activity or a model's folder, or run `simradar train`."
        )
    return found[0]


def beside(run: Path) -> Path:
    """Where a model's pictures and exports go. A ready-made one has no folder of its own."""
    from simradar.learn.model import is_ready

    if is_ready(run):
        return Path("runs", str(run).replace(":", "-"))
    return run if run.is_dir() else run.parent


def print_score(score: Mapping[str, Any]) -> None:
    from simradar.report.training import MOST_LABELLED_CLASSES, interval_text

    if not score["windows"]:
        print_event_scores(score["events"])
        return
    if len(score["classes"]) <= MOST_LABELLED_CLASSES:
        rows = zip(score["classes"], score["confusion"], strict=True)
        print_table(
            ["true \\ predicted", *score["classes"], "accuracy"],
            [[name, *row, f"{score['per_class'][name]:.1%}"] for name, row in rows if sum(row)],
        )
    typer.echo(
        f"Balanced accuracy: {score['balanced_accuracy']:.1%} on {score['windows']} windows "
        f"(95% interval: {interval_text(score)}; chance: {score['chance']:.0%})"
    )
    if score["untested"]:
        typer.echo(f"Not tested: {', '.join(score['untested'][:MOST_LABELLED_CLASSES])}.")
    print_event_scores(score.get("events", {}))


def print_event_scores(events: Mapping[str, Mapping[str, Any]]) -> None:
    from simradar.report.training import event_table

    if events:
        typer.echo(f"Events, in {next(iter(events.values()))['hours']:.3g} hours:")
        print_table(*event_table(events))


@app.command()
def train(
    data: Folders = None,
    task: TaskName = None,
    model: Annotated[str | None, Option(help=MODEL_HELP)] = None,
    epochs: Epochs = None,
    split: Annotated[
        SplitName,
        Option(help="What keeps the test data apart; auto takes the strictest that the labels allow."),
    ] = "auto",
    activities: Annotated[
        str, Option(metavar="A,B", help="Use only these activities.", show_default=False)
    ] = "",
    window: Window = None,
    real_seconds: RealSeconds = None,
    start: Annotated[Path | None, Option(metavar="RUN", help="Fine-tune this model.")] = None,
    settings: Annotated[
        Path | None,
        Option(metavar="FILE.toml", help="Batch, learning rate, schedule, augmentation and so on."),
    ] = None,
    seed: Annotated[
        int | None, Option(min=0, help="Of the weights and what is held out. [default: 0]")
    ] = None,
    device: Annotated[
        Literal["auto", "cpu", "cuda"] | None, Option(help="[default: CUDA where present]")
    ] = None,
    out: Annotated[Path | None, Option(metavar="RUN", help="[default: a new folder in runs/]")] = None,
    as_json: Json = False,
) -> None:
    """Train a model on synthetic or real recordings, or both, and test it on a part held out."""
    from simradar.learn.fitting.settings import Training
    from simradar.learn.train import train
    from simradar.progress import quietly
    from simradar.report.training import tested_on, write_training_report
    from simradar.settings import read_toml

    chosen = Training.checked(read_toml(settings), settings).model_dump() if settings else {}
    chosen |= {k: v for k, v in {"epochs": epochs, "seed": seed, "device": device}.items() if v is not None}
    data = data_or_default(data)
    run = train(
        data,
        task,
        model,
        out,
        split_by=split,
        activities=comma_list(activities),
        window_s=window,
        real_seconds=real_seconds,
        start=start,
        stages=progress if os.environ.get("RANK", "0") == "0" else quietly,
        **chosen,
    )
    if run.folder is None:  # under torchrun, the leading process reports
        return
    results, report = run.results, write_training_report(run.folder, run.results)
    if results["never_seen"]:
        note(f"Left out, as nobody is seen for a whole window: {', '.join(results['never_seen'])}")
    for remark in [*results.get("notes", ()), *results.get("test", {}).get("notes", ())]:
        note(remark)
    if as_json:
        print_json(results | {"out": run.folder, "report": report})
        return
    if "test" in results:
        typer.echo(
            f"{results['task'].capitalize()} with {results['network']}, tested on {tested_on(results)}:"
        )
        print_score(results["test"])
        typer.echo(
            "Controls: " + ", ".join(f"{name} {share:.1%}" for name, share in results["controls"].items())
        )
    else:
        typer.echo("No data was held out, so there is no test score.")
    typer.echo(f"Model: {run.folder}\nReport: {report}")
    print_next("simradar", "predict", run.folder, results.get("example", data[0]))


@app.command()
def evaluate(
    run: RunFolder = None,
    data: Folders = None,
    predictions: Annotated[
        Path | None, Option(metavar="FILE.csv", help="Save every window's prediction.")
    ] = None,
    among: Annotated[
        str, Option(metavar="A,B", help="Let the model choose among these classes only.", show_default=False)
    ] = "",
    as_json: Json = False,
) -> None:
    """Score a model on labelled recordings, leaving out what it was trained on."""
    from simradar.learn.evaluate import evaluate

    run = run_or_newest(run)
    if predictions and predictions.exists():
        raise InputError(f"{predictions}: exists. Name another file.")
    score = evaluate(run, data_or_default(data), progress, among=comma_list(among))
    if predictions:
        score.save_predictions(predictions)
    for remark in score.notes:
        note(remark)
    if as_json:
        print_json(score.summary())
        return
    if score.windows:
        typer.echo(f"Tested on {' and '.join(score.per_source)} recordings:")
    print_score(score.summary())
    for source, share in score.per_source.items() if len(score.per_source) > 1 else ():
        typer.echo(f"On the {source} ones alone: {share:.1%}")
    print_next(
        "simradar",
        "predict",
        run,
        score.predictions[0].recording if score.windows else data_or_default(data)[0],
    )


@app.command()
def predict(
    run: RunFolder = None,
    data: Folders = None,
    pictures: Annotated[
        Path | None, Option("--out", help="Folder for pictures. [default: RUN/predictions]")
    ] = None,
    events: EventLines = False,
    as_json: Json = False,
) -> None:
    """Find everyone in recordings, and say what each does when, or who they are."""
    from simradar.learn.predict import predict

    run = run_or_newest(run)
    if events:
        from simradar.learn.model import Model

        if as_json:
            raise InputError(
                "--events prints lines and --json one object, which holds the events too. Choose one."
            )
        if not (model := Model.load(run)).card.events:
            raise InputError(
                f"{run}: none of its classes is an event. Train it on timed labels, such as `fall`."
            )
        for remark in predict(model, data_or_default(data), pictures, on_event=print_line)["notes"]:
            note(remark)
        return
    result = predict(run, data_or_default(data), pictures or beside(run) / "predictions")
    for remark in result["notes"]:
        note(remark)
    if as_json:
        print_json(result)
        return
    rows = [
        [
            Path(entry["recording"]).name,
            entry.get("name") or entry["id"],
            f"{entry['start_s']:.1f} to {entry['end_s']:.1f} s",
            f"{entry['label']} ({entry['confidence']:.0%})",
            _gait_text(entry["gait"]),
            ", ".join(
                f"{stretch['label']} from {stretch['start_s']:.1f} s" for stretch in entry["timeline"][:6]
            )
            + (", ..." if len(entry["timeline"]) > 6 else ""),
        ]
        for entry in result["tracks"]
    ]
    rows += [[Path(name).name, "nobody", "", "", "", ""] for name in result["nobody"]]
    print_table(["recording", "person", "seen", "overall", "gait", "timeline"], rows)
    if result["events"]:
        rows = [
            [
                Path(e["recording"]).name,
                e["track"],
                e["activity"],
                f"{e['start_s']:.1f} to {e['end_s']:.1f} s",
                f"{e['confidence']:.0%}",
            ]
            for e in result["events"]
        ]
        print_table(["recording", "person", "event", "when", "confidence"], rows)
    for picture in result["pictures"]:
        typer.echo(f"Picture: {picture}")
    print_next("simradar", "export", run)


def _gait_text(gait: Mapping[str, Any] | None) -> str:
    if not gait:
        return ""
    return f"{gait['speed_mps']:.2f} m/s" + (
        f", {gait['cadence_hz']:.2f} steps/s" if gait["cadence_hz"] else ""
    )


@app.command()
def export(
    run: RunFolder = None,
    out: Annotated[Path | None, Option(metavar="FILE.onnx", help="[default: RUN/model.onnx]")] = None,
    as_json: Json = False,
) -> None:
    """Write a model as ONNX, with its classes and preprocessing, and check it in onnxruntime."""
    from simradar.learn.export import export_onnx

    run = run_or_newest(run)
    out = out or beside(run) / "model.onnx"
    difference = export_onnx(run, out)
    if as_json:
        print_json({"out": out, "largest_difference": difference})
        return
    typer.echo(f"Wrote {out}. In onnxruntime it differs from torch by at most {difference:.1e}.")
    print_next("hil", "validate", "--emulate", "--model", run)
