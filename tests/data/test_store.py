import errno
import json
import subprocess
import sys
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from unittest.mock import Mock

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simradar import InputError, Recording, info, load_recording, save_recording, show
from simradar.data.store import read_header
from simradar.files import safe_name


def cloud(counts, **labels):
    points = np.arange(5 * sum(counts), dtype=np.float32).reshape(-1, 5) / 100
    return Recording(
        frame_rate_hz=10,
        time_s=np.arange(len(counts)) / 10,
        points=points,
        point_counts=np.array(counts),
        **labels,
    )


@given(st.lists(st.integers(0, 4), min_size=2, max_size=20), st.sets(st.integers(1, 19)), st.integers(0, 19))
def test_pieces_and_spans_give_the_same_points(tmp_path_factory, counts, cuts, start):
    whole = cloud(counts, subject="é <b>")
    pieces = (whole.cut(a, b) for a, b in pairwise([0, *sorted(cuts), 20]))
    path = save_recording(tmp_path_factory.mktemp("store") / "a.h5", pieces)
    assert np.array_equal(load_recording(path).points, whole.points)
    part = load_recording(path, frames=slice(start, start + 3))
    assert part.subject == "é <b>" and np.array_equal(part.points, whole.cut(start, start + 3).points)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def failing():
        yield cloud([1])
        raise KeyboardInterrupt

    path = save_recording(tmp_path / "a.h5", cloud([2, 3]))
    with pytest.raises(KeyboardInterrupt):
        save_recording(path, failing())
    assert list(tmp_path.iterdir()) == [path] and load_recording(path).frames == 2


def test_the_least_that_plain_h5py_may_write(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.attrs.update(format_version=1, frame_rate_hz=15, source="real")
        file.update(time_s=[0, 1 / 15], spectrogram=np.ones((2, 3)), velocity_mps=[-1, 0, 1])
    assert load_recording(tmp_path / "a.h5").spectrogram.shape == (2, 3)
    assert "<img" in show(tmp_path).read_text(encoding="utf-8")
    with h5py.File(tmp_path / "a.h5", "r+") as file:
        file.attrs["format_version"] = 2
    with pytest.raises(InputError, match="newer simradar"):
        load_recording(tmp_path / "a.h5")


def test_info_names_damaged_files(cli, tmp_path):
    recording = cloud([50] * 4)
    content = save_recording(tmp_path / "good.h5", recording).read_bytes()
    (tmp_path / "cut.h5").write_bytes(content[:-100])
    (tmp_path / "flipped.h5").write_bytes(content.replace(recording.points[7].tobytes(), bytes(20)))
    code, out, error = cli("info", tmp_path, "--json")
    assert code == 2 and json.loads(out)["recordings"] == 1
    assert "cut.h5: damaged" in error and "flipped.h5: damaged" in error


def test_labels_stay_text(tmp_path):
    label = '</script><i>"$x^$"/../é'
    save_recording(tmp_path / f"{safe_name(label)}.h5", replace(cloud([3, 4]), subject=label, activity=label))
    page = show(tmp_path).read_text(encoding="utf-8")
    assert "<i>" not in page and "&lt;i&gt;" in page


@given(st.text(), st.text())
def test_safe_names_are_single_and_distinct(first, second):
    assert Path(safe_name(first)).parts == (safe_name(first),) and safe_name(first)[0] != "."
    assert (safe_name(first) == safe_name(second)) == (first == second)


@pytest.mark.parametrize("module", ["simradar.cli.main", "hil.cli"])
def test_help_loads_nothing_heavy(module):
    check = f"import sys, {module}; assert not {{'torch', 'numba', 'numpy', 'matplotlib'}} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


def _huge(file):
    for name, dtype in (("time_s", "f8"), ("point_counts", "i4")):
        del file[name]
        file.create_dataset(name, (10**9,), dtype, chunks=(4096,))
    file["points"] = np.zeros((0, 5))


def _virtual(file):
    layout = h5py.VirtualLayout((5, 5), "f4")
    layout[:] = h5py.VirtualSource("other.h5", "points", (5, 5))
    file.create_virtual_dataset("points", layout)


@pytest.mark.parametrize(
    ("craft", "cause"),
    [
        (_huge, "claims 1,000,000,000 values"),
        (_virtual, "from elsewhere"),
        (lambda file: file.create_dataset("points", (5, 5), "f4", external="other.h5"), "from elsewhere"),
        (lambda file: file.update(points=h5py.ExternalLink("other.h5", "points")), "a link or a group"),
        (lambda file: file.update(points=h5py.SoftLink("/points")), "a link or a group"),
        (lambda file: file.create_group("points"), "a link or a group"),
        (lambda file: file.update(points=3.0), "numbers on 2 axes"),
        (lambda file: file.update(points=np.full((5, 5), b"a")), "numbers on 2 axes"),
    ],
)
def test_an_array_that_the_file_does_not_hold_is_refused(tmp_path, monkeypatch, craft, cause):
    monkeypatch.chdir(tmp_path)
    save_recording("other.h5", cloud([2, 3]))
    with h5py.File(save_recording("a.h5", cloud([2, 3])), "r+") as file:
        del file["points"]
        craft(file)
    for read in (read_header, load_recording):
        with pytest.raises(InputError, match=f"a.h5: .*{cause}"):
            read("a.h5")
    assert cause in info("a.h5")["damaged"][0]


def test_a_recording_that_another_program_compressed_opens(tmp_path):
    with h5py.File(save_recording(tmp_path / "a.h5", cloud([2000, 3000])), "r+") as file:
        points = file.pop("points")[:]
        file.create_dataset("points", data=points, compression="gzip")
    assert np.array_equal(load_recording(tmp_path / "a.h5").points, points)


def test_a_recording_that_is_in_use_or_not_ours_to_read_is_not_called_damaged(tmp_path, monkeypatch):
    path = save_recording(tmp_path / "a.h5", cloud([2, 3]))
    holder = f"import h5py; file = h5py.File({str(path)!r}, 'r+'); print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", holder], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        other.stdout.readline()
        with pytest.raises(InputError, match=r"a\.h5: in use by another program"):
            load_recording(path)
        assert (len(info(path)["unavailable"]), info(path)["damaged"]) == (1, [])
        other.communicate(b"\n")
    monkeypatch.setattr(h5py, "File", Mock(side_effect=PermissionError(errno.EACCES, "denied")))
    with pytest.raises(InputError, match=r"a\.h5: you have no permission"):
        load_recording(path)
