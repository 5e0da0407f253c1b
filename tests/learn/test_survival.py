"""Interrupted, concurrent and distributed runs."""

import errno
import json
import signal
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest

import simradar
from simradar import InputError, evaluate
from simradar.files import exclusive
from simradar.learn.fitting import loop

SIMRADAR = Path(sys.executable).with_name("simradar")
train = partial(simradar.train, device="cpu")  # CUDA sums in no fixed order


def at_step(step, action):
    @contextmanager
    def stages(name):
        yield lambda done, total: action() if (name, done) == ("Training", step) else None

    return stages


def same_model(first, second):
    return all((run.folder / "model.safetensors").exists() for run in (first, second)) and all(
        (ours == theirs).all()
        for ours, theirs in zip(
            *(run.model.network.state_dict().values() for run in (first, second)), strict=True
        )
    )


def test_after_ctrl_c_the_same_call_goes_on_to_the_same_weights(toy_run, toy_folder, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        ctrl_c = at_step(12, lambda: signal.default_int_handler(signal.SIGINT, None))
        train(toy_folder, out=tmp_path, epochs=3, stages=ctrl_c)
    assert not (tmp_path / "model.safetensors").exists()
    resumed = train(toy_folder, out=tmp_path, epochs=3, stages=at_step(1, lambda: pytest.fail("began again")))
    assert same_model(resumed, toy_run) and not (tmp_path / "checkpoint.safetensors").exists()


@pytest.mark.parametrize("failing_write", [2, 4])  # the second checkpoint; the model
def test_a_full_disk_loses_nothing(toy_run, toy_folder, tmp_path, monkeypatch, failing_write):
    writes, write = [], Path.write_bytes

    def filling(path, content):
        writes.append(write(path, content[:1000] if len(writes) + 1 == failing_write else content))
        if len(writes) == failing_write:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(loop, "CHECKPOINT_EVERY_S", -1)
    monkeypatch.setattr(Path, "write_bytes", filling)
    with pytest.raises(OSError, match="No space"):
        train(toy_folder, out=tmp_path, epochs=3)
    assert same_model(train(toy_folder, out=tmp_path, epochs=3), toy_run)


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_kill_9_loses_nothing(toy_run, toy_folder, tmp_path):
    command = [SIMRADAR, "train", toy_folder, "--epochs", "3", "--device", "cpu", "--out", tmp_path]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("Training: 10"))
        process.kill()
    assert same_model(train(toy_folder, out=tmp_path, epochs=3), toy_run)


def test_a_second_run_cannot_enter_a_busy_folder(toy_folder, tmp_path):
    with exclusive(tmp_path), pytest.raises(InputError, match="another run is writing"):
        train(toy_folder, out=tmp_path, epochs=1)


def test_different_work_is_never_overwritten(toy_run, toy_folder, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="other data or settings"):
        train(toy_folder, out=toy_run.folder, epochs=1)
    monkeypatch.chdir(tmp_path)
    folders = [train(toy_folder, epochs=1, seed=seed).folder.name for seed in (0, 1, 0)]
    assert folders == ["activity-points", "activity-points-2", "activity-points"]


def test_two_processes_train_one_model_under_torchrun(toy_folder, tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    launch = (
        "--nproc-per-node",
        "2",
        "--rdzv-backend",
        "c10d",
        "--rdzv-endpoint",
        "127.0.0.1:0",
        "--local-addr",
        "127.0.0.1",
    )
    command = [SIMRADAR, "train", toy_folder, "--epochs", "3", "--device", "cpu", "--out", tmp_path, "--json"]
    done = subprocess.run(
        [SIMRADAR.with_name("torchrun"), *launch, "--no-python", *command], capture_output=True, timeout=600
    )
    assert done.returncode == 0, done.stderr.decode()
    assert json.loads(done.stdout)["device"] == "2 × cpu"
    assert evaluate(tmp_path, toy_folder).accuracy == 1
