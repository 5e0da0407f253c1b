"""Gives Numba a place for compiled kernels where it has none, as in a container with read-only folders."""

import atexit
import os
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path


def ensure_cache_folder(package: Path) -> None:
    """Call before any kernel in `package` is defined. Numba tries the same three places, in this order."""
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    if (chosen and _is_writable(Path(chosen))) or _is_writable(package / "__pycache__"):
        return
    from platformdirs import user_cache_path

    if _is_writable(user_cache_path("numba", appauthor=False)):
        return
    os.environ["NUMBA_CACHE_DIR"] = str(_private_folder())  # worker processes inherit it
    if "numba" in sys.modules:
        sys.modules["numba"].core.config.reload_config()


def _is_writable(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        return os.access(folder, os.W_OK)
    return False


def _private_folder() -> Path:
    """Numba runs what it finds in its cache, so nobody else may be able to write there."""
    if os.name == "posix":
        lasting = Path(tempfile.gettempdir(), f"simradar-kernels-{os.getuid()}")
        with suppress(OSError):
            lasting.mkdir(mode=0o700, exist_ok=True)
            status = lasting.lstat()
            if status.st_uid == os.getuid() and status.st_mode == 0o40700:  # a folder, not a link
                return lasting
    passing = tempfile.mkdtemp(prefix="simradar-kernels-")
    atexit.register(shutil.rmtree, passing, ignore_errors=True)
    return Path(passing)
