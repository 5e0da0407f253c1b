import cProfile
import itertools
import pstats

import numpy as np
import pytest
import scipy.fft

import simradar
from simradar import Radar, point_cloud, render_points
from simradar.synth.in_memory import cubes
from tests.benchmarks import peers
from tests.oracle import relative_error, scene

presets = pytest.mark.parametrize("name", ["idrad", "iwr1443"])
SECONDS = 20
STAGES = {
    "scene": "moving",
    "tones": "render",
    "receiver": "sample",
    "DSP": ("points", "spectrogram"),
    "owners": "point_owners",
}


def whole_recordings(name, folder):
    folders = (folder / str(number) for number in itertools.count())
    settings = {
        "subjects": 1,
        "recordings": 1,
        "seconds": SECONDS,
        "activities": ["walk"],
        "jobs": 1,
        "seed": 5,
    }
    return lambda: simradar.generate(radars=[name], out=next(folders), **settings)


@presets
def test_against_numpy(race, name):
    work = Radar.load(name), *scene(100, seed=7)
    assert relative_error(render_points(*work), peers.numpy_sum(*work)) < 0.1
    race(
        f"`render_points`, {name}, 100, against NumPy",
        lambda: render_points(*work),
        lambda: peers.numpy_sum(*work),
        "100",
    )


@presets
@pytest.mark.parametrize("count", [100, 1000, 10_000])
def test_against_finufft(race, name, count):
    radar, targets = Radar.load(name), scene(count, seed=7)
    finufft = peers.finufft_renderer(radar)
    assert relative_error(render_points(radar, *targets), finufft(*targets)) < 0.1
    label = f"`render_points`, {name}, {count:,}, against FINUFFT"
    race(label, lambda: render_points(radar, *targets), lambda: finufft(*targets), "5")


def test_against_sionna(race, idrad):
    targets = scene(100, seed=7)
    sionna = peers.sionna_renderer(idrad, *targets)
    assert abs(sionna().squeeze()).min() > 0 and sionna().size == 256 * 256
    race(
        "`render_points`, idrad, 100, against Sionna RT", lambda: render_points(idrad, *targets), sionna, "50"
    )


def test_against_openradar(race, iwr1443, monkeypatch):
    radar = iwr1443.changed(chirp={"samples": 256, "sample_rate_hz": 5209e3}, frame={"loops": 32})
    adc = (next(cubes(radar, placement={"range_m": (2, 3)})) @ [1, 1j]).astype(np.complex64)
    openradar = peers.openradar_points(radar, adc, monkeypatch)
    assert len(openradar()) and len(point_cloud(radar, adc))
    race("Cube to points, 32 × 12 × 256, against OpenRadar", lambda: point_cloud(radar, adc), openradar, "4")


@pytest.mark.parametrize("name", ["iwr6843-tracking", "iwr6843-ceiling"])
def test_capon_against_openradar(race, name, monkeypatch):
    radar = Radar.load(name)
    frames = itertools.islice(cubes(radar, seconds=2), 8, None)
    adc = (next(frames) @ [1, 1j]).astype(np.complex64)
    openradar = peers.openradar_capon(radar, adc, monkeypatch)
    assert len(openradar()) and len(point_cloud(radar, adc))
    race(f"Capon chain, {name}, against OpenRadar", lambda: point_cloud(radar, adc), openradar, "10")


@pytest.mark.parametrize("name", ["iwr1843", "iwr6843", "iwr6843-aop"])
def test_an_sdk_3_frame(race, name, iwr1443, tmp_path):
    """The limit is 1.3 times the other's time, which is a ratio of 0.77."""
    radar = Radar.load(name)
    same_size = iwr1443.changed(chirp={"samples": 256, "sample_rate_hz": 5209e3}, frame={"loops": 32})
    assert same_size.cube_shape == radar.cube_shape
    ours, other = whole_recordings(radar, tmp_path / "ours"), whole_recordings(same_size, tmp_path / "other")
    race(f"{SECONDS} s of {name}, against iwr1443 with frames of its size", ours, other, "0.77")


@presets
def test_a_whole_frame(race, name, idrad, tmp_path):
    targets, frames = scene(100, seed=7), SECONDS * Radar.load(name).frame_rate_hz
    label = f"A whole {name} frame, pose to disk, against NumPy's 100 on idrad"
    race(label, whole_recordings(name, tmp_path), lambda: peers.numpy_sum(idrad, *targets), "25", frames)


@presets
def test_the_floor(race, name, tmp_path):
    """What no simulator of raw chirps escapes: NumPy's noise, and the FFTs of the signal processing."""
    radar, rng = Radar.load(name), np.random.default_rng(0)

    def floor():
        if radar.chirp.complex_samples:
            noise = rng.standard_normal((*radar.cube_shape, 2), np.float32).view(np.complex64)[..., 0]
            return scipy.fft.fft(scipy.fft.fft(noise, radar.range_bins), axis=0)
        noise = rng.standard_normal(radar.cube_shape, np.float32)
        return scipy.fft.fft(scipy.fft.rfft(noise, 1024)[..., 20:400], axis=0)

    label = f"A whole {name} frame, against its noise and FFTs alone"
    race(label, whole_recordings(name, tmp_path), floor, "1 is the floor", SECONDS * radar.frame_rate_hz)


@presets
def test_each_stages_share(row, one_core, name, tmp_path):
    work, profile = whole_recordings(name, tmp_path), cProfile.Profile()
    work()
    profile.runcall(work)
    stats = pstats.Stats(profile)
    spent = {key[2]: value[3] for key, value in stats.stats.items() if "simradar" in key[0]}
    shares = {
        stage: sum(spent.get(f, 0) for f in np.atleast_1d(names)) / stats.total_tt
        for stage, names in STAGES.items()
    }
    shares["receiver"] -= shares["tones"]
    shares["set-up and file"] = 1 - sum(shares.values())
    assert min(shares.values()) >= 0
    row(f"Shares of an {name} frame", ", ".join(f"{k} {v:.0%}" for k, v in shares.items() if v), "", "", "")
