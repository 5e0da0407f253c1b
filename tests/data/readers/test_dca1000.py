import struct
import tracemalloc

import numpy as np
import pytest
from pytest import approx

from simradar import InputError, import_recordings, render_points
from simradar.data.readers import dca1000
from simradar.ti.cfg_reader import read_cfg
from tests.data.outside_files import read, write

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


@pytest.mark.parametrize(("layout", "lanes"), [(four_lanes, None), (two_lanes, 2)])
def test_a_target_lands_where_it_was(tmp_path, iwr1443, adc, layout, lanes):
    path = write(tmp_path / "a.bin", layout(adc))
    recording, notes = read("dca1000", path, radar=iwr1443, lanes=lanes, raw=True)
    assert np.array_equal(recording.adc, adc) and not notes
    assert recording.points[recording.points[:, 4].argmax(), :4] == approx([0.5, 2, 0, -1.23], abs=0.07)


def test_swapped_i_and_q_are_noticed(tmp_path, iwr1443, adc):
    path = write(tmp_path / "a.bin", four_lanes(adc[..., ::-1]))
    assert "with --q-first" in read("dca1000", path, radar=iwr1443)[1]
    recording, notes = read("dca1000", path, radar=iwr1443, q_first=True, raw=True)
    assert np.array_equal(recording.adc, adc) and not notes


def test_packets_are_reordered_and_lost_ones_zeroed(tmp_path, iwr1443, adc):
    data = bytearray(four_lanes(adc))
    packets = in_packets(data)
    packets[0], packets[3] = packets[3], packets[0]
    packets[10] = packets[9]
    data[10 * PAYLOAD : 11 * PAYLOAD] = bytes(PAYLOAD)
    recording, notes = read("dca1000", write(tmp_path / "a.bin", b"".join(packets)), radar=iwr1443, raw=True)
    assert four_lanes(recording.adc) == data and "1,456 bytes" in notes


@pytest.mark.parametrize("wrap", [bytes, lambda data: b"".join(in_packets(data))])
def test_a_size_that_does_not_fit_says_what_was_expected(tmp_path, iwr1443, adc, wrap):
    with pytest.raises(InputError, match="multiple of 184,320 bytes"):
        read("dca1000", write(tmp_path / "a.bin", wrap(four_lanes(adc)[:-1000])), radar=iwr1443)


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
    spectrum = abs(np.fft.fft(recording.adc @ [1, 1j] * np.hanning(256))).mean(axis=(0, 1, 2, 3))
    assert (recording.frames, 10 + spectrum[10:20].argmax(), notes) == (100, 15, "")
    assert 20 * np.log10(spectrum[15] / spectrum[-15]) > 35
