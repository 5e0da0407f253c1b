"""Whole commands, as the user waits for them."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.data.outside_files import radhar_text, write

SIMRADAR, HIL = (str(Path(sys.executable).with_name(name)) for name in ("simradar", "hil"))
WALKS = ["--radar", "iwr1443", "--activities", "walk", "--subjects", 1]


def cost(*command):
    """Seconds on the clock, and the peak memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def tenfold(row, work, small, large):
    costs = (f"{seconds:.1f} s, {megabytes:.0f} MB" for seconds, megabytes in (large, small))
    growth = f"{large[0] / small[0]:.1f} in time, {large[1] / small[1]:.2f} in memory"
    row(f"Ten times the data: {work}", *costs, growth, "11 and 1")


@pytest.fixture(scope="module", autouse=True)
def compiled(tmp_path_factory):
    cost(
        SIMRADAR,
        "generate",
        *WALKS,
        "--recordings",
        1,
        "--seconds",
        1,
        "--out",
        tmp_path_factory.mktemp("warm"),
    )


@pytest.mark.parametrize("command", [SIMRADAR, HIL], ids=["simradar", "hil"])
def test_help(row, command):
    runs = [
        (cost(command, "--help")[0], cost(sys.executable, "-c", "import numpy, typer")[0]) for _ in range(9)
    ]
    ours, other = map(min, zip(*runs, strict=True))
    label = f"`{Path(command).name} --help`, against importing NumPy and typer"
    row(label, f"{ours * 1e3:.0f} ms", f"{other * 1e3:.0f} ms", f"{other / ours:.2f}", "1")


def test_a_second_run_compiles_nothing(tmp_path):
    command = [SIMRADAR, "generate", *WALKS, "--seconds", 30, "--jobs", 2, "--out", tmp_path]
    log = subprocess.check_output(
        list(map(str, command)), env=os.environ | {"NUMBA_DEBUG_CACHE": "1"}, text=True
    )
    assert "data loaded" in log and "data saved" not in log


def test_two_workers(row, tmp_path):
    one, two = (
        cost(SIMRADAR, "generate", "--jobs", jobs, "--out", tmp_path / str(jobs))[0] for jobs in (1, 2)
    )
    row(
        "`simradar generate`, two workers against one",
        f"{two:.1f} s",
        f"{one:.1f} s",
        f"{one / two:.2f}",
        "1.8",
    )


@pytest.mark.parametrize(("flag", "sizes"), [("--seconds", (60, 600)), ("--recordings", (50, 500))])
def test_ten_times_the_data(row, tmp_path, flag, sizes):
    generate = SIMRADAR, "generate", *WALKS, "--recordings", 1, "--seconds", 1, "--jobs", 1
    tenfold(
        row,
        f"`generate {flag}`",
        *(cost(*generate, flag, size, "--out", tmp_path / str(size)) for size in sizes),
    )
    for command in ("info", "show"):
        tenfold(
            row, f"`{command}` of that", *(cost(SIMRADAR, command, tmp_path / str(size)) for size in sizes)
        )


def test_importing_ten_times_the_data(row, tmp_path):
    for clip in range(110):
        rows = [(index % 23, 1 + index / 1e5, clip / 100, 0.0, 0.0, 20.0) for index in range(300 * 23)]
        write(tmp_path / ("small" if clip < 10 else "large") / f"walk/{clip}.txt", radhar_text(rows))
    runs = [cost(SIMRADAR, "import", "radhar", tmp_path / size, "--out", tmp_path / f"out{index}")
            for index, size in enumerate(("small", "small", "large"))]  # fmt: skip
    tenfold(row, "`import radhar`", *runs[1:])
