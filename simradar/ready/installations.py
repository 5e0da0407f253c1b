"""Installations drawn at random: a board, its chirps and thresholds, a mount and a room."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kinematics.life.choices import weighted
from simradar.radar import Radar
from simradar.radar.parts import Mount
from simradar.scene.room import HOME_LENGTHS_M
from simradar.synth.floor_plan import is_overhead, reach_m
from simradar.synth.recipe import Recipe

BOARDS = {
    "iwr1443": 28, "iwr1843": 16, "iwr6843": 16, "iwr6843-aop": 10, "iwr6843-ods": 8, "iwr1642": 4,
    "iwr6843-tracking": 9, "iwr6843-ceiling": 3,
}  # fmt: skip
WIDE_BOARDS = ("iwr6843-aop", "iwr6843-ods")  # they see far up and down, and so suit a ceiling
FRAME_RATES_HZ = {10: 66, 20: 8, 30: 5, 15: 5, 8: 10, 5: 6}
ROOMS = {"lab": 55, "bedroom": 22, "living_room": 11, "corridor": 6, "open": 6}
# On a bench, as in most studies: a level radar with a demo's firmware, and people close by who face it.
BENCH_BOARDS = {"iwr1443": 42, "iwr1843": 25, "iwr6843": 23, "iwr6843-aop": 6, "iwr6843-ods": 4}
BENCH_RATES_HZ = {10: 62, 20: 14, 30: 20, 15: 4}
CHIRPING_SHARE = 0.7  # of a frame, at most
PHYSICS = {"skin_points": 160}  # fewer than usual, to save time
VARIATION = {
    "signal_db": (-7, 5), "noise_db": (-2, 3), "specular_db": (-5, 4), "diffuse_db": (-4, 5),
    "arms_db": (-7, 2), "leakage_db": (-58, -42), "range_bias_m": (0.0, 0.09), "gain_error_db": (0.2, 2.0),
    "phase_noise_deg": (0.05, 0.4),
}  # fmt: skip


def _between(low: float, high: float, rng: np.random.Generator) -> float:
    """As likely in each octave."""
    return float(low * (high / low) ** rng.random())


def draw_installation(rng: np.random.Generator) -> Recipe:
    """A recipe with one radar. Its seed, activities and lengths are the caller's to set."""
    radar = _draw_radar(rng)
    far_m = min(_between(2.3, 7, rng), reach_m(radar) - 0.45)
    below_m = radar.assumed_mount.height_m - 1  # a high radar looks over the heads of those nearest
    near_m = min(max(rng.uniform(0.6, 1.6), below_m), far_m - 1.2)
    wedge = {"range_m": (near_m, far_m), "azimuth_deg": rng.uniform(12, 50)}
    room: dict[str, Any] = {"preset": (preset := weighted(rng, ROOMS))}
    if preset == "lab":
        room |= {"left_m": (1.1, 3.5), "right_m": (1.1, 3.5), "reflectors": int(_between(30, 300, rng))}
        room |= {"reflector_dbsm": (-38, rng.uniform(-22, -4))}
    phase_deg = _between(4, 40, rng)  # few people calibrate their board
    return Recipe.checked(
        {
            "radars": [radar],
            "placement": ({} if is_overhead(radar) or preset in HOME_LENGTHS_M else wedge)
            | {"route": "any", "facing_deg": weighted(rng, {25: 4, 90: 2, 180: 4}), "pace": (0.55, 1.3)},
            "room": room,
            "variation": VARIATION | {"phase_error_deg": (phase_deg, phase_deg)},
            "physics": PHYSICS,
            "stroke": 0.25,
            "frailty": weighted(rng, {(0.0, 0.0): 75, (0.0, 1.0): 25}),
        }
    )


def draw_bench(rng: np.random.Generator) -> Recipe:
    """As `draw_installation`."""
    radar = _demo(Radar.load(weighted(rng, BENCH_BOARDS)), rng, BENCH_RATES_HZ)
    phase_deg, near_m = _between(3, 25, rng), rng.uniform(0.6, 1.2)
    return Recipe.checked(
        {
            "radars": [radar.mounted(rng.uniform(0.7, 1.5), rng.normal(0, 2))],
            "placement": {
                "range_m": (near_m, min(near_m + rng.uniform(1.3, 2.8), reach_m(radar) - 0.45)),
                "azimuth_deg": rng.uniform(12, 35),
                "route": "any",
                "facing_deg": weighted(rng, {15: 6, 45: 2, 180: 2}),
                "pace": (0.55, 1.2),
            },
            "room": {"left_m": (1.1, 3.5), "right_m": (1.1, 3.5), "reflectors": int(_between(30, 300, rng))},
            "variation": VARIATION | {"phase_error_deg": (phase_deg, phase_deg), "signal_db": (-5, 8)},
            "physics": PHYSICS,
        }
    )


