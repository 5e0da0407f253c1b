"""From a running board to a labelled recording, which survives an error or Ctrl-C."""

import itertools
import signal
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import simradar
from hil.device.board import Board
from hil.device.stream import Arrival
from hil.errors import STOP_SIGNALS, BoardError
from simradar.data.frames import MAX_FRAMES
from simradar.data.packets import packets_recording
from simradar.data.recording import Recording
from simradar.data.store import save_recording
from simradar.errors import InputError
from simradar.files import safe_name

PIECE_FRAMES = 200


class RecordingCutShort(BoardError):
    """The board failed midway. `path` holds what came before."""

    def __init__(self, cause: BoardError, path: Path) -> None:
        super().__init__(f"{cause} What was recorded until then is in {path}.")
        self.path = path


def frames_in(seconds: float, frame_rate_hz: float) -> int:
    if not 1 <= seconds * frame_rate_hz + 0.5 < MAX_FRAMES:
        raise InputError(f"a recording must have 1 to {MAX_FRAMES:,} frames. Check --seconds and --frames.")
    return round(seconds * frame_rate_hz)


def record(
    board: Board,
    out: str | Path = "data/real",
    *,
    seconds: float = 30.0,
    subject: str = "",
    activity: str = "",
    session: str | None = None,
    on_arrival: Callable[[Arrival], None] | None = None,
    progress: Callable[[float, float], None] | None = None,
) -> Path:
    """Record from now on into a new file in `out`. The session is today's date unless given."""
    frames, now = frames_in(seconds, board.radar.frame_rate_hz), datetime.now()
    names = [safe_name(label) for label in (subject, activity) if label]
    path = Path(out, "_".join([*names, f"{now:%Y%m%d-%H%M%S}", uuid.uuid4().hex[:4]]) + ".h5")
    labels = {
        "source": "emulated" if board.firmware.emulated else "real",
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
    failures: list[BoardError] = []

    def pieces(arrivals: Iterator[Arrival]) -> Iterator[Recording]:
        done = 0
        for batch in iter(lambda: list(itertools.islice(arrivals, PIECE_FRAMES)), []):
            span = range(done, min(batch[-1].place + 1, frames))
            batch = [arrival for arrival in batch if arrival.place < frames]
            packets, places = [a.packet for a in batch], [a.place for a in batch]
            yield packets_recording(packets, places, span, board.radar, board.radar.frame_rate_hz, **labels)
            done = span.stop

    def take(interrupted: threading.Event) -> Iterator[Arrival]:
        first = None
        try:
            board.stream.skip_backlog()
            for arrival in board.arrivals(interrupted.is_set):
                first = arrival.place if first is None else first
                if on_arrival:
                    on_arrival(arrival)
                if progress:
                    progress(min(arrival.place - first + 1, frames), frames)
                yield arrival._replace(place=arrival.place - first)
                if arrival.place - first + 1 >= frames:
                    return
        except BoardError as error:
            failures.append(error)

    with _interrupts_deferred(path) as interrupted:
        arrivals = take(interrupted)
        if start := next(arrivals, None):
            save_recording(path, pieces(itertools.chain([start], arrivals)))
    if failures:
        raise RecordingCutShort(failures[0], path) if start else failures[0]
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
