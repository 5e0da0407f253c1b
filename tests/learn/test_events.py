import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from simradar import LivePredictor, evaluate, predict, train
from simradar.data.excerpts import catalogue
from simradar.data.recording import joined
from simradar.learn.event_scores import EventScore
from simradar.learn.events import Event, EventFinder
from simradar.learn.inputs.preprocessing import Preprocessing
from simradar.learn.postures import Posture
from tests.learn.toys import saved, toy_points

WINDOWS = Preprocessing(reads="points", sees="points", frame_rate_hz=10, frames=20, feature_frames=20)


def life(take, *parts, subject="s001"):
    """(activity, seconds) in turn. `shiver` is a user's own event, and whoever lies gives no points."""
    pieces, labels = [], []
    for index, (activity, seconds) in enumerate(parts):
        base = {"shiver": "wave", "lie": "empty"}.get(activity, "squat")
        piece = toy_points(base, subject, 10 * take + index, seconds)
        if activity == "fall":
            points = piece.points.reshape(-1, 9, 5)
            points[:, :8, 2] -= np.linspace(0, 1.2, len(points))[:, None]
            points[:, :8, 3] += np.linspace(0.3, 2, len(points))[:, None] * np.linspace(0.3, 1.5, 8)
        elif activity != "lie":
            points = piece.points.reshape(-1, 9, 5)
            points[:, :8, 3] += np.linspace(-0.15, 0.15, 8) * (4 if activity == "shiver" else 1)
        pieces.append(piece)
        labels += [activity] * piece.frames
    whole = joined(pieces)
    return replace(
        whole, activity="", time_s=np.arange(len(labels)) / 10, person_activity=np.array(labels)[:, None]
    )


def day(take, lying_s=4, **labels):
    return life(
        take,
        ("squat", 4 + take % 3 / 5),
        ("shiver", 1),
        ("squat", 5),
        ("fall", 1),
        ("lie", lying_s),
        **labels,
    )


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    days = [day(take, subject=f"s00{1 + take % 2}") for take in range(12)]
    return train(days, model="points", out=tmp_path_factory.mktemp("run"), split_by="recording", epochs=7)


def test_each_event_is_given_once_and_the_fallen_lie(run):
    result = predict(run.model, day(30, lying_s=600))
    (track,), (shiver, fall) = result["tracks"], result["events"]
    assert list(fall) == ["recording", "track", "activity", "start_s", "end_s", "confidence"]
    assert (shiver["activity"], fall["activity"]) == ("shiver", "fall")
    assert fall["start_s"] == approx(10, abs=0.8) and 10.5 < fall["end_s"] < 13
    assert (track["timeline"][-1]["label"], track["end_s"]) == ("lie", 611)


@pytest.mark.parametrize("every", [1, 17])
def test_a_stream_gives_the_events_of_the_file_even_when_it_lags(run, every):
    recording, live, events = day(31, lying_s=25), LivePredictor(run.model, 10), []
    for frame in range(recording.frames):
        if frame % every:
            live.add(recording.frame_points(frame))
        else:
            people = live.push(recording.frame_points(frame))
            events += [event.plain() for person in people for event in person.events]
    filed = predict(run.model, recording)["events"]
    assert len(events) == 2 and not live.finish()
    for streamed, whole in zip(events, filed, strict=True):
        assert streamed | {"recording": whole["recording"]} == whole | {
            "confidence": approx(whole["confidence"], abs=0.05)
        }
    assert [(person.track.id, person.label) for person in people] == [(0, "lie")]


def test_a_clip_that_ends_just_after_the_impact_still_gives_its_fall(run):
    clip, live = life(32, ("squat", 2.3), ("fall", 1), ("lie", 0.6)), LivePredictor(run.model, 10)
    early = [e for frame in range(clip.frames) for p in live.push(clip.frame_points(frame)) for e in p.events]
    (fall,) = predict(run.model, clip)["events"]
    assert (fall["activity"], fall["end_s"]) == ("fall", 3.9)
    assert not early and [(e.activity, e.end_s) for e in live.finish()] == [("fall", approx(3.9))]


