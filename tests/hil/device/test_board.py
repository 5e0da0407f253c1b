import itertools
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import hil
from hil import BoardError
from hil.checks.link import check_link
from hil.device.calibration import Calibration
from hil.device.radar_choice import runnable_cfg
from hil.emulator import firmware
from simradar import InputError, Radar, find_recordings, load_recording
from simradar.ti.firmwares import Firmware
from tests.data.outside_files import packet


def take(board, frames):
    return list(itertools.islice(board.arrivals(), frames))


@pytest.mark.parametrize(("sdk", "low_power"), [("1.2", "0"), ("2.1", "1")])
def test_each_firmware_gets_its_dialect_and_is_stopped_afterwards(emulator, iwr1443, sdk, low_power):
    device = emulator(sdk=sdk, stray_share=0.5)
    with pytest.raises(ZeroDivisionError), hil.Board(device.device) as board:
        assert [a.packet.point_count for a in take(board.start(), 9)] == [1, 2, 3, 4, 5, 6, 0, 1, 2]
        raise ZeroDivisionError
    assert device.demo.settings["lowPower"] == [["0", low_power]]
    assert device.demo.radar.detection == iwr1443.detection and not device.demo.running


def test_settings_that_would_halt_it_are_never_sent(emulator, iwr1443):
    device = emulator()
    with hil.Board(device.device) as board, pytest.raises(InputError, match="radar memory"):
        board.start(iwr1443.changed(frame={"loops": 32}))
    assert device.demo.settings == {}


def test_ten_minutes_with_faults_lose_no_intact_frame(emulator):
    device = emulator(speed=500, stray_share=0.05, cut_share=0.05, stall_share=0.005)
    with hil.Board(device.device) as board:
        board.start()
        time.sleep(0.3)  # slow work between reads
        for arrival in board.arrivals():
            assert arrival.packet.point_count == arrival.packet.frame % 7
            if arrival.place >= 12_000:
                break
        board.console.send("sensorStop")
        while board.stream.next(0.3):
            pass
        counter = board.stream.counter
        assert counter.frames - counter.lost == device.frame - device.cut_frames
    assert device.cut_frames > 400


@pytest.mark.parametrize(
    ("fault", "cause"), [("exception_after", "main.c.*NRST"), ("unplug_after", "unplugged")]
)
def test_a_failure_is_named_and_keeps_the_recording(emulator, fault, cause):
    with hil.Board(emulator(**{fault: 60}).device) as board, pytest.raises(BoardError, match=cause):
        hil.record(board.start(), "out", activity="walk")
    assert 30 <= load_recording(*find_recordings("out")).frames <= 60


def test_ctrl_c_keeps_the_recording_and_stops_the_sensor(emulator):
    def interrupt(done, _):
        if done == 230:
            signal.raise_signal(signal.SIGINT)

    device = emulator(speed=50)
    with pytest.raises(KeyboardInterrupt), hil.Board(device.device) as board:
        hil.record(board.start(), "out", progress=interrupt)
    counts = load_recording(*find_recordings("out")).point_counts
    assert len(counts) == 230 and set(np.diff(counts)) == {1, -6} and not device.demo.running


def test_a_sensor_left_running_is_taken_over_but_frozen_settings_need_a_reset(emulator, iwr1443):
    device = emulator()
    for line in runnable_cfg(iwr1443):
        device.demo.receive(line + "\n")
    with hil.Board(device.device) as board:
        assert take(board.start(), 1)[0].packet.frame == 1
        with pytest.raises(BoardError, match="cannot change after the first start"):
            board.start(iwr1443.changed(board={"low_power": False}))


def diagnosis(*ports):
    last = list(hil.examine(*ports))[-1]
    assert last.passed is False
    return last.detail


def test_the_doctor_names_wiring_and_power(emulator, impatient):
    first, second = emulator(), emulator()
    assert "may be the data port" in diagnosis(first.data_port, first.device)
    assert (
        "NRST button, or cycle its power. If that does not help, check that this is its data port"
        in diagnosis(first.device, second.data_port)
    )
    assert "2.5 A" in diagnosis(emulator(weak_supply=True).device)
    assert "No TI board" in diagnosis()


def test_the_doctor_names_other_firmware(emulator, monkeypatch):
    monkeypatch.setattr(firmware.CommandLine, "_argument_counts", lambda *_: (0,))
    assert "another chip or version" in diagnosis(emulator().device)
    monkeypatch.setattr(Firmware, "knows", lambda _, command: command == "version")
    assert "no such command" in diagnosis(emulator().device)
    for platform in ("AWR294X", "XWRL6432", "XWRL1432"):
        monkeypatch.setattr(firmware.CommandLine, "version", lambda _, name=platform: {"Platform": name})
        assert f"is an {platform}" in diagnosis(emulator().device)


