"""Training steps, data loading and live prediction, on one core."""

import itertools

import numpy as np
import pytest
import torch

from simradar import LivePredictor, Model, Recipe, Windows, simulate
from simradar.learn.augmentation import Augmentation
from simradar.learn.inputs.cutting import cut
from simradar.learn.model import Card
from simradar.learn.networks import NETWORKS
from tests.learn.literal import literal_logits

BATCH = 32


@pytest.fixture(scope="module", autouse=True)
def one_core():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def windows(iwr1443, idrad):
    return {
        sees: Windows.load(simulate(radar, "walk", seconds=12), "identity", sees, window_s)
        for sees, radar, window_s in (("points", iwr1443, 2), ("spectrogram", idrad, 3))
    }


def load(windows):
    chosen = np.arange(BATCH) % len(windows)
    return cut(windows.preprocessing, *windows.varied(chosen, Augmentation(), np.random.default_rng(0)))


def untrained(name, windows):
    preprocessing = windows[NETWORKS[name].sees].preprocessing
    card = Card(network=name, task="activity", classes=tuple("abcd"), preprocessing=preprocessing)
    return Model(card, card.build())


@pytest.mark.benchmark(group="training step of 32 windows")
@pytest.mark.parametrize(
    ("name", "form", "bits"),
    [
        ("mc3dcnn", "literal", 32),
        ("mc3dcnn", "folded", 32),
        ("mc3dcnn", "literal", 16),
        ("mc3dcnn", "folded", 16),
        ("points", "", 32),
        ("mcl", "", 16),
    ],
)
def test_training_step(benchmark, windows, name, form, bits):
    network = untrained(name, windows).network
    optimiser = torch.optim.AdamW(network.parameters(), fused=True)
    inputs, labels = list(map(torch.from_numpy, load(windows[network.sees]))), torch.arange(BATCH) % 4

    def step():
        with torch.autocast("cpu", torch.bfloat16, enabled=bits == 16):
            logits = literal_logits(network, *inputs) if form == "literal" else network(*inputs)
        loss = torch.nn.functional.cross_entropy(logits.float(), labels)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        return loss.item()

    assert np.isfinite(benchmark.pedantic(step, rounds=5, warmup_rounds=1))


@pytest.mark.benchmark(group="loading 32 windows")
@pytest.mark.parametrize("sees", ["points", "spectrogram"])
def test_loading(benchmark, windows, sees):
    assert len(benchmark.pedantic(load, (windows[sees],), rounds=50, warmup_rounds=1)[0]) == BATCH


@pytest.mark.benchmark(group="live frame to prediction")
@pytest.mark.parametrize(("name", "people"), [("points", 1), ("points", 3), ("mc3dcnn", 1)])
def test_live_frame(benchmark, iwr1443, windows, name, people):
    scene = simulate(iwr1443, "walk", seconds=20, recipe=Recipe(people=people))
    live, frames = LivePredictor(untrained(name, windows), scene.frame_rate_hz), itertools.count()
    everyone = benchmark.pedantic(
        lambda: live.push(scene.frame_points(next(frames))), rounds=340, warmup_rounds=60
    )
    benchmark.extra_info["p99_s"] = np.quantile(benchmark.stats.stats.data, 0.99)
    assert any(person.label for person in everyone)
