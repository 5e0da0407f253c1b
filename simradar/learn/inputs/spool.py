"""Room for more prepared data than fits in memory."""

import tempfile
from typing import Any

import numpy as np

IN_MEMORY_BYTES = 1 << 30
BLOCK_BYTES = 1 << 26


class Spool:
    """Keeps arrays in memory up to a limit, and the rest in temporary files that the system pages in."""

    def __init__(self) -> None:
        self._kept_bytes = 0
        self._free = np.empty(0, np.uint8)

    def keep(self, array: Any) -> Any:
        self._kept_bytes += array.nbytes
        if self._kept_bytes <= IN_MEMORY_BYTES:
            return array
        aligned = array.nbytes + -array.nbytes % 8
        if len(self._free) < aligned:
            with tempfile.TemporaryFile() as file:
                # Written out, so that a full disk is an error now and not a bus fault later.
                file.write(bytes(max(aligned, BLOCK_BYTES)))
                file.flush()
                self._free = np.asarray(np.memmap(file, np.uint8, "r+"))
        kept = self._free[: array.nbytes].view(array.dtype).reshape(array.shape)
        kept[...], self._free = array, self._free[aligned:]
        return kept
