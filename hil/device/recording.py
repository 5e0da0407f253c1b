"""From a running board to a labelled recording, which survives whatever ends it."""

import signal
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import simradar
from hil.device.board import Board
from hil.device.growing_file import GrowingFile
from hil.device.stream import Arrival
from hil.errors import STOP_SIGNALS, BoardError
from kinematics import Script
from simradar.data.frames import MAX_FRAMES
from simradar.data.readers.uart import packets_recording
from simradar.errors import InputError
from simradar.files import safe_name

SAVE_EVERY_S = 1.0


class RecordingCutShort(BoardError):
    """The board or the disk failed midway. `path` holds what came before."""

    def __init__(self, cause: str, path: Path) -> None:
        super().__init__(f"{cause} What was recorded until then is in {path}.")
        self.path = path


def frames_in(seconds: float, frame_rate_hz: float) -> int:
    if not 1 <= seconds * frame_rate_hz + 0.5 < MAX_FRAMES:
        raise InputError(f"a recording must have 1 to {MAX_FRAMES:,} frames. Check --seconds and --frames.")
    return round(seconds * frame_rate_hz)


def record(
    board: Board,
    out: str | Path | None = None,
    *,
    seconds: float = 30.0,
    subject: str = "",
    activity: str = "",
    session: str | None = None,
    script: Script | None = None,
    on_arrival: Callable[[Arrival], None] | None = None,
    progress: Callable[[float, float], None] | None = None,
) -> Path:
    """Record from now on into a new file in `out`: by default data/real, or data/emulated for the emulator.

    The session is today's date unless given. A `script` of what is asked for, and when, labels each frame.
    """
    source = "emulated" if board.firmware.emulated else "real"
    frames, now = frames_in(seconds, board.radar.frame_rate_hz), datetime.now()
    names = [safe_name(label) for label in (subject, activity) if label]
    path = Path(
        out or f"data/{source}", "_".join([*names, f"{now:%Y%m%d-%H%M%S}", uuid.uuid4().hex[:4]]) + ".h5"
    )
    labels: dict[str, Any] = {
        "source": source,
        "subject": subject,
        "activity": activity,
        "session": now.date().isoformat() if session is None else session,
        "recipe": {
            "firmware": str(board.firmware),
            "calibration": board.calibration and board.calibration.model_dump(),
            "started": now.isoformat(timespec="seconds"),
            "version": simradar.__version__,
        },
    }
    failure = ""

    def take(stopped: Callable[[], bool]) -> Iterator[list[Arrival]]:
        """A second's packets at a time, placed from the start of the recording."""
        nonlocal failure
        first, batch, due_s = None, [], time.monotonic() + SAVE_EVERY_S
        try:
            board.stream.skip_backlog()
            for arrival in board.arrivals(stopped):
                first = arrival.place if first is None else first
                batch.append(arrival._replace(place=arrival.place - first))
                if on_arrival:
                    on_arrival(arrival)
                if progress:
                    progress(min(batch[-1].place + 1, frames), frames)
                if batch[-1].place + 1 >= frames:
                    break
                if time.monotonic() >= due_s:
                    yield batch
                    batch, due_s = [], time.monotonic() + SAVE_EVERY_S
        except BoardError as error:
            failure = str(error)
        if batch:
            yield batch

    with _interrupts_deferred(path) as interrupted, GrowingFile(path) as file:
        for batch in take(interrupted.is_set):
            span = range(file.frames, min(batch[-1].place + 1, frames))
            packets, places = (
                [a.packet for a in batch if a.place < frames],
                [a.place for a in batch if a.place < frames],
            )
            piece = packets_recording(packets, places, span, board.radar, board.radar.frame_rate_hz)
            if script:
                piece = replace(piece, person_activity=script.activity_at(piece.time_s)[:, None])
            try:
                file.append(replace(piece, **labels))
            except OSError as error:
                failure = f"{path.parent}: cannot be written ({error.strerror or error})."
                break
    if failure:
        raise RecordingCutShort(failure, path) if path.exists() else BoardError(failure)
    return path


@contextmanager
def _interrupts_deferred(path: Path) -> Iterator[threading.Event]:
    """Turn Ctrl-C and termination into a flag until the file is whole, then raise KeyboardInterrupt."""
    interrupted = threading.Event()
    on_main = threading.current_thread() is threading.main_thread()
    before = {
        number: signal.signal(number, lambda *_: interrupted.set()) for number in STOP_SIGNALS if on_main
    }
    try:
        yield interrupted
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    if interrupted.is_set():
        raise KeyboardInterrupt(f"What was recorded is in {path}." if path.exists() else "")
