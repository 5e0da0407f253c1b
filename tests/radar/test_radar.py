import pytest
from pytest import approx

from simradar import InputError, Radar


def test_presets_have_their_published_steps(iwr1443, idrad):
    assert iwr1443.cube_shape == (16, 3, 4, 240)
    assert iwr1443.chirp.slope_hz_per_s == approx(69.957e12, rel=1e-5)
    assert (iwr1443.range_bin_m, iwr1443.velocity_bin_mps) == approx((0.0409, 0.615), rel=2e-3)
    assert (idrad.range_bin_m, idrad.max_speed_mps) == approx((0.1, 3.77), rel=5e-3)
    assert iwr1443.problems() == idrad.problems() == []


def test_toml_changes_a_base_and_names_typos(tmp_path, iwr1443):
    path = tmp_path / "mine.toml"
    path.write_text('base = "iwr1443"\n[mount]\nheight_m = 2')
    assert Radar.load(path) == iwr1443.changed(name="mine", mount={"height_m": 2})
    path.write_text('base = "iwr1443"\n[mount]\nheigth_m = 2')
    with pytest.raises(InputError, match=r"mine.toml: mount: .*Did you mean 'height_m'"):
        Radar.load(path)


def test_a_presets_board_is_stored_as_in_the_first_release(iwr1443):
    assert list(iwr1443.model_dump()["board"]) == [
        "chip",
        "tx_masks",
        "tx_enabled_mask",
        "rx_mask",
        "low_power",
        "outputs",
    ]
