import io
import itertools
import json
import shutil
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from rich.console import Console

import hil
from hil.checks import model_choice as models
from hil.checks.guide import Guide
from hil.checks.link import check_velocity_step
from hil.checks.models import check_model
from hil.checks.results import make_room
from hil.checks.simulator import check_simulator
from hil.cli import screen
from hil.emulator.routine import as_asked
from hil.emulator.scenes import Replay
from simradar import (
    InputError,
    Model,
    Radar,
    Recipe,
    find_recordings,
    load_recording,
    save_recording,
    simulate,
    train,
)
from simradar.learn.enrolment.gallery import enroll
from simradar.tracking.people import people_in


@pytest.fixture(autouse=True)
def brief(monkeypatch):
    monkeypatch.setattr("hil.checks.simulator.SUBJECTS", 2)
    monkeypatch.setattr("hil.checks.simulator.SECONDS", 4)
    monkeypatch.setattr("hil.checks.validation.EMPTY_S", (1, 1))
    monkeypatch.setattr("hil.checks.models.TIMED_PREDICTIONS", 1)


@pytest.fixture(scope="module")
def walk(iwr1443):
    return replace(simulate("iwr1443", "walk", 50, seconds=6, recipe=as_asked(iwr1443)), person_activity=None)


def failures(findings):
    return [finding.name for finding in findings if finding.passed is False]


def test_a_person_who_does_as_asked_passes(emulator, hil_cli, trained):
    shutil.copytree(trained, "runs/<b>mine")
    device = emulator(hil.Simulated(), speed=2).device
    code, out, error = hil_cli("validate", "--device", device, "--seconds", 4, "--out", "v")
    assert code == 0, out
    assert "Using runs/<b>mine" in error
    results, page = json.loads(Path("v/results.json").read_text()), Path("v/report.html").read_text()
    assert results["checks"] == {"link": True, "models": True, "simulator": True} and results["emulated"]
    assert "not a physical board" in page and "<b>mine" not in page
    saved = {(r.activity, r.source) for r in map(load_recording, find_recordings("v/recordings"))}
    assert saved == {(activity, "emulated") for activity in ("empty", "squat", "walk")}


def test_a_named_model_brings_its_radar_if_the_board_can_run_it(iwr1443, tmp_path):
    mine = iwr1443.changed(name="mine", frame={"period_s": 0.1}, mount={"height_m": 1.3})
    too_fast = mine.changed(chirp={"sample_rate_hz": 30e6})
    near = {"seconds": 3, "placement": {"range_m": (1.5, 3)}, "variation": {"height_m": (-0.2, 0.2)}}
    recordings = [simulate(mine, activity, **near) for activity in ("walk", "squat")]
    train(recordings, out=tmp_path / "mine", epochs=1)
    assert models.radar_for([tmp_path / "mine"]) == mine
    train([replace(r, source="real", radar=too_fast) for r in recordings], out=tmp_path / "other", epochs=1)
    assert models.radar_for([tmp_path / "other"]) is models.radar_for([]) is None


def test_an_empty_room_fails_and_earlier_results_are_kept(emulator, trained):
    Path("v").mkdir()
    Path("v/results.json").write_text('{"checks": {}}')
    with hil.Board(emulator(hil.Simulated("empty"), speed=2).device) as board:
        result = hil.validate(board, models=[trained], seconds=2, out="v")
        assert result.checks == {"link": True, "models": False, "simulator": False}
        assert Path("v/results-1.json").read_text() == '{"checks": {}}'
        with pytest.raises(InputError, match="not a validation's"):
            hil.validate(board, models=[trained], out=trained)


def test_a_board_that_fails_midway_still_gets_its_report(emulator, hil_cli, trained):
    device = emulator(unplug_after=50).device
    code, out, _ = hil_cli("validate", "--device", device, "--model", trained, "--out", "v", "--json")
    assert code == 1 and not any(json.loads(out)["checks"].values())
    assert "unplugged" in Path("v/report.html").read_text() and find_recordings("v")


