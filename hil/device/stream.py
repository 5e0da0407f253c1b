"""The data port, read on its own thread so that slow work never loses a frame."""

import queue
import threading
import time
from typing import NamedTuple

import serial

from hil.errors import FLASH, BoardError
from simradar.ti.packets import FrameCounter, Packet, PacketParser

FRESH_S = 1.0
UNREAD_PACKETS = 3  # one may be a damaged byte


class Arrival(NamedTuple):
    packet: Packet
    place: int  # its frame since the start, counting lost ones
    time_s: float  # `time.perf_counter` when its last byte was read


class PacketStream:
    def __init__(self, port: serial.Serial) -> None:
        self.port = port
        self.parser = PacketParser()
        self.counter = FrameCounter()
        self.bytes_read = 0
        self._opened_s, self._is_read = time.perf_counter(), False
        self._arrivals: queue.SimpleQueue[Arrival | BoardError] = queue.SimpleQueue()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._read, name="hil data port", daemon=True)
        self._thread.start()

    def next(self, timeout_s: float) -> Arrival | None:
        """Packets that came before a failure of the port are all handed out before it is raised."""
        try:
            arrival = self._arrivals.get(timeout=timeout_s)
        except queue.Empty:
            return None
        if isinstance(arrival, BoardError):
            self._arrivals.put(arrival)
            raise arrival
        self._is_read = True
        return arrival

    @property
    def backlog(self) -> int:
        return self._arrivals.qsize()

    def skip_backlog(self) -> None:
        """Drop what has been waiting, unless the stream has only just begun and nothing has been read."""
        if not self._is_read and time.perf_counter() - self._opened_s < FRESH_S:
            return
        for _ in range(self.backlog):
            self.next(0)

    def close(self) -> None:
        self._stop.set()
        self._thread.join(timeout=2)

    def _read(self) -> None:
        last_byte_s = 0.0
        try:
            while not self._stop.is_set():
                if chunk := self.port.read(self.port.in_waiting or 1):
                    last_byte_s = time.perf_counter()
                    self.bytes_read += len(chunk)
                for packet in self.parser.feed(chunk, idle=not chunk):
                    self._arrivals.put(Arrival(packet, self.counter.place(packet.frame), last_byte_s))
                if self.parser.unread.total() >= UNREAD_PACKETS and (reason := self.parser.unreadable()):
                    self._arrivals.put(BoardError(f"{self.port.name}: {reason}. {FLASH}"))
                    return
        except OSError as error:
            self._arrivals.put(
                BoardError(f"{self.port.name}: the board was unplugged, or lost its power ({error}).")
            )
