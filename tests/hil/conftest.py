import itertools
import os
import signal
import sys
from contextlib import ExitStack

import numpy as np
import pytest

import hil
import simradar
from hil.emulator.scenes import Frame
from hil.errors import STOP_SIGNALS


class Counting:
    """A scene whose nth frame has n % 7 points, so that every frame can be told from its neighbours."""

    def frames(self, radar, cue):
        for number in itertools.count(1):
            range_m = radar.range_bin_m * (20 + 9 * np.arange(number % 7))
            yield Frame(
                np.array([[0, 0.8 * r, 0.6 * r, radar.velocity_bin_mps, 30] for r in range_m], "f4").reshape(
                    -1, 5
                )
            )


@pytest.fixture(autouse=True)
def own_home(monkeypatch, tmp_path):
    """No test sees this computer's ports or calibrations."""
    monkeypatch.setattr("hil.device.ports.comports", list)
    monkeypatch.setattr("hil.device.calibration.user_data_path", lambda _: tmp_path / "user-data")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def pseudo_terminals():
    if os.name != "posix":
        pytest.skip("the emulator needs pseudo-terminals")


@pytest.fixture
def emulator(pseudo_terminals):
    """Plug in an emulated board that runs ten times faster than real time."""
    with ExitStack() as stack:
        yield lambda scene=None, sdk=None, speed=10, radar="iwr1443", **faults: stack.enter_context(
            hil.Emulator(scene or Counting(), radar=radar, sdk=sdk, speed=speed, faults=hil.Faults(**faults))
        )


@pytest.fixture
def impatient(monkeypatch):
    for name in ("console.REPLY_TIMEOUT_S", "console.START_TIMEOUT_S", "board.SILENCE_S"):
        monkeypatch.setattr(f"hil.device.{name}", 0.5)


@pytest.fixture
def hil_cli(monkeypatch, capsys, pseudo_terminals):
    from hil.cli import main

    def run(*args):
        monkeypatch.setattr(sys, "argv", ["hil", *map(str, args)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, *capsys.readouterr()

    handlers = {number: signal.getsignal(number) for number in STOP_SIGNALS}
    yield run
    for number, handler in handlers.items():
        signal.signal(number, handler)


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """The run of a small model that tells walking from squatting."""
    folder = tmp_path_factory.mktemp("trained")
    simradar.generate(
        out=folder / "data",
        radars=["iwr1443"],
        activities="walk,squat",
        subjects=6,
        recordings=1,
        seconds=6,
        jobs=1,
    )
    return simradar.train(folder / "data", out=folder / "run", epochs=6).folder


@pytest.fixture
def like_a_real_board(monkeypatch):
    """The emulator does not say what it is."""
    monkeypatch.setattr("hil.emulator.firmware.EMULATOR_FIELD", "Remark")
