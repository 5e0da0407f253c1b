import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from simradar.dsp.envelopes import envelopes, statistical_features
from simradar.dsp.point_spectrogram import point_spectrogram
from tests.learn.toys import toy_spectrogram


def features(recording, sign=1):
    strength = (recording.spectrogram + 45).clip(min=0)[:, ::sign].copy()
    return statistical_features(envelopes(strength, recording.velocity_mps), recording.frame_rate_hz)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("steps_hz", "speed_mps"), [(1.5, 0.7), (2.0, 1.0), (2.7, 1.2)])
def test_the_four_features_recover_a_known_walk_through_noise(steps_hz, speed_mps, sign):
    walk = toy_spectrogram(steps_hz, speed_mps, seconds=11, bins=256)
    torso, bandwidth, _, period_s = features(walk, sign)
    # The torso is a mean by the fourth power of the level, so the limbs pull it towards their own middle.
    # At 20 dB to its 30 they weigh (2/3)⁴ a bin, over 2.2 times the speed. Its peak adds the rest, or more.
    limbs, body = (2 / 3) ** 4 * 2.2 * speed_mps, (1 - (2 / 3) ** 4) * 0.15 * np.sqrt(np.pi / 1.5)
    middle_mps = (2.2**2 + 0.8**2 / 2) / (2 * 2.2) * speed_mps
    assert speed_mps - 0.03 < torso < (limbs * middle_mps + body * speed_mps) / (limbs + body)
    assert bandwidth == approx(2.2 * speed_mps, rel=0.1)
    assert period_s == approx(1 / steps_hz, rel=0.07)


def test_the_features_are_those_of_the_walk_along_the_beam():
    time_s = np.arange(165) / 15
    cosine = np.interp(time_s, [0, 4, 6, 8, 9, 11], [1, 1, 0, 0, -1, -1])
    torso_mps = (1.2 + 0.15 * np.sin(2 * np.pi * 1.8 * time_s)) * cosine
    limbs_mps = np.sort([0 * cosine, 2 * torso_mps], axis=0)
    found = statistical_features(np.column_stack([torso_mps, *limbs_mps]).astype(np.float32), 15.0)
    assert found == approx([1.2, 2.4, 0.3, 1 / 1.8], rel=0.08)


def test_a_blank_spectrogram_has_zero_features():
    blank = envelopes(np.zeros((30, 16), np.float32), np.linspace(-1, 1, 16))
    assert not statistical_features(blank, 15.0).any()


@given(st.lists(st.floats(-3.9, 3.9), min_size=1, max_size=20))
def test_a_point_spectrogram_keeps_the_number_and_mean_velocity_of_points(velocities):
    points, axis = np.zeros((len(velocities), 5), np.float32), np.linspace(-4, 4, 33)
    points[:, 3] = velocities
    density = np.expm1(point_spectrogram(points, np.array([0, len(points), 0]), axis))
    assert density.sum(1) == approx([0, len(points), 0], abs=1e-3)
    assert density[1] @ axis / len(points) == approx(np.mean(velocities), abs=1e-3)
