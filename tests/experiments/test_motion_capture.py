from pytest import approx

from studies.motion_capture import matched_pair, measures


def test_our_walk_has_the_envelopes_of_a_captured_one(real_data):
    captured, ours = map(measures, matched_pair(real_data / "mocap" / "cmu" / "35_01.bvh", "walk", 0))
    assert ours[0] == approx(captured[0], rel=0.06)
    assert ours[1] == approx(captured[1], rel=0.2)