def test_live_points_that_cannot_be_read_never_count_as_none(emulator, monkeypatch):
    monkeypatch.setattr("hil.emulator.device.write_packet", lambda *args: packet(args[3], {1000: bytes(28)}))
    assert "TLV type 1000" in diagnosis(emulator().device)


def test_a_missing_port_does_not_pass():
    findings = [(f.name, f.passed) for f in hil.examine("/nowhere/a", "/nowhere/b")]
    assert findings == [("ports", False)]


def test_an_unknown_version_is_not_refused(emulator, monkeypatch):
    monkeypatch.setattr("hil.checks.doctor.LISTEN_S", 0.75)
    monkeypatch.setattr(firmware.CommandLine, "version", lambda _: {"Platform": "Acme 9000"})
    assert False not in {finding.passed for finding in hil.examine(emulator(speed=1).device)}


def test_the_link_check_notices_each_mismatch(emulator, iwr1443):
    with hil.Board(emulator(speed=4).device) as board:
        run = take(board.start(), 60)

    def failures(radar, run):
        return [finding.name for finding in check_link(radar, [run], 4) if finding.passed is False]

    assert failures(iwr1443, run) == []
    assert failures(iwr1443, run[:20] + run[25:]) == ["lost frames"]
    assert failures(iwr1443.changed(frame={"period_s": 0.1}), run) == ["frame rate"]
    assert failures(iwr1443.changed(chirp={"sample_rate_hz": 5.2e6}), run) == ["range step"]


def test_calibration_puts_a_reflector_where_it_is_and_is_kept(emulator, iwr1443):
    from simradar import Recipe

    recipe = Recipe().changed(variation={"range_bias_m": (0.08, 0.08), "phase_error_deg": (40, 40)})
    device = emulator(hil.Simulated(recipe=recipe), speed=4)
    with hil.Board(device.device) as board:
        calibration = hil.calibrate(board, 2.0)
    assert calibration.range_bias_m == approx(0.08, abs=0.005)
    with hil.Board(device.device) as board:
        board.start(iwr1443.changed(detection={"clutter_removal": False}))
        points = load_recording(hil.record(board, seconds=0.1)).points
    assert board.calibration == calibration
    assert np.linalg.norm(points[:, :3] - [0, 2, 0], axis=1).min() < 0.03


def test_calibration_without_a_reflector_keeps_nothing(emulator):
    with hil.Board(emulator(hil.Simulated("empty")).device) as board:
        with pytest.raises(BoardError, match="no strong, steady echo"):
            hil.calibrate(board)
        assert Calibration.stored(board.identity) is None


def test_record_from_the_command_line(emulator, hil_cli):
    device = emulator()
    flags = "--device", device.device, "--data-port", device.data_port, "--subject", "a/b", "--frames", 25
    assert [hil_cli("record", *flags, "--activity", "walk")[0] for _ in range(2)] == [0, 0]
    recordings = map(load_recording, find_recordings("data/emulated"))
    assert [(r.frames, r.subject, r.activity) for r in recordings] == [(25, "a/b", "walk")] * 2
    code, _, error = hil_cli("record", "--device", "/nowhere/port")
    assert code == 2 and "/nowhere/port does not exist" in error
    assert not Path("data/real").exists()


@pytest.mark.parametrize(
    "arguments",
    [
        "record --emulate --device /nowhere/port",
        "record --emulate --seconds 1 --frames 5",
        "record --emulate --activity dance",
        "record --tilt 5",
        "live --emulate --seconds -1",
    ],
)
def test_arguments_that_cannot_be_honoured_are_refused(hil_cli, arguments):
    code, _, error = hil_cli(*arguments.split())
    assert code == 2 and arguments.split()[-2].strip("-")[:3] in error and not list(Path().rglob("*.h5"))


@pytest.mark.parametrize("height_m", [None, 0.8, 1.5])
def test_a_real_boards_mount_is_known_only_if_given(emulator, hil_cli, like_a_real_board, height_m):
    assert (
        hil_cli(
            "record", "--device", emulator().device, "--frames", 3, *["--height", height_m] * bool(height_m)
        )[0]
        == 0
    )
    mount = load_recording(*find_recordings("data/real")).mount
    assert (mount and mount.height_m) == height_m


def test_on_sdk_1_a_calibration_goes_into_a_file_and_to_no_other_board(emulator, hil_cli, tmp_path):
    device = emulator(hil.Simulated(), sdk="1.2", speed=4).device
    code, out, _ = hil_cli("calibrate", "--device", device)
    assert code == 0 and "--radar calibrated-1.toml" in out
    assert len(Radar.load("calibrated-1.toml").detection.channel_weights) == 12
    with hil.Board(device) as board:
        assert board.start().calibration is None and not (tmp_path / "user-data").exists()
