import errno
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import hil
from simradar import find_recordings, load_recording
from simradar.files import exclusive


@pytest.fixture(autouse=True)
def saves_every_frame(monkeypatch):
    monkeypatch.setattr("hil.device.recording.SAVE_EVERY_S", 0)


def frames_in(folder):
    counts = load_recording(*find_recordings(folder)).point_counts
    assert set(np.diff(counts)) <= {1, -6}
    return len(counts)


@pytest.mark.parametrize("has_links", [True, False])
def test_a_kill_at_any_frame_would_leave_the_frames_before(emulator, monkeypatch, has_links):
    def no_links(*_):
        raise PermissionError

    def kill(done, _):
        if done > 1:
            with exclusive(Path("out")):  # another command in the same folder
                assert frames_in(shutil.copytree("out", f"left-{done}")) == done - 1

    if not has_links:
        monkeypatch.setattr(Path, "hardlink_to", no_links)
    with hil.Board(emulator().device) as board:
        path = hil.record(board.start(), "out", seconds=0.5, progress=kill)
    assert frames_in("out") == 10 and {file.name for file in Path("out").iterdir()} <= {path.name, ".lock"}


def test_a_full_disk_keeps_what_came_before(emulator, monkeypatch):
    def fill(done, _):
        if done == 6:
            monkeypatch.setattr(os, "fsync", full)

    def full(descriptor):
        os.ftruncate(descriptor, 1000)
        raise OSError(errno.ENOSPC, "No space left on device")

    with hil.Board(emulator().device) as board, pytest.raises(hil.BoardError, match=r"No space.*is in out"):
        hil.record(board.start(), "out", progress=fill)
    assert frames_in("out") == 5
