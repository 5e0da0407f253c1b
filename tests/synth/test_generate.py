import inspect
import json
import os
import re
import shutil
import subprocess
import sys
import time

import h5py
import numpy as np
import pytest

import simradar
from simradar import InputError, Radar, Recipe, generate, load_recording, simulate
from simradar.files import exclusive
from simradar.synth import workers
from simradar.synth.clips import find_clips
from simradar.synth.in_memory import cubes
from simradar.synth.simulation import SELECTION, Simulation
from tests.kinematics.test_capture import bvh_text

SMALL = {"subjects": 1, "recordings": 1, "seconds": 0.5, "activities": ["walk"], "radars": ["iwr1443"]}


def same(first, second):
    a, b = load_recording(first), load_recording(second)
    return (
        a.recipe == b.recipe and np.array_equal(a.points, b.points) and np.array_equal(a.joints_m, b.joints_m)
    )


def test_the_command_writes_both_presets_and_a_preview(cli, tmp_path):
    code, out, _ = cli("generate", "--subjects", 1, "--recordings", 1, "--seconds", 2, "--raw", "--json")
    made = json.loads(out)
    assert code == 0 and made["recordings"] == 5 and made["activities"] == ["jog", "limp", "squat", "walk"]
    page = (tmp_path / made["preview"]).read_text(encoding="utf-8")
    assert page.count("<canvas") == 5 and "//" not in re.sub(r"(?s)<script>.*|base64,[^\"]*", "", page)
    with h5py.File(tmp_path / "data/synthetic/iwr1443/s001_walk_take001.h5") as file:
        assert (file.attrs["format_version"], file.attrs["source"], file.attrs["subject"]) == (
            1,
            "synthetic",
            "s001",
        )
        assert file["adc"].shape == (40, 16, 3, 4, 240, 2) and file["adc"].dtype == np.int16
        assert file["point_counts"][:].sum() == len(file["points"]) == len(file["point_owner"])
        assert {"pelvis", "head", "left_ankle", "right_ankle"} <= set(file["joints_m"].attrs["names"])
    with h5py.File(tmp_path / "data/synthetic/idrad/s001_walk_take001.h5") as file:
        assert file["spectrogram"].shape == (30, 256) and file["spectrogram"].attrs["scale"] == "db_sum"
        assert file["adc"].shape == (30, 256, 1, 1, 256, 1)


def test_points_and_spectrograms_follow_the_walker(iwr1443, idrad):
    walks = [simradar.simulate(iwr1443, subject=subject, seconds=6) for subject in range(3)]
    assert min(walk.point_counts.mean() for walk in walks) >= 5
    for walk in walks:
        miss_m = np.linalg.norm(walk.points[:, :2] - walk.joints_m[walk.point_frames, 0, 0, :2], axis=1)
        assert np.median(miss_m) < 0.3
    walk = simradar.simulate(idrad, seconds=8)
    range_rate = np.gradient(np.linalg.norm(walk.joints_m[:, 0, 0], axis=1), walk.time_s)
    moving = abs(walk.velocity_mps) > 0.1
    assert (
        np.median(abs(walk.velocity_mps[moving][walk.spectrogram[:, moving].argmax(axis=1)] - range_rate))
        < 0.25
    )


def test_chirps_can_be_rendered_again_from_the_file(tmp_path):
    (path,) = generate(out=tmp_path, raw=True, seed=3, variation={"threshold_db": (1, 5)}, **SMALL)
    stored = load_recording(path, adc=True)
    assert np.array_equal(list(simradar.render_again(path)), stored.adc)
    assert np.array_equal(simradar.point_cloud(stored.radar, stored.adc[4]), stored.frame_points(4))


def test_more_subjects_and_more_workers_change_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "FRAMES_PER_WORKER", 1)
    (alone,) = generate(out=tmp_path / "a", jobs=1, **SMALL)
    first, second = generate(out=tmp_path / "b", jobs=2, **SMALL | {"subjects": 2})
    assert same(alone, first) and not same(first, second)


