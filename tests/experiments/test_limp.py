from dataclasses import replace

import numpy as np
import pytest

from simradar.errors import InputError
from studies.limp import WINDOW_S, moving_excerpts, moving_frames, simulate_limp_set


@pytest.fixture(scope="module")
def clips():
    return simulate_limp_set(seed=0, subjects=2, jobs=1)


def test_simulated_pictures_have_the_real_sets_form(clips):
    assert [clip.activity for clip in clips] == ["walk", "limp"] * 2
    for clip in clips:
        assert clip.spectrogram.shape == (250, 201)
        assert clip.spectrogram.min() == -45 and -20 < clip.spectrogram.max() <= 0
        assert (
            clip.spectrogram[:, clip.velocity_mps < -0.3].mean()
            > clip.spectrogram[:, clip.velocity_mps > 0.3].mean()
        )


def test_the_moving_part_is_found_among_streaks(clips):
    level = np.full((250, 201), -45, np.float32)
    level[:, 99:102] = 0
    level[200:230] = level[200:230].clip(min=-25)  # someone fidgets
    level[60:160, 50:70] = -15
    start, stop = moving_frames(replace(clips[0], spectrogram=level))
    assert (start, stop) == pytest.approx((60, 160), abs=6)


def test_no_clip_is_dropped_for_showing_too_little(clips):
    level = np.full((250, 201), -45, np.float32)
    assert moving_frames(replace(clips[0], spectrogram=level)) == (0, 250)
    level[240:, 50:70] = -15
    assert moving_frames(replace(clips[0], spectrogram=level)) == (250 - 25 * WINDOW_S, 250)


def test_walks_away_are_left_out(clips):
    away = replace(clips[0], spectrogram=clips[0].spectrogram[:, ::-1], recipe={"direction": "away"})
    assert len(moving_excerpts([*clips, away])) == len(clips)


def test_other_data_is_refused(clips):
    with pytest.raises(InputError, match="import ci4r"):
        moving_excerpts([replace(clips[0], scale="db_sum")])
