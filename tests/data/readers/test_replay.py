import json

import numpy as np
import pytest
from pytest import approx

from simradar import InputError, import_recordings, load_recording
from simradar.ti.cfg_reader import read_cfg
from tests.data.outside_files import SDK_3_CFG, read, walker, write

BIN_M = read_cfg(SDK_3_CFG).range_bin_m


def clouds(in_bins=True):
    points = walker(20)[:, 1:] - [0, 0, 0.5, 0, 0]
    if in_bins:
        range_m = np.linalg.norm(points[:, :3], axis=1, keepdims=True)
        points[:, :3] *= np.rint(range_m / BIN_M) * BIN_M / range_m
    return points.reshape(20, 6, 5)


def drawn(cloud, azimuth=0.0):
    x, y, z, *rest = cloud.T
    tilt, azimuth = np.radians([15, azimuth])
    y, z = y * np.cos(tilt) + z * np.sin(tilt), 2 - y * np.sin(tilt) + z * np.cos(tilt)
    return np.c_[
        x * np.cos(azimuth) + y * np.sin(azimuth), y * np.cos(azimuth) - x * np.sin(azimuth), z, *rest
    ]


def replay(frames, first=0, more_cfg="sensorPosition 2 0 15"):
    data = [
        {
            "frameData": {"frameNum": n, "pointCloud": [[*p, 0, 255] for p in cloud.tolist()]},
            "timestamp": 99.0 * n,
        }
        for n, cloud in enumerate(frames, first)
    ]
    return json.dumps({"cfg": (SDK_3_CFG + more_cfg).splitlines(keepends=True), "data": data})


@pytest.mark.parametrize("in_bins", [True, False])
@pytest.mark.parametrize("moved", [0, 19, 20])
def test_points_go_back_to_the_sensors_frame(tmp_path, in_bins, moved):
    sent = clouds(in_bins)
    shown = [drawn(cloud, 20) if n < moved else cloud for n, cloud in enumerate(sent)]
    path = write(tmp_path / "a.json", replay(shown, more_cfg="sensorPosition 2 20 15"))
    recording, notes = read("replay", path, radar=read_cfg(SDK_3_CFG))
    assert recording.points == approx(sent.reshape(-1, 5), abs=1e-5)
    assert ("heights" in notes) != in_bins


@pytest.mark.parametrize("second_start", [10, 0])
def test_numbered_files_are_one_recording_even_if_they_repeat_frames(tmp_path, second_start):
    write(tmp_path / "in/replay_9.json", replay(clouds()[:10], more_cfg=""))
    write(tmp_path / "in/replay_10.json", replay(clouds()[second_start:], second_start, ""))
    write(tmp_path / "in/settings.json", "{}")
    (path,) = import_recordings("replay", tmp_path / "in", tmp_path / "out").recordings
    recording = load_recording(path)
    assert recording.points == approx(clouds().reshape(-1, 5), abs=1e-5)
    assert recording.radar.range_bin_m == BIN_M and recording.frame_rate_hz == 10


def test_the_tracking_firmwares_snr_becomes_db(tmp_path):
    text = replay(
        np.array([[[0, 2, 0, 1, 100]]] * 3), more_cfg="dynamicRACfarCfg -1 4 4 2 2 8 12 4 8 5 8 0.4 1 1"
    )
    assert read("replay", write(tmp_path / "a.json", text))[0].points[:, 4] == approx(20)


def test_a_cut_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="not a whole replay"):
        read("replay", write(tmp_path / "a.json", replay(clouds())[:-40]))