def test_a_rerun_finishes_what_is_missing_and_mixes_nothing(tmp_path):
    (first,) = generate(out=tmp_path, **SMALL)
    written = first.stat().st_mtime_ns
    assert len(generate(out=tmp_path, **SMALL | {"activities": ["walk", "jog"], "recordings": 2})) == 4
    for change, cause in [
        ({"seconds": 1}, "seconds"),
        ({"seed": 1, "radars": ["idrad"]}, "seed"),
        ({"raw": True}, "raw"),
    ]:
        with pytest.raises(InputError, match=rf"other settings \({cause}\)"):
            generate(out=tmp_path, **SMALL | change)
    with exclusive(tmp_path), pytest.raises(InputError, match="another run"):
        generate(out=tmp_path, **SMALL)
    assert first.stat().st_mtime_ns == written and len(simradar.find_recordings(tmp_path)) == 4


@pytest.mark.parametrize(
    ("recipe", "flags", "cause"),
    [
        ("", ["--subjects", 0], "subjects"),
        ("", ["--activities", "wlak"], "Did you mean 'walk'"),
        ("", ["--radar", "iwr1433"], "Did you mean 'iwr1443'"),
        ("", ["--seconds", 0.01], "less than one frame"),
        ("", ["--height", -1], "height_m"),
        ("", ["--motion", "none.bvh"], "no such motion"),
        ("", ["--seconds", 5 * 3600], "4 hours"),
        ("", ["--jobs", 2, "--scheduler", "nowhere"], "not both"),
        ('motion = "a.bvh"', ["--activities", "jog"], "Leave out activities"),
        ("", ["--motion", "a.bvh", "--seconds", 20, "--people", 2], "Leave out people, seconds"),
        ('company = ["jog"]\n[placement]\npace = 0.5', ["--motion", "a.bvh"], "company, placement.pace"),
        ("", ["--motion", "."], "holds no motion"),
        ("[placement]\nrange_m = [10.4, 11.4]", ["--radar", "idrad"], "reaches 10.0 m"),
        ("[placement]\nrange_m = [1, 3]\narea_m = [[0, 1], [1, 2], [0, 2]]", [], "one or the other"),
        ('[room]\npreset = "open"\nleft_m = 2', [], "has none"),
        ('[room]\npreset = "open"\nceiling_m = 3', [], "has none"),
        ("subjcts = 2", [], "Did you mean 'subjects'"),
        ("subjects = ", [], "not valid TOML"),
        ("[placement]\nrange_m = [1, 30]", [], "reaches 9.4 m"),
        ("[placement]\narea_m = [[0, 1], [1, 2], [0, 2], [1, 1]]", [], "convex"),
        ('[[room.furniture]]\nfile = "none.obj"', [], "no such mesh"),
    ],
)
def test_impossible_settings_stop_before_any_work(cli, tmp_path, recipe, flags, cause):
    (tmp_path / "recipe.toml").write_text(recipe)
    code, out, error = cli("generate", "recipe.toml", *flags)
    assert (code, out) == (2, "") and cause in error
    assert not (tmp_path / "data").exists()


def test_another_preset_keeps_what_the_recipe_put_in_the_room():
    recipe = Recipe.checked({"activities": "Jumping Jack", "room": {"fixed": [[1, 2, 1, 0]], "back_m": 5}})
    room = recipe.changed(room={"preset": "corridor"}).room
    assert (room.fixed, room.back_m, room.left_m) == (((1, 2, 1, 0),), (5, 5), (0.9, 1.4))
    assert recipe.activities == ("jumping_jack",)


@pytest.mark.skipif(os.name != "posix", reason="makes links")
def test_linked_folders_of_clips_count_and_hidden_ones_do_not(tmp_path):
    for name in ("clips/.trash/a.bvh", "clips/walk.bvh/a.BVH", "elsewhere/b.bvh"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    (tmp_path / "clips/fall").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/loop").symlink_to(tmp_path / "clips")
    assert [clip.name for clip in find_clips(tmp_path / "clips")] == ["fall/b", "walk.bvh/a"]


def test_raw_chirps_that_cannot_fit_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: shutil._ntuple_diskusage(0, 0, 10**6))
    with pytest.raises(InputError, match="leave out --raw"):
        generate(out=tmp_path, raw=True, **SMALL)


