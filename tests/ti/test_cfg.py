import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from simradar import InputError, Radar, explain, generate, simulate
from simradar.ti.cfg_reader import read_cfg
from simradar.ti.cfg_writer import write_cfg
from simradar.ti.firmwares import WALL_TRACKING, XWR14XX_DEMOS, firmware_of
from simradar.ti.presets import PRESETS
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
    words = data.draw(st.sampled_from(list(PRESETS.values()))).replace("\n", " \n ").split(" ")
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


def test_every_real_cfg_loads_or_names_its_chip(real_data):
    files = sorted((real_data / "ti" / "cfg").glob("*.cfg"))
    assert files
    for file in files:
        radar = Radar.load(file)
        assert radar.board.chip.lower() == file.name[:7]
        assert bool(radar.board.firmware) == ("other_firmware" in file.name) and radar.problems() == []


def test_nine_in_ten_real_files_of_any_firmware_load(real_data):
    files, refusals = sorted((real_data / "cfgs").glob("*.cfg")), []
    for file in files:
        try:
            Radar.load(file)
        except InputError as error:
            refusals.append(str(error))
    assert len(refusals) < len(files) / 10 and all(re.search("is for an |samples", why) for why in refusals)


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
        ("guiMonitor 0 0 0 0 1\nvitalSignsCfg 0.4 1", "vital-signs"),
        ("guiMonitor 1 1\ngestureCfg 3", "gestureCfg"),
        ("bpmCfg -1 1 0 1", "bpmCfg"),
        ("chirpCfg 1 1 0 0 0 20 0 2", "chirps that differ"),
        (
            "dfeDataOutputMode 3\nsubFrameCfg 0 0 0 3 16 40 0 1 1 40\nsubFrameCfg 1 0 0 1 8 60 0 1 1 60",
            "advanced",
        ),
    ],
)
def test_what_is_not_simulated_loads_but_is_refused_by_name(tmp_path, extra, cause):
    radar, plain = read_cfg(SDK_3_CFG + extra), read_cfg(SDK_3_CFG)
    assert (radar.range_bin_m, radar.frame) == (plain.range_bin_m, plain.frame)
    with pytest.raises(InputError, match=cause):
        generate(out=tmp_path, radars=[radar])
    with pytest.raises(InputError, match=cause):
        simulate(radar)


@pytest.mark.parametrize("line", ["intfMitigCfg -1 15 18", "channelCfg 15 15 0"])
def test_an_unknown_chip_is_refused_by_name(line):
    with pytest.raises(InputError, match="AWR294x"):
        read_cfg(SDK_3_CFG + line)


def test_a_loop_lasts_as_long_as_its_uneven_chirps():
    slow = "profileCfg 1 61 950 6 42 0 0 60 1 64 2000 0 0 30\nchirpCfg 0 0 1 0 0 0 0 1"
    assert read_cfg(SDK_3_CFG + slow).chirping_s == approx(16 * (992 + 92 + 92) * 1e-6)
    spelled_out = read_cfg(SDK_3_CFG + "chirpCfg 0 63 0 0 0 0 0 1\nframeCfg 0 63 2 0 100 1 0")
    assert spelled_out.cube_shape == (128, 1, 4, 64)


@pytest.mark.parametrize(
    ("frame", "bins", "doppler_s"), [("2 0 200 48", 64, 64 * 200e-6), ("8 0 400 1", 4, 8 * 34e-6)]
)
def test_the_iwrl6432_has_real_samples_and_bursts(frame, bins, doppler_s):
    radar = read_cfg(
        "channelCfg 7 3 0\nchirpComnCfg 16 0 0 128 4 28 0\nchirpTimingCfg 6 32 0 40 60.5\n"
        f"frameCfg {frame} 100 0\ncfarCfg 2 8 4 3 0 12.0 0 0.5 0 1 1 1\nsensorPosition 0 0 1.9 0 15"
    )
    assert (radar.tx, radar.rx, radar.doppler_bins, radar.frame_rate_hz) == (2, 3, bins, 10)
    assert radar.max_range_m == approx(3e8 * 6.25e6 / (4 * 40e12), rel=1e-3)
    assert radar.velocity_bin_mps == approx(3e8 / (2 * 61.11e9 * doppler_s), rel=1e-3)
    assert (radar.mount.height_m, radar.mount.tilt_deg) == (1.9, -15)


@pytest.mark.parametrize("name", sorted(PRESETS.keys() - {"iwr1443"}))
def test_each_preset_runs_on_its_board_and_reads_back_the_same(name):
    radar = Radar.load(name)
    assert radar.problems() == explain(radar)["not_simulated"] == []
    assert read_cfg("\n".join(write_cfg(radar)), name) == radar