def test_a_wrong_activity_and_a_model_with_one_answer_fail(iwr1443, trained, walk, monkeypatch):
    def check(model, activity):
        return failures(
            check_model(
                model, iwr1443, [save_recording("a.h5", replace(walk, activity=activity))], []
            ).findings
        )

    model = Model.load(trained)
    assert check(model, "walk") == []
    assert "balanced accuracy" in check(model, "squat")
    monkeypatch.setattr(Model, "probabilities", lambda _, places: np.tile([0.0, 1.0], (len(places), 1)))
    assert check(model, "walk") == ["other activities"]


def test_a_wrong_velocity_step_or_level_is_noticed(iwr1443, walk):
    (right,) = people_in([walk])
    assert check_velocity_step(iwr1443, [right.person]).passed
    doubled = replace(right.person, points=right.person.points * [1, 1, 1, 2, 1])
    assert check_velocity_step(iwr1443, [doubled]).passed is False
    louder = list(people_in([replace(walk, points=(walk.points + [0, 0, 0, 0, 15]).astype("f4"))]))  # noqa: RUF005
    assert failures(check_simulator(iwr1443, louder, [])[0]) == ["walk, intensity (dB)"]
    denser = replace(
        walk, points=walk.points.repeat(4, 0), point_counts=4 * walk.point_counts, point_owner=None
    )
    assert "walk, points per frame" in failures(check_simulator(iwr1443, list(people_in([denser])), [])[0])


def test_the_ready_made_model_is_used_where_no_other_suits(iwr1443, trained):
    assert list(models.choose_models(iwr1443)) == ["ready:activity"]
    shutil.copytree(trained, "runs/mine")
    assert list(models.choose_models(iwr1443)) == [str(Path("runs/mine"))]
    assert list(models.choose_models(iwr1443, events=True)) == ["ready:activity"]


def test_a_fall_is_cued_acted_labelled_and_found(emulator):
    class Noting(Guide):
        def now(self, event):
            cued.append(event)

    cued, radar = [], Radar.load("iwr6843-aop").changed(frame={"period_s": 0.1})
    with hil.Board(emulator(hil.Simulated(), radar=radar).device) as board:
        result = hil.validate(board, radar, activities=["fall"], seconds=3, out="v", guide=Noting())
    *_, take = map(load_recording, result.recordings)
    assert cued == ["fall"] and take.person_activity[[0, 39, 41, -1], 0].tolist() == [
        "stand",
        "stand",
        "fall",
        "lie",
    ]
    verdicts = {finding.name: finding.passed for finding in result.models["ready:activity"][1].findings}
    assert verdicts["falls"] and verdicts["false falls"]


def test_live_prints_a_fall_once_as_json_and_then_shows_the_person_lying(emulator, hil_cli):
    Path("ceiling.toml").write_text(
        'base = "iwr6843-ods"\nframe = { period_s = 0.1 }\nmount = { height_m = 2.6, tilt_deg = -90 }'
    )
    recipe = Recipe(
        script=[{"activity": "walk"}, {"activity": "fall", "start_s": 4}], room={"preset": "open"}
    )
    device = emulator(hil.Simulated(recipe=recipe), radar="ceiling.toml").device
    flags = "--device", device, "--radar", "ceiling.toml", "--seconds", 12
    (fall,) = map(json.loads, hil_cli("live", *flags, "--events")[1].splitlines())
    assert (
        fall["activity"] == "fall"
        and 3 < fall["start_s"] < fall["end_s"] < 8
        and datetime.fromisoformat(fall["time"])
    )
    lines = hil_cli("live", *flags)[1].splitlines()
    assert sum("Event: #0 fall" in line for line in lines) == 1 and "#0 lie (" in lines[-1]


def test_the_emulators_flags_are_refused_for_a_board(hil_cli):
    code, _, error = hil_cli("live", "--room", "bedroom")
    assert code == 2 and "--emulate" in error


