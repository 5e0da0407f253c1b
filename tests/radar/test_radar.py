import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from simradar import InputError, Radar
from simradar.radar.presets import IWR1443_CFG
from simradar.ti.cfg_reader import read_cfg
from simradar.ti.cfg_writer import write_cfg


def test_presets_have_their_published_steps(iwr1443, idrad):
    assert iwr1443.cube_shape == (16, 3, 4, 240)
    assert iwr1443.chirp.slope_hz_per_s == approx(69.957e12, rel=1e-5)
    assert (iwr1443.range_bin_m, iwr1443.velocity_bin_mps) == approx((0.0409, 0.615), rel=2e-3)
    assert (idrad.range_bin_m, idrad.max_speed_mps) == approx((0.1, 3.77), rel=5e-3)
    assert iwr1443.problems() == idrad.problems() == []


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("0 0 70 1 240", "0 0 90 1 240", "bands"),
        ("240 4884", "256 4884", "after the ramp"),
        ("0 2 16 0 50", "0 2 32 0 50", "410,400 bytes"),
        ("0 2 16 0 50", "0 2 12 0 50", "power of two"),
        ("0 2 16 0 50", "0 2 16 0 5", "duty cycle"),
        ("guiMonitor 1 0 0 0 0 1", "guiMonitor 1 0 0 0 1 1", "overrun"),
        ("channelCfg 15 7", "channelCfg 15 5", "leaves off"),
        ("0 0 30", "0 0 31", "gain"),
    ],
)
def test_each_broken_limit_is_named(old, new, problem):
    assert any(problem in line for line in read_cfg(IWR1443_CFG.replace(old, new)).problems())


@given(
    slope=st.floats(5, 70),
    threshold=st.integers(1, 5000),
    weights=st.lists(st.sampled_from([-1, 0.25, 1]), min_size=24, max_size=24),
    sdk=st.sampled_from(["1.1", "1.2", "2.1"]),
)
def test_a_written_cfg_reads_back_the_same(slope, threshold, weights, sdk):
    text = IWR1443_CFG.replace(" 70 ", f" {slope:.3f} ").replace(" 640", f" {threshold}")
    radar = read_cfg(f"{text}compRangeBiasAndRxChanPhase 0.05 {' '.join(map(str, weights))}")
    again = read_cfg("\n".join(write_cfg(radar, sdk)))
    assert again == radar.changed(board={"low_power": sdk == "2.1"})


@given(st.data())
def test_a_damaged_cfg_loads_or_gets_a_clear_error(data):
    words = IWR1443_CFG.replace("\n", " \n ").split(" ")
    junk = st.sampled_from(["0", "-1", "1e9", "999999999999", "0.0001", "nan", "", "\n", "7", "3"]) | st.text(
        max_size=4
    )
    for _ in range(3):
        words[data.draw(st.integers(0, len(words) - 1))] = data.draw(junk)
    try:
        radar = read_cfg(" ".join(words), "my.cfg")
    except InputError as error:
        assert str(error).startswith("my.cfg: ")
    else:
        assert radar.range_bin_m > 0 and all(radar.problems())


def test_a_cfg_as_people_save_it(tmp_path, iwr1443):
    path = tmp_path / "iwr1443.CFG"
    text = "% made by hand\n\n" + IWR1443_CFG.replace(" ", "\t ").replace("frameCfg", "FRAMECFG")
    path.write_text(text.replace("\n", " % note\r\n"), encoding="utf-8-sig")
    assert Radar.load(path) == iwr1443


def test_toml_changes_a_base_and_names_typos(tmp_path, iwr1443):
    path = tmp_path / "mine.toml"
    path.write_text('base = "iwr1443"\n[mount]\nheight_m = 2')
    assert Radar.load(path) == iwr1443.changed(name="mine", mount={"height_m": 2})
    path.write_text('base = "iwr1443"\n[mount]\nheigth_m = 2')
    with pytest.raises(InputError, match=r"mine.toml: mount: .*Did you mean 'height_m'"):
        Radar.load(path)


def test_every_real_cfg_loads_or_names_its_firmware(real_data):
    files = sorted((real_data / "ti" / "cfg").glob("*.cfg"))
    assert files
    for file in files:
        if "other_firmware" in file.name:
            with pytest.raises(InputError, match="other firmware"):
                Radar.load(file)
        else:
            radar = Radar.load(file)
            assert radar.board.chip.lower() == file.name[:7]
            assert radar.problems() == []
