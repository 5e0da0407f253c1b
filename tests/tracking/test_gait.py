import numpy as np
import pytest

from simradar import Recipe, gait_measures
from simradar.synth.simulation import Simulation
from simradar.tracking.tracks import follow
from studies.people import gait_figures
from tests.tracking.clouds import RATE_HZ, body, merged


def walker(cadence_hz, uneven=0.0, speed_mps=1.0):
    """Limbs that spread once a step, with every other step slower by the share `uneven`."""
    frames = body(np.random.default_rng(0), 0, lambda t: 1 + speed_mps * t, 200, points=12)
    for index, points in enumerate(frames):
        steps = cadence_hz * index / RATE_HZ
        limbs_mps = (points[:, 3] - speed_mps) * 0.5 * np.abs(np.sin(np.pi * steps))
        swing = np.pi / 2 * uneven / (2 - uneven) * np.sin(np.pi * steps)
        points[:, 3] = speed_mps * (1 + swing) + limbs_mps
    return gait_measures(follow(*merged(frames)[:2], RATE_HZ))


@pytest.mark.parametrize("cadence_hz", [1.4, 1.75, 2.1])
def test_a_known_gait_is_recovered(cadence_hz):
    gait = walker(cadence_hz)
    assert gait.cadence_hz == pytest.approx(cadence_hz, rel=0.02)
    assert gait.speed_mps == pytest.approx(1, rel=0.03)
    assert gait.stride_length_m == pytest.approx(2 / cadence_hz, rel=0.04)
    assert gait.asymmetry < 0.04


def test_uneven_steps():
    assert walker(1.6, uneven=0.3).asymmetry == pytest.approx(0.3, abs=0.05)


def test_someone_on_the_spot_has_no_gait():
    assert walker(1.8, speed_mps=0) is None


def test_against_the_simulator(iwr1443):
    recipe = Recipe().changed(seed=3, seconds=15, placement={"route": "straight"})
    figures = gait_figures(
        [Simulation(recipe=recipe, radar=iwr1443, activity="walk", subject=k, number=0) for k in range(3)]
    )
    assert figures["measured"] == 1 and figures["speed median"] < 0.05 and figures["cadence median"] < 0.03
