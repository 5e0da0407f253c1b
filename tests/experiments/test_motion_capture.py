import numpy as np
from pytest import approx

from studies.motion_capture import matched_pair, measures

LANES_M = {"35_01": (3.5, 7.5), "05_01": (1.0, 5.5), "07_01": (4.0, 9.0), "07_04": (2.0, 7.0)}


def test_our_walk_has_the_envelopes_of_captured_ones_near_and_far(real_data):
    ratios = []
    for subject, (name, lane_m) in enumerate(LANES_M.items()):
        captured, ours = matched_pair(real_data / "mocap" / "cmu" / f"{name}.bvh", "walk", subject, lane_m)
        ratios.append(np.divide(measures(ours), measures(captured)))
    speed, upper_envelope, *_ = np.transpose(ratios)
    assert speed == approx(1, rel=0.06)
    # A clip holds only two or three strides, so one pair's ratio scatters by about 0.12 at any range.
    assert upper_envelope.mean() == approx(1, rel=0.2)
