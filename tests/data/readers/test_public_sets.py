import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import colormaps
from PIL import Image
from pytest import approx

from simradar import InputError, import_recordings, load_recording, render_points
from simradar.data.readers import radhar
from simradar.data.readers.mmgait import mmgait_radar
from simradar.tracking.people import people_in
from tests.data.outside_files import MMGAIT_HEADER, jet_picture, radhar_text, read, write

ROWS = [(0, 2.0, 0.5, -0.25, -0.61, 30.0043), (2, 1, 0, 0, 0, 10), (0, 3, 0, "1e-05", 0, 10)]


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_radhar_axes_units_and_labels(tmp_path, saved):
    recording, _ = read("radhar", write(tmp_path / "Test/jack/a.txt", saved(radhar_text(ROWS))))
    assert recording.points[0] == approx([-0.5, 2, -0.25, -0.61, 60])
    assert recording.points[2, 2] == approx(1e-5)
    assert recording.point_counts.tolist() == [2, 1]
    assert (recording.activity, recording.session, recording.split) == ("jumping_jack", "2019-06-30", "")
    assert (recording.frame_rate_hz, recording.radar.mount.height_m) == (30, 1.3)


def test_radhar_folders_may_bear_our_names(tmp_path):
    assert read("radhar", write(tmp_path / "squat/1.txt", radhar_text(ROWS)))[0].activity == "squat"


def test_radhar_counts_corrupt_points(tmp_path):
    text = radhar_text([*ROWS, (1, 1, 0, 0, 8123.0, 10), (2, "nan", 0, 0, 0, 10), (3, 1, 0, 0, 0, 10)])
    recording, notes = read("radhar", write(tmp_path / "a.txt", text[:-30]))
    assert len(recording.points) == recording.recipe["dropped_points"] == 3
    assert "3 corrupt" in notes


def test_radhar_blocks_end_between_messages(tmp_path, monkeypatch):
    path = write(tmp_path / "a.txt", radhar_text(ROWS * 20))
    whole = read("radhar", path)[0].points
    monkeypatch.setattr(radhar, "BLOCK_BYTES", 333)
    assert np.array_equal(read("radhar", path)[0].points, whole)


@given(st.lists(st.floats(-9, 9), min_size=1, max_size=5), st.integers(0, 200))
def test_radhar_numbers_equal_pythons_and_cut_text_is_safe(values, cut):
    text = radhar_text([(0, f"{value:.12g}", 0, 0, 0, 1) for value in values]).encode()
    assert radhar._parse(np.frombuffer(text, np.uint8))[radhar.X] == approx(values, abs=1e-9)
    assert radhar._parse.py_func(np.frombuffer(text[:cut], np.uint8)).shape[1] <= 2  # checks every index


@pytest.mark.parametrize(
    ("band", "header", "level", "kind"), [(77, "Intensity", 40, "peak_db"), (60, "", 10, "snr_db")]
)
def test_mmgait_drops_the_stale_start_and_keeps_skipped_frames(tmp_path, band, header, level, kind):
    rows = [f"{frame},1,0.5,2,0.1,-0.29,100,2019,7,13,1,2,3.5\n" for frame in (8571, 8572, 1, 1, 2, 5, 6)]
    head = MMGAIT_HEADER.format(header)
    path = tmp_path / f"room2/1/fixed_route/{band}Ghz_radar/002.csv"
    recording, _ = read("mmgait", write(path, head + "".join(rows[:4]) + head + "".join(rows[4:])))
    assert recording.point_counts.tolist() == [2, 1, 0, 0, 1, 1]
    assert recording.points[0] == approx([0.5, 2, 0.1, -0.29, level])
    assert (recording.subject, recording.intensity) == ("002", kind)
    assert recording.session == f"room2_{band}ghz_2019-07-13"


