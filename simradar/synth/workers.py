"""Run takes on this machine's cores, or on a Dask cluster."""

import os
import threading
import time
import uuid
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import joblib

from simradar.data.store import save_recording
from simradar.errors import InputError
from simradar.files import PARTIAL_SUFFIX
from simradar.synth.simulation import Simulation
from simradar.synth.take import Take

CONNECT_TIMEOUT_S = 10
WORKER_TIMEOUT_S = 600  # a batch queue can take this long to start the first worker
TASKS_IN_FLIGHT = 4096


def make_recording(take: Take, out: Path) -> Path:
    return save_recording(out / take.file, Simulation(take).pieces())


def run_here(takes: Iterable[Take], out: Path, jobs: int) -> Iterator[Path]:
    if jobs == 1:
        yield from (make_recording(take, out) for take in takes)
        return
    with joblib.parallel_config(
        "loky", inner_max_num_threads=1, initializer=_die_with, initargs=(os.getpid(),)
    ):
        run = joblib.Parallel(jobs, return_as="generator_unordered", batch_size=1)
        yield from run(joblib.delayed(make_recording)(take, out) for take in takes)


def _die_with(parent: int) -> None:
    """A worker that outlived a killed run would go on writing into the next run's folder."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


def run_on_cluster(takes: Iterable[Take], out: Path, scheduler: str) -> Iterator[Path]:
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise InputError('--scheduler needs Dask. Install this package with its "cluster" extra.') from None

    try:
        client = Client(scheduler, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {scheduler}: {error}") from None
    with client:
        client.wait_for_workers(1, timeout=WORKER_TIMEOUT_S)
        token = out / f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}"
        token.touch()
        cut_off = [worker for worker, reaches in client.run(_can_write, token).items() if not reaches]
        token.unlink()
        if cut_off:
            raise InputError(
                f"workers {', '.join(cut_off)} cannot write to {out}. Put --out on a shared file system."
            )
        futures = (client.submit(make_recording, take, out, pure=False) for take in takes)
        running = as_completed(list(islice(futures, TASKS_IN_FLIGHT)), loop=client.loop)
        for finished in running:
            running.update(list(islice(futures, 1)))
            yield finished.result()
            finished.release()


def _can_write(path: Path) -> bool:
    return os.access(path, os.W_OK)
