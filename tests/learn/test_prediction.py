import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from simradar import InputError, LivePredictor, evaluate, export_onnx, predict, train
from simradar.data.recording import joined
from simradar.learn.inputs.cutting import cut
from tests.learn.toys import saved, toy_points


def scene(*people):
    """Toy people together, each a list of recordings that follow one another."""
    frames = [np.concatenate([r.points.reshape(r.frames, -1, 5) for r in person]) for person in people]
    points = np.concatenate([one[:, :-1] for one in frames] + [frames[0][:, -1:]], 1)
    counts, time_s = np.full(len(points), points.shape[1], np.int32), np.arange(len(points)) / 10
    return replace(people[0][0], points=points.reshape(-1, 5), point_counts=counts, time_s=time_s)


@pytest.fixture(scope="module")
def two_people():
    changing = [toy_points(activity, "s002", take=7, seconds=8, x_m=-1.2) for activity in ("squat", "walk")]
    return scene(changing, [toy_points("squat", "s003", take=7, seconds=16, x_m=1.5)])


def test_each_person_gets_an_entry_with_a_timeline_and_a_picture(cli, toy_run, two_people, tmp_path):
    code, out, _ = cli(
        "predict", toy_run.folder, saved(tmp_path / "data", [two_people]), "--out", "seen", "--json"
    )
    result = json.loads(out)
    steady, changing = sorted((entry["timeline"] for entry in result["tracks"]), key=len)
    assert [[stretch["label"] for stretch in line] for line in (steady, changing)] == [
        ["squat"],
        ["squat", "walk"],
    ]
    assert changing[1]["start_s"] == approx(8, abs=1)
    assert code == 0 and Path(result["pictures"][0]).read_bytes().startswith(b"\x89PNG")


def test_an_empty_room_holds_nobody(toy_run):
    result = predict(toy_run.model, toy_points("empty", source="real"))
    assert (result["tracks"], len(result["nobody"])) == ([], 1)


def test_a_stream_follows_everyone_while_they_are_seen(toy_run, two_people):
    live = LivePredictor(toy_run.model, 10)
    states = [live.push(two_people.frame_points(frame)) for frame in range(two_people.frames)]
    assert not any(person.label for person in states[10])
    for frame, labels in ((70, ["squat", "squat"]), (150, ["walk", "squat"])):
        assert [p.label for p in sorted(states[frame], key=lambda p: p.track.centre_m[-1, 0])] == labels
    assert not any(person.label for person in [live.push(np.empty((0, 5))) for _ in range(25)][-1])


def label_at(timeline, time_s):
    return next(stretch["label"] for stretch in timeline if time_s < stretch["end_s"])


@pytest.mark.parametrize("activities", [["squat", "walk", "squat"], ["walk", "empty"], ["empty", "walk"]])
def test_a_file_a_stream_and_a_score_give_each_window_the_same_label(toy_run, activities):
    recording = joined(toy_points(name, take=8 + k, seconds=4) for k, name in enumerate(activities))
    recording = replace(recording, activity="walk")
    (entry,) = predict(toy_run.folder, recording)["tracks"]
    live, streamed = LivePredictor(toy_run.folder, 10), {}
    for frame in range(recording.frames):
        people = live.push(recording.frame_points(frame))
        streamed |= {person.window.start_s + 1: person.label for person in people if person.label}
    scored = {p.start_s + 1: p.predicted for p in evaluate(toy_run.folder, recording).predictions}
    inside = {t: label for t, label in streamed.items() if entry["start_s"] <= t < entry["end_s"]}
    assert len(inside) >= 6 and inside == {t: label_at(entry["timeline"], t) for t in inside}
    assert scored == {t: streamed.get(t, "nobody") for t in scored}


@pytest.mark.parametrize("thing", ["cart", "fan"])
def test_a_machine_is_unknown_unless_it_is_a_class(toy_run, tmp_path, thing):
    def machine(take):
        recording = toy_points("walk" if thing == "cart" else "squat", take=take, seconds=12)
        points = recording.points.reshape(-1, 9, 5).copy()
        blades = np.random.default_rng(take).uniform(-2, 2, (len(points), 8))
        points[:, :8, 3] = blades if thing == "fan" else 0.8 * np.cos(0.8 * recording.time_s[:, None])
        return replace(recording, points=points.reshape(-1, 5), activity=thing)

    (entry,) = predict(toy_run.model, machine(0))["tracks"]
    assert entry["label"] == "unknown" and not (entry["gait"] or {}).get("cadence_hz")
    taught = train([machine(1), machine(2), toy_points("wave", seconds=12)], out=tmp_path, epochs=4).model
    assert predict(taught, machine(0))["tracks"][0]["label"] == thing


def test_another_radar_is_pointed_out(toy_folder, tmp_path, iwr1443):
    model = train(toy_folder, model="points", out=tmp_path, epochs=1).model
    model = replace(model, card=model.card.changed(radar=iwr1443, radars=["iwr1443"]))
    finer = iwr1443.changed(frame={"loops": 32}, detection={"group_doppler": False})
    assert not predict(model, toy_points(radar=iwr1443.changed(name="mine")))["notes"]
    (note,) = evaluate(model, toy_points(take=4, radar=finer)).notes
    assert "0.307 m/s a Doppler bin, not 0.615; group_doppler off" in note


def test_the_onnx_export_agrees_with_torch_and_describes_itself(toy_run, toy_folder, tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")
    export_onnx(toy_run.folder, tmp_path / "model.onnx")
    session, windows = (
        onnxruntime.InferenceSession(tmp_path / "model.onnx"),
        toy_run.model.windows(toy_folder),
    )
    metadata = session.get_modelmeta().custom_metadata_map
    assert json.loads(metadata["classes"]) == ["squat", "walk"]
    assert json.loads(metadata["preprocessing"])["frames"] == 20
    for places in (windows.items, windows.items[:1]):
        points, body = cut(windows.preprocessing, places)
        (probabilities,) = session.run(["probabilities"], {"points": points, "body": body})
        assert probabilities == approx(toy_run.model.probabilities(places), abs=1e-4)


def test_an_export_replaces_no_other_file(toy_run, tmp_path):
    pytest.importorskip("onnxruntime")
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(InputError, match="not an export of this model"):
        export_onnx(toy_run.folder, tmp_path / "notes")
