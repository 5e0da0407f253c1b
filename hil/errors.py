"""How work with a board can end early."""

import signal

from simradar.errors import InputError

RESET = "Press the board's NRST button, or cycle its power."
FLASH = "Flash the out-of-box demo for this board, or 3D people tracking, as docs/board.md describes."
STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


class BoardError(InputError):
    """The message names the symptom, its likely cause and the way out."""
