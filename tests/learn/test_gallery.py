import json
import shutil
from dataclasses import replace

import pytest
import torch

from simradar import (
    InputError,
    LivePredictor,
    Model,
    enroll,
    evaluate,
    predict,
    save_recording,
    train,
    unenroll,
)
from simradar.data.recording import joined
from simradar.learn.enrolment.gallery import GALLERY_FILE, Gallery
from simradar.learn.networks.gait import GaitNetwork, route_of
from studies.tracking import overlaid
from tests.learn.toys import toy_points


def walk(subject, take=0, seconds=30, **labels):
    return toy_points("walk", subject, take, seconds, **labels)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    people = [walk(f"s00{k}", seconds=20) for k in (0, 2, 4)]
    return train(people, "identity", out=tmp_path_factory.mktemp("run"), epochs=2, device="cpu")


@pytest.fixture
def run(trained, tmp_path):
    return shutil.copytree(trained.folder, tmp_path / "runs/identity")


def names(run, *recordings):
    return [entry["name"] for entry in predict(run, recordings)["tracks"]]


def test_identity_gets_the_gait_network(trained):
    assert trained.model.card.network == "gait"
    assert trained.results["test"]["accuracy"] == 1


def test_a_solved_class_layer_gives_the_logits_asked_for():
    torch.manual_seed(0)
    network = GaitNetwork(8, 0, 5).eval()
    inputs = torch.randn(3, 8, 64, 5), torch.full((3, 8, 4), 4.0)
    embeddings = network.embed(*inputs)
    weight, bias = torch.randn(5, embeddings.shape[1]) / 30, torch.randn(5)
    routes = route_of(inputs[1])
    drift = torch.randn(routes.shape[1], embeddings.shape[1])
    network.classify_by(weight, bias, drift)
    assert torch.allclose(network(*inputs), (embeddings - routes @ drift) @ weight.T + bias, atol=1e-3)


def test_new_people_are_named_and_strangers_are_not(run):
    weights = (run / "model.safetensors").read_bytes()
    enroll(run, [walk("s001"), walk("s003")])
    assert names(run, walk("s003", 1), walk("s001", 1), walk("s005", 1)) == ["s003", "s001", "unknown"]
    assert (run / "model.safetensors").read_bytes() == weights


def test_every_way_of_asking_gives_the_enrolled_name(run):
    enrolled, later = [walk("s001"), walk("s003")], walk("s003", 2)
    enroll(run, enrolled)
    live = LivePredictor(Model.load(run), 10)
    *_, (person,) = (live.push(later.frame_points(frame)) for frame in range(later.frames))
    score = evaluate(run, [*enrolled, later, walk("s005", 1)])
    assert [person.label] == names(Model.load(run), later) == ["s003"]
    assert score.per_class == {"s003": 1, "unknown": 1} and "Left out 60 s" in score.notes[0]


def test_a_longer_copy_of_the_enrolment_is_not_scored_and_another_seed_changes_no_name(run):
    recipe = {"settings": {"seed": 7}}
    logs = [walk(name, seconds=44, recipe=recipe) for name in ("s001", "s003")]
    enroll(run, [log.cut(0, 300) for log in logs])
    score = evaluate(run, [*logs, walk("s005", recipe=recipe)], among=["s001", "s003"])
    assert score.per_class == {"s001": 1, "s003": 1} and min(p.start_s for p in score.predictions) == 32


def test_a_stranger_who_comes_after_someone_has_left_is_another_person(run):
    enroll(run, [walk("s001"), walk("s003")])
    visit = joined([walk("s001", 1, x_m=-1), toy_points("empty", seconds=5), walk("s005", 1, x_m=1)])
    assert sorted(names(run, visit)) == ["s001", "unknown"]


def test_removal_leaves_no_trace(run):
    enroll(run, walk("s001"))
    before = (run / GALLERY_FILE).read_bytes()
    enroll(run, walk("s003"), "visitor")
    unenroll(run, "visitor")
    assert (run / GALLERY_FILE).read_bytes() == before
    assert names(run, walk("s003", 1)) == ["unknown"]
    unenroll(run, "s001")
    assert not (run / GALLERY_FILE).exists()


def test_a_name_in_use_is_kept_unless_replaced(run):
    first = enroll(run, walk("s001"), "visitor")
    assert enroll(run, walk("s001"), "visitor") == first
    with pytest.raises(InputError, match="enrolled already"):
        enroll(run, walk("s003"), "visitor")
    assert Gallery.load(run) == first != enroll(run, walk("s003"), "visitor", replace=True)


@pytest.mark.parametrize(
    ("data", "name", "fault"),
    [
        (walk("s001", seconds=6), None, "Record half a minute"),
        (toy_points("squat", seconds=30), None, "walking for 0 s"),
        (overlaid(walk("s001", x_m=-1), walk("s003", 1, x_m=2)), "pair", "more than one person"),
        ([walk("s001"), walk("s003")], "pair", "--name is for one"),
        (walk("s001"), "Unknown", "who is it"),
    ],
)
def test_what_cannot_be_enrolled_is_refused(run, data, name, fault):
    with pytest.raises(InputError, match=fault):
        enroll(run, data, name)
    assert not (run / GALLERY_FILE).exists()


def test_a_gallery_belongs_to_its_weights(run, toy_run):
    enroll(run, walk("s001"))
    with pytest.raises(InputError, match="other weights"):
        Gallery.load(replace(toy_run.model, folder=run))
    with pytest.raises(InputError, match="--task identity"):
        enroll(toy_run.folder, walk("s001"))


def test_the_command(cli, run, tmp_path):
    save_recording(tmp_path / "walk.h5", walk("s001"))
    code, out, err = cli("enroll", "walk.h5", "--name", "visitor")
    assert code == 0 and "visitor" in out and "biometric" in err
    (entry,) = json.loads(cli("predict", run, "walk.h5", "--json")[1])["tracks"]
    assert entry["name"] == entry["label"] == "visitor" and entry["gait"]["speed_mps"] > 0
    assert cli("enroll", "--remove", "visitr")[0] == 2
    assert json.loads(cli("enroll", run, "--remove", "visitor", "--json")[1])["people"] == {}