def _draw_radar(rng: np.random.Generator) -> Radar:
    radar = Radar.load(name := weighted(rng, BOARDS))
    if name == "iwr6843-tracking" and rng.random() < 0.4:
        antennas = Radar.load(WIDE_BOARDS[rng.integers(2)]).antennas
        capon = {"azimuth_deg": 64, "elevation_deg": 60}
        radar = radar.changed(antennas=antennas.model_dump(), detection={"capon": capon})
    radar = _tracking(radar, rng) if radar.detection.capon else _demo(radar, rng, FRAME_RATES_HZ)
    if name == "iwr6843-ceiling" or (name in WIDE_BOARDS and rng.random() < 0.3):
        return radar.mounted(rng.uniform(2.3, 3.1), -90)
    if rng.random() < (0.65 if radar.detection.capon else 0.3):
        return radar.mounted(rng.uniform(1.5, 2.6), rng.uniform(-32, -5))
    return radar.mounted(rng.uniform(0.55, 1.6), float(np.clip(rng.normal(0, 4), -12, 12)))


def _demo(radar: Radar, rng: np.random.Generator, rates_hz: Mapping[int, int]) -> Radar:
    """As TI's Visualizer sets one up. Half the samples at half the rate cost less, and lose only reach."""
    chirp, rate_hz = radar.chirp, weighted(rng, rates_hz)
    sweep = 1 if rng.random() < 0.6 else _between(0.3, 1, rng)
    samples = weighted(rng, {128: 9, 256: int(sweep == 1), 64: 8 * (sweep < 0.5)})
    loops = weighted(rng, {16: 72, 32: 24, 64: 4})
    top_mps = _between(*weighted(rng, {(0.9, 1.3): 3, (1.3, 4): 4, (4, 5.5): 3}), rng)
    period_s = min(radar.wavelength_m / (4 * top_mps), CHIRPING_SHARE / (rate_hz * loops)) / radar.tx
    detection: dict[str, Any] = {
        "cfar": weighted(rng, {"smallest": 8, "average": 2}),
        "threshold_db": rng.uniform(8, 19),
        "clutter_removal": rng.random() < 0.5,
        "group_range": rng.random() < 0.3,
        "group_doppler": rng.random() < 0.55,
        "second_peak_ratio": weighted(rng, {0.5: 3, 1.0: 1}),
        "last_bin": round(0.9 * samples),
    }
    detection["noise_shift"] = 3 + (detection["cfar"] == "average")
    if radar.detection.sdk3:
        detection["threshold_db"] = min(detection["threshold_db"], 16)
        detection["sdk3"] = {
            "threshold_db": weighted(rng, {detection["threshold_db"]: 1, rng.uniform(3, 10): 1})
        }
    return radar.changed(
        chirp={
            "samples": samples,
            "sample_rate_hz": samples / chirp.sampled_s,
            "slope_hz_per_s": sweep * chirp.slope_hz_per_s,
            "idle_s": max(5e-6, period_s - chirp.ramp_s),
        },
        frame={"loops": loops, "period_s": 1 / rate_hz},
        detection=detection,
    )


def _tracking(radar: Radar, rng: np.random.Generator) -> Radar:
    """Fewer loops than TI's, further apart, cost less and keep its fine steps of speed."""
    slower = _between(1, 2.2, rng)
    rate_hz = min(radar.frame_rate_hz, weighted(rng, {10: 7, 20: 3}))
    return radar.changed(
        chirp={"idle_s": slower * radar.chirp.period_s - radar.chirp.ramp_s},
        frame={"loops": 8 * round(radar.frame.loops / slower / 12), "period_s": 1 / rate_hz},
        receiver={"tx_power_dbm": radar.receiver.tx_power_dbm - rng.uniform(0, 9)},
        detection=radar.detection.stricter(rng.uniform(-0.7, 2)).model_dump(),
    )


def as_reported(radar: Radar, rng: np.random.Generator) -> tuple[Radar | None, Mount | None]:
    """What its user says of it: often not the mount, or nothing, and never the mount exactly."""
    if rng.random() < (0.15 if is_overhead(radar) else 0.5):
        return (radar.changed(mount=None) if rng.random() < 0.5 else None), None
    error, mount = rng.normal(0, 3 if rng.random() < 0.15 else 1, 2), radar.assumed_mount
    mount = Mount(
        height_m=max(0.2, mount.height_m + 0.08 * error[0]),
        tilt_deg=float(np.clip(mount.tilt_deg + 3 * error[1], -90, 90)),
    )
    return (radar.changed(mount=mount.model_dump()) if rng.random() < 0.85 else None), mount
