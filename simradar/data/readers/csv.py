"""A user's own tables. All are read before any is saved, so that they share one reading."""

import io
import pickle
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

from simradar.data.evidence import Evidence, evidence_of
from simradar.data.frames import cloud_recording
from simradar.data.options import ImportOptions, Note
from simradar.data.point_tables import PointTable, read_point_table, text_table
from simradar.data.reading import Reading, check_fit, settle
from simradar.data.recording import Recording
from simradar.data.tables import Table
from simradar.errors import InputError

Opener = Callable[[Path, ImportOptions, Note], Table]


class Survey:
    """Each table is parsed once and waits in `spool`, a private scratch file, so memory stays flat."""

    def __init__(self, spool: IO[bytes], opened: Opener) -> None:
        self._spool, self._opened = spool, opened
        self._tables: dict[Path, tuple[int, Evidence]] = {}

    def add(self, path: Path, options: ImportOptions, note: Note) -> None:
        table = read_point_table(self._opened(path, options, note), options, note)
        if options.intensity and "intensity" not in table.names:
            raise InputError(
                "it has no intensity column for --intensity. Name it with --columns intensity=NAME"
            )
        self._tables[path] = self._spool.tell(), evidence_of(table, options.unit)
        pickle.dump(table, self._spool, protocol=5)

    def settle(self, options: ImportOptions, earlier: Reading | None, note: Note) -> Reading:
        return settle([evidence for _, evidence in self._tables.values()], options, earlier, note)

    def recording(self, path: Path, reading: Reading, options: ImportOptions) -> Recording:
        offset, evidence = self._tables[path]
        if len(self._tables) > 1:
            check_fit(evidence, reading, options)
        self._spool.seek(offset)
        table: PointTable = pickle.load(self._spool)
        points, intensity = reading.applied(table)
        timed = table.activities
        activities = set() if timed is None else set(timed.tolist()) - {""}
        subject = table.subject if options.subject is None else options.subject
        return cloud_recording(
            table.frames,
            points,
            table.frame_rate_hz,
            span=range(table.frame_count),
            intensity=intensity,
            radar=options.given_radar(),
            subject=subject,
            activity="".join(activities) if len(activities) == 1 else "",
            person_subject=(subject,) if activities else (),
            person_activity=timed[:, None] if activities and timed is not None else None,
            recipe={"dropped_points": table.dropped, "reading": reading.model_dump()},
        )


def read(path: Path, options: ImportOptions, note: Note, opened: Opener = text_table) -> Iterator[Recording]:
    survey = Survey(io.BytesIO(), opened)
    survey.add(path, options, note)
    yield survey.recording(path, survey.settle(options, None, note), options)
