import numpy as np
import pytest
from pytest import approx

from simradar import InputError, Radar, import_recordings, load_recording
from simradar.data.evidence import evidence_of
from simradar.data.point_tables import PointTable
from simradar.ti.cfg_writer import write_cfg
from simradar.ti.points import metric_tlvs
from tests.data.outside_files import SDK_3_CFG, packet, read, write


def frames(numbers, kind=1, ticks=2 * 10**7, step_m=0.05):
    """One point a frame, a step further each time."""
    radar = Radar.load("iwr1443")
    clouds = {n: np.float32([[0, step_m * (20 + n), 0, 0.5, 18]]) for n in numbers}
    return b"".join(
        packet(n, metric_tlvs(radar, clouds[n], kind), 0x03050004, 0xA6843, n * ticks) for n in numbers
    )


def test_numbered_parts_are_one_recording_in_numerical_order(tmp_path):
    for clip in ("fall/1", "walk/1"):
        for part, first in ((1, 1), (2, 4), (10, 7)):
            write(tmp_path / f"in/{clip}/pHistBytes_{part}.bin", frames(range(first, first + 3)))
    imported = import_recordings("uart", tmp_path / "in", tmp_path / "out", labels="activity")
    fall, walk = map(load_recording, imported.recordings)
    assert (fall.activity, walk.activity, fall.frame_rate_hz) == ("fall", "walk", 10)
    assert fall.points[:, 1] == approx(1.05 + 0.05 * np.arange(9))
    assert import_recordings("uart", tmp_path / "in", tmp_path / "out", labels="activity").already_there == 2
    assert "Give its folder" in read("uart", tmp_path / "in/fall/1/pHistBytes_2.bin", frame_rate_hz=10)[1]


def test_packets_that_were_saved_twice_count_once(tmp_path):
    again = frames([121, 122]) + frames([3, 4])
    recording, notes = read("uart", write(tmp_path / "a.bin", frames([119, 120]) + 2 * again + frames([5])))
    assert recording.point_counts.tolist() == [1] * 7 and "4 packets that were saved twice" in notes


def test_packets_without_a_clock_take_only_a_cfg_that_they_fit(tmp_path):
    radar = Radar.load(write(tmp_path / "in/radar.cfg", SDK_3_CFG))
    fitting = write(tmp_path / "in/a.bin", frames(range(30), 1020, 0, radar.range_bin_m))
    recording, notes = read("uart", fitting)
    assert recording.frame_rate_hz == 10 and "radar.cfg" in notes
    other = write(tmp_path / "in/b.bin", frames(range(30), 1020, 0, 0.8 * radar.range_bin_m))
    with pytest.raises(InputError, match="--frame-rate or --radar"):
        read("uart", other)
    assert "may not be the capture's own" in read("uart", other, radar=radar)[1]


def test_a_bare_array_is_named(tmp_path):
    with pytest.raises(InputError, match="import array"):
        read("uart", write(tmp_path / "frame.bin", np.linspace(-2, 30, 10).tobytes()))


def test_a_real_tracked_walker_moves_as_their_doppler_says(real_data):
    walk, _ = read("uart", real_data / "tracking/walking.bin", frame_rate_hz=1 / 0.055)
    assert (walk.frames, len(walk.points)) == (6632, 33_988)
    assert walk.points[:, 4].min() == approx(10 * np.log10(5), abs=0.05)  # the range threshold
    table = PointTable(walk.points.astype(float), walk.point_frames, walk.frames, walk.frame_rate_hz,
                       {"velocity": "v"}, True, True, 0, "", None)  # fmt: skip
    range_rate, doppler, _ = evidence_of(table, "m").passes.T
    assert len(doppler) > 20 and np.median(doppler / range_rate) == approx(1, abs=0.25)


def test_real_parts_make_one_recording_a_clip(real_data, tmp_path):
    imported = import_recordings("uart", real_data / "ropehar/fall", tmp_path)
    clips = [load_recording(path) for path in imported.recordings]
    assert len(clips) == len(list((real_data / "ropehar/fall").iterdir()))
    assert all((clip.point_counts > 0).mean() > 0.7 for clip in clips)


def test_a_files_sensor_position_is_a_mount_and_a_presets_is_not(tmp_path):
    capture = write(tmp_path / "a.bin", frames(range(5), 1020, 0))
    cfg = write(tmp_path / "a.cfg", "\n".join(write_cfg(Radar.load("iwr6843-tracking").mounted(2.2, -10))))
    stated, preset = (
        load_recording(import_recordings("uart", capture, tmp_path / out, radar=radar).recordings[0]).mount
        for out, radar in (("stated", cfg), ("preset", "iwr6843-tracking"))
    )
    assert (stated.height_m, stated.tilt_deg, preset) == (2.2, -10, None)
    with pytest.raises(InputError, match=r"own \.cfg, or --frame-rate"):
        read("uart", capture, radar=Radar.load("iwr1443"))
