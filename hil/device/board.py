"""A live IWR1443BOOST with TI's out-of-box demo: connect, configure, read frames, and always stop it."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from hil.device.calibration import Calibration
from hil.device.console import Console, halt_cause
from hil.device.ports import COMMAND_BAUD, DATA_BAUD, find_ports, open_port, usb_serial_number
from hil.device.stream import Arrival, PacketStream
from hil.errors import RESET, BoardError
from simradar.errors import InputError
from simradar.radar import Radar
from simradar.ti.cfg_writer import write_cfg

SILENCE_S = 3.0
POLL_S = 0.1


def runnable_cfg(radar: Radar, sdk: str = "2.1") -> list[str]:
    """The commands for this firmware. Settings that would halt it, or give no usable points, are refused."""
    commands = write_cfg(radar, sdk)
    assert radar.board is not None
    problems = radar.problems(sdk)
    if "points" not in radar.board.outputs:
        problems.append("guiMonitor leaves the points off")
    if "azimuth_heat_map" in radar.board.outputs and sdk == "2.1":
        problems.append("the azimuth heat map spoils the points' angles; turn it off in guiMonitor")
    if problems:
        raise InputError(f"radar '{radar.name}' cannot run on SDK {sdk}: {'; '.join(problems)}.")
    return commands


class Board:
    """`with Board(device) as board: board.start(radar)`. Leaving the block stops the sensor."""

    radar: Radar

    def __init__(self, device: str | None = None, data_port: str | None = None) -> None:
        self.device, self.data_port = find_ports(device, data_port)
        self.calibration: Calibration | None = None
        self._stream: PacketStream | None = None
        self._started = False
        with ExitStack() as opened:
            self.console = Console(opened.enter_context(open_port(self.device, COMMAND_BAUD)))
            self._data = opened.enter_context(open_port(self.data_port, DATA_BAUD))
            self.firmware = self.console.synchronise()
            if re.search(r"WR(16|18|64|68)", self.firmware.platform):
                raise BoardError(
                    f"{self.device} is an {self.firmware.platform}, and hil drives only the xWR14xx. "
                    "Record with TI's Demo Visualizer, then use `simradar import uart`."
                )
            self._ports = opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._ports, suppress(BoardError):
            self.stop()  # closing the ports alone would leave it running

    @property
    def identity(self) -> str | None:
        """A lasting name for this board, under which its calibration is kept."""
        name = self.firmware.die or usb_serial_number(self.device)
        return f"emulator-{name or 0}" if self.firmware.emulated else name

    @property
    def stream(self) -> PacketStream:
        if self._stream is None:
            raise BoardError(f"{self.device}: the sensor is not running. Call start() first.")
        return self._stream

    def start(self, radar: str | Path | Radar = "iwr1443", *, calibrated: bool = True) -> Self:
        """Send the whole configuration, with this board's stored calibration if the radar has none."""
        self.radar = Radar.load(radar)
        has_own = self.radar.detection.channel_weights or self.radar.detection.range_bias_m
        self.calibration = Calibration.stored(self.identity) if calibrated and not has_own else None
        sent = self.calibration.applied_to(self.radar) if self.calibration else self.radar
        *commands, start = runnable_cfg(sent, self.firmware.sdk)
        self.stop()
        for command in commands:
            self.console.send(command)
        self._data.reset_input_buffer()  # what a sensor that was left running had sent
        self._stream, self._started = PacketStream(self._data), True
        try:
            self.console.send(start)
        except BoardError:
            self._started = False
            raise
        return self

    def stop(self) -> None:
        try:
            if self._started:
                self._started = False
                self.console.send("sensorStop")
        finally:
            if self._stream:
                self._stream.close()

    def cue(self, activity: str, subject: str = "") -> None:
        """Tell our emulator what the person has been asked to do. A real board is sent nothing."""
        if self.firmware.emulated:
            words = (
                word.encode("ascii", "replace").decode().replace("\n", " ") for word in (activity, subject)
            )
            self.console.send("% cue " + "|".join(word[:100] for word in words))

    def arrivals(self, stopped: Callable[[], bool] = lambda: False) -> Iterator[Arrival]:
        """Packets as they come, until `stopped()`. Silence raises an error that names its cause."""
        stream, patience_s = self.stream, max(SILENCE_S, 3 * self.radar.frame.period_s)
        deadline, bytes_before = time.monotonic() + patience_s, stream.bytes_read
        while not stopped():
            if arrival := stream.next(POLL_S):
                yield arrival
                deadline, bytes_before = time.monotonic() + patience_s, stream.bytes_read
            elif cause := halt_cause(self.console.unprompted()):
                self._started = False
                raise BoardError(f"{self.device}: {cause}")
            elif time.monotonic() > deadline:
                raise BoardError(f"{self.data_port}: {self._silence_cause(stream.bytes_read - bytes_before)}")

    def _silence_cause(self, new_bytes: int) -> str:
        if self.stream.counter.frames:
            return f"the packets have stopped. Check the USB cable and that the supply gives 2.5 A. {RESET}"
        if self.stream.parser.damaged:
            return "packets arrive, but their lengths do not add up. The firmware is not the out-of-box demo."
        if new_bytes:
            return (
                "bytes arrive, but no packets. The firmware is not the out-of-box demo, "
                f"or something between does not pass {DATA_BAUD} baud."
            )
        return "the sensor started, but nothing arrives. Check that this is its data port (--data-port)."
