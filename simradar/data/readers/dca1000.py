"""Raw ADC captures from TI's DCA1000 (application report SWRA581B), through our own DSP."""

import heapq
import itertools
import math
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from simradar.data.cubes import CubeProcessor
from simradar.data.options import ImportOptions, Note
from simradar.data.recording import Recording
from simradar.errors import InputError
from simradar.radar import Radar
from simradar.ti import words
from simradar.ti.boards import bits, board_of
from simradar.ti.limits import unmodelled

PACKET_HEADER = struct.Struct("<IIIH")  # sequence from 1, length, then the bytes before it in 48 bits
MAX_PAYLOAD_BYTES = 9000
REORDER_PACKETS = 4096
MAX_GAP_BYTES = 1 << 28
PIECE_BYTES = 1 << 22
SURVEY_FRAMES = 3
ROUND_BYTES = 256  # whole frames of almost any radar fill a multiple of this; a cut capture seldom does


def read(path: Path, options: ImportOptions, note: Note) -> Iterator[Recording]:
    capture = Capture(path, options)
    radar, used = capture.radar, None
    options = settled([path], options, note)
    frames = capture.frames(note)
    processor = CubeProcessor(radar, spectrogram=bool(options.spectrogram), raw=options.raw)
    while piece := list(itertools.islice(frames, max(1, PIECE_BYTES // capture.frame_bytes))):
        adc = capture.decoded(piece, options.word_order or "iiqq")
        if capture.lanes == 4:
            used = used or _lanes_in_use(adc, radar)
            adc = adc[:, :, :, used]
        adc = np.ascontiguousarray(adc[..., ::-1] if options.q_first else adc)
        if radar.board and -1 in (signs := board_of(radar.board).rx_signs):
            adc = np.maximum(adc, -32767) * np.array(signs, np.int16)[bits(radar.board.rx_mask), None, None]
        yield processor.piece(adc)
    if left_out := unmodelled(radar):
        note(f"the points are those of our own processing, which leaves out {', '.join(left_out)}")


def settled(paths: Iterable[Path], options: ImportOptions, note: Note) -> ImportOptions:
    """The options with the one word order that these captures show, where the user has not given it."""
    radar = options.needed_radar("raw samples do not say how they were chirped")
    if options.i_first and options.q_first:
        raise InputError("--i-first and --q-first contradict each other. Give one of them")
    has_swap = options.i_first or options.q_first
    if not radar.chirp.complex_samples:
        if has_swap or options.word_order:
            raise InputError(
                f"'{radar.name}' has real samples, so they have no order of I and Q. Leave it out"
            )
        return options
    if has_swap and options.word_order:
        return options
    spectra = _spectra(paths, options)
    order, found = options.word_order or _agreed(map(words.order_shown, spectra), "word order"), []
    if order is None:
        raise InputError(
            "its samples show no clear echo in either word order. Check --radar and --lanes, or give "
            "--word-order: iiqq from mmWave Studio, iqiq from the DCA1000's command line"
        )
    if not options.word_order:
        found.append(f"the word order is {order}, which gives the cleaner echoes")
    q_first = options.q_first
    if not has_swap:
        q_first, evidence = _q_first([by_order[order] for by_order in spectra], radar)
        found.append(f"{'Q' if q_first else 'I'} comes first, {evidence}")
    note(f"{'; '.join(found)}. --word-order, --i-first and --q-first override this")
    return options.model_copy(update={"word_order": order, "q_first": q_first, "i_first": not q_first})


def _spectra(paths: Iterable[Path], options: ImportOptions) -> list[dict[words.Order, words.Spectrum]]:
    """Of each capture's first frames. A capture that cannot be read has no say, unless none can."""
    spectra, errors = [], []
    for path in paths:
        try:
            capture = Capture(path, options)
            start = list(itertools.islice(capture.frames(lambda _: None), SURVEY_FRAMES))
            spectra.append({o: words.range_spectrum(capture.decoded(start, o)) for o in words.ORDERS})
        except InputError as error:
            errors.append(error)
    if not spectra:
        raise errors[0]
    return spectra


def _agreed[Verdict](verdicts: Iterable[Verdict | None], about: str) -> Verdict | None:
    clear = set(verdicts) - {None}
    if len(clear) > 1:
        raise InputError(f"these captures differ in their {about}. Import each kind by itself")
    return next(iter(clear), None)


def _q_first(spectra: list[words.Spectrum], radar: Radar) -> tuple[bool, str]:
    """By the best evidence that there is, and what that was."""
    stated = radar.board and radar.board.arguments_of("adcbufCfg").get("q_first")
    if (shown := _agreed(map(words.q_first_by_leakage, spectra), "order of I and Q")) is not None:
        is_disputed = stated is not None and bool(stated) != shown
        return shown, "as the leakage at short range shows" + ", against adcbufCfg's SampleSwap" * is_disputed
    if stated is not None:
        return bool(stated), "as adcbufCfg's SampleSwap says"
    if (shown := _agreed(map(words.q_first_by_echoes, spectra), "order of I and Q")) is not None:
        return shown, "or else every echo would lie in the farthest third of the range"
    raise InputError(
        "neither leakage nor an adcbufCfg line shows whether I or Q comes first. "
        "Give --i-first (usual from mmWave Studio) or --q-first (always from SDK 3's demo)"
    )


def _lanes_in_use(adc: NDArray[np.int16], radar: Radar) -> list[int]:
    """Unused lanes are zero, and which lanes are used is a capture setting."""
    live = np.flatnonzero(adc.any(axis=(0, 1, 2, 4, 5))).tolist()
    if len(live) == radar.rx:
        return live
    return bits(radar.board.rx_mask) if radar.board else list(range(radar.rx))


class Capture:
    """One file, cut into the frames of the user's radar."""

    def __init__(self, path: Path, options: ImportOptions) -> None:
        self.path, self.drops_spare = path, options.whole_frames
        self.radar = radar = options.needed_radar("raw samples do not say how they were chirped")
        self.lanes = lanes = options.lanes or (board_of(radar.board).chip.lanes if radar.board else 4)
        loops, tx, rx, samples = radar.cube_shape
        parts = 2 if radar.chirp.complex_samples else 1
        if (lanes == 4 and rx > 4) or (lanes == 2 and parts == 2 and samples % 2):
            raise InputError(f"{lanes} lanes cannot carry {rx} receivers of {samples} samples. Check --lanes")
        self.shape = (loops * tx, samples, 4 if lanes == 4 else rx, 2 * parts)
        self.frame_bytes = math.prod(self.shape)

    def decoded(self, frames: list[bytes], order: words.Order) -> NDArray[np.int16]:
        return words.decode(np.frombuffer(b"".join(frames), "<i2"), self.radar, self.lanes, order)

    def frames(self, note: Note) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            size, payload_bytes = file.seek(0, 2), _payload_bytes(file)
            file.seek(0)
            if payload_bytes:
                yield from self._frames_of_packets(file, payload_bytes, note)
                return
            self._check_size(size, file.read(self.frame_bytes), note)
            file.seek(0)
            for _ in range(size // self.frame_bytes):
                yield file.read(self.frame_bytes)

    def _frames_of_packets(self, file: BinaryIO, payload_bytes: int, note: Note) -> Iterator[bytes]:
        pending, payload, frame, total = bytearray(), b"", b"", 0
        for payload in _payloads(file, note):
            pending += payload
            total += len(payload)
            while len(pending) >= self.frame_bytes:
                yield (frame := bytes(pending[: self.frame_bytes]))
                del pending[: self.frame_bytes]
        # A capture that ran to its end closes with a short packet; one that was stopped does not.
        self._check_size(total, frame, note, is_cut=len(payload) == payload_bytes)

    def _check_size(self, size: int, frame: bytes, note: Note, is_cut: bool = False) -> None:
        """Spare bytes are an unfinished frame, unless they show that the frames are another radar's."""
        whole, spare = divmod(size, self.frame_bytes)
        if whole and not spare:
            return
        chirps, samples, channels, width = self.shape
        is_cut |= bool(size % ROUND_BYTES and spare % (self.frame_bytes // chirps))
        if whole and (
            self.drops_spare or (is_cut and words.repeats_each_loop(self.decoded([frame], "iiqq")[0]))
        ):
            note(f"kept {whole} whole frames, and left out {spare:,} spare bytes after them")
            return
        way_out = ". If it was only stopped midway, give --whole-frames" if whole else ""
        raise InputError(
            f"its {size:,} bytes of samples are {size / self.frame_bytes:.2f} frames; expected a multiple of "
            f"{self.frame_bytes:,} bytes ({chirps} chirps x {samples} samples x {channels} channels x "
            f"{width} bytes). Check --radar and --lanes, and join the parts of a split capture{way_out}"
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
