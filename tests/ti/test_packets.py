import itertools
import json
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from simradar import InputError, Radar
from simradar.ti.cfg_reader import read_cfg
from simradar.ti.packets import MAGIC, MAX_PACKET_BYTES, PacketParser
from simradar.ti.points import fixed_points, metric_tlvs, packet_points
from tests.data.outside_files import SDK_3_CFG, fixed_tlv, packet, read, write

POINT = (50, -2, 1000, -256, 1024, 128)


def numbered(frame, points=3, **changes):
    return packet(frame, fixed_tlv(*[POINT] * points) if points else {}, **changes)


def parse(data, cuts=()):
    parser, edges = PacketParser(), [0, *sorted(cuts), len(data)]
    packets = [p for start, stop in itertools.pairwise(edges) for p in parser.feed(data[start:stop])]
    return packets + parser.feed(b"", idle=True), parser.damaged, parser.junk_bytes


@pytest.mark.parametrize("platform", [0xA1443, 0xA1642])
@pytest.mark.parametrize("doppler_bin", [-2, 14])
def test_fixed_point_becomes_metres_speed_and_db(iwr1443, platform, doppler_bin):
    data = packet(1, fixed_tlv((50, doppler_bin, 1000, -256, 1024, 128)), platform=platform)
    assert packet_points(parse(data)[0], iwr1443)[0] == approx([-0.5, 2, 0.25, -1.23, 60], abs=0.005)


@pytest.mark.parametrize("platform", [0xA1642, 0xA1843, 0xA6843])
def test_sdk_3_needs_no_radar(tmp_path, platform):
    tlvs = {1: struct.pack("<4f", 1, 2, 3, -0.5), 7: struct.pack("<2h", 215, 400)}
    data = b"".join(packet(n, tlvs, 0x03060000, platform, clock=n * 10**7) for n in range(1, 6))
    recording, _ = read("uart", write(tmp_path / "a.dat", data))
    assert recording.points[0] == approx([1, 2, 3, -0.5, 21.5])
    assert (recording.intensity, recording.frame_rate_hz) == ("snr_db", 20)


def test_a_packet_cut_anywhere_costs_only_itself():
    whole = numbered(2)
    for length in range(len(whole)):
        assert [p.frame for p in parse(numbered(1) + whole[:length] + numbered(3))[0]] == [1, 3]


def test_a_packet_that_ends_like_a_magic_word_is_kept():
    parser = PacketParser()
    assert parser.feed(numbered(1, padding=b"\x02")) == []
    assert [p.frame for p in parser.feed(b"", idle=True)] == [1]


def test_a_count_that_disagrees_with_the_length_gives_no_points():
    assert parse(packet(1, {1: struct.pack("<HH", 30_000, 9) + bytes(24)}))[:2] == ([], 1)


pieces = st.one_of(
    st.builds(numbered, st.integers(1, 99), st.integers(0, 4), padding=st.sampled_from([b"\2", b"\2\1\4"])),
    st.integers(1, 95).map(lambda length: numbered(7)[:length]),
    st.binary(max_size=60),
    st.binary(max_size=60).map(MAGIC.__add__),
)


@given(st.lists(pieces, max_size=12).map(b"".join), st.lists(st.integers(0, 900), max_size=30))
def test_chunks_never_change_the_result(data, cuts):
    assert parse(data, cuts) == parse(data) == parse(data, range(len(data)))


@given(st.dictionaries(st.integers(0, 95), st.integers(0, 255), max_size=6))
def test_damage_never_crashes_or_costs_the_next_packet(iwr1443, damage):
    damaged = bytes(damage.get(index, byte) for index, byte in enumerate(numbered(1)))
    packets = parse(damaged + numbered(2))[0]
    assert packets[-1].frame == 2
    assert len(packet_points(packets[:1], iwr1443)) <= 3


def test_junk_is_not_hoarded():
    parser = PacketParser()
    parser.feed(numbered(1)[:12] + struct.pack("<I", MAX_PACKET_BYTES) + numbered(1)[16:])
    parser.feed(bytes(3 * MAX_PACKET_BYTES))
    assert parser.junk_bytes > 3 * MAX_PACKET_BYTES


def test_lost_frames_stay_empty_and_restarts_join(tmp_path, iwr1443):
    data = b"junk" + numbered(5) + numbered(6)[:50] + numbered(7, 0) + numbered(8) + numbered(1)
    recording, notes = read("uart", write(tmp_path / "a.dat", data), radar=iwr1443)
    assert recording.point_counts.tolist() == [3, 0, 0, 3, 3]
    assert "1 damaged" in notes and "restarts" in notes


def test_what_is_missing_is_named(tmp_path):
    with pytest.raises(InputError, match="--radar"):
        read("uart", write(tmp_path / "a.dat", numbered(1)))
    with pytest.raises(InputError, match="no packets"):
        read("uart", write(tmp_path / "b.dat", "hello"))


def test_another_captures_cfg_is_refused(tmp_path, iwr1443):
    points = [(cell, 1, 1000, 0, round(cell * 0.06 * 512), 0) for cell in range(10, 30)]
    with pytest.raises(InputError, match=r"6\.00 cm, not the 4\.09 cm"):
        read("uart", write(tmp_path / "a.dat", packet(1, fixed_tlv(*points))), radar=iwr1443)


