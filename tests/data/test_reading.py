import numpy as np
import pytest
from pytest import approx

from simradar import InputError, import_recordings, load_recording
from tests.data.outside_files import read, walker, write_table

WALK, ON_THE_SPOT = walker(), walker(speed_mps=0)
FLIP = [1, 1, 1, 1, -1, 1]


@pytest.fixture
def table(tmp_path):
    return lambda rows, header="frame,x,y,z,v,snr", **options: read(
        "csv", write_table(tmp_path / "a.csv", rows, header), **{"frame_rate_hz": 20} | options
    )


def with_velocity(rows, velocity):
    return np.c_[rows[:, :4], velocity, rows[:, 5]]


@pytest.mark.parametrize(
    ("factors", "said"),
    [
        (FLIP, "--positive approaching"),
        ([1, 100, 100, 100, -100, 1], "--velocity-unit cm/s"),
        ([1, 1000, 1000, 1000, 1, 1], "--unit mm"),
        ([1, 1, 1, 1, 3.6, 1], "--velocity-unit km/h"),
        ([1, 1, 1, 1, 1, 10], "--intensity snr_tenths"),
    ],
)
def test_a_walk_settles_the_reading(table, factors, said):
    recording, notes = table(WALK * factors)
    assert np.allclose(recording.points, WALK[:, 1:], atol=1e-4) and said in notes


@pytest.mark.parametrize(
    ("rows", "flag", "way_out"),
    [
        (WALK[:, [0, 2, 1, 3, 4, 5]] * [1, 1, -1, 1, 1, 1], "--forward x", {"forward": "x"}),
        (WALK[:, [0, 1, 3, 2, 4, 5]], "--forward z", {"forward": "z"}),
        (with_velocity(WALK, np.round(WALK[:, 4] / 0.002)), "Doppler bin", {"velocity_unit": 0.002}),
    ],
)
def test_doubt_names_the_flag_that_ends_it(table, rows, flag, way_out):
    with pytest.raises(InputError, match=flag):
        table(rows)
    assert np.allclose(table(rows, **way_out)[0].points, WALK[:, 1:], atol=0.002)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (with_velocity(WALK, abs(WALK[:, 4])), "never negative"),
        (with_velocity(ON_THE_SPOT, np.round(ON_THE_SPOT[:, 4] / 0.3)), "whole numbers"),
        (ON_THE_SPOT * [1, 1, 1, 1, 100, 1], "--velocity-unit"),
    ],
)
def test_velocities_that_cannot_be_right_are_refused(table, rows, message):
    with pytest.raises(InputError, match=message):
        table(rows)


def test_a_radar_gives_the_size_of_a_bin(table, iwr1443):
    bins = np.round(WALK[:, 4] / iwr1443.velocity_bin_mps)
    recording, _ = table(with_velocity(WALK, bins), radar=iwr1443)
    assert np.allclose(recording.points[:, 3], bins * iwr1443.velocity_bin_mps)


def test_flags_win_and_are_noted(table):
    recording, notes = table(WALK, positive="approaching")
    assert np.allclose(recording.points[:, 3], -WALK[:, 4]) and "shows receding" in notes
    recording, notes = table(walker(480), frame_rate_hz=40)
    assert recording.frame_rate_hz == 40 and "check --frame-rate" in notes


@pytest.mark.parametrize("speed_mps", [0, 0.8, 1.2, 1.5])
def test_wrapped_doppler_is_not_taken_for_the_other_sign(table, speed_mps):
    rows = walker(speed_mps=speed_mps)
    rows = with_velocity(rows, (rows[:, 4] + 0.97) % 1.94 - 0.97)
    assert np.allclose(table(rows)[0].points, rows[:, 1:])


def test_amplitudes_under_one_keep_their_levels(table):
    recording, _ = table(WALK / [1, 1, 1, 1, 1, 40], "frame,x,y,z,v,amplitude")
    assert np.allclose(recording.points[:, 4], 20 * np.log10(WALK[:, 5] / 40), atol=1e-4)


def test_a_grown_folder_has_one_reading(tmp_path):
    def run(source="in", **options):
        imported = import_recordings("csv", tmp_path / source, tmp_path / "out", frame_rate_hz=20, **options)
        return imported, load_recording(imported.recordings[0]).points

    header = "frame,x,y,z,v,intensity"
    write_table(tmp_path / "in/squat.csv", ON_THE_SPOT * FLIP, header)
    assert "taken as receding" in " ".join(run()[0].notes)
    write_table(tmp_path / "in/walk.csv", WALK * FLIP * [1, 1, 1, 1, 1, 10], header)
    imported, squat = run()
    assert imported.updated == 1 and np.allclose(squat[:, 3], ON_THE_SPOT[:, 4])
    assert np.allclose(squat[:, 4], 20 * np.log10(ON_THE_SPOT[:, 5]))
    assert run()[0].already_there == 2
    assert np.array_equal(run("in/squat.csv", activity="squat")[1], squat)


def test_a_table_unlike_the_rest_is_refused_alone(tmp_path):
    for name, factors in {"a": 1, "b": [1, 1, 1, 1, 1, 2], "c": FLIP, "d": [1, 100, 100, 100, 1, 1]}.items():
        write_table(tmp_path / f"in/{name}.csv", WALK * factors)
    with pytest.raises(InputError, match=r"(?s)c.csv.*--positive.*d.csv.*--unit") as caught:
        import_recordings("csv", tmp_path / "in", tmp_path / "out", frame_rate_hz=20)
    assert len(caught.value.imported.recordings) == 2


@pytest.mark.parametrize("sign", [1, -1])
def test_real_wrapped_doppler(real_data, tmp_path, table, sign):
    path = import_recordings(
        "uart", real_data / "jog/jog.bin", tmp_path, radar=real_data / "jog/radar.cfg"
    ).recordings[0]
    jog = load_recording(path)
    recording, _ = table(
        np.c_[jog.point_frames, jog.points * [1, 1, 1, sign, 1]], frame_rate_hz=jog.frame_rate_hz
    )
    assert np.array_equal(recording.points[:, 3], jog.points[:, 3])


@pytest.mark.parametrize("format", ["csv", "mmgait"])
def test_real_exercise_on_the_spot(real_data, tmp_path, format):
    source = sorted((real_data / "mars").iterdir(), key=lambda path: (path.is_file(), path))[0]
    paths = import_recordings(format, source, tmp_path, frame_rate_hz=10, labels="activity").recordings
    first = load_recording(paths[0])
    rows = np.loadtxt(source / first.activity / "radar.csv", delimiter=",", skiprows=1)
    assert len(paths) == len(list(source.rglob("radar.csv"))) and first.radar is None
    assert first.points[-1] == approx([*rows[-1, 2:6], 20 * np.log10(rows[-1, 6])])
