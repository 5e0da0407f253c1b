import struct
import tracemalloc

import numpy as np
import pytest
from pytest import approx

from simradar import InputError, import_recordings, load_recording, render_points
from simradar.data.readers import dca1000
from simradar.ti.cfg_reader import read_cfg
from tests.data.outside_files import SDK_3_CFG, read, write

PAYLOAD = 1456


@pytest.fixture(scope="module")
def adc(iwr1443):
    signal = render_points(iwr1443, [[0.5, 2, 0]], [[0, -1.3, 0]], [1])
    noise = np.random.default_rng(0).normal(0, 20, (2, *signal.shape, 2))
    return (np.stack([signal.real, signal.imag], axis=-1) + noise).astype(np.int16)


def four_lanes(adc):
    return np.einsum("fltrsp->fltspr", adc).tobytes()


def two_lanes(adc):
    even, odd = adc[..., ::2, :], adc[..., 1::2, :]
    return np.stack([even[..., 0], odd[..., 0], even[..., 1], odd[..., 1]], axis=-1).tobytes()


def in_packets(data):
    chunks = [(start, data[start : start + PAYLOAD]) for start in range(0, len(data), PAYLOAD)]
    return [struct.pack("<IIQ", n, len(c), start)[:14] + c for n, (start, c) in enumerate(chunks, 1)]


def four_lanes_paired(adc):
    return np.einsum("fltrsp->fltsrp", adc).tobytes()


def captured(radar, ranges_m, leakage=0.0):
    """One frame of still reflectors 30 degrees to the right, with leakage in the second range bin."""
    signal = render_points(
        radar, np.outer(ranges_m, [0.5, 0.75**0.5, 0]), np.zeros((len(ranges_m), 3)), np.power(ranges_m, 4)
    )
    signal = 1000 * signal / abs(signal).max()
    signal += leakage * np.exp(2j * np.pi * 1.5 * np.arange(radar.chirp.samples) / radar.chirp.samples)
    noise = np.random.default_rng(0).normal(0, 20, (1, *signal.shape, 2))
    return (np.stack([signal.real, signal.imag], axis=-1) + noise).astype(np.int16)


@pytest.mark.parametrize("q_first", [False, True])
@pytest.mark.parametrize(
    ("layout", "lanes"),
    [(four_lanes, None), (four_lanes_paired, None), (two_lanes, 2), (np.ndarray.tobytes, 2)],
)
def test_a_target_lands_where_it_was_in_every_word_order(tmp_path, iwr1443, adc, layout, lanes, q_first):
    path = write(tmp_path / "a.bin", layout(adc[..., ::-1] if q_first else adc))
    recording, notes = read("dca1000", path, radar=iwr1443, lanes=lanes, raw=True)
    assert np.array_equal(recording.adc, adc) and f"{'IQ'[q_first]} comes first" in notes
    assert recording.points[recording.points[:, 4].argmax(), :4] == approx([0.5, 2, 0, -1.23], abs=0.07)


@pytest.mark.parametrize("q_first", [0, 1])
def test_leakage_outweighs_a_far_wall_and_the_cfg(tmp_path, q_first):
    radar = read_cfg(f"{SDK_3_CFG}adcbufCfg -1 0 {1 - q_first} 1 1")
    adc = captured(radar, [4.3], leakage=200)
    path = write(tmp_path / "a.bin", two_lanes(adc[..., ::-1] if q_first else adc))
    recording, notes = read("dca1000", path, radar=radar, raw=True)
    assert np.array_equal(recording.adc, adc) and "against adcbufCfg" in notes


def test_without_leakage_the_cfg_or_the_user_decides(tmp_path):
    radar = read_cfg(SDK_3_CFG)
    adc = captured(radar, [2.2])
    path = write(tmp_path / "a.bin", two_lanes(adc[..., ::-1]))
    for given in ({"radar": read_cfg(f"{SDK_3_CFG}adcbufCfg -1 0 1 1 1")}, {"radar": radar, "q_first": True}):
        assert np.array_equal(read("dca1000", path, raw=True, **given)[0].adc, adc)
    with pytest.raises(InputError, match=r"--i-first .* --q-first"):
        read("dca1000", path, radar=radar)
    noise = write(
        tmp_path / "b.bin", np.random.default_rng(0).integers(-99, 99, adc.shape, np.int16).tobytes()
    )
    with pytest.raises(InputError, match="--word-order"):
        read("dca1000", noise, radar=radar)
    assert read("dca1000", noise, radar=radar, word_order="iqiq", i_first=True)[0].frames == 1


@pytest.mark.parametrize(
    ("signs", "x", "z"),
    [  # each channel's place in half wavelengths, as TI's tracking firmware is told it
        ((1, -1, 1, -1), "-1 -1 0 0 -3 -3 -2 -2 -1 -1 0 0", "-1 0 -1 0 -3 -2 -3 -2 -3 -2 -3 -2"),
        ((1, -1, -1, 1), "0 0 -1 -1 -2 -2 -3 -3 -2 -2 -3 -3", "0 -1 -1 0 0 -1 -1 0 -2 -3 -3 -2"),
    ],
)
def test_aop_and_ods_boards_have_their_own_antennas(tmp_path, signs, x, z):
    weights = " ".join(f"{sign} 0" for sign in signs * 3)
    radar = read_cfg(f"{SDK_3_CFG}adcbufCfg -1 0 0 1 1\ncompRangeBiasAndRxChanPhase 0 {weights}")
    x, z = (np.array(text.split(), float).reshape(3, 4, 1) for text in (x, z))
    phase = 2 * np.pi * 26 * np.arange(64) / 64 - np.pi * (0.5 * x + 0.25 * z)
    signal = np.broadcast_to(1000 * np.reshape(signs, (4, 1)) * np.exp(1j * phase), (1, 16, 3, 4, 64))
    adc = np.stack([signal.real, signal.imag], axis=-1) + np.random.default_rng(0).normal(
        0, 9, (*signal.shape, 2)
    )
    points = read("dca1000", write(tmp_path / "a.bin", two_lanes(adc.astype(np.int16))), radar=radar)[
        0
    ].points
    x_m, _, z_m = points[points[:, 4].argmax(), :3] / (26 * radar.range_bin_m)
    assert (x_m, z_m) == approx((0.5, 0.25), abs=1 / 32)  # one step of the beam scan