def test_a_recipe_survives_saving(tmp_path):
    recipe = Recipe().changed(radars=["idrad"], room={"preset": "corridor"}, variation={"signal_db": 3})
    recipe.save(tmp_path / "recipe.toml")
    assert Recipe.load(tmp_path / "recipe.toml") == recipe


@pytest.mark.skipif(os.name != "posix", reason="needs a file size limit")
def test_after_a_full_disk_and_a_kill_the_same_command_finishes(tmp_path):
    settings = SMALL | {"recordings": 6, "seconds": 4}
    job = f"import simradar; simradar.generate(out={str(tmp_path / 'hurt')!r}, jobs=1, **{settings})"
    whole = generate(out=tmp_path / "whole", jobs=1, **settings)
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000)); "
    full = subprocess.run([sys.executable, "-c", limit + job], capture_output=True, text=True)
    assert full.returncode == 1 and "File too large" in full.stderr
    assert not list((tmp_path / "hurt/iwr1443").iterdir())
    with subprocess.Popen([sys.executable, "-c", job]) as process:
        while process.poll() is None and not list(tmp_path.glob("hurt/*/*.h5")):
            time.sleep(0.01)
        process.kill()
    assert all(map(same, whole, generate(out=tmp_path / "hurt", **settings), strict=True))
    assert len(list((tmp_path / "hurt/iwr1443").iterdir())) == 6


def test_a_cluster_that_loses_a_worker_gives_the_local_result(tmp_path):
    distributed = pytest.importorskip("distributed")
    settings = SMALL | {"recordings": 8, "seconds": 2}
    local = generate(out=tmp_path / "local", **settings)
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        victim, _ = client.run(os.getpid).values()

        def kill_midway(done, total):
            if done == 2:
                os.kill(victim, 9)

        remote = generate(
            out=tmp_path / "remote", scheduler=cluster.scheduler_address, progress=kill_midway, **settings
        )
        assert victim not in client.run(os.getpid).values()

        def cut_off_midway(done, total):  # as for a worker that joins late, without the shared folder
            if done == 1:
                client.run(setattr, os, "access", lambda *_: False)

        with pytest.raises(InputError, match="cannot write"):
            generate(
                out=tmp_path / "cut_off",
                scheduler=cluster.scheduler_address,
                progress=cut_off_midway,
                **settings,
            )
    assert all(map(same, local, remote, strict=True))


def test_success_means_that_every_file_is_there(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "save_recording", lambda path, pieces: path)
    with pytest.raises(InputError, match="is not there"):
        generate(out=tmp_path, **SMALL)


@pytest.fixture
def clips(tmp_path):
    for name in ("walk/a", "walk/b", "march"):
        (path := tmp_path / "clips" / f"{name}.bvh").parent.mkdir(parents=True, exist_ok=True)
        path.write_text(bvh_text(rate_hz=20))
    return tmp_path / "clips"


def test_a_clips_class_is_its_folder_or_else_its_name(tmp_path, clips):
    paths = generate(out=tmp_path / "out", motion=clips, subjects=1, recordings=1, radars="iwr1443", raw=True)
    march, first, second = (load_recording(path, adc=True) for path in paths)
    assert [one.activity for one in (march, first, second)] == ["march", "walk", "walk"]
    assert set(second.person_activity.flat) == {"walk"} and not np.allclose(first.joints_m, second.joints_m)
    assert np.array_equal(next(simradar.render_again(paths[2])), second.adc[0])
    assert np.array_equal(simulate("iwr1443", motion=clips / "march.bvh").points, march.points)
    assert np.array_equal(simulate("iwr1443", "walk/b", motion=clips).points, second.points)
    (clips / "march.joints.toml").write_text('up = "z"')
    with pytest.raises(InputError, match="read in another way"):
        simradar.render_again(paths[0])


