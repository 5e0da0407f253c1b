import json
from dataclasses import replace
from functools import partial

import numpy as np

from simradar import Radar, calibrate, save_recording, simulate
from simradar.learn.model import Model
from simradar.sim2real import matching
from studies import transfer
from studies.transfer import sim_to_real


def test_every_arm_is_scored_on_the_same_windows_and_no_real_label_reaches_the_synthetic_one(
    tmp_path, monkeypatch
):
    radar = Radar.load("iwr1443").changed(detection={"clutter_removal": False})

    def people(*subjects):
        near = {"range_m": (1.2, 2.5)}
        return [
            simulate(radar, name, s, seconds=4, placement=near)
            for s in subjects
            for name in ("walk", "squat")
        ]

    real = [replace(r, source="real", person_activity=None, person_subject=()) for r in people(2, 3)]
    for index, recording in enumerate(real[2:]):
        save_recording(tmp_path / f"test/{index}.h5", recording)
    # The whole route from real data to the synthetic arm runs, only smaller.
    monkeypatch.setattr(matching, "calibrate", partial(calibrate, clips=48, rounds=1, jobs=1))
    monkeypatch.setattr("simradar.sim2real.calibration.levels.CLIP_S", 1.5)
    experiment = replace(transfer.EXPERIMENTS["radhar"], subjects=2, sweep_s=(2, 4))
    monkeypatch.setitem(transfer.EXPERIMENTS, "radhar", experiment)

    results = sim_to_real(
        "radhar", real[:2], tmp_path / "test", out=tmp_path / "a", real_seconds=4, sweep=True, epochs=1
    )
    assert json.loads((tmp_path / "a/results.json").read_text())["runs"] == results["runs"]
    assert {results[arm]["windows"] for arm in ("real", "synthetic", "mixed")} == {4}
    assert len(transfer.summary_table(results)[1]) == 2 and 0 <= results["background_only"] <= 1
    assert (tmp_path / "a/accuracy.png").exists() and (tmp_path / "a/synthetic/predictions.csv").exists()

    swapped = [replace(real[0], activity="squat"), replace(real[1], activity="walk")]
    sim_to_real("radhar", swapped, tmp_path / "test", out=tmp_path / "b", real_seconds=4, epochs=1)

    def same_weights(arm):
        a, b = (Model.load(tmp_path / run / arm).network.state_dict() for run in "ab")
        return all(np.array_equal(a[name], b[name]) for name in a)

    assert same_weights("synthetic") and not same_weights("real")
