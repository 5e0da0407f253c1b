import itertools

import numpy as np
import pytest
from pytest import approx

import hil
from hil import BoardError
from hil.checks.link import check_link
from hil.device.radar_choice import possible_boards, radar_on
from hil.device.version import Version
from simradar import InputError, Radar, Recipe, find_recordings, load_recording
from simradar.ti.cfg_writer import write_cfg
from simradar.ti.packets import MAGIC
from tests.data.outside_files import write


def answering(platform, silicon, tracks=False, sdk="03.05.00.04"):
    return Version({"Platform": platform, "mmWave SDK Version": sdk, "Device Info": silicon}, tracks)


def chosen(version, source=None, board=None):
    return radar_on(possible_boards(version, board), version, source)


@pytest.mark.parametrize(
    ("version", "preset"),
    [
        (answering("xWR16xx", "IWR16xx"), "iwr1642"),
        (answering("xWR18xx", "AWR18xx"), "iwr1843"),
        (answering("xWR68xx", "IWR68XX QM"), "iwr6843"),
        (answering("xWR64xx", "IWR68XX QM"), "iwr6843"),
        (answering("xWR68xx_AOP", "IWR68XX QM AOP"), "iwr6843-aop"),
        (answering("xWR68xx_AOP", "IWR68XX QM"), "iwr6843-ods"),
        (answering("xWR68xx", "IWR68XX QM AOP", tracks=True), "iwr6843-aop-tracking"),
    ],
)
def test_the_reply_picks_the_preset(version, preset):
    radar = chosen(version)
    assert (radar.name, radar.mount, radar.problems()) == (preset, None, [])


def test_what_the_reply_leaves_open_or_contradicts_is_refused():
    tracking = answering("xWR68xx", "IWR68XX QM", tracks=True)
    assert chosen(tracking, board="isk").name == "iwr6843-tracking"
    for arguments, cause in [
        ((tracking,), "--board.*--radar"),
        ((tracking, None, "aop"), "Check --board"),
        ((tracking, "iwr1443"), "for the IWR1443BOOST"),
        ((answering("xWR68xx", "IWR68XX AOP"),), "every angle wrong"),
        ((answering("xWR16xx", "IWR16xx", sdk="02.01.00.04"),), "from SDK 3.2 on"),
    ]:
        with pytest.raises(InputError, match=cause):
            chosen(*arguments)


def test_the_board_settles_what_a_file_leaves_open(tmp_path):
    lines = (line for line in write_cfg(Radar.load("iwr6843-aop")) if not line.startswith("compRange"))
    radar = chosen(answering("xWR68xx_AOP", "IWR68XX"), write(tmp_path / "a.cfg", "\n".join(lines)))
    assert radar.antennas == Radar.load("iwr6843-ods").antennas


@pytest.mark.parametrize(
    ("name", "sdk"),
    [("iwr1642", "3.6"), ("iwr1843", "3.2"), ("iwr6843-ods", None), ("iwr6843-tracking", None)],
)
def test_each_board_is_known_by_its_replies_and_recorded(emulator, hil_cli, like_a_real_board, name, sdk):
    device, preset = emulator(radar=name, sdk=sdk, speed=1), Radar.load(name)
    flags = ["--board", "IWR6843ISK"] if preset.detection.capon else []
    code, _, said = hil_cli("record", "--device", device.device, "--frames", 3, *flags)
    recording = load_recording(*find_recordings("data/real"))
    assert code == 0 and f"runs radar '{name}'" in said and not device.demo.running
    assert (recording.radar.name, recording.mount, recording.intensity) == (name, None, "snr_db")
    assert recording.points[:, 3:] == approx(
        np.tile([preset.velocity_bin_mps, 30], (len(recording.points), 1)), abs=1e-3
    )
    assert (device.demo.radar.chirp, device.demo.radar.detection) == (preset.chirp, preset.detection)


def test_a_radar_for_the_other_firmware_is_never_sent(emulator):
    for running, asked in itertools.permutations(["iwr6843", "iwr6843-tracking"]):
        device = emulator(radar=running)
        with hil.Board(device.device) as board, pytest.raises(InputError, match="people-tracking"):
            board.start(asked)
        assert device.demo.settings == {}


def test_an_overrun_is_named(emulator):
    device = emulator(radar="iwr6843", exception_after=3).device
    with hil.Board(device) as board, pytest.raises(BoardError, match="longer than the frame period"):
        list(board.start().arrivals())


def test_an_aops_calibration_leaves_out_its_signs_and_reaches_the_tracking_firmware(emulator):
    recipe = Recipe().changed(variation={"range_bias_m": (0.08, 0.08), "phase_error_deg": (0, 0)})
    with hil.Board(emulator(hil.Simulated(recipe=recipe), radar="iwr6843-aop").device) as board:
        calibration = hil.calibrate(board, 2.0)
    assert calibration.range_bias_m == approx(0.08, abs=0.005) and max(map(abs, calibration.phases_deg)) < 20
    device = emulator(radar=chosen(answering("xWR68xx", "IWR68XX AOP", tracks=True)))
    with hil.Board(device.device) as board:
        with pytest.raises(BoardError, match="Flash the out-of-box demo, run `hil calibrate`"):
            hil.calibrate(board)
        board.start()
    assert device.demo.radar.detection.channel_weights == calibration.weights


@pytest.mark.parametrize("capture", ["jog/walk.bin", "tracking/walking.bin"])
def test_real_bytes_pass_the_link_check_only_with_their_own_radar(emulator, real_data, monkeypatch, capture):
    radar = Radar.load((real_data / capture).with_name("radar.cfg"))
    real = (real_data / capture).read_bytes().split(MAGIC)[100:]
    monkeypatch.setattr("hil.emulator.device.write_packet", lambda *args: MAGIC + real[args[3]])
    with hil.Board(emulator(radar=radar, speed=50).device) as board:
        run = list(itertools.islice(board.start(radar).arrivals(), 500))

    def verdicts(radar):
        found = {finding.name: finding.passed for finding in check_link(radar, [run], 50)}
        return [found[name] for name in ("lost frames", "range step", "Doppler bins")]

    assert verdicts(radar) == [True, True, True]
    other = {"sample_rate_hz": 1.1 * radar.chirp.sample_rate_hz, "idle_s": 1.5 * radar.chirp.idle_s}
    assert verdicts(radar.changed(chirp=other)) == [True, False, False]


def test_the_data_port_follows_a_cfgs_baud_rate(emulator, tmp_path):
    *lines, start = write_cfg(Radar.load("iwr1843"))
    cfg = write(tmp_path / "a.cfg", "\n".join([*lines, "configDataPort 460800 0", start]))
    with hil.Board(emulator(radar="iwr1843").device) as board:
        assert next(board.start(cfg).arrivals()).packet.point_count == 1
        assert board.stream.port.baudrate == 460_800
