from dataclasses import replace

import pytest

from simradar import Recipe, find_recordings, import_recordings, load_recording, people_in, simulate
from simradar.data.excerpts import catalogue
from simradar.data.recording import joined
from studies.identity import crowd, from_first_steps
from studies.people import real_count_figures
from studies.tracking import mota, score_tracks
from tests.learn.toys import toy_points


@pytest.fixture(scope="module")
def scene():
    return next(people_in([simulate("iwr1443", "walk", people=2, seconds=10, seed=3)]))


def test_two_simulated_walkers(scene):
    score = score_tracks(scene.recording, scene.tracks)
    assert score.right_number and mota([score]) > 0.9


def test_each_kind_of_error_is_counted(scene):
    first, second = scene.tracks
    clean = score_tracks(scene.recording, scene.tracks)
    broken = score_tracks(scene.recording, [first.cut(0, 100), first.cut(100, 200), second])
    assert broken.switches == clean.switches + 1 and not broken.right_number
    astray = score_tracks(scene.recording, [replace(first, centre_m=first.centre_m + 20), second])
    assert min(astray.misses, astray.false_tracks) >= first.frames


def test_real_walks_give_one_person_and_two_overlaid(real_data, tmp_path):
    for path in sorted((real_data / "mmgait/room2").rglob("77Ghz_radar/*.csv"))[:2]:
        import_recordings("mmgait", path, tmp_path)
    walks = [load_recording(path).cut(-600) for path in find_recordings(tmp_path)]
    assert real_count_figures(walks) == {"walks": 2, "with one": 2, "overlaid": 1, "with two": 1}


def test_the_wait_before_a_walk_is_trimmed():
    (excerpt,) = from_first_steps(
        catalogue(joined([toy_points("squat", seconds=10), toy_points(seconds=20)]))
    )
    assert excerpt.start == pytest.approx(100, abs=15)


def test_a_crowd_shares_one_installation():
    variation = crowd(Recipe().changed(variation={"tilt_deg": (-3, 3)})).variation
    assert variation.tilt_deg == (0, 0) and variation.range_bias_m[0] == variation.range_bias_m[1]
