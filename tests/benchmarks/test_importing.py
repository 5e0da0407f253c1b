"""Importing, each beside what it is held against. Files are synthetic, in the real formats."""

import itertools

import numpy as np
import pytest

from simradar import import_recordings
from simradar.ti.packets import UART_S_PER_BYTE, PacketParser
from simradar.ti.points import packet_points
from tests.data.outside_files import fixed_tlv, packet, radhar_text, write


@pytest.fixture(scope="module")
def radhar(tmp_path_factory):
    """Five clips of RadHAR's size: 600 frames of 23 points."""
    folder, rng = tmp_path_factory.mktemp("radhar"), np.random.default_rng(0)
    for clip in range(5):
        rows = [
            (index % 23, *(rng.integers(-2000, 2000, 3) / 512), 0.0, round(rng.uniform(15, 35), 10))
            for index in range(600 * 23)
        ]
        write(folder / f"walk/{clip}.txt", radhar_text(rows))
    return folder


def parse_line_by_line(folder):
    clips = []
    for path in folder.rglob("*.txt"):
        columns = {key: [] for key in ("secs", "point_id", "x", "y", "z", "velocity", "intensity")}
        with path.open() as file:
            for line in file:
                key, _, value = line.strip().partition(":")
                if key in columns:
                    columns[key].append(float(value))
        clips.append(np.array(list(columns.values())))
    return clips


@pytest.mark.benchmark(group="import RadHAR")
def test_import_radhar(benchmark, radhar, tmp_path):
    folders = (tmp_path / str(number) for number in itertools.count())
    imported = benchmark.pedantic(
        lambda: import_recordings("radhar", radhar, next(folders)), rounds=10, warmup_rounds=1
    )
    assert len(imported.recordings) == 5


@pytest.mark.benchmark(group="import RadHAR")
def test_parse_radhar_line_by_line(benchmark, radhar):
    assert len(benchmark.pedantic(parse_line_by_line, (radhar,), rounds=5)) == 5


@pytest.mark.benchmark(group="packets")
@pytest.mark.parametrize("points", [1, 12, 64])
def test_parse_packets(benchmark, iwr1443, points):
    data = b"".join(packet(n, fixed_tlv(*[(50, -2, 1000, 9, 1024, 9)] * points)) for n in range(2000))

    def parse():
        parser = PacketParser()
        chunks = (data[start : start + 4096] for start in range(0, len(data), 4096))
        return packet_points([found for chunk in chunks for found in parser.feed(chunk)], iwr1443)

    assert len(benchmark(parse)) == 2000 * points
    benchmark.extra_info["serial_line_s"] = len(data) * UART_S_PER_BYTE
