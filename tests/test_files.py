import subprocess
import sys

import pytest

from simradar.errors import InputError
from simradar.files import atomic, exclusive
from simradar.settings import read_toml

WRITER = """
import sys
from pathlib import Path
from simradar.files import atomic

with atomic(Path(sys.argv[1])) as scratch:
    scratch.write_text("a take")
    print(flush=True)
    input()
"""


def half_written(path):
    writer = subprocess.Popen(
        [sys.executable, "-c", WRITER, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    writer.stdout.readline()
    return writer


def names_in(folder):
    return {path.name for path in folder.iterdir()} - {".lock"}


def test_a_run_clears_what_the_dead_left_but_not_what_the_living_write(tmp_path):
    (tmp_path / ".mine.partial").write_text("the user's")
    living, dead = half_written(tmp_path / "living.h5"), half_written(tmp_path / "dead.h5")
    dead.kill()
    dead.communicate()
    with atomic(tmp_path / "own.h5"), exclusive(tmp_path):
        living.communicate(b"\n")
    assert (tmp_path / "living.h5").read_text() == "a take"
    assert names_in(tmp_path) == {"living.h5", "own.h5", ".mine.partial"}


@pytest.mark.parametrize("part", ["a", ' "=" ', "'.'", r'"\""'])
def test_a_deep_toml_key_is_refused_before_it_is_parsed(tmp_path, part):
    (tmp_path / "deep.toml").write_text(".".join([part] * 40_000) + " = 1")
    with pytest.raises(InputError, match="dotted parts"):
        read_toml(tmp_path / "deep.toml")
