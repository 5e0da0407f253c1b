import os
import subprocess
import sys
from pathlib import Path

import pytest

from kinematics import numba_cache

pytestmark = pytest.mark.skipif(os.name != "posix", reason="checks POSIX permissions")
PACKAGE = """
from pathlib import Path
from numba import config, njit
from kinematics.numba_cache import ensure_cache_folder

ensure_cache_folder(Path(__file__).parent)

@njit(cache=True)
def kernel():
    pass

print(config.CACHE_DIR)
"""


def test_kernels_load_where_neither_the_package_nor_the_home_can_be_written(tmp_path):
    (tmp_path / "package.py").write_text(PACKAGE)
    (blocked := tmp_path / "__pycache__").touch()  # a file in the way stops even the superuser
    settings = {"HOME": blocked, "XDG_CACHE_HOME": blocked, "NUMBA_CACHE_DIR": "", "TMPDIR": tmp_path}
    printed = subprocess.check_output([sys.executable, tmp_path / "package.py"], env=os.environ | settings)
    folder = Path(printed.decode().strip())
    assert folder.parent == tmp_path and folder.stat().st_mode & 0o777 == 0o700


def test_a_folder_that_others_can_write_to_is_never_used(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    usual = numba_cache._private_folder()
    assert numba_cache._private_folder() == usual
    usual.chmod(0o777)
    other = numba_cache._private_folder()
    assert other != usual and other.stat().st_mode & 0o777 == 0o700
