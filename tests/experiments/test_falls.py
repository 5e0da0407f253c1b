from dataclasses import replace

import numpy as np

from simradar import simulate
from simradar.learn.event_scores import Outcome
from studies.falls import Fall, Watched, bedroom_figures, is_visible


def test_a_fall_is_visible_only_with_points_on_the_person():
    walk, outcome = simulate("iwr1443", "walk", seconds=1), Outcome("", "fall", 0.2, 0.8, False, None)
    assert is_visible(walk, outcome)
    assert not is_visible(
        replace(walk, point_owner=np.where(walk.point_frames < 8, walk.point_owner, -1)), outcome
    )


def test_late_and_hidden_falls_count_apart():
    def fall(delay_s, visible=True):
        return Fall(Outcome("", "fall", 0, 1, delay_s is not None, delay_s), visible)

    falls = Watched([fall(0.5), fall(3), fall(None), fall(None, visible=False)], 0, 0.01)
    figures = bedroom_figures([falls], [Watched([], 1, 2.0), Watched([], 0, 3.0)])
    shares = [text.split(" (")[0] for text in figures.values() if " of " in text]
    assert shares == ["3 of 4", "1 of 3", "2 of 3", "2 of 4"] and figures["false alarms in 10 hours"] == "2.0"
