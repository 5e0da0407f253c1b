import errno
import json

import pytest

from simradar import InputError, find_recordings, import_recordings, load_recording
from simradar.data import store
from simradar.data.excerpts import catalogue
from simradar.files import exclusive
from tests.data.outside_files import radhar_text, write


@pytest.fixture
def source(tmp_path):
    for index, name in enumerate(["Train/walk/a.txt", "Test/walk/a.txt", "Train/jump/b.TXT"]):
        write(tmp_path / "source" / name, radhar_text([(0, 1 + index // 2, 0, 0, 0, 10)]))
    for stray in ("README.txt", "Train/._a.txt", "__MACOSX/a.txt", "Train/walk/photo.png"):
        write(tmp_path / "source" / stray, "not data")
    return tmp_path / "source"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


def test_a_folder_is_mirrored_and_never_changed(cli, source, tmp_path):
    before = contents(source)
    code, out, _ = cli("import", "radhar", "source\\Train", "--subject", "a/<b>", "--height", 2)
    assert code == 0 and "Next: simradar show data/real" in out
    recordings = [load_recording(path) for path in find_recordings("data/real")]
    assert [(r.path.parent.name, r.subject, r.source, r.radar.mount.height_m) for r in recordings] == [
        (folder, "a/<b>", "real", 2) for folder in ("jump", "walk")
    ]
    assert contents(source) == before


def test_a_bad_file_is_named_and_the_rest_are_imported(cli, source):
    write(source / "Train/walk/broken.txt", "x" * 1000)
    code, out, error = cli("import", "radhar", source, "--json")
    (failure,) = json.loads(out)["failures"]
    assert code == 2 and "broken.txt" in failure and "README" in error and "1 .png" in error
    assert len(json.loads(out)["recordings"]) == len(find_recordings("data/real")) == 3


def test_a_full_disk_leaves_no_half_file_and_the_same_call_finishes(source, tmp_path, monkeypatch):
    out, describe = tmp_path / "out", store._describe

    def fill_up(file, recording):
        if recording.activity == "jump":
            raise OSError(errno.ENOSPC, "No space left on device")
        describe(file, recording)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(store, "_describe", fill_up)
        import_recordings("radhar", source, out)
    first = contents(out)
    killed = write(out / "Train/jump" / f".{'0123' * 8}.partial", "half")
    imported = import_recordings("radhar", source, out)
    assert (len(first), imported.already_there, len(imported.recordings)) == (1, 1, 3)
    assert first.items() <= contents(out).items() and not killed.exists()


def test_different_work_is_never_overwritten_and_nothing_is_doubled(source, tmp_path):
    out, file = tmp_path / "out", source / "Train/walk/a.txt"
    import_recordings("radhar", source, out)
    before = contents(out)
    assert import_recordings("radhar", file, out).already_there == 1
    assert contents(out) == before
    import_recordings("radhar", write(file, radhar_text([(0, 5, 0, 0, 0, 10)])), out)
    assert before.items() < contents(out).items()


def test_relabelling_updates_in_place_and_loses_nothing(source, tmp_path):
    out, file = tmp_path / "out", source / "Train/walk/a.txt"
    import_recordings("radhar", source, out, subject="ann ", height_m=2)
    imported = import_recordings("radhar", file, out, activity=" Jumping Jack")
    recording = load_recording(imported.recordings[0])
    assert (recording.activity, recording.subject, recording.mount.height_m) == ("jumping_jack", "ann", 2)
    assert imported.updated == 1 and "new activity" in imported.notes[0] and len(find_recordings(out)) == 3
    before = contents(out)
    with pytest.raises(InputError, match="no header"):
        import_recordings("csv", file, out)
    assert contents(out) == before


def test_a_renamed_folder_relabels_and_a_linked_one_is_read(source, tmp_path):
    out = tmp_path / "out"
    import_recordings("radhar", source, out, labels="_/subject")
    (source / "Train/walk").rename(tmp_path / "elsewhere")
    (source / "Train/ann").symlink_to(tmp_path / "elsewhere")
    imported = import_recordings("radhar", source, out, labels="_/subject")
    assert imported.updated and sorted(imported.recordings) == find_recordings(out)
    assert "ann" in {load_recording(path).subject for path in imported.recordings}


def test_an_edited_label_column_replaces_the_old_labels_and_other_points_do_not(tmp_path):
    def imported(label, x_m):
        rows = (f"{k // 4},{x_m + k % 7 / 50},{2 + k % 5 / 50},0,0,{label}\n" for k in range(200))
        (tmp_path / "log.csv").write_text("frame,x,y,z,velocity,label\n" + "".join(rows))
        import_recordings("csv", tmp_path / "log.csv", tmp_path / "out", frame_rate_hz=10)
        return sorted(a for excerpt in catalogue(tmp_path / "out") for a in excerpt.activities)

    assert [imported("sit", 0), imported("stand", 0), imported("wave", 1)][1:] == [
        ["stand"],
        ["stand", "wave"],
    ]


def test_folders_give_labels(cli, source):
    assert cli("import", "radhar", source, "--labels", "_/subject")[0] == 0
    assert cli("import", "radhar", source, "--labels", "session")[0] == 0
    labels = [(r.session, r.subject) for r in map(load_recording, find_recordings("data/real"))]
    assert labels == [("Test", "walk"), ("Train", "jump"), ("Train", "walk")]


def test_no_table_is_passed_over_for_its_name_and_no_mount_is_one_note(cli, tmp_path):
    for name, last in {"a": 2, "b": 3, "thumbs_up": "oops", "notes": "oops"}.items():
        write(tmp_path / f"in/{name}.csv", f"frame,x,y,z,v,snr\n1,0,{last},0,1,9")
    code, _, error = cli("import", "csv", tmp_path / "in", "--frame-rate", 10)
    assert code == 2 and "thumbs_up.csv: line 2" in error and "notes.csv: line 2" in error
    assert error.count("--height") == 1
    assert "--tilt needs --height" in cli("import", "csv", tmp_path / "in/a.csv", "--tilt", 5)[2]


def test_a_second_run_into_one_folder_is_refused(source, tmp_path):
    with exclusive(tmp_path / "out"), pytest.raises(InputError, match="another run"):
        import_recordings("radhar", source, tmp_path / "out")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["radar", "source"], "Did you mean 'radhar'"),
        (["radhar", "nowhere"], "no such file"),
        (["uart", "source"], "holds no uart files"),
        (["radhar", "source", "--raw"], "it is for idrad, dca1000"),
        (["csv", "source", "--unit", "feet"], "'m', 'cm' or 'mm'"),
        (["radhar", "source", "--labels", "subjet"], "Did you mean 'subject'"),
        (["radhar", "source", "--labels", "subject", "--subject", "a"], "Leave one out"),
        (["radhar", "source", "--labels", "_/_/subject"], "finds no subject"),
        (["dca1000", "source/README.txt"], "--radar"),
        (["idrad", "source/README.txt"], "HDF5"),
        (["ci4r", "source"], "photo.png: not a picture"),
    ],
)
def test_bad_input_exits_2_with_the_cause(cli, source, arguments, message):
    code, _, error = cli("import", *arguments)
    assert code == 2 and message in error
