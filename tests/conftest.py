import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from kinematics import ACTIVITIES
from kinematics.registry import ADDED
from simradar import Radar

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of unpacked public data sets."""
    if "SIMRADAR_DATA" not in os.environ:
        pytest.skip("SIMRADAR_DATA does not name a folder of real recordings")
    return Path(os.environ["SIMRADAR_DATA"])


@pytest.fixture(scope="session")
def iwr1443():
    return Radar.load("iwr1443")


@pytest.fixture(scope="session")
def idrad():
    return Radar.load("idrad")


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Run `simradar ARGS` in an empty folder; gives (exit code, standard output, standard error)."""
    from simradar.cli.main import main

    monkeypatch.chdir(tmp_path)

    def run(*args):
        monkeypatch.setattr(sys, "argv", ["simradar", *map(str, args)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, *capsys.readouterr()

    return run


@pytest.fixture(autouse=True)
def _forget_registered_activities():
    yield
    while ADDED:
        del ACTIVITIES[ADDED.popitem()[0]]
