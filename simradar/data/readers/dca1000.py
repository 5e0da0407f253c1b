"""Raw ADC captures from TI's DCA1000 (application report SWRA581B), through our own DSP."""

import heapq
import itertools
import math
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from simradar.data.cubes import CubeProcessor
from simradar.data.options import ImportOptions, Note
from simradar.data.recording import Recording
from simradar.errors import InputError
from simradar.radar import Radar
from simradar.ti.boards import bits

PACKET_HEADER = struct.Struct("<IIIH")  # sequence from 1, length, then the bytes before it in 48 bits
MAX_PAYLOAD_BYTES = 9000
REORDER_PACKETS = 4096
MAX_GAP_BYTES = 1 << 28
PIECE_BYTES = 1 << 22
MIRROR_RATIO = 4.0  # in power


def read(path: Path, options: ImportOptions, note: Note) -> Iterator[Recording]:
    radar = options.needed_radar("raw samples do not say how they were chirped")
    lanes = options.lanes or (2 if radar.board and radar.board.chip != "xWR14xx" else 4)
    loops, tx, rx, samples = radar.cube_shape
    parts = 2 if radar.chirp.complex_samples else 1
    if (lanes == 4 and rx > 4) or (lanes == 2 and parts == 2 and samples % 2):
        raise InputError(f"{lanes} lanes cannot carry {rx} receivers of {samples} samples. Check --lanes")
    shape = (loops * tx, samples, 4 if lanes == 4 else rx, 2 * parts)
    processor = CubeProcessor(radar, spectrogram=bool(options.spectrogram), raw=options.raw)
    with path.open("rb") as file:
        frames = _frames(file, shape, note)
        per_piece, done = max(1, PIECE_BYTES // math.prod(shape)), 0
        while piece := list(itertools.islice(frames, per_piece)):
            words = np.frombuffer(b"".join(piece), "<i2")
            if lanes == 2:
                adc = _two_lanes(words, radar, parts)
            else:
                adc = words.reshape(-1, loops, tx, samples, parts, 4).transpose(0, 1, 2, 5, 3, 4)
                if not done:
                    used = _lanes_in_use(adc, radar)
                adc = adc[:, :, :, used]
            adc = np.ascontiguousarray(adc[..., ::-1] if options.q_first else adc)
            if not done and parts == 2 and _looks_mirrored(adc):
                advice = "without" if options.q_first else "with"
                note(f"the range spectrum looks mirrored, as if I and Q were swapped. Try {advice} --q-first")
            yield processor.piece(adc)
            done += len(piece)


def _two_lanes(words: NDArray[np.int16], radar: Radar, parts: int) -> NDArray[np.int16]:
    """Each receiver's samples come as I[n], I[n+1], Q[n], Q[n+1]."""
    pairs = words.reshape(-1, 2, 2).swapaxes(1, 2) if parts == 2 else words
    return pairs.reshape(-1, *radar.cube_shape, parts)


def _lanes_in_use(adc: NDArray[np.int16], radar: Radar) -> list[int]:
    """Unused lanes are zero, and which lanes are used is a capture setting."""
    live = np.flatnonzero(adc.any(axis=(0, 1, 2, 4, 5))).tolist()
    if len(live) == radar.rx:
        return live
    return bits(radar.board.rx_mask) if radar.board else list(range(radar.rx))


def _looks_mirrored(adc: NDArray[np.int16]) -> bool:
    """Echoes weaken with range, so the nearest quarter of the spectrum should outweigh its mirror."""
    chirps = adc[0].reshape(-1, *adc.shape[-2:])[:256]
    samples = chirps.shape[1]
    spectrum = np.fft.fft((chirps[..., 0] + 1j * chirps[..., 1]) * np.blackman(samples))
    power = (np.abs(spectrum) ** 2).sum(axis=0)
    near = np.arange(3, samples // 4 + 1)
    return bool(power[-near].sum() > MIRROR_RATIO * power[near].sum())


def _frames(file: BinaryIO, shape: tuple[int, int, int, int], note: Note) -> Iterator[bytes]:
    frame_bytes, size = math.prod(shape), file.seek(0, 2)
    payload_bytes = _payload_bytes(file)
    file.seek(0)
    if not payload_bytes:
        if size % frame_bytes or not size:
            raise _misfit(size, shape)
        yield from iter(lambda: file.read(frame_bytes), b"")
        return
    pending, payload, total = bytearray(), b"", 0
    for payload in _payloads(file, note):
        pending += payload
        total += len(payload)
        while len(pending) >= frame_bytes:
            yield bytes(pending[:frame_bytes])
            del pending[:frame_bytes]
    # A capture that ran to its end closes with a short packet; one that was stopped or lost its end does not.
    if total < frame_bytes or (pending and len(payload) < payload_bytes):
        raise _misfit(total, shape)
    if pending:
        note(f"the last frame lacks {frame_bytes - len(pending):,} bytes, which are taken as zeros")
        yield bytes(pending).ljust(frame_bytes, b"\0")


def _misfit(size: int, shape: tuple[int, int, int, int]) -> InputError:
    frame_bytes = math.prod(shape)
    return InputError(
        f"its {size:,} bytes of samples are {size / frame_bytes:.2f} frames; expected a multiple of "
        f"{frame_bytes:,} bytes ({shape[0]} chirps x {shape[1]} samples x {shape[2]} channels x {shape[3]} "
        "bytes). Check --radar and --lanes, and join the parts of a capture that was split"
    )


def _header(file: BinaryIO) -> tuple[int, int, int] | None:
    """Sequence, length and offset, if the next bytes can be a packet header."""
    sequence, length, low, high = PACKET_HEADER.unpack(file.read(14).ljust(14, b"\0"))
    return (sequence, length, high << 32 | low) if sequence and 0 < length <= MAX_PAYLOAD_BYTES else None


def _payload_bytes(file: BinaryIO) -> int:
    """The length of a full packet, or 0 if the file has no packet headers, whatever its name."""
    file.seek(0)
    sequence, length, offset = _header(file) or (0, 0, 1)
    file.seek(PACKET_HEADER.size + length)
    return length if offset == (sequence - 1) * length and _header(file) else 0


def _payloads(file: BinaryIO, note: Note) -> Iterator[bytes]:
    """The stream in order, with zeros for lost packets."""
    position = lost = 0
    for offset, payload in _reordered(file):
        if offset - position > MAX_GAP_BYTES:
            raise InputError(
                f"{offset - position:,} bytes are missing after byte {position:,}. Capture it again"
            )
        if offset >= position:  # else a repeat, or too late
            for start in range(position, offset, PIECE_BYTES):
                yield bytes(min(PIECE_BYTES, offset - start))
            yield payload
            lost, position = lost + offset - position, offset + len(payload)
    if lost:
        note(f"lost packets: {lost:,} bytes ({lost / position:.2%}) are taken as zeros")


def _reordered(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    waiting: list[tuple[int, bytes]] = []
    while header := _header(file):
        _, length, offset = header
        heapq.heappush(waiting, (offset, file.read(length).ljust(length, b"\0")))
        if len(waiting) > REORDER_PACKETS:
            yield heapq.heappop(waiting)
    if file.read(1):
        raise InputError(f"a packet header near byte {file.tell():,} is damaged. Cut the file there")
    yield from sorted(waiting)
