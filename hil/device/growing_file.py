"""A recording on disk that is whole at every moment while it grows."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Self

import h5py

from simradar.data.recording import Recording
from simradar.data.store import save_recording


class GrowingFile:
    """An HDF5 file is not safe while it is written to, so there are two: one in view, and a hidden spare.

    Frames go into the spare, and then the two change places. Each frame is thus written twice, however long
    the recording grows. Only points and their frames' labels are appended.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.frames = 0
        self._spare, self._retired = (path.with_name(f".{path.stem}.{end}") for end in ("spare", "retired"))
        self._not_in_view: list[Recording] = []
        self._not_in_spare: list[Recording] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._not_in_view and not self._not_in_spare:  # a reader held up the last change of places
            self._spare.replace(self.path)
        self._spare.unlink(missing_ok=True)
        self._retired.unlink(missing_ok=True)

    def append(self, piece: Recording) -> None:
        """If this fails, the file in view is as it was."""
        if not self.frames:
            save_recording(self.path, piece)
            shutil.copyfile(self.path, self._spare)
        else:
            self._not_in_view.append(piece)
            self._not_in_spare.append(piece)
            self._fill_spare()
            with suppress(PermissionError):  # Windows cannot replace a file while someone reads it
                self._change_places()
        self.frames += piece.frames

    def _fill_spare(self) -> None:
        # Through a Python file, a full disk is a plain OSError and HDF5 can still close cleanly.
        with self._spare.open("r+b") as stream:
            with h5py.File(stream, "r+", rdcc_nbytes=0) as file:
                for piece in self._not_in_spare:
                    for name in {"time_s", "point_counts", "points", "person_activity"}.intersection(file):
                        rows, end = getattr(piece, name), len(file[name])
                        file[name].resize(end + len(rows), axis=0)
                        file[name][end:] = rows.astype(file[name].dtype)
            stream.flush()
            os.fsync(stream.fileno())
        self._not_in_spare = []

    def _change_places(self) -> None:
        self._retired.unlink(missing_ok=True)
        try:
            self._retired.hardlink_to(self.path)  # so that there is never no file in view
        except OSError:  # FAT has no links
            self.path.replace(self._retired)
        self._spare.replace(self.path)
        self._not_in_spare, self._not_in_view = self._not_in_view, []
        self._retired.replace(self._spare)
