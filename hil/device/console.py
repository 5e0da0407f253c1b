"""The text dialogue on the command port."""

import json
import re
import time
from dataclasses import dataclass
from typing import Any

import serial

from hil.errors import RESET, BoardError
from simradar.radar.parts import Mount
from simradar.ti.firmwares import XWR14XX_DEMOS, Firmware
from simradar.ti.packets import MAGIC

PROMPT = b":/>"  # `mmwDemo:/>`; other TI firmware changes only the name
REPLY_TIMEOUT_S = 2.0
START_TIMEOUT_S = 6.0  # the first start calibrates the front end
SETTLE_S = 0.05
MAX_REPLY_BYTES = 1 << 16
EMULATOR_FIELD = "simradar emulator"
FLASH = "On an IWR1443, flash the xWR14xx out-of-box demo of mmWave SDK 2.1, as docs/board.md describes."
EXCEPTION_CAUSES = {
    "sensor_mgmt.c": "channelCfg, adcCfg and lowPower cannot change after the first start",
    "data_path.c": "the radar cube does not fit in the chip's memory",
    "main.c": "a frame overran its period, the start failed, or the chip reported a fault of its CPU, its "
    "error monitor or its analog parts. Check the supply and the cooling as well as the settings",
}


@dataclass(frozen=True)
class Version:
    """The reply to `version`. Any field may be missing: no list of names decides what is accepted."""

    fields: dict[str, str]

    @property
    def platform(self) -> str:
        return self.fields.get("Platform", "")

    @property
    def version(self) -> str:
        return self.fields.get("mmWave SDK Version", "")

    @property
    def demo(self) -> Firmware:
        """The firmware to write for. Where the version is unknown, it is the latest."""
        number = tuple(map(int, re.findall(r"\d+", self.version)[:2])) or (2, 1)
        return XWR14XX_DEMOS["1.1" if number < (1, 2) else "1.2" if number < (2,) else "2.1"]

    @property
    def is_another_chip(self) -> bool:
        return bool(re.search(r"(?i)WR(L\d|(?!14)\d\d)", self.platform))

    @property
    def die(self) -> str:
        """What tells this chip from any other. SDK 1 does not report it."""
        names = ("Lot number", "Wafer number", "Die coordinates in wafer")
        return "-".join(re.findall(r"\d+", " ".join(self.fields.get(name, "") for name in names)))

    @property
    def emulated(self) -> bool:
        return EMULATOR_FIELD in self.fields

    @property
    def _emulation(self) -> dict[str, Any]:
        return json.loads(self.fields.get(EMULATOR_FIELD, "{}"))

    @property
    def speed(self) -> float:
        """How much faster than real time the far end runs."""
        return self._emulation.get("speed", 1.0)

    @property
    def mount(self) -> Mount | None:
        """Only the emulator knows where it stands."""
        return Mount.checked(self._emulation["mount"]) if self.emulated else None

    def can_show(self, activity: str) -> bool:
        """A real person can be asked for anything, and the emulator only for what it can act."""
        return activity in (self._emulation.get("activities") or [activity])

    def __str__(self) -> str:
        name = f"{self.platform or 'unknown platform'}, SDK {self.version or 'unknown'}"
        return name + " (simradar's emulator)" * self.emulated


class Console:
    def __init__(self, port: serial.Serial) -> None:
        self.port = port

    def synchronise(self) -> Version:
        """Reach the prompt without the boot banner, which is printed only once, and ask for the version."""
        for _ in range(2):  # stray bytes in the board's line buffer can spoil the first line
            heard = self._exchange("", REPLY_TIMEOUT_S / 2) + self._drain()
            if MAGIC in heard:
                break
            if PROMPT in heard or b"Done" in heard:
                reply = self._exchange("version", REPLY_TIMEOUT_S).decode("ascii", "replace")
                pairs = (line.partition(":") for line in reply.splitlines())
                return Version({name.strip(): value.strip() for name, _, value in pairs if value[:1] == " "})
        if heard.strip():
            raise BoardError(
                f"{self.port.name} sends {'packets' if MAGIC in heard else 'bytes'} but no prompt. "
                "If it is the data port, swap --device and --data-port. Otherwise the firmware is wrong. "
                + FLASH
            )
        raise BoardError(
            f"{self.port.name} does not answer. It may be the data port; the jumpers may be set for flashing "
            f"(only SOP0 should be closed); the 5 V supply may be off; or the firmware has halted. {RESET}"
        )

    def send(self, line: str) -> str:
        """One command and its reply. The firmware queues nothing, so the next must wait for the prompt."""
        name = line.split()[0]
        timeout_s = START_TIMEOUT_S if name == "sensorStart" else REPLY_TIMEOUT_S
        reply = self._exchange(line, timeout_s)
        if b"not recognized" in reply or not reply.strip():
            self._drain()
            reply = self._exchange(line, timeout_s) if reply else reply
        if b"Error" in reply:
            reply += self._drain()  # an exception can follow the prompt
        text = reply.decode("ascii", "replace")
        if cause := halt_cause(text) or _refusal(name, text):
            raise BoardError(f"{self.port.name}: `{line[:80]}` failed: {cause}")
        return text

    def unprompted(self) -> str:
        """What the board has printed by itself since the last command."""
        return self._drain().decode("ascii", "replace")

    def _exchange(self, line: str, timeout_s: float) -> bytes:
        try:
            self.port.write(line.encode("ascii") + b"\n")  # CR LF would count as two lines
        except OSError as error:
            raise self._lost(error) from None
        reply, deadline = b"", time.monotonic() + timeout_s
        while PROMPT not in reply and time.monotonic() < deadline and len(reply) < MAX_REPLY_BYTES:
            reply += (chunk := self._read())
            if chunk and (b"Done" in reply or b"Exception" in reply):
                deadline = min(deadline, time.monotonic() + 4 * SETTLE_S)
        return reply

    def _drain(self) -> bytes:
        heard, now = b"", time.monotonic()
        quiet_at, deadline = now + SETTLE_S, now + 10 * SETTLE_S
        while time.monotonic() < min(quiet_at, deadline):
            if chunk := self._read():
                heard, quiet_at = heard + chunk, time.monotonic() + SETTLE_S
        return heard

    def _read(self) -> bytes:
        try:
            return self.port.read(self.port.in_waiting or 1)
        except OSError as error:
            raise self._lost(error) from None

    def _lost(self, error: OSError) -> BoardError:
        return BoardError(f"{self.port.name}: the board was unplugged, or lost its power ({error}).")


def halt_cause(text: str) -> str | None:
    if not (match := re.search(r"Exception: *\S*?(\w+\.c)[^\r\n]*|Exception[^\r\n]*", text)):
        return None
    cause = EXCEPTION_CAUSES.get(match[1] or "", "an assertion failed")
    return f"the firmware has halted ({match[0]!r}): {cause}. {RESET}"


def _refusal(name: str, text: str) -> str | None:
    if "not recognized" in text:
        return f"this firmware has no such command, so it is another application or version. {FLASH}"
    if "Invalid usage" in text:
        return f"this firmware takes other arguments, so it is for another chip or version. {FLASH}"
    if error := re.search(r"Error[^\r\n]*", text):
        why = "the front end refused the chirps" if name == "sensorStart" else "a value was refused"
        return f"{why} ({error[0]!r}). Check the settings with `simradar radar`."
    if "Done" in text or "Skipped" in text:
        return None
    if name == "sensorStart":
        return f"no answer. The supply must give 5 V and 2.5 A; a weaker one crashes the chip here. {RESET}"
    return f"no answer. {RESET}"