@pytest.mark.parametrize(
    "saved",
    [
        lambda lines: [lines[0], *lines[:0:-1]],
        lambda lines: [f"{n or ''},{line}".replace(",,y", ",Unnamed: 6,y") for n, line in enumerate(lines)],
        lambda lines: [line.replace("25,1,", "0,1,") for line in lines],
    ],
    ids=["reversed", "pandas", "glitch"],
)
def test_mmgait_saved_again_loses_nothing(tmp_path, saved):
    frames = enumerate([8571, *range(20, 50)])
    lines = [MMGAIT_HEADER.format(""), *(f"{f},1,0.5,2,0,1,100,2019,7,13,1,2,{n / 10}\n" for n, f in frames)]
    recording, _ = read("mmgait", write(tmp_path / "a.csv", "".join(saved(lines))))
    assert (recording.point_counts.tolist(), recording.intensity) == ([1] * 30, "snr_db")


def test_mmgait_radars_have_the_datas_steps():
    assert (mmgait_radar(77).range_bin_m, mmgait_radar(77).velocity_bin_mps) == approx(
        (0.03818, 0.29379), 1e-3
    )
    assert (mmgait_radar(60).range_bin_m, mmgait_radar(60).velocity_bin_mps) == approx(
        (0.03873, 0.14707), 1e-3
    )


def test_ci4r_up_is_approaching(tmp_path):
    levels = np.zeros((804, 500), int)
    levels[200:204] = 255
    recording, _ = read("ci4r", jet_picture(tmp_path / "Limp/04170000_1574114809_Raw_0.png", levels))
    assert recording.velocity_mps[recording.spectrogram[9].argmax()] == approx(-0.94, abs=0.01)
    assert (recording.spectrogram.min(), recording.spectrogram.max(), recording.seconds) == (-45, 0, 10)
    assert (recording.subject, recording.activity, recording.session) == ("14", "limp", "2019-11-18")
    assert recording.recipe["direction"] == "towards"


@pytest.mark.parametrize("colours", ["matlab_jet", "viridis", "gray"])
def test_colours_invert_without_being_named(tmp_path, colours):
    levels, path = np.arange(256).reshape(16, 16), tmp_path / "a.png"
    if colours == "matlab_jet":
        jet_picture(path, levels)
    else:
        Image.fromarray(colormaps[colours](levels, bytes=True)).save(path)
    recording, _ = read("image", path, seconds=2, max_speed_mps=3, range_db=51)
    assert (
        approx((levels - 255) / 5, abs=1e-4 if colours == "matlab_jet" else 0.21) == recording.spectrogram.T
    )


def test_ci4r_walks_away_are_a_class_apart(tmp_path):
    path = jet_picture(tmp_path / "Away/04060001_1574114809_Raw_0.png", np.zeros((8, 8), int))
    assert read("ci4r", path)[0].activity == "walk_away"


def test_parula_is_found_and_a_wrong_map_is_not_blamed_on_axes(tmp_path):
    # Five of MATLAB's colours, from the weakest to the strongest.
    colours = [
        [0.2422, 0.1504, 0.6603],
        [0.2813, 0.3228, 0.9579],
        [0.0297, 0.7082, 0.8163],
        [0.7344, 0.7679, 0.1852],
        [0.9769, 0.9839, 0.0805],
    ]
    Image.fromarray((255 * np.array([colours])).astype(np.uint8)).save(path := tmp_path / "a.png")
    axes = {"seconds": 1, "max_speed_mps": 1, "range_db": 63}
    levels = read("image", path, **axes)[0].spectrogram.ravel()
    assert (levels[0], levels[-1]) == (-63, 0) and (np.diff(levels) > 5).all()
    with pytest.raises(InputError, match="Name the right map"):
        read("image", path, colours="hot", **axes)


def test_a_picture_with_margins_or_no_axes_is_refused(tmp_path):
    path = jet_picture(tmp_path / "a.png", np.arange(256).reshape(16, 16))
    with pytest.raises(InputError, match="--seconds"):
        read("image", path)
    framed = Image.new("RGB", (20, 20), "white")
    framed.paste(Image.open(path), (2, 2))
    framed.save(path)
    with pytest.raises(InputError, match="Crop"):
        read("image", path, seconds=1, max_speed_mps=1)


