import numpy as np
import pytest

from kinematics import Area, draw_subject, perform, segment_poses

ROOM = Area.rectangle((-2, 2), (1, 6))


@pytest.mark.parametrize("activity", ["walk", "boxing"])
def test_planning_20_s(benchmark, activity):
    motion = benchmark(perform, draw_subject(0, 0), activity, 20, np.random.default_rng(0), ROOM)
    assert motion.seconds == 20


def test_posing_400_instants(benchmark):
    motion = perform(draw_subject(0, 0), "walk", 2, np.random.default_rng(0), ROOM)
    time_s = np.linspace(0, 2, 400)
    centre_m, _ = benchmark(lambda: segment_poses(motion.joints_m(time_s)))
    assert len(centre_m) == 400
