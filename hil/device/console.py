"""The text dialogue on the command port."""

import re
import time

import serial

from hil.device.version import Version
from hil.errors import FLASH, RESET, BoardError
from simradar.ti.boards import XWR68XX
from simradar.ti.packets import MAGIC

PROMPT = b":/>"  # `mmwDemo:/>`; other TI firmware changes only the name
REPLY_TIMEOUT_S = 2.0
START_TIMEOUT_S = 6.0  # the first start calibrates the front end
SETTLE_S = 0.05
MAX_REPLY_BYTES = 1 << 16
EXCEPTION_CAUSES = {
    "sensor_mgmt.c": "channelCfg, adcCfg and lowPower cannot change after the first start",
    "data_path.c": "the radar cube does not fit in the chip's memory",
    "main.c": "a frame overran its period, the start failed, or the chip reported a fault of its CPU, its "
    "error monitor or its analog parts. Check the supply and the cooling as well as the settings",
    "mss_main.c": "channelCfg, adcCfg and lowPower cannot change after the first start; or the start "
    "failed, or the chip found a fault in itself",
}
OVERRUN = (
    "a frame's processing and its packet took longer than the frame period. Lengthen the period, raise the "
    "thresholds or turn off outputs in guiMonitor"
)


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
                return self._version()
        if heard.strip():
            raise BoardError(
                f"{self.port.name} sends {'packets' if MAGIC in heard else 'bytes'} but no prompt. "
                "If it is the data port, swap --device and --data-port. Otherwise the firmware is wrong. "
                + FLASH
            )
        raise BoardError(
            f"{self.port.name} does not answer. It may be the data port; the board may be set for flashing "
            f"(only SOP0 should be closed); the 5 V supply may be off; or the firmware has halted. {RESET}"
        )

    def _version(self) -> Version:
        reply = self._exchange("version", REPLY_TIMEOUT_S).decode("ascii", "replace")
        pairs = (line.partition(":") for line in reply.splitlines())
        fields = {name.strip(): value.strip() for name, _, value in pairs if value[:1] == " "}
        if fields.get("Platform") != XWR68XX.name:
            return Version(fields)
        # Without its arguments a command changes nothing, and only a firmware that has it says Error.
        self._drain()
        return Version(fields, tracks=b"Error" in self._exchange("dynamicRACfarCfg", REPLY_TIMEOUT_S))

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
    cause = (
        OVERRUN if "DPC Exception" in text else EXCEPTION_CAUSES.get(match[1] or "", "an assertion failed")
    )
    return f"the firmware has halted ({match[0]!r}): {cause}. {RESET}"


def _refusal(name: str, text: str) -> str | None:
    if "not recognized" in text:
        return f"this firmware has no such command, so it is another application or version. {FLASH}"
    if "Invalid usage" in text:
        return f"this firmware takes other arguments, so it is for another chip or version. {FLASH}"
    if re.search(r"Error: (Full|You have provided \w+) configuration", text):
        return f"this firmware needs another command, so it is another application or version. {FLASH}"
    if error := re.search(r"Error[^\r\n]*", text):
        why = "the front end refused the chirps" if name == "sensorStart" else "a value was refused"
        return f"{why} ({error[0]!r}). Check the settings with `simradar radar`."
    if "Done" in text or "Skipped" in text:
        return None
    if name == "sensorStart":
        return f"no answer. The supply must give 5 V and 2.5 A; a weaker one crashes the chip here. {RESET}"
    return f"no answer. {RESET}"
