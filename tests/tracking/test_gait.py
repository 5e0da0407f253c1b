import numpy as np
import pytest

import kinematics
from simradar import Recipe, gait_measures
from simradar.synth.simulation import Simulation
from simradar.tracking.tracks import track
from studies.people import gait_figures
from tests.tracking.clouds import RATE_HZ, body, merged


def measured(frames):
    return gait_measures(track(*merged(frames)[:2], RATE_HZ)[0])


@pytest.mark.parametrize("subject", range(3))
def test_the_gait_is_recovered_from_points_on_a_walkers_joints(subject):
    rng, lane = np.random.default_rng(0), kinematics.Area.rectangle((-0.3, 0.3), (1, 40))
    motion = kinematics.perform(kinematics.draw_subject(0, subject), "walk", 16, rng, lane, "towards")
    time_s = np.arange(4, 16, 1 / RATE_HZ)
    now_m, soon_m = (motion.joints_m(time_s + ahead_s) - [0, 0, 1] for ahead_s in (0, 1e-3))
    doppler_mps = (np.linalg.norm(soon_m, axis=2) - np.linalg.norm(now_m, axis=2)) / 1e-3
    points = np.dstack([now_m, doppler_mps, np.full_like(doppler_mps, 50)])
    gait, truth = measured(list(rng.normal(points, [0.05, 0.03, 0.05, 0.1, 3]))), motion.gait(4, 16)
    assert gait.cadence_hz == pytest.approx(truth.cadence_hz, rel=0.02)
    assert gait.speed_mps == pytest.approx(truth.speed_mps, rel=0.03)
    assert gait.stride_length_m == pytest.approx(truth.stride_length_m, rel=0.04)


def test_a_cart_has_a_speed_and_no_cadence():
    rng = np.random.default_rng(0)
    cart = [
        rng.normal([0, 1 + t, -0.5, 1, 50], [0.1, 0.1, 0.05, 0.05, 3], (6, 5)) for t in np.arange(200) / 20
    ]
    gait = measured(cart)
    assert gait.speed_mps == pytest.approx(1, rel=0.03) and gait.cadence_hz is gait.stride_length_m is None


def test_someone_on_the_spot_has_no_gait():
    assert measured(body(np.random.default_rng(0), 0, 1, 200)) is None


def test_against_the_simulator(iwr1443):
    recipe = Recipe().changed(seed=3, seconds=15, placement={"route": "straight"})
    figures = gait_figures(
        [Simulation(recipe=recipe, radar=iwr1443, activity="walk", subject=k, number=0) for k in range(3)]
    )
    assert figures["measured"] == 1 and figures["speed median"] < 0.05 and figures["cadence median"] < 0.03


def test_a_jog_at_a_walkers_speed_keeps_its_quick_steps(iwr1443):
    jogs = [Simulation(recipe=Recipe(seed=3), radar=iwr1443, activity="jog", subject=k) for k in (0, 1, 5)]
    assert all(jog.scene.motions[0].gait().speed_mps < 1 for jog in jogs)
    assert gait_figures(jogs)["cadence median"] < 0.05
