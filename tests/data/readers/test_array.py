import h5py
import numpy as np
import pytest
import scipy.io
from pytest import approx

from simradar import InputError, import_recordings, load_recording
from tests.data.outside_files import read, walker, write

ROWS = walker(60)
CUBE = ROWS[:, 1:].reshape(60, 6, 5)
NAMED = dict(zip(("frame", "x", "y", "z", "doppler", "snr"), ROWS.T, strict=True))
CELLS = np.fromiter(CUBE, object)
NUMBERED = {"x": 0, "y": 1, "z": 2, "velocity": 3, "intensity": 4}


def save_matlab_7_3(path, **variables):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, array in variables.items():
            if array.dtype == object:
                cells = [file.create_dataset(f"#refs#/{n}", data=cell.T).ref for n, cell in enumerate(array)]
                file.create_dataset(name, data=cells, dtype=h5py.ref_dtype)
            else:
                file[name] = array.T


LAYOUTS = {
    "rows.npy": lambda path: np.save(path, ROWS),
    "cube.npy": lambda path: np.save(path, np.pad(CUBE, [(0, 0), (0, 3), (0, 0)])),
    "grid.npy": lambda path: np.save(path, CUBE.reshape(60, 2, 3, 5)),
    "channels_first.npy": lambda path: np.save(path, CUBE.swapaxes(1, 2)),
    "records.npy": lambda path: np.save(path, np.rec.fromarrays(NAMED.values(), names=list(NAMED))),
    "fields.npz": lambda path: np.savez(path, **NAMED),
    "fields_by_frame.npz": lambda path: np.savez(
        path, **{k: NAMED[k].reshape(60, 6) for k in list(NAMED)[1:]}
    ),
    "beside.npz": lambda path: np.savez(path, points=ROWS[:, 1:], frame_id=ROWS[:, 0]),
    "counted.npz": lambda path: np.savez(path, points=ROWS[:, 1:], point_counts=np.full(60, 6)),
    "numbered.npz": lambda path: np.savez(path, *CUBE),
    "cells_on_end.mat": lambda path: scipy.io.savemat(path, {"c": np.fromiter(CUBE.swapaxes(1, 2), object)}),
    "struct.mat": lambda path: scipy.io.savemat(path, {"cloud": NAMED, "rate": 20}),
    "structs.mat": lambda path: scipy.io.savemat(
        path, {"s": np.array([(n, *cloud.T) for n, cloud in enumerate(CUBE)], [(k, object) for k in NAMED])}
    ),
    "cells.mat": lambda path: scipy.io.savemat(path, {"cloud": CELLS}),
    "pages.mat": lambda path: save_matlab_7_3(path, cloud=CUBE.transpose(1, 2, 0)),
    "new_cells.mat": lambda path: save_matlab_7_3(path, cloud=CELLS),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_gives_the_same_points(tmp_path, name):
    LAYOUTS[name](tmp_path / name)
    recording, _ = read("array", tmp_path / name, frame_rate_hz=20)
    assert recording.point_counts.tolist() == [6] * 60
    assert recording.points == approx(ROWS[:, 1:], abs=1e-5)


def test_arrays_get_the_checked_reading_of_tables(tmp_path):
    np.save(tmp_path / "a.npy", walker() * [1, 100, 100, 100, -1, 1])
    imported = import_recordings("array", tmp_path / "a.npy", tmp_path / "out", frame_rate_hz=20)
    assert load_recording(imported.recordings[0]).points == approx(walker()[:, 1:], abs=1e-4)


def test_what_the_file_leaves_open_is_refused_by_flag(tmp_path):
    np.savez(tmp_path / "a.npz", one=CUBE[..., [0, 1, 2, 4, 3]], two=CUBE)
    with pytest.raises(InputError, match="--variable"):
        read("array", tmp_path / "a.npz", frame_rate_hz=20)
    with pytest.raises(InputError, match="--columns"):
        read("array", tmp_path / "a.npz", frame_rate_hz=20, variable="one")
    columns = NUMBERED | {"velocity": 4, "intensity": 3}
    recording, _ = read("array", tmp_path / "a.npz", frame_rate_hz=20, variable="one", columns=columns)
    assert recording.points == approx(ROWS[:, 1:], abs=1e-5)


def test_a_file_for_each_frame_is_one_recording(tmp_path):
    for number in (1, 2, 10):
        write(tmp_path / f"in/frame{number}.bin", CUBE[number].tobytes())
    with pytest.raises(InputError, match="--columns"):
        import_recordings("array", tmp_path / "in", tmp_path / "out", frame_rate_hz=10)
    imported = import_recordings(
        "array", tmp_path / "in", tmp_path / "out", frame_rate_hz=10, columns=NUMBERED
    )
    recording = load_recording(imported.recordings[0])
    assert recording.frames == 10 and recording.frame_points(9) == approx(CUBE[10], abs=1e-5)


def test_objects_and_other_files_are_never_loaded(tmp_path):
    np.save(tmp_path / "a.npy", CELLS)
    np.savez(tmp_path / "b.npz", points=CELLS)
    with h5py.File(tmp_path / "c.mat", "w") as file:
        file.create_dataset("points", (6, 360), "f8", external=[(str(tmp_path / "a.npy"), 0, 17280)])
    write(tmp_path / "d.mat", b"MATLAB 5.0")
    for name, cause in {
        "a.npy": "never",
        "b.npz": "never",
        "c.mat": "elsewhere",
        "d.mat": "readable",
    }.items():
        with pytest.raises(InputError, match=cause):
            read("array", tmp_path / name, frame_rate_hz=20)
