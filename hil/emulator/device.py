"""The emulated board itself: two pseudo-terminals and a thread that keeps time."""

import os
import select
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Self

import numpy as np

from hil.device.radar_choice import runnable_cfg
from hil.emulator.faults import Faults
from hil.emulator.firmware import NEWLINE, firmware_playing
from hil.emulator.scenes import Frame, Scene, Simulated, measurement_line
from simradar.errors import InputError
from simradar.radar import Radar
from simradar.radar.parts import Mount
from simradar.ti.boards import XWR14XX, XWR68XX, board_of
from simradar.ti.firmwares import processing_s
from simradar.ti.limits import points_that_fit
from simradar.ti.packet_writer import write_packet
from simradar.ti.packets import CLOCK_HZ, UART_S_PER_BYTE

POLL_S = 0.02
READER_PATIENCE_S = 1.0


class Terminal:
    """The board's end of one port. As on a serial line, bytes that nobody reads are lost."""

    def __init__(self, link: Path) -> None:
        import tty  # POSIX only

        self.fd, self._host_end = os.openpty()
        tty.setraw(self._host_end)
        os.set_blocking(self.fd, False)
        link.symlink_to(os.ttyname(self._host_end))
        self._has_reader = True

    def write(self, data: bytes) -> None:
        while data and select.select([], [self.fd], [], READER_PATIENCE_S * self._has_reader)[1]:
            with suppress(BlockingIOError):
                data = data[os.write(self.fd, data) :]
        self._has_reader = not data

    def close(self) -> None:
        os.close(self.fd)
        os.close(self._host_end)


class Emulator:
    """`with Emulator() as emulator:` gives `emulator.device` and `emulator.data_port`.

    It is the board that `radar` is for, with that firmware, and by default at its mount.
    At a `speed` above 1 it runs that much faster than real time, and says so in its version.
    """

    def __init__(
        self,
        scene: Scene | None = None,
        *,
        radar: str | Path | Radar = "iwr1443",
        sdk: str | None = None,
        faults: Faults | None = None,
        mount: Mount | None = None,
        speed: float = 1.0,
        seed: int = 0,
    ) -> None:
        if os.name != "posix":
            raise InputError("the emulator needs pseudo-terminals. On Windows, run it under WSL.")
        radar = Radar.load(radar)
        if radar.board is None or radar.board.firmware:
            runnable_cfg(radar)  # says why no board runs it
        assert radar.board is not None
        self.scene, self.faults, self.mount = (
            scene or Simulated(),
            faults or Faults(),
            mount or radar.assumed_mount,
        )
        about = {
            "speed": speed,
            "board": board_of(radar.board).name,
            "mount": self.mount.model_dump(),
            "activities": getattr(self.scene, "activities", None),
        }
        self.speed, self.demo = speed, firmware_playing(radar, sdk, about, self.faults.weak_supply)
        if isinstance(self.scene, Simulated):  # load the kernels before anyone waits for a frame
            next(self.scene.frames(radar.changed(mount=self.mount.model_dump()), None))
        self.frame = 0
        self.cut_frames = 0
        self.error: Exception | None = None  # what ended the thread, if anything did
        self._rng = np.random.default_rng(seed)
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name="hil emulator", daemon=True)

    def __enter__(self) -> Self:
        self._folder = tempfile.TemporaryDirectory(prefix="simradar-")
        # Named as udev names the ports of a CP2105 or an XDS110, so that one can be found from the other.
        endings = ("if00-port0", "if01-port0") if self.demo.board.chip is XWR68XX else ("if00", "if03")
        self.device, self.data_port = (f"{self._folder.name}/emulator-{ending}" for ending in endings)
        self._console, self._data = Terminal(Path(self.device)), Terminal(Path(self.data_port))
        self._print(self.demo.banner)
        self.demo.receive("\xf8\x00" * bool(self.faults.stray_share))
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()
        if self.error:
            raise self.error

    def wait(self) -> None:
        """Until it is unplugged."""
        self._thread.join()

    def _run(self) -> None:
        try:
            self._serve()
        except Exception as error:
            self.error = error
        finally:
            self._console.close()
            self._data.close()
            self._folder.cleanup()

    def _serve(self) -> None:
        demo, starts, shown = self.demo, 0, None
        due_s = held_until_s = 0.0
        frames: Iterator[Frame] = iter(())
        while not self._stop.is_set():
            wait_s = max(due_s, held_until_s) - time.monotonic() if demo.running else POLL_S
            if select.select([self._console.fd], [], [], min(max(0, wait_s), POLL_S))[0]:
                self._print(demo.receive(os.read(self._console.fd, 4096).decode("latin-1")))
                continue
            if not demo.running or demo.radar is None or wait_s > POLL_S:
                continue
            if shown != (shown := (demo.starts, demo.cue)):
                frames = self.scene.frames(demo.radar.changed(mount=self.mount.model_dump()), demo.cue)
                starts, self.frame = demo.starts, self.frame * (starts == demo.starts)
                frame, due_s = next(frames), time.monotonic()
            else:
                frame = next(frames)
            if self.frame == self.faults.unplug_after:
                return
            self._send(demo.radar, frame)
            due_s += demo.radar.frame.period_s / self.speed
            if self._rng.random() < self.faults.stall_share:
                held_until_s = time.monotonic() + self.faults.stall_s / self.speed

    def _send(self, radar: Radar, frame: Frame) -> None:
        rng, faults, number = self._rng, self.faults, self.frame + 1
        clock = round(number * radar.frame.period_s * CLOCK_HZ)
        points = frame.points[: radar.detection.max_points]
        packet = write_packet(radar, self.demo.firmware, points, number, clock, rng)
        if self._overruns(radar, len(points), len(packet)) or self.frame == faults.exception_after:
            self._print(self.demo.halt(self.demo.overrun) + NEWLINE)
            return
        if rng.random() < faults.cut_share:
            packet, self.cut_frames = packet[: rng.integers(1, len(packet))], self.cut_frames + 1
        elif rng.random() < faults.stray_share:
            packet += rng.bytes(int(rng.integers(1, 200)))
        self._data.write(packet)
        self.frame = number
        asked = self.demo.arguments("measureRangeBiasAndRxChanPhase")
        if asked["on"] and frame.adc is not None:
            self._print(measurement_line(radar, frame.adc, asked["distance_m"], asked["window_m"]) + NEWLINE)
        if number == self.demo.arguments("frameCfg")["frames"]:
            self.demo.running = False

    def _overruns(self, radar: Radar, points: int, packet_bytes: int) -> bool:
        if self.demo.board.chip is XWR14XX:
            busy_s = radar.chirping_s + processing_s(radar, points) + packet_bytes * UART_S_PER_BYTE
            return busy_s > radar.frame.period_s
        is_usual_baud = "configDataPort" not in self.demo.settings
        return not self.demo.firmware.tracks and is_usual_baud and points > points_that_fit(radar)

    def _print(self, text: str) -> None:
        self._console.write(text.encode("latin-1"))
