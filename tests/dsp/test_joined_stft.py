import numpy as np
import pytest
from pytest import approx

from simradar import render_points
from simradar.data.readers.ci4r import ci4r_radar
from simradar.dsp.joined_stft import gated_chirps, joined_stft

AXIS_MPS = np.linspace(-2, 2, 201)


def picture(radar, speed_mps, gate_m=(1.0, 3.0)):
    cubes = (
        render_points(radar, [[0, 2 + speed_mps * time_s, 0]], [[0, speed_mps, 0]], [1.0])
        for time_s in np.arange(8) * radar.frame.period_s
    )
    return joined_stft(radar, gated_chirps(radar, cubes, gate_m), AXIS_MPS, 256)


@pytest.mark.parametrize("speed_mps", [-1.2, 0.5])
def test_a_target_shows_at_its_velocity(speed_mps):
    assert AXIS_MPS[picture(ci4r_radar(), speed_mps).argmax(axis=1)] == approx(speed_mps, abs=0.06)


def test_streaks_come_from_the_pause_between_frames():
    radar = ci4r_radar()
    gapless = radar.changed(frame={"period_s": radar.chirping_s})
    streaks = [
        image[:, AXIS_MPS > 0].max() / image.max() for image in (picture(r, -0.5) for r in (radar, gapless))
    ]
    assert streaks[0] > 30 * streaks[1]


def test_the_gate_weakens_what_lies_outside_it():
    assert picture(ci4r_radar(), 0.5, (5, 7)).max() < 0.3 * picture(ci4r_radar(), 0.5).max()