def test_simulate_uses_or_refuses_every_argument(clips):
    assert simulate("iwr1443", "drill", motion=clips / "march.bvh").activity == "drill"
    for arguments, cause in [
        ({"motion": "no-such.bvh"}, "no such motion"),
        ({"motion": clips}, "one clip"),
        ({"motion": clips / "march.bvh", "seconds": 1}, "Leave out seconds"),
        ({"activity": "jog", "recipe": Recipe(motion=clips)}, "unknown clip"),
    ]:
        with pytest.raises(InputError, match=cause):
            simulate("iwr1443", **arguments)
    with pytest.raises(TypeError, match="subjects"):
        simulate("iwr1443", subjects=3)


def test_true_is_no_number():
    with pytest.raises(InputError, match="subjects is no switch"):
        Recipe.checked({"subjects": True})


def test_every_setting_of_a_recipe_is_a_keyword():
    settings = set(Recipe.model_fields) - {
        "fitted_to",
        "fitted_marks",
    }  # a record that only calibration writes
    assert settings <= set(inspect.signature(generate).parameters)
    assert settings - set(inspect.signature(simulate).parameters) == SELECTION - {"motion", "motion_format"}


def test_every_real_cfg_shows_a_walker(real_data):
    for file in (real_data / "ti/cfg").glob("*.cfg"):
        if "other_firmware" not in file.name:
            walk = simradar.simulate(file, seconds=2, placement={"range_m": (1, 2.2)})
            assert (walk.point_owner == 0).any(), file.name


def test_several_radars_see_one_scene(tmp_path):
    radars = ["iwr1443", "iwr6843-aop", Radar.load("iwr1843").mounted(2, -15), "idrad"]
    brief = {"subjects": 1, "recordings": 1, "seconds": 0.4, "activities": "walk", "jobs": 1}
    paths = generate(out=tmp_path, radars=radars, placement={"range_m": (1.5, 4)}, **brief)
    first, *others = (Simulation.of_file(path).scene for path in paths)
    time_s = np.array([0, 0.3])
    for scene in others:
        assert np.array_equal(scene.joints_m(time_s), first.joints_m(time_s))
        assert scene._mirrors == first._mirrors
        assert np.array_equal(scene._room_m[:, -250:], first._room_m[:, -250:])  # the clutter
    walks = [simulate(name, seconds=0.1).joints_m for name in ("iwr1443", "iwr6843")]
    assert np.array_equal(*walks)  # radars that make points share the default placement too


def test_people_walk_below_a_radar_on_the_ceiling():
    walk = simulate("iwr6843-ceiling", seconds=1)
    hips_m = walk.joints_m[:, 0, 0]
    assert walk.intensity == "snr_db" and np.all((hips_m[:, 1] > 1.7) & (hips_m[:, 1] < 2.2))
    beside_m = (walk.points[:, :3] - hips_m[walk.point_frames])[:, [0, 2]]
    assert len(beside_m) > walk.frames and np.median(np.linalg.norm(beside_m, axis=1)) < 0.4


def test_a_real_boards_calibration_does_not_bend_a_simulation(iwr1443):
    weights = [(np.cos(turn), np.sin(turn)) for turn in range(12)]
    calibrated = iwr1443.changed(detection={"range_bias_m": 0.1, "channel_weights": weights})
    assert np.array_equal(simulate(calibrated, seconds=0.3).points, simulate(iwr1443, seconds=0.3).points)


def test_a_numbered_board_keeps_its_errors_in_every_session():
    def channels(subject, **variation):
        recipe = Recipe.checked(
            {"variation": {"gain_error_db": 1, "phase_error_deg": 20, "noise_db": -60} | variation}
        )
        recipe = recipe.changed(physics={"clutter": False, "phase_noise": False})
        leakage = (next(cubes("iwr1443", "empty", subject, recipe=recipe)) @ [1, 1j])[0, ..., 0]
        return np.angle(leakage / leakage[0, 0])

    assert np.allclose(channels(0, board=3), channels(1, board=3), atol=0.1)
    assert not np.allclose(channels(0), channels(1), atol=0.1)