def test_the_commands_print_events_as_lines_and_score_them(cli, run, tmp_path):
    folder = saved(tmp_path / "data", [day(33), day(34)])
    lines = cli("predict", run.folder, folder, "--events")[1].splitlines()
    assert [json.loads(line)["activity"] for line in lines] == ["shiver", "fall"] * 2
    fall = json.loads(cli("evaluate", run.folder, folder, "--json")[1])["events"]["fall"]
    assert (fall["labelled"], fall["recall"], fall["false_alarms_per_hour"]) == (2, 1, 0)
    assert -0.5 < fall["delay_s"] < 2 and run.results["test"]["events"]["shiver"]["recall"] == 1


def test_a_class_that_the_model_lacks_counts_for_false_alarms(cli, run, tmp_path):
    other = replace(day(35), person_activity=None, activity="yoga")
    assert evaluate(run.model, other).summary()["events"]["fall"]["false_alarms_per_hour"] == approx(
        3600 / other.seconds
    )
    code, out, _ = cli("evaluate", run.folder, saved(tmp_path / "data", [other]))
    assert code == 0 and "0 of 0" in out


def test_a_still_person_is_scored_by_their_posture(run):
    classes = ["lie" if name == "shiver" else name for name in run.model.classes]
    model = replace(run.model, card=run.model.card.changed(classes=classes))
    score = evaluate(model, life(36, ("squat", 4), ("fall", 1), ("lie", 40)))
    assert score.per_class["lie"] > 0.9 and "nobody" not in score.classes


def test_a_second_report_is_false_and_a_clip_has_no_delay():
    (timed,) = catalogue(life(0, ("squat", 4), ("fall", 1), ("lie", 4), ("fall", 1), ("lie", 8)))
    (clip,) = catalogue(replace(toy_points(), activity="fall"))
    score = EventScore(["fall"])
    score.add(timed, [Event(0, "fall", 0, end_s, 1) for end_s in (5.5, 7)])
    score.add(clip, [Event(0, "fall", 0, 3, 1)])
    assert [(o.found, o.delay_s) for o in score.outcomes] == [(True, 0.5), (False, None), (True, None)]
    assert score.summary()["fall"]["false_alarms_per_hour"] == approx(3600 / 24)


@given(st.lists(st.tuples(st.integers(2, 9), st.sampled_from([1, 4, 5, 12])), max_size=8))
def test_a_run_of_windows_is_one_event_and_a_lone_window_is_none(runs):
    series = [p for gap, length in runs for p in [0.02] * (3 + gap) + [0.95] * length]
    finder = EventFinder(0, ["clap"], WINDOWS)
    found = [finder.add(2 + k / 2, {"clap": p}) for k, p in enumerate(series)]
    assert len(list(filter(None, found))) == sum(length > 1 for _, length in runs)


def test_a_twitch_does_not_change_a_posture_but_a_walk_does():
    posture = Posture(["walk", "stand", "sit", "fall"])
    posture.follow("fall", 0.9)
    for shown_share, name in ((0.15, "lie"), (1, "stand")):
        for _ in range(4):
            posture.see({"walk": 1}, shown_share)
        assert posture.held()[0] == name


def test_what_the_model_calls_nobody_is_not_among_the_people(run):
    recording, seen = life(37, ("squat", 4)), {}
    for name in ("squat", "nobody"):
        classes = [name if old == "squat" else old for old in run.model.classes]
        live = LivePredictor(replace(run.model, card=run.model.card.changed(classes=classes)), 10)
        *_, people = map(live.push, map(recording.frame_points, range(recording.frames)))
        seen[name] = [person.label for person in people], live.things
    assert seen == {"squat": (["squat"], set()), "nobody": ([], {0})}