def test_the_tracking_preset_has_the_bins_of_real_captures():
    radar = Radar.load("iwr6843-tracking")
    assert (radar.range_bin_m, radar.velocity_bin_mps) == approx((0.06323, 0.0696), rel=2e-3)
    assert (radar.mount.height_m, radar.mount.tilt_deg) == (2, -15)


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        (
            "iwr6843",
            ["cfarCfg -1 1 1 3 2 2 1 12.5 0", "cfarFovCfg -1 1 -1.5 2", "aoaFovCfg -1 -60 50 -20 30"],
        ),
        ("iwr1843", ["extendedMaxVelocity -1 1", "guiMonitor -1 2 1 0 0 0 1", "configDataPort 3125000 0"]),
        (
            "iwr6843-tracking",
            ["boundaryBox -1 1 0 2 0 3", "boundaryBox 1 2 0 2 0 3", "sensorPosition 2.2 5 20"],
        ),
        ("iwr6843-tracking", ["fineMotionCfg -1 1 2 10 2", "trackingCfg 1 2 500 5 46 96 55 0"]),
        (
            "iwr6843-ceiling",
            ["dynamic2DAngleCfg -1 3 1 2 0.9 12 1", "antPhaseRot " + "1 -1 -1 1 " * 2 + "1 -1 -1 1"],
        ),
    ],
)
def test_later_firmwares_are_sent_what_was_written(name, lines):
    stored = read_cfg(PRESETS[name] + "\n".join(lines)).model_dump_json()
    assert set(lines) <= set(write_cfg(Radar.model_validate_json(stored)))


def test_each_image_gets_only_the_commands_that_it_knows():
    def commands(name, sdk):
        radar = Radar.load(name)
        return {line.split()[0] for line in write_cfg(radar, firmware_of(radar, sdk))}

    assert commands("iwr6843", "3.5") - commands("iwr6843-aop", "3.4") == {"bpmCfg", "calibData"}
    with pytest.raises(InputError, match="people-tracking"):
        write_cfg(Radar.load("iwr6843"), WALL_TRACKING)


@pytest.mark.parametrize(
    ("name", "line", "problem"),
    [
        ("iwr6843", "frameCfg 0 2 64 0 50 1 0", "radar memory"),
        ("iwr6843", "frameCfg 0 2 30 0 50 1 0", "multiple of 4"),
        ("iwr6843", "chirpCfg 1 1 0 0 0 0 0 2\nchirpCfg 2 2 0 0 0 0 0 4", "--board"),
        ("iwr1843", "cfarCfg -1 1 0 12 4 3 1 15 1", "Doppler CFAR"),
        ("iwr1843", "guiMonitor -1 1 0 0 0 1 0", "overrun"),
        ("iwr6843-tracking", "chirpCfg 1 1 0 0 0 0 0 4\nchirpCfg 2 2 0 0 0 0 0 2", "wrong angles"),
    ],
)
def test_later_firmwares_limits_are_named(name, line, problem):
    assert [problem in found for found in read_cfg(PRESETS[name] + line).problems()] == [True]


def test_a_named_board_settles_what_the_file_leaves_open_and_no_more(tmp_path):
    (path := tmp_path / "open.cfg").write_text(SDK_3_CFG)
    for name in ("IWR6843AOP", "iwr6843-aop", "aop"):
        assert Radar.load(path, board=name).antennas == Radar.load("iwr6843-aop").antennas
    path.write_text(PRESETS["iwr6843-ods"])
    for source, board in (
        (path, "aop"),
        (path, "iwr1843"),
        ("iwr6843", "aop"),
        ("idrad", "isk"),
        (path, "acme"),
    ):
        with pytest.raises(InputError, match="board"):
            Radar.load(source, board=board)


@pytest.mark.parametrize(("threshold", "db"), [(15, 15), (960, 15.05)])
def test_early_sdk_3_gives_its_threshold_in_fixed_point(threshold, db):
    radar = read_cfg(f"{SDK_3_CFG}cfarCfg -1 0 2 8 4 3 0 {threshold} 0")
    assert radar.detection.threshold_db == approx(db, abs=0.01)


def test_sdk_3s_limits_are_read():
    plain = read_cfg(f"{SDK_3_CFG}cfarFovCfg -1 0 1 3")
    edges_m = [edge * plain.range_bin_m for edge in (plain.detection.first_bin, plain.detection.last_bin)]
    assert edges_m == approx([1, 3], abs=plain.range_bin_m / 2)
    facts = explain(read_cfg(f"{SDK_3_CFG}extendedMaxVelocity -1 1"))
    assert facts["max_speed_mps"] == approx(3 * plain.max_speed_mps) and not facts["not_simulated"]


def test_a_tracking_file_without_its_scan_steps_takes_the_usual_ones(caplog):
    preset = Radar.load("iwr6843-tracking")
    lines = (line for line in write_cfg(preset) if "AngleCfg" not in line)
    assert read_cfg("\n".join(lines)).detection == preset.detection
    assert "no dynamicRangeAngleCfg or dynamic2DAngleCfg line" in caplog.text