def test_packets_are_reordered_and_lost_ones_zeroed(tmp_path, iwr1443, adc):
    data = bytearray(four_lanes(adc))
    packets = in_packets(data)
    packets[0], packets[3] = packets[3], packets[0]
    packets[10] = packets[9]
    data[10 * PAYLOAD : 11 * PAYLOAD] = bytes(PAYLOAD)
    recording, notes = read("dca1000", write(tmp_path / "a.bin", b"".join(packets)), radar=iwr1443, raw=True)
    assert four_lanes(recording.adc) == data and "1,456 bytes" in notes


@pytest.mark.parametrize("wrap", [bytes, lambda data: b"".join(in_packets(data))])
def test_spare_bytes_are_dropped_but_another_radars_frames_are_refused(tmp_path, wrap):
    radar = read_cfg(SDK_3_CFG)
    data = two_lanes(captured(radar, [2], leakage=200)) * 3
    path = write(tmp_path / "a.bin", wrap(data + bytes(1000)))
    recording, notes = read("dca1000", path, radar=radar)
    assert recording.frames == 3 and "1,000 spare bytes" in notes
    for other in ({"chirp": {"samples": 60}}, {"chirp": {"samples": 50}}):
        with pytest.raises(InputError, match="Check --radar"):
            read("dca1000", path, radar=radar.changed(**other))
    path, fewer_loops = write(tmp_path / "b.bin", wrap(data)), radar.changed(frame={"loops": 10})
    with pytest.raises(InputError, match=r"multiple of 30,720 bytes.*--whole-frames"):
        read("dca1000", path, radar=fewer_loops)
    assert read("dca1000", path, radar=fewer_loops, whole_frames=True)[0].frames == 4


def test_memory_does_not_grow_with_the_capture(tmp_path, iwr1443, adc, monkeypatch):
    monkeypatch.setattr(dca1000, "PIECE_BYTES", 1)
    peaks = []
    for repeats in (2, 20):
        path = write(tmp_path / f"{repeats}.bin", four_lanes(adc) * repeats)
        tracemalloc.start()
        import_recordings("dca1000", path, tmp_path / "out", radar=iwr1443, raw=True)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0]


def test_the_real_capture_peaks_at_its_target(real_data):
    radar = read_cfg(
        "channelCfg 15 7 0\nprofileCfg 0 77 100 6 60 0 0 29.982 0 256 10000 0 0 30\n"
        "chirpCfg 0 0 0 0 0 0 0 7\nframeCfg 0 0 6 0 40 1 0"
    )
    recording, notes = read("dca1000", real_data / "adc/awr2243_4lane/adc_data_1.bin", radar=radar, raw=True)
    power = (abs(np.fft.fft(recording.adc @ [1, 1j] * np.hanning(256))) ** 2).mean(axis=(0, 1, 2, 3))
    # The search leaves out only the leakage, which peaks in bin 2 and spreads over the window's 2 bins.
    assert (recording.frames, 5 + power[5:].argmax()) == (100, 15) and "I comes first" in notes
    assert 10 * np.log10(power[15] / power[-15]) > 35


def test_one_import_reads_every_capture_in_one_order(tmp_path):
    radar = read_cfg(f"{SDK_3_CFG}adcbufCfg -1 0 0 1 1")
    clear, unclear = captured(radar, [2.2], leakage=200), captured(radar, [2.2])
    for name, adc in (("a", unclear), ("b", clear)):
        write(tmp_path / "in" / f"{name}.bin", two_lanes(adc[..., ::-1]))
    first, _ = import_recordings(
        "dca1000", tmp_path / "in", tmp_path / "out", radar=radar, raw=True
    ).recordings
    assert np.array_equal(load_recording(first, adc=True).adc, unclear)
    write(tmp_path / "in" / "c.bin", two_lanes(clear))
    with pytest.raises(InputError, match="differ in their order"):
        import_recordings("dca1000", tmp_path / "in", tmp_path / "out", radar=radar)


def test_a_radars_spectrogram_table_sets_up_the_import(tmp_path, iwr1443, adc):
    def spectrogram(**table):
        radar = iwr1443.changed(spectrogram=table)
        options = {"radar": radar, "spectrogram": True, "i_first": True, "word_order": "iiqq"}
        return read("dca1000", write(tmp_path / "a.bin", four_lanes(adc)), **options)[0]

    for found in (spectrogram(range_m=(1, 3)), spectrogram(range_m=(1, 3), joined_chirps=16, joined_bins=64)):
        assert found.scale == "db"
        assert found.velocity_mps[found.spectrogram[1].argmax()] == approx(-1.3, abs=0.3)
    assert spectrogram(range_m=(4, 8)).spectrogram.max() < spectrogram().spectrogram.max() - 20