def published_range_doppler(frame):
    spectrum = np.fft.fft(frame[:, 1:] * np.hanning(255), 1024)[:, 20:400].T
    return 20 * np.log10(np.abs(np.fft.fftshift(np.fft.fft(spectrum * np.hanning(256)), axes=1)))


@pytest.mark.parametrize("kind", ["radar", "flat", "range_doppler", "microdoppler_thresholded"])
def test_idrad_raw_and_processed_agree_with_the_published_steps(tmp_path, idrad, kind):
    signal = render_points(idrad, [[0, 3, 0]], [[0, -1.2, 0]], [1])[:, 0, 0].real
    frame = np.rint(2000 * signal / signal.max() + np.random.default_rng(0).normal(0, 20, signal.shape))
    frame[:, 0] = 100_000 + np.arange(256)
    db = published_range_doppler(frame)
    expected = np.maximum(db - db.max(), -45).sum(axis=0)
    arrays = {"radar": frame, "flat": frame.astype("i4").ravel(), "range_doppler": db}
    path = write(tmp_path / "valid/target3_007.hdf5", b"")
    with h5py.File(path, "w") as file:
        file[kind.replace("flat", "radar")] = [arrays.get(kind, expected)] * 2
    recording, _ = read("idrad", path, raw=kind == "flat")
    assert recording.spectrogram[1] == approx(expected, abs=0.5)
    assert recording.velocity_mps[recording.spectrogram[0].argmax()] == approx(-1.2, abs=0.03)
    assert (recording.subject, recording.split, recording.scale) == ("target3", "valid", "db_sum")
    flipped, _ = read("idrad", path, positive="approaching")
    assert flipped.velocity_mps[flipped.spectrogram[0].argmax()] == approx(1.2, abs=0.03)


def test_idrad_names_a_wrong_shape(tmp_path):
    with h5py.File(tmp_path / "a.hdf5", "w") as file:
        file["radar"] = np.zeros((3, 100))
    with pytest.raises(InputError, match=r"expected frames of \(256, 256\)"):
        read("idrad", tmp_path / "a.hdf5")


def doppler_against_range_rate(paths):
    pairs = []
    for people in people_in(paths):
        track = people.person
        direction = track.points[:, :3] / np.linalg.norm(track.points[:, :3], axis=1, keepdims=True)
        pairs.append([(track.velocity_mps[track.point_frames] * direction).sum(axis=1), track.points[:, 3]])
    range_rate, doppler = np.concatenate(pairs, axis=1)
    walking = abs(range_rate) > 0.4
    return np.median(doppler[walking] / range_rate[walking])


def test_all_of_real_radhar(real_data, tmp_path):
    paths = import_recordings("radhar", real_data / "radhar", tmp_path).recordings
    recordings = [load_recording(path) for path in paths]
    assert len(paths) == len(list((real_data / "radhar").rglob("*.txt")))
    assert {r.activity for r in recordings} == set(radhar.ACTIVITIES.values())
    assert doppler_against_range_rate([r for r in recordings if r.activity == "walk"]) == approx(1, abs=0.25)


def test_all_of_real_mmgait(real_data, tmp_path):
    for path in import_recordings("mmgait", real_data / "mmgait", tmp_path).recordings:
        assert doppler_against_range_rate([load_recording(path).cut(1000, 2000)]) == approx(1, abs=0.25)


def test_all_of_real_ci4r(real_data, tmp_path):
    agrees = []
    for recording in map(load_recording, import_recordings("ci4r", real_data / "ci4r", tmp_path).recordings):
        moving = abs(recording.velocity_mps) > 0.3
        drift = (10 ** (recording.spectrogram[:, moving] / 10) * recording.velocity_mps[moving]).sum()
        agrees.append((drift < 0) == (recording.recipe["direction"] == "towards"))
    assert np.mean(agrees) > 0.95
