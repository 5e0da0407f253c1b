"""A recording saved by release 0.1. Every later release must open it, whole."""

import lzma
from pathlib import Path

from pytest import approx

from simradar import load_recording


def test_a_recording_of_release_0_1_opens(tmp_path):
    path = tmp_path / "recording.h5"
    path.write_bytes(lzma.decompress(Path(__file__).with_name("recording-0.1.h5.xz").read_bytes()))
    recording = load_recording(path)
    assert (recording.source, recording.session, recording.frame_rate_hz) == ("synthetic", "s001-take001", 20)
    assert recording.radar.cube_shape == (16, 3, 4, 240) and recording.radar.mount.height_m == 0.8
    assert recording.recipe["settings"]["version"] == "0.1.0"
    assert recording.point_counts.tolist() == [19, 22, 18]
    assert recording.person_subject == ("s001", "s002") and recording.point_owner.sum() == 25
    assert (
        recording.person_activity.tolist() == [["walk", "walk"]] * 3 and recording.joint_names[0] == "pelvis"
    )
    sums = [array.sum() for array in (recording.points, recording.spectrogram, recording.joints_m)]
    assert sums == approx([2769.85, -1608494, 151.231], rel=1e-5)
