import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from simradar import InputError, Radar, explain, generate
from simradar.ti.cfg_reader import read_cfg
from simradar.ti.cfg_writer import write_cfg
from simradar.ti.firmwares import XWR14XX_DEMOS
from simradar.ti.vendor import PRESETS
from tests.data.outside_files import SDK_3_CFG

IWR1443_CFG = PRESETS["iwr1443"]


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
    text += "adcbufCfg 0 1 0 1\n"
    radar = read_cfg(f"{text}compRangeBiasAndRxChanPhase 0.05 {' '.join(map(str, weights))}")
    again = read_cfg("\n".join(write_cfg(radar, XWR14XX_DEMOS[sdk])))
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


@pytest.mark.parametrize("masks", [(4, 1), (2, 1), (1, 1), (1, 5), (4, 2), (1, 2, 4), (1, 4), (1, 2), (4,)])
def test_only_the_firing_orders_that_the_firmware_expects_pass(masks):
    chirps = "".join(f"chirpCfg {n} {n} 0 0 0 0 0 {mask}\n" for n, mask in enumerate(masks))
    radar = read_cfg(f"{IWR1443_CFG}{chirps}frameCfg 0 {len(masks) - 1} 16 0 50 1 0")
    assert ["wrong angles" in p for p in radar.problems()] == [True] * (masks not in ((1, 4), (1, 2), (4,)))


def test_the_frame_budget_counts_points_and_clutter_removal(iwr1443):
    def overruns(period_ms, **detection):
        return bool(iwr1443.changed(frame={"period_s": period_ms / 1e3}, detection=detection).problems())

    # 3.1 ms of chirps, 2.7 ms for the cube, 3.8 ms for 64 points and 9.5 ms on the wire.
    assert overruns(18, clutter_removal=False) and not overruns(20, clutter_removal=False)
    assert overruns(20, clutter_removal=True)


@pytest.mark.parametrize(
    "line",
    [
        "adcCfg 2 2",
        "adcbufCfg 0 0 0 1",
        "calibDcRangeSig 1 -3 4 128",
        "analogMonitor 1 1",
        "CQRxSatMonitor 0 3 4 99 0",
        "measureRangeBiasAndRxChanPhase 1 2.5 0.3",
        "frameCfg 0 2 16 200 50 1 2",
        "profileCfg 0 77 7 7 57.14 2562 4 70 0 240 4884 0 0 94",
    ],
)
def test_every_setting_is_sent_as_it_was_written(line):
    stored = read_cfg(IWR1443_CFG + line).model_dump_json()
    assert line in write_cfg(Radar.model_validate_json(stored))


@pytest.mark.parametrize(
    "line", ["$ note", "reset", "My lab, 3 May", "clutterRemovl 0", "lvdsStreamCfg -1 0 1 0"]
)
def test_a_line_that_the_board_would_skip_is_skipped_with_a_note(iwr1443, caplog, line):
    assert read_cfg(line + IWR1443_CFG, "iwr1443") == iwr1443
    assert "skipped as the board would: line 1" in caplog.text


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        ("dynamicRACfarCfg -1 4 4 2 2 8 12 4 8 5 8 0.4 1 1", "people-tracking"),
        ("chirpComnCfg 10 0 0 128 4 30 0", "IWRL6432"),
        ("guiMonitor 0 0 0 0 1\nvitalSignsCfg 0.4 1", "vital-signs"),
        ("guiMonitor 1 1\ngestureCfg 3", "other firmware"),
        ("ar1.FrameConfig(0, 1, 100, 64, 50, 0, 0, 1)", "mmWave Studio"),
        ('{"mmWaveDevices": []}', "mmWave Studio"),
        ("bpmCfg -1 1 0 1", "bpmCfg off"),
    ],
)
def test_what_is_not_read_is_refused_by_name(extra, cause):
    with pytest.raises(InputError, match=cause):
        read_cfg(SDK_3_CFG + extra)


@pytest.mark.parametrize(("threshold", "db"), [(15, 15), (960, 15.05)])
def test_early_sdk_3_gives_its_threshold_in_fixed_point(threshold, db):
    radar = read_cfg(f"{SDK_3_CFG}cfarCfg -1 0 2 8 4 3 0 {threshold} 0")
    assert radar.detection.threshold_db == approx(db, abs=0.01)


def test_sdk_3s_limits_are_honoured_or_named():
    plain = read_cfg(f"{SDK_3_CFG}cfarFovCfg -1 0 1 3\ncfarFovCfg -1 1 -9 9\naoaFovCfg -1 -90 90 -90 90")
    edges_m = [edge * plain.range_bin_m for edge in (plain.detection.first_bin, plain.detection.last_bin)]
    assert edges_m == approx([1, 3], abs=plain.range_bin_m / 2) and not explain(plain)["not_simulated"]
    facts = explain(
        read_cfg(f"{SDK_3_CFG}cfarFovCfg -1 1 -1 1\naoaFovCfg -1 -60 60 -9 9\nextendedMaxVelocity -1 1")
    )
    assert facts["max_speed_mps"] == approx(3 * plain.max_speed_mps) and len(facts["not_simulated"]) == 3


def test_a_setting_that_is_not_simulated_is_refused(tmp_path):
    with pytest.raises(InputError, match="extendedMaxVelocity"):
        generate(out=tmp_path, radars=[read_cfg(f"{SDK_3_CFG}extendedMaxVelocity -1 1")])
