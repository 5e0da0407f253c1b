"""Collects side-by-side ratios, and prints them as the table of docs/benchmarks.md."""

import os
import time

import numba
import pytest
from threadpoolctl import threadpool_limits

ROWS = []


@pytest.fixture
def row():
    """`row(work, ours, other, ratio, target)` adds a line to the table."""
    return lambda *cells: ROWS.append(cells)


@pytest.fixture
def one_core(monkeypatch):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 1)
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    with threadpool_limits(1):
        yield
    os.sched_setaffinity(0, cores)


@pytest.fixture
def race(benchmark, one_core, row):
    """Time ours with pytest-benchmark and the other beside it, and list the best CPU time of each."""

    def run(work, ours, other, target, calls=1):
        benchmark.pedantic(ours, rounds=3, warmup_rounds=1)
        other()
        pairs = [(min(cpu_seconds(ours) for _ in range(3)) / calls, cpu_seconds(other)) for _ in range(4)]
        mine, theirs = map(min, zip(*pairs, strict=True))
        row(work, f"{mine * 1e3:.3g} ms", f"{theirs * 1e3:.3g} ms", f"{theirs / mine:.3g}", target)

    return run


def cpu_seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def pytest_terminal_summary(terminalreporter):
    for cells in [("Work", "Ours", "Other", "Ratio", "Target"), ("---",) * 5, *ROWS] if ROWS else []:
        terminalreporter.write_line(f"| {' | '.join(cells)} |")
