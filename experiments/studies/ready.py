"""The ready-made model on six public sets, of which it has seen nothing."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import simradar
from simradar.data.excerpts import Excerpt, catalogue, with_activities
from simradar.progress import Stages

Sets = dict[str, list[Excerpt]]
Row = tuple[str, str, str]

MARS_NAMES = {"movement06": "squat"}
MARS_RAISES = [f"movement{number:02}" for number in (1, 2, 3, 9, 10)]
MARS_RATE_HZ = 10
TRACKING_NAMES = {"fall_0": "falling", "sit_down": "sitting", "walking": "walking"}  # each file has several
ADAPTING_S = 20


def imported(sets: Path, out: Path, stages: Stages) -> Sets:
    with stages("Importing"):
        for name in ("radhar", "mmgait"):
            simradar.import_recordings(name, sets / name, out=out / name)
        for file in sorted((sets / "mars").glob("*/*/radar.csv")):
            subject, movement = file.parts[-3:-1]
            activity = MARS_NAMES.get(movement, movement)
            simradar.import_recordings(
                "csv", file, out / "mars", frame_rate_hz=MARS_RATE_HZ, subject=subject, activity=activity
            )
        for name in ("jog", "tracking"):
            for file in sorted((sets / name).glob("*.bin")):
                activity, radar = TRACKING_NAMES.get(file.stem, file.stem), sets / name / "radar.cfg"
                simradar.import_recordings("uart", file, out=out / name, radar=radar, activity=activity)
        radar = sets / "ropehar" / "radar.cfg"
        simradar.import_recordings("uart", radar.parent, out=out / "ropehar", radar=radar, labels="activity")
    return {folder.name: catalogue(folder) for folder in out.iterdir() if folder.is_dir()}


def _share(model: str | Path, data: Sequence[Excerpt], among: Sequence[str] | None = None) -> str:
    return f"{simradar.evaluate(model, data, among=among).balanced_accuracy:.1%}"


def _with_falls(model: str, data: Sequence[Excerpt]) -> list[str]:
    """The recording of each fall that is reported."""
    return [e["recording"] for e in simradar.predict(model, data)["events"] if e["activity"] == "fall"]


def ready_rows(model: str, real: Sets) -> Iterator[Row]:
    radhar = sorted({name for excerpt in real["radhar"] for name in excerpt.activities})
    yield "RadHAR, among its five classes", _share(model, real["radhar"], radhar), "93%"
    yield "mmGait walks, every class open", _share(model, real["mmgait"]), "95%"
    yield "MARS squats, every class open", _share(model, with_activities(real["mars"], ["squat"])), "85%"
    gaits = ["walk", "jog"]
    yield "jog, walk or jog", _share(model, with_activities(real["jog"], gaits), gaits), "85%"

    raises = with_activities(real["mars"], MARS_RAISES)
    as_other = [excerpt.renamed("activity", dict.fromkeys(MARS_RAISES, "other")) for excerpt in raises]
    said = [window.predicted for window in simradar.evaluate(model, as_other).predictions]
    yield (
        "MARS raises, as other or stand",
        f"{sum(s in ('other', 'stand') for s in said) / len(said):.1%}",
        "80%",
    )

    alarmed = set(_with_falls(model, real["ropehar"]))
    for falls, test, target in ((True, "falls found", "90%"), (False, "other clips with a fall", "3%")):
        clips = {excerpt.name for excerpt in real["ropehar"] if (excerpt.activities == ("fall",)) == falls}
        yield f"RoPEHAR, {test}", f"{len(clips & alarmed)} of {len(clips)}", target

    for name in TRACKING_NAMES.values():
        takes = with_activities(real["tracking"], [name])
        minutes = sum(excerpt.seconds for excerpt in takes) / 60
        yield f"mmfall, falls while {name}", f"{len(_with_falls(model, takes))} in {minutes:.1f} min", ""

    harmless = [excerpt for name in ("radhar", "mmgait", "mars", "jog") for excerpt in real[name]]
    hours = sum(excerpt.seconds for excerpt in harmless) / 3600
    count = len(_with_falls(model, harmless))
    yield "False falls in RadHAR, mmGait, MARS and jog", f"{count} in {hours:.1f} h", "1 an hour"


def default_rows(real: Sets, out: Path, stages: Stages) -> Iterator[Row]:
    """`simradar generate --subjects 5`, then `simradar train`."""
    with stages("Simulating") as progress:
        files = simradar.generate(subjects=5, radars=["iwr1443"], out=out / "synthetic", progress=progress)
    simradar.train(files, out=out / "default", stages=stages)
    for name, title, classes in (
        ("radhar", "RadHAR walks and squats", ["walk", "squat"]),
        ("mmgait", "mmGait walks", ["walk"]),
        ("mars", "MARS squats", ["squat"]),
    ):
        yield (
            f"generate, then train: {title}",
            _share(out / "default", with_activities(real[name], classes)),
            "80%",
        )


def adapted_rows(real: Sets, out: Path, stages: Stages) -> Iterator[Row]:
    day = min(excerpt.session for excerpt in real["radhar"])
    gaits = with_activities(real["jog"], ["walk", "jog"])
    halves = [(e.cut(0, e.stop // 2), e.cut(e.stop // 2, e.stop)) for e in gaits]
    cases = {
        "RadHAR, the other day": ([e for e in real["radhar"] if e.session == day], real["radhar"], "98%"),
        "jog, the second half": ([first for first, _ in halves], [second for _, second in halves], "95%"),
    }
    for subject in sorted({name for excerpt in real["mars"] for name in excerpt.subjects}):
        cases[f"MARS, from {subject} to the other"] = (
            [excerpt for excerpt in real["mars"] if subject in excerpt.subjects], real["mars"], "90%",
        )  # fmt: skip
    for number, (title, (known, everything, target)) in enumerate(cases.items(), 1):
        run = out / f"adapted-{number}"
        simradar.adapt(known, "activity", real_seconds=ADAPTING_S, out=run, stages=stages)
        unseen = [excerpt for excerpt in everything if excerpt not in known]
        yield f"adapt, {ADAPTING_S} s per class: {title}", _share(run, unseen), target
