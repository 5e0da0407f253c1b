import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hil
from hil.emulator.firmware import Demo
from simradar import Radar, load_recording, save_recording, simulate
from simradar.ti.cfg_writer import write_cfg
from simradar.ti.firmwares import XWR14XX_DEMO, XWR14XX_DEMOS
from simradar.ti.packets import HEADER, PacketParser, write_packet
from simradar.ti.points import packet_points, points_payload


def configured(lines, sdk="2.1"):
    demo = Demo(sdk)
    return demo, [demo.receive(line + "\n") for line in lines][-1]


def test_the_writer_reproduces_a_real_capture_byte_for_byte(real_data):
    radar = Radar.load(real_data / "ti/cfg/xwr14xx_sdk21_2tx_capture_profile.cfg")
    data, at = (real_data / "ti/uart/xwr14xx_sdk21_points.dat").read_bytes(), 0
    for packet in PacketParser().feed(data, idle=True):
        points = packet_points([packet], radar)
        written = write_packet(
            radar,
            XWR14XX_DEMO,
            points_payload(radar, points),
            packet.frame,
            packet.clock,
            np.random.default_rng(0),
        )
        before_padding = HEADER.size + 12 + 12 * len(points)
        assert written[:before_padding] == data[at : at + before_padding]
        at += len(written)
    assert at == len(data)


@pytest.mark.parametrize(
    ("sent", "answer"),
    [
        ("flushCfg\n", "flushCfg\nDone\n\rmmwDemo:/>"),
        ("\r", "\r\nmmwDemo:/>"),
        ("% hello\n", "% hello\nSkipped\n\rmmwDemo:/>"),
        ("foo\nflushCfg\n", "foo\n'foo' is not recognized as a CLI command\n\rmmwDemo:/>"),
        ("adcCfg 2\n", "adcCfg 2\nError: Invalid usage of the CLI command\n\rError -1\n\rmmwDemo:/>"),
    ],
)
def test_replies_are_the_firmwares(sent, answer):
    assert Demo("2.1").receive(sent) == answer


def test_the_firmwares_traps(iwr1443):
    lines = write_cfg(iwr1443)
    demo, reply = configured(lines)
    assert "0x7fe" in reply and demo.radar.chirp == iwr1443.chirp
    assert "data_path.c" in configured(write_cfg(iwr1443.changed(frame={"loops": 32})))[1]
    assert "sensor_mgmt.c" in configured([*lines, "sensorStop", "channelCfg 15 5 0", "sensorStart"])[1]
    assert "Error -1" in configured(write_cfg(iwr1443, XWR14XX_DEMOS["1.1"]))[1]
    assert "Done" in configured(write_cfg(iwr1443, XWR14XX_DEMOS["1.1"]), "1.2")[1]


@given(
    st.integers(2, 22), st.integers(0, 14), st.sampled_from(["", "0", "-1", "junk", "1e9", "99999", "\xb2"])
)
def test_no_argument_crashes_it(iwr1443, line, place, word):
    lines = [text.split() for text in write_cfg(iwr1443)]
    lines[line][place % len(lines[line])] = word
    demo, reply = configured(map(" ".join, lines))
    assert demo.running == ("Done" in reply)


def test_replay_gives_the_recording_back(emulator, tmp_path):
    original = simulate("iwr1443", "walk", seconds=2)
    scene = hil.Replay(save_recording(tmp_path / "a.h5", original))
    with hil.Board(emulator(scene).device) as board:
        again = load_recording(hil.record(board.start(), seconds=4))
    assert again.source == "emulated"
    assert np.allclose(np.sort(again.points[:, :4], 0)[::2], np.sort(original.points[:, :4], 0), atol=0.002)
