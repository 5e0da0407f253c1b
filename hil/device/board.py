"""A live TI board: connect, configure, read frames, and always stop it."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from hil.device.calibration import Calibration
from hil.device.console import Console, halt_cause
from hil.device.ports import COMMAND_BAUD, DATA_BAUD, find_ports, open_port
from hil.device.radar_choice import firmware_for, possible_boards, radar_on, runnable_cfg
from hil.device.stream import Arrival, PacketStream
from hil.errors import RESET, BoardError
from simradar.errors import InputError
from simradar.radar import Radar
from simradar.radar.parts import Mount

SILENCE_S = 3.0
POLL_S = 0.1


class Board:
    """`with Board(device) as board: board.start(radar)`. Leaving the block stops the sensor.

    `board`, such as `IWR6843ISK`, says which board it is, where its firmware cannot.
    """

    radar: Radar

    def __init__(
        self, device: str | None = None, data_port: str | None = None, board: str | None = None
    ) -> None:
        self.device, self.data_port = find_ports(device, data_port)
        self.calibration: Calibration | None = None
        self._stream: PacketStream | None = None
        self._started = False
        with ExitStack() as opened:
            self.console = Console(opened.enter_context(open_port(self.device, COMMAND_BAUD)))
            self._data = opened.enter_context(open_port(self.data_port, DATA_BAUD))
            self.firmware = self.console.synchronise()
            try:
                self.boards = possible_boards(self.firmware, board)
            except InputError as error:
                raise BoardError(f"{self.device}: {error}") from None
            self._ports = opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._ports, suppress(BoardError):
            self.stop()  # closing the ports alone would leave it running

    @property
    def identity(self) -> str | None:
        """The name under which its calibration is kept. SDK 1 gives none: probes share serial numbers."""
        return f"{'emulator-' * self.firmware.emulated}{self.firmware.die}" if self.firmware.die else None

    @property
    def stream(self) -> PacketStream:
        if self._stream is None:
            raise BoardError(f"{self.device}: the sensor is not running. Call start() first.")
        return self._stream

    def radar_for(
        self, source: str | Path | Radar | None = None, say: Callable[[str], None] = lambda _: None
    ) -> Radar:
        """That radar, if this board and its firmware can run it. By default, their preset."""
        radar = radar_on(self.boards, self.firmware, source)
        self.commands_for(radar)
        if source is None:
            say(
                f"{self.device}: an {self.boards[0].name} ({self.firmware}), so it runs radar '{radar.name}'."
            )
        return radar

    def commands_for(self, radar: Radar) -> list[str]:
        return runnable_cfg(radar, firmware_for(radar, self.firmware))

    def installed(self, radar: Radar, height_m: float | None = None, tilt_deg: float | None = None) -> Radar:
        """With the mount given here or by the radar's own file; else the emulator's, or none."""
        if self.firmware.mount and radar.mount in (None, Mount()):
            return radar.changed(mount=self.firmware.mount).mounted(height_m, tilt_deg)
        return radar.as_installed(height_m, tilt_deg)

    def start(
        self,
        radar: str | Path | Radar | None = None,
        *,
        height_m: float | None = None,
        tilt_deg: float | None = None,
        calibrated: bool = True,
    ) -> Self:
        """Send the whole configuration, with this board's stored calibration if the radar has none."""
        self.radar = self.installed(self.radar_for(radar), height_m, tilt_deg)
        has_own = self.radar.detection.channel_weights or self.radar.detection.range_bias_m
        self.calibration = Calibration.stored(self.identity) if calibrated and not has_own else None
        sent = self.calibration.applied_to(self.radar) if self.calibration else self.radar
        *commands, start = self.commands_for(sent)
        self.stop()
        for command in commands:
            self.console.send(command)
        assert sent.board is not None
        if baud := sent.board.arguments_of("configDataPort").get("baud"):
            self._set_baud(int(baud))
        self._data.reset_input_buffer()  # what a sensor that was left running had sent
        self._stream, self._started = PacketStream(self._data), True
        try:
            self.console.send(start)
        except BoardError:
            self._started = False
            raise
        return self

    def _set_baud(self, baud: int) -> None:
        try:
            self._data.baudrate = baud
        except OSError, ValueError:
            raise BoardError(
                f"{self.data_port} cannot run at {baud} baud. Leave out configDataPort."
            ) from None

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
        if not self.firmware.can_show(activity) and not activity.startswith("reflector "):
            raise InputError(f"the emulator cannot act '{activity}'. Choose another, or use a board.")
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
            return "packets arrive, but their lengths do not add up. The firmware is another one."
        if new_bytes:
            return (
                "bytes arrive, but no packets. The firmware is another one, "
                f"or something between does not pass {self._data.baudrate} baud."
            )
        return (
            f"the sensor started, but nothing arrives, as happens when it needs a reset. {RESET} "
            "If that does not help, check that this is its data port (--data-port)."
        )
