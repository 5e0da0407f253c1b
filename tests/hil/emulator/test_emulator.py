import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hil
from hil.emulator.firmware import firmware_playing
from hil.emulator.routine import acting_once, as_asked, timeline
from simradar import Radar, Recipe, load_recording, save_recording, simulate
from simradar.synth.simulation import Simulation
from simradar.ti.cfg_writer import write_cfg
from simradar.ti.firmwares import XWR14XX_DEMO, XWR14XX_DEMOS, firmware_of
from simradar.ti.packet_writer import write_packet
from simradar.ti.packets import HEADER, PacketParser
from simradar.ti.points import packet_points


def configured(lines, sdk=None, radar="iwr1443"):
    demo = firmware_playing(Radar.load(radar), sdk)
    return demo, [demo.receive(line + "\n") for line in lines][-1]


def test_the_writer_reproduces_a_real_capture_byte_for_byte(real_data):
    radar = Radar.load(real_data / "ti/cfg/xwr14xx_sdk21_2tx_capture_profile.cfg")
    data, at = (real_data / "ti/uart/xwr14xx_sdk21_points.dat").read_bytes(), 0
    for packet in PacketParser().feed(data, idle=True):
        points = packet_points([packet], radar)
        written = write_packet(
            radar,
            XWR14XX_DEMO,
            points,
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
    assert firmware_playing(Radar.load("iwr1443")).receive(sent) == answer


def test_the_firmwares_traps(iwr1443):
    lines = write_cfg(iwr1443)
    demo, reply = configured(lines)
    assert "0x7fe" in reply and demo.radar.chirp == iwr1443.chirp
    assert "data_path.c" in configured(write_cfg(iwr1443.changed(frame={"loops": 32})))[1]
    assert "sensor_mgmt.c" in configured([*lines, "sensorStop", "channelCfg 15 5 0", "sensorStart"])[1]
    assert "Error -1" in configured(write_cfg(iwr1443, XWR14XX_DEMOS["1.1"]))[1]
    assert "Done" in configured(write_cfg(iwr1443, XWR14XX_DEMOS["1.1"]), "1.2")[1]


def test_sdk_3_starts_only_on_the_whole_configuration_or_none():
    lines = write_cfg(Radar.load("iwr6843"))

    def reply(*sent):
        return configured(sent, radar="iwr6843")[1]

    assert "Done" in reply(*lines)
    assert "Full configuration" in reply(*(line for line in lines if not line.startswith("cfarFovCfg -1 1")))
    assert "already stopped" in reply("sensorStop") and "Ignored" in reply(*lines, "adcbufCfg -1 0 1 1 1")
    assert "no configuration" in reply(*lines, "sensorStop", "sensorStart")
    assert "partial" in reply(*lines, "sensorStop", "clutterRemoval -1 0", "sensorStart")
    assert "Done" in reply(*lines, "sensorStop", "sensorStart 0") and "Done" in reply(*lines, *lines)
    assert "Error" in reply(*lines, "sensorStop", "sensorStart 1")
    assert "Sensor State: 3" in reply(*lines, "sensorStop", "queryDemoStatus")
    assert "Exception" in reply(*lines, *(line.replace("lowPower 0 0", "lowPower 0 1") for line in lines))


@pytest.mark.parametrize(
    ("radar", "sdk", "command"),
    [
        ("iwr1843", None, "bpmCfg"),
        ("iwr6843", "3.4", "calibData"),
        ("iwr6843", None, "peakGrouping"),
        ("iwr6843-tracking", None, "guiMonitor"),
    ],
)
def test_each_firmware_lacks_its_own_commands(radar, sdk, command):
    assert "not recognized" in configured([command], sdk, radar)[1]


def test_a_reset_lets_the_tracking_firmware_take_other_antennas():
    lines = write_cfg(Radar.load("iwr6843-tracking"))
    changed = [line.replace("lowPower 0 0", "lowPower 0 1") for line in lines]
    assert "Done" in configured([*lines, "resetDevice", *changed], radar="iwr6843-tracking")[1]


@pytest.mark.parametrize(
    ("capture", "kind"),
    [("jog/walk.bin", 1), ("ropehar/fall/1/pHistBytes_9.bin", 1), ("tracking/walking.bin", 1020)],
)
def test_the_writer_reproduces_real_packets_of_later_firmware(real_data, capture, kind):
    radar, rng = Radar.load(real_data / capture.split("/")[0] / "radar.cfg"), np.random.default_rng(0)
    real = [
        packet for packet in PacketParser().feed((real_data / capture).read_bytes()) if packet.point_count
    ]
    for packet in real[:200]:
        data = write_packet(
            radar, firmware_of(radar), packet_points([packet], radar), packet.frame, packet.clock, rng
        )
        (written,) = PacketParser().feed(data, idle=True)
        assert written[:-1] == packet[:-1] and written.tlvs[kind] == packet.tlvs[kind]
        sizes = [
            [(t, len(tlv)) for t, tlv in p.tlvs.items() if t not in (1010, 1011, 1012)]
            for p in (written, packet)
        ]
        assert sizes[0] == sizes[1]


@pytest.mark.parametrize("name", ["iwr1443", "iwr6843", "iwr6843-tracking"])
@given(
    st.integers(2, 22), st.integers(0, 14), st.sampled_from(["", "0", "-1", "junk", "1e9", "99999", "\xb2"])
)
def test_no_argument_crashes_it(name, line, place, word):
    lines = [text.split() for text in write_cfg(Radar.load(name))]
    lines[line][place % len(lines[line])] = word
    demo, reply = configured(map(" ".join, lines), radar=name)
    assert demo.running == ("Done" in reply)


def test_replay_gives_the_recording_back(emulator, tmp_path):
    original = simulate("iwr1443", "walk", seconds=2)
    scene = hil.Replay(save_recording(tmp_path / "a.h5", original))
    with hil.Board(emulator(scene).device) as board:
        again = load_recording(hil.record(board.start(), seconds=4))
    assert again.source == "emulated"
    assert np.allclose(np.sort(again.points[:, :4], 0)[::2], np.sort(original.points[:, :4], 0), atol=0.002)


def test_below_a_ceiling_radar_the_routine_stays_in_view():
    radar = Radar.load("iwr6843-ceiling")
    walk = simulate(radar, "walk", seconds=3, recipe=as_asked(radar))
    assert (walk.point_counts > 0).mean() > 0.8


@pytest.mark.parametrize("event", ["fall", "stand_up"])
@pytest.mark.parametrize(
    ("radar", "room"), [("iwr1443", None), ("iwr6843-ceiling", Recipe(room={"preset": "bedroom"}))]
)
def test_an_event_is_acted_when_the_guide_asks_for_it(event, radar, room):
    radar, asked = Radar.load(radar), timeline(event)
    (motion,) = Simulation(
        recipe=acting_once(event, radar, room), radar=radar, activity="script"
    ).scene.motions
    assert motion.script.activities[:2] == asked.activities[:2] and motion.script.activities.count(event) == 1
    assert motion.script.changes_s[0] == pytest.approx(asked.changes_s[0], abs=0.3)
