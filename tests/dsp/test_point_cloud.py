import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from simradar import InputError, point_cloud, render_points


def strongest(points):
    return points[points[:, 4].argmax()]


def mover(radar, position, doppler_bin, rcs_m2=0.1):
    velocity = np.divide(position, np.linalg.norm(position)) * doppler_bin * radar.velocity_bin_mps
    return render_points(radar, [position], [velocity], [rcs_m2])


@given(st.floats(-1.5, 1.5), st.floats(2, 5), st.floats(-0.4, 0.8), st.sampled_from([-7, -4, -2, 2, 5, 7]))
def test_a_moving_target_off_the_boresight_is_found(iwr1443, x, y, z, doppler_bin):
    adc = mover(iwr1443, [x, y, z], doppler_bin)
    chip, fine = strongest(point_cloud(iwr1443, adc)), strongest(point_cloud(iwr1443, adc, angle_bins=1024))
    assert chip[:3] == approx([x, y, z], abs=0.1)
    assert fine[:3] == approx([x, y, z], abs=0.04)
    assert chip[3] == approx(doppler_bin * iwr1443.velocity_bin_mps)
    steps = 32 * chip[0] / np.linalg.norm(chip[:3])
    assert steps == approx(round(steps), abs=1e-3)


def test_intensity_is_the_chips_peak_value(iwr1443):
    adc = mover(iwr1443, [0, 50 * iwr1443.range_bin_m - 0.004, 0], 3)
    peak = abs(adc).mean() * np.blackman(240).sum() / 4 * np.hanning(16).sum() / 16
    assert strongest(point_cloud(iwr1443, adc))[4] == approx(20 * np.log10(peak), abs=0.1)


def test_clutter_removal_hides_what_stands_still(iwr1443):
    adc = mover(iwr1443, [0, 3, 0], 0)
    assert point_cloud(iwr1443, adc).shape == (0, 5)
    assert strongest(point_cloud(iwr1443.changed(detection={"clutter_removal": False}), adc))[1] == approx(
        3, abs=0.03
    )


def test_grouping_keeps_only_local_peaks(iwr1443):
    def count(**grouping):
        return len(point_cloud(iwr1443.changed(detection=grouping), mover(iwr1443, [0, 3, 0], 3)))

    assert 1 == count(group_range=True) < count() < count(group_doppler=False)


def test_a_second_peak_in_the_same_cell_comes_last(iwr1443):
    radar = iwr1443.changed(detection={"group_range": True})
    adc = mover(radar, [-1.2, 3, 0], 3) + mover(radar, [1.2, 3, 0], 3, 0.06)
    assert point_cloud(radar, adc)[:, 0] == approx([-1.2, 1.2], abs=0.15)
    assert len(point_cloud(radar.changed(detection={"second_peak_ratio": 1}), adc)) == 1


def test_the_cap_loses_approaching_points_first(iwr1443):
    adc = sum(mover(iwr1443, [0, y, 0], d, y**4 / 1000) for y in (1, 2, 3, 4, 5, 6, 7) for d in (2, 6, -4))
    capped = point_cloud(iwr1443, adc)
    assert len(capped) == 64 and (capped[:, 3] >= 0).all()
    assert (point_cloud(iwr1443.changed(detection={"max_points": 500}), adc)[:, 3] < 0).any()


def test_noise_alone_gives_almost_nothing(iwr1443):
    frames = np.random.default_rng(0).normal(0, 25, (20, *iwr1443.cube_shape, 2)).astype(np.int16)
    assert sum(len(point_cloud(iwr1443, frame)) for frame in frames) <= 2


def test_a_cube_of_another_shape_is_refused(iwr1443):
    with pytest.raises(InputError, match=r"\(16, 3, 4, 240\)"):
        point_cloud(iwr1443, np.zeros((16, 12, 240), complex))
