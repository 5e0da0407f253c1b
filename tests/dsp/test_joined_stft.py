import numpy as np
import pytest
from pytest import approx

from simradar import InputError, render_points, simulate, spectrogram
from simradar.data.cubes import CubeProcessor
from simradar.data.readers.ci4r import ci4r_radar
from simradar.data.recording import joined

AXIS_MPS = np.linspace(-2, 2, 201)


@pytest.fixture
def radar():
    return ci4r_radar().changed(spectrogram={"joined_chirps": 256, "joined_bins": 2048})


def picture(radar, speed_mps, gate_m=(1.0, 3.0)):
    cubes = (
        render_points(radar, [[0, 2 + speed_mps * time_s, 0]], [[0, speed_mps, 0]], [1.0])
        for time_s in np.arange(8) * radar.frame.period_s
    )
    recording = CubeProcessor(radar.changed(spectrogram={"range_m": gate_m})).piece(cubes)
    levels_db = [np.interp(AXIS_MPS, recording.velocity_mps, column) for column in recording.spectrogram[2:]]
    return 10 ** (np.array(levels_db) / 20)


@pytest.mark.parametrize("speed_mps", [-1.2, 0.5])
def test_a_target_shows_at_its_velocity(radar, speed_mps):
    assert AXIS_MPS[picture(radar, speed_mps).argmax(axis=1)] == approx(speed_mps, abs=0.06)


def test_streaks_come_from_the_pause_between_frames(radar):
    gapless = radar.changed(frame={"period_s": radar.chirping_s})
    streaks = [
        image[:, AXIS_MPS > 0].max() / image.max() for image in (picture(r, -0.5) for r in (radar, gapless))
    ]
    assert streaks[0] > 30 * streaks[1]


def test_the_gate_weakens_what_lies_outside_it(radar):
    assert picture(radar, 0.5, (5, 7)).max() < 0.3 * picture(radar, 0.5).max()


def test_pieces_join_without_a_seam(radar):
    whole = simulate(radar, seconds=0.3, raw=True)
    processor = CubeProcessor(whole.radar)
    again = joined(processor.piece(adc) for adc in np.split(whole.adc, [1, 4]))
    assert whole.scale == "db" and np.array_equal(again.spectrogram, whole.spectrogram)
    with pytest.raises(InputError, match="joins frames"):
        spectrogram(radar, whole.adc[0])
