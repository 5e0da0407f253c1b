"""`simradar enroll`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from simradar.cli.common import Json, new_app, note, print_json, print_next, print_table
from simradar.errors import InputError

app = new_app()

CONSENT = "Gait is biometric data. Enrol only people who have agreed to it; --remove NAME forgets them."


@app.command()
def enroll(
    data: Annotated[
        list[Path] | None,
        Argument(metavar="[RUN] [DATA]...", help="A model [default: the newest for identity], and walks."),
    ] = None,
    name: Annotated[str | None, Option(help="Who walks. [default: each recording's subject]")] = None,
    replace: Annotated[bool, Option("--replace", help="Enrol someone afresh under a name in use.")] = False,
    remove: Annotated[str | None, Option(metavar="NAME", help="Forget this person.")] = None,
    as_json: Json = False,
) -> None:
    """Add people to an identity model from half a minute of walking each. With no DATA, list them."""
    from simradar.learn.enrolment import gallery as enrolment
    from simradar.learn.model import Model

    run, walks = _run_and_walks(data or [])
    if replace and (remove is not None or not walks):
        raise InputError("--replace is for enrolling someone again. Give their recordings, or leave it out.")
    if remove is not None:
        if walks or name is not None:
            raise InputError("--remove takes no recordings and no --name. Enrol in a command of its own.")
        gallery = enrolment.unenroll(run, remove)
        note(f"Removed {remove}. Their recordings, and results saved earlier, are yours to delete.")
        if remove in Model.load(run).classes:
            note(f"The model itself was also trained on {remove}. Train it again without them.")
    elif walks:
        gallery = enrolment.enroll(run, walks, name, replace)
        note(CONSENT)
    elif name is not None:
        raise InputError(f"name the recordings in which {name} walks. `hil record` makes them.")
    else:
        gallery = enrolment.Gallery.load(run)
    seconds = {label: person.seconds for label, person in gallery.people.items()}
    if as_json:
        print_json({"run": run, "people": seconds})
        return
    print_table([f"enrolled in {run}", "walking"], [[label, f"{s:.0f} s"] for label, s in seconds.items()])
    if walks:
        print_next("simradar", "predict", run, *walks)


def _run_and_walks(paths: list[Path]) -> tuple[Path, list[Path]]:
    from simradar.learn.fitting.runs import latest_runs
    from simradar.learn.model import MODEL_FILE, Model

    if paths and (paths[0].suffix == ".safetensors" or (paths[0] / MODEL_FILE).exists()):
        return paths[0], paths[1:]
    if missing := [path for path in paths if not path.exists()]:
        raise InputError(f"{missing[0]}: no such model, file or folder.")
    for run in latest_runs():
        if Model.load(run).tells_people:
            return run, paths
    raise InputError("runs: holds no identity model. Make one with `simradar train --task identity`.")