def test_live_follows_two_people(emulator, iwr1443, trained):
    scene = Replay(save_recording("a.h5", simulate("iwr1443", "walk", seconds=6, recipe=Recipe(people=2))))
    watcher = hil.Watcher(iwr1443, {"run": Model.load(trained)})
    with hil.Board(emulator(scene, speed=3, cut_share=0.05).device) as board:
        views = list(itertools.takewhile(lambda view: view.frame < 115, watcher.views(board.start())))
    for is_terminal in (True, False):
        console = Console(file=io.StringIO(), force_terminal=is_terminal, width=120)
        screen.show(views[-1:], iwr1443, "[bold]source", console)
        assert console.file.getvalue().count("walk (") >= 2 and "[bold]source" in console.file.getvalue()


def test_live_gives_the_enrolled_name_and_validate_asks_each_walker(emulator, iwr1443, trained):
    walks = sorted((trained.parent / "data").rglob("*walk*.h5"))
    people = train(walks, "identity", "points", "runs/who", split_by="none", window_s=2, epochs=1)
    chosen = {str(trained): Model.load(trained), "runs/who": people.model}
    assert list(models.without_invented_people(chosen, print)) == [str(trained)]
    walk = simulate(iwr1443, "walk", 70, seconds=14, recipe=as_asked(iwr1443))
    enroll("runs/who", [walk], "first walker")
    watcher = hil.Watcher(iwr1443, models.without_invented_people(chosen, print))
    *_, (person,) = (watcher.push(walk.frame_points(frame)) for frame in range(80))
    assert [label for label, _ in person.answers.values()] == ["walk", "first walker"]

    with hil.Board(emulator(Replay(trained.parent / "data")).device) as board:
        result = hil.validate(board, models=list(chosen), activities=["squat"], seconds=3, out="v")
    assert list(result.models["runs/who"][1].score.per_class) == ["s001", "s002", "s003"]
    assert list(result.models[str(trained)][1].score.per_class) == ["squat"]


def test_a_model_of_another_radar_is_pointed_out(iwr1443, trained, walk):
    said, mine = [], iwr1443.changed(name="mine")
    models.choose_models(iwr1443, [trained], say=said.append)
    assert not said
    models.choose_models(mine, [trained], say=said.append)
    findings = check_model(Model.load(trained), mine, [save_recording("walk.h5", walk)], []).findings
    assert "--radar" in said[0] and "radar" in {finding.name for finding in findings}


def test_a_misspelt_activity_is_refused_before_the_session(hil_cli, trained):
    code, _, error = hil_cli("validate", "--emulate", "--model", trained, "--activities", "Squat,wlak")
    assert code == 2 and "Did you mean 'walk'" in error and not list(Path().rglob("*.h5"))


def test_trying_the_emulator_adds_nothing_to_the_real_data(hil_cli):
    assert hil_cli("record", "--emulate", "--frames", 3)[0] == 0
    assert find_recordings("data/emulated") and not Path("data/real").exists()


def test_the_emulator_records_no_class_that_it_cannot_act(emulator, trained, walk):
    with hil.Board(emulator(Replay(save_recording("walk.h5", walk))).device) as board:
        with pytest.raises(InputError, match="cannot act squat"):
            hil.validate(board, models=[trained], activities=["squat"], out="v")
        result = hil.validate(board, models=[trained], seconds=1, out="v")
    assert [load_recording(path).activity for path in result.recordings] == ["empty", "walk"]


def test_a_real_board_does_not_take_the_models_mount(
    emulator, hil_cli, trained, like_a_real_board, monkeypatch
):
    monkeypatch.setattr("hil.cli.guide.TerminalGuide", lambda **_: None)
    device = emulator(unplug_after=50).device
    assert hil_cli("validate", "--device", device, "--model", trained, "--out", "v", "--yes")[0] == 1
    assert {load_recording(path).mount for path in find_recordings("v")} == {None}
    assert "mount not known" in Path("v/report.html").read_text()


def test_a_users_report_stays_where_it_is():
    Path("results.json").write_text('{"checks": {}}')
    Path("report.html").write_text("mine")
    with pytest.raises(InputError, match="another --out"):
        make_room(Path())
