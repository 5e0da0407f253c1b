"""Render simulations to files, on this machine's cores, or on a Dask cluster."""

import os
import socket
import threading
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import joblib

from kinematics.registry import Added, adopt
from simradar.data.store import save_recording
from simradar.errors import InputError
from simradar.files import PARTIAL_SUFFIX
from simradar.synth.simulation import Simulation

FRAMES_PER_WORKER = 1500  # with fewer, a worker takes longer to start than to finish
CONNECT_TIMEOUT_S = 10
WORKER_TIMEOUT_S = 600  # a batch queue can take this long to start the first worker
TASKS_IN_FLIGHT = 4096


def _write(simulation: Simulation, out: Path, added: Mapping[str, Added]) -> Path:
    adopt(added)  # a worker has not run the program that registered them
    # A copy, so that what it draws is freed even while a cluster still holds the task.
    return save_recording(out / simulation.file, simulation.model_copy().pieces())


def run_here(
    simulations: Iterable[Simulation], out: Path, jobs: int | None, frames: Sequence[float]
) -> Iterator[Path]:
    """Yield each file as it is finished. `frames` has each one's length, to judge how many workers pay."""
    jobs = min(jobs or joblib.cpu_count(), len(frames), 1 + int(sum(frames)) // FRAMES_PER_WORKER)
    if jobs == 1:
        yield from (_write(simulation, out, simulation.added) for simulation in simulations)
        return
    with joblib.parallel_config(
        "loky", inner_max_num_threads=1, initializer=_die_with, initargs=(os.getpid(),)
    ):
        run = joblib.Parallel(jobs, return_as="generator_unordered", batch_size=1)
        yield from run(joblib.delayed(_write)(one, out, one.added) for one in simulations)


def _die_with(parent: int) -> None:
    """A worker that outlived a killed run would go on writing into the next run's folder."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


def run_on_cluster(simulations: Iterable[Simulation], out: Path, scheduler: str) -> Iterator[Path]:
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise InputError('--scheduler needs Dask. Install this package with its "cluster" extra.') from None

    try:
        client = Client(scheduler, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {scheduler}: {error}") from None
    with client, _token(out) as token:
        client.wait_for_workers(1, timeout=WORKER_TIMEOUT_S)
        client.run(_check_shared, token)
        futures = (client.submit(_write_shared, one, token, one.added, pure=False) for one in simulations)
        running = as_completed(list(islice(futures, TASKS_IN_FLIGHT)), loop=client.loop)
        for finished in running:
            running.update(list(islice(futures, 1)))
            yield finished.result()
            finished.release()


@contextmanager
def _token(out: Path) -> Iterator[Path]:
    """A file by which a worker knows our folder from one of the same name on its own disk."""
    token = out / f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}"
    token.touch()
    try:
        yield token
    finally:
        token.unlink(missing_ok=True)


def _check_shared(token: Path) -> None:
    if not os.access(token, os.W_OK):
        raise InputError(
            f"a worker on {socket.gethostname()} cannot write to {token.parent}. "
            "Put --out on a shared file system."
        )


def _write_shared(simulation: Simulation, token: Path, added: Mapping[str, Added]) -> Path:
    _check_shared(token)  # this worker may have joined after the start
    return _write(simulation, token.parent, added)
