"""From a packet's bytes to a prediction, on a simulated walker."""

import time

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import simradar
from hil.checks.live import Watcher
from hil.emulator.routine import as_asked
from simradar.ti.firmwares import XWR14XX_DEMO
from simradar.ti.packet_writer import write_packet
from simradar.ti.packets import PacketParser
from simradar.ti.points import packet_points

WARM_UP_FRAMES, TIMED_FRAMES = 60, 1000


@pytest.mark.benchmark(group="bytes to prediction")
@pytest.mark.parametrize("network", ["points", "mc3dcnn"])
def test_bytes_to_prediction(benchmark, iwr1443, tmp_path, network):
    data = [simradar.simulate(iwr1443, name, s, seconds=4) for name in ("walk", "jog") for s in range(3)]
    model = simradar.train(data, model=network, out=tmp_path, epochs=1).model
    seconds = (WARM_UP_FRAMES + TIMED_FRAMES) / iwr1443.frame_rate_hz
    walk, rng = (
        simradar.simulate(iwr1443, seconds=seconds, recipe=as_asked(iwr1443)),
        np.random.default_rng(0),
    )
    clouds = [walk.frame_points(n) for n in range(walk.frames)]
    sent = iter([write_packet(iwr1443, XWR14XX_DEMO, points, n, 0, rng) for n, points in enumerate(clouds)])
    parser, watcher, cpu_s = PacketParser(), Watcher(iwr1443, {"run": model}), []

    def one_frame():
        start = time.thread_time()
        people = watcher.push(packet_points(parser.feed(next(sent), idle=True), iwr1443))
        if any(person.answers for person in people):
            cpu_s.append(time.thread_time() - start)

    with threadpool_limits(1):
        benchmark.pedantic(one_frame, rounds=TIMED_FRAMES, warmup_rounds=WARM_UP_FRAMES)
    assert len(cpu_s) > 0.9 * TIMED_FRAMES
    median_ms, p99_ms = 1e3 * np.quantile(cpu_s, [0.5, 0.99])
    benchmark.extra_info["p99_cpu_ms"] = p99_ms
    print(f"\n{network}: median {median_ms:.1f} ms, 99th percentile {p99_ms:.1f} ms")