def test_real_captures_equal_their_expected_values(real_data):
    for name, expected in json.loads((real_data / "ti/uart/expected.json").read_text()).items():
        packets, damaged, junk = parse((real_data / "ti/uart" / name).read_bytes())
        assert (len(packets), damaged) == (expected["complete_frames"], expected["corrupt_frames"])
        assert (packets[0].frame, junk) == (
            expected["first_frame_number"],
            expected["bytes_before_first_magic"],
        )
        assert sum(p.point_count for p in packets) == expected["total_points"]
        if packets[0].is_metric:
            first = packet_points(packets[:1], None)[:, :4]
        else:
            sent, _ = fixed_points(packets[:1])
            first = np.column_stack([sent[field] for field in sent.dtype.names])
        assert first[: len(expected["first_frame_points"])].tolist() == expected["first_frame_points"]


def test_a_real_closing_target_has_negative_velocity(real_data):
    radar = Radar.load(real_data / "ti/cfg/xwr14xx_sdk21_2tx_capture_profile.cfg")
    recording, notes = read("uart", real_data / "ti/uart/xwr14xx_sdk21_points.dat", radar=radar)
    range_m, velocity = np.linalg.norm(recording.points[:, :3], axis=1), recording.points[:, 3]
    moving = (velocity != 0) & (range_m > 4.5) & (range_m < 6)
    assert np.polyfit(recording.point_frames[moving], range_m[moving], 1)[0] < 0
    assert np.median(velocity[moving]) < 0
    assert recording.frame_rate_hz == approx(11, abs=0.01) and "clock" in notes


@pytest.mark.parametrize("tlvs", [{1000: bytes(32), 1010: bytes(112)}, {777: bytes(16)}])
def test_points_that_cannot_be_read_never_count_as_none(tmp_path, iwr1443, tlvs):
    data = b"".join(packet(n, tlvs if n > 9 else {}, 0x03050004, 0xA6843) for n in range(12))
    with pytest.raises(InputError, match=f"TLV type {min(tlvs)}"):
        read("uart", write(tmp_path / "a.bin", data), radar=iwr1443)


def test_one_damaged_type_costs_only_its_frame(tmp_path, iwr1443):
    data = numbered(1) + packet(2, {777: bytes(40)}) + numbered(3)
    assert read("uart", write(tmp_path / "a.dat", data), radar=iwr1443)[0].point_counts.tolist() == [3, 0, 3]


def test_extended_velocity_is_not_folded_back(tmp_path):
    cfg = SDK_3_CFG.replace(" 61 ", " 77 ").replace(" 15 1\n", " 5000\n")
    points = fixed_tlv(*[(50, doppler_bin, 1000, 0, 1024, 0) for doppler_bin in (11, -11)])
    path = write(tmp_path / "a.dat", packet(1, points, platform=0xA1642))
    radar = read_cfg(cfg + "extendedMaxVelocity -1 1")
    assert read("uart", path, radar=radar)[0].points[:, 3] / radar.velocity_bin_mps == approx([11, -11])
    with pytest.raises(InputError, match="Doppler bins run from -11 to 11"):
        read("uart", path, radar=read_cfg(cfg))


def test_tracking_packets_become_metres_and_db():
    points = struct.pack("<5f", 0.01, 0.01, 0.00028, 0.00025, 0.04) + struct.pack(
        "<bbhHH", 10, -20, -2500, 8000, 2500
    )
    frames = [{1021: bytes(4)}, {1020: points, 1010: bytes(112), 1021: bytes(4)}]
    packets, damaged, _ = parse(
        b"".join(packet(n, tlvs, 0x03050004, 0xA6843) for n, tlvs in enumerate(frames))
    )
    assert ([p.point_count for p in packets], damaged) == ([0, 1], 0)
    assert packet_points(packets, None)[0] == approx([-0.395, 1.950, 0.200, -0.7, 20], abs=1e-3)


def test_iwrl6432_packets_hold_both_kinds_of_motion():
    points = struct.pack("<4f2H", 1e-3, 1e-4, 0.25, 1, 1, 1) + 2 * struct.pack(
        "<4h2B", 300, 1500, -200, 5000, 60, 9
    )
    packets = parse(packet(1, {301: points, 306: bytes(24)}, 0x05030002, 0xA6432))[0]
    assert packet_points(packets, None) == approx(np.tile([0.3, 1.5, -0.2, 0.5, 15], (2, 1)))


@pytest.mark.parametrize("kind", [1, 1020, 301])
@given(
    st.lists(
        st.tuples(*(st.floats(*span) for span in [(-2, 2), (1, 4), (-1, 1), (-4, 4), (7, 30)])), max_size=4
    )
)
def test_written_points_are_read_back(iwr1443, kind, rows):
    points = np.array(rows, np.float32).reshape(-1, 5)
    packets = parse(packet(1, metric_tlvs(iwr1443, points, kind), 0x03050004, 0xA6843))[0]
    assert len(packets) == 1 and packet_points(packets, None) == approx(points, abs=0.13)
    assert packet_points(packets, None)[:, :4] == approx(points[:, :4], abs=0.03)
