"""The out-of-box demo's command line and its states, without any input or output."""

import json
from collections.abc import Mapping

from hil.device.console import EMULATOR_FIELD
from simradar.errors import InputError
from simradar.radar import Radar
from simradar.radar.model import physical_limits
from simradar.ti.boards import XWR14XX
from simradar.ti.cfg_reader import read_cfg
from simradar.ti.commands import NAMES, Arguments, number_in
from simradar.ti.firmwares import XWR14XX_DEMOS
from simradar.ti.limits import Effect, device_problems

PROMPT = "mmwDemo:/>"
NEWLINE = "\n\r"
MAX_LINE_BYTES = 255
FLUSHED = ("dfeDataOutputMode", "channelCfg", "adcCfg", "lowPower", "profileCfg", "chirpCfg", "frameCfg")
FROZEN = ("channelCfg", "adcCfg", "lowPower")
NEEDS = {"profileCfg": "dfeDataOutputMode", "chirpCfg": "profileCfg", "frameCfg": "dfeDataOutputMode"}
ZERO_IF_OMITTED = ("guiMonitor", "peakGrouping", "compRangeBiasAndRxChanPhase")
HALTS = {Effect.RUNS_OUT_OF_MEMORY: "data_path.c", Effect.HALTS_AT_START: "main.c"}
VERSIONS = {
    "1.2": ["Platform          : xWR14xx", "mmWave SDK Version: 01.02.00.05"],
    "2.1": [
        "Platform          : xWR14xx",
        "mmWave SDK Version      : 02.01.00.04",
        "Device Info             : IWR14xx non-secure ES 03.00",
        "Lot number              : 0",
    ],
}


class Demo:
    def __init__(
        self, sdk: str, about: Mapping[str, object] | None = None, weak_supply: bool = False
    ) -> None:
        """`about` is what its `version` reply says of the emulation."""
        self.firmware, self.about, self.weak_supply = XWR14XX_DEMOS[sdk], about or {}, weak_supply
        self.radar: Radar | None = None  # as configured at the last start
        self.running = False
        self.halted = False
        self.starts = 0
        self.cue: tuple[str, str] | None = None
        self.settings: dict[str, list[list[str]]] = {}
        self._frozen: list[list[list[str]] | None] | None = None
        self._line = ""

    def receive(self, text: str) -> str:
        """The echo, and the reply once a line ends. What arrives while a command runs is lost."""
        if self.halted:
            return ""
        for index, character in enumerate(text):
            if character in "\r\n" or len(self._line) + index == MAX_LINE_BYTES:
                line, self._line = self._line + text[:index], ""
                echo = text[:index] + ("\r\n" if character == "\r" else "\n")
                reply = "".join(printed + NEWLINE for printed in self._run(line))
                return echo + reply + ("" if self.halted else PROMPT)
        self._line += text
        return text

    def halt(self, file: str) -> str:
        self.halted, self.running = True, False
        return f"Exception: {file}, line 1."

    def arguments(self, command: str) -> Arguments:
        """As last given. As in C, junk is zero."""
        words = self.settings.get(command, [self._zeros(command)])[-1]
        return {name: number_in(word) or 0 for name, word in zip(NAMES[command], words, strict=False)}

    def _zeros(self, command: str) -> list[str]:
        return ["0"] * len(self.firmware.argument_names(command))

    def _run(self, line: str) -> list[str]:
        if line.startswith("%"):
            if line.startswith("% cue "):
                activity, _, subject = line.removeprefix("% cue ").partition("|")
                self.cue = activity, subject
            return ["Skipped"]
        if not (words := [word for word in line.split(" ") if word]):
            return []
        name, *arguments = words
        if not self.firmware.knows(name):
            return [f"'{name}' is not recognized as a CLI command"]
        if len(arguments) not in ((0, 1) if name == "sensorStart" else [len(self._zeros(name))]):
            return ["Error: Invalid usage of the CLI command", "Error -1"]
        if name == "version":
            return [*VERSIONS[self.firmware.sdk], f"{EMULATOR_FIELD} : {json.dumps(self.about)}", "Done"]
        if name == "sensorStart":
            return ["Done"] if self.running else self._start(applies=arguments != ["0"])
        if name in NEEDS and NEEDS[name] not in self.settings:
            return ["Error -1"]
        if name == "sensorStop":
            self.running = False
        elif name == "flushCfg":
            self.settings = {key: lines for key, lines in self.settings.items() if key not in FLUSHED}
        else:
            self.settings[name] = [*(self.settings.get(name, []) if name == "chirpCfg" else []), arguments]
        return ["Done"]

    def _start(self, applies: bool) -> list[str]:
        if not applies:
            self.running, self.starts = self.radar is not None, self.starts + 1
            return ["Done"]
        if self.weak_supply:
            self.halted = True
            return []
        frozen, is_first = [self.settings.get(name) for name in FROZEN], self._frozen is None
        if not is_first and frozen != self._frozen:
            return ["Error -1", self.halt("sensor_mgmt.c")]
        settings = {name: [self._zeros(name)] for name in ZERO_IF_OMITTED} | self.settings
        try:
            radar = read_cfg(
                "\n".join(" ".join([key, *words]) for key in settings for words in settings[key])
            )
        except InputError:
            return ["Error -1"]
        effects = {problem.effect for problem in device_problems(radar, self.firmware)}
        for effect, file in HALTS.items():
            if effect in effects:
                return [self.halt(file)]
        if (
            Effect.REFUSES_TO_START in effects
            or any(is_broken for is_broken, _ in physical_limits(radar))
            or (radar.board and radar.board.chip != XWR14XX.name)
            or (self.firmware.low_power_adc and "lowPower" not in self.settings)
        ):
            return ["Error -1"]
        self.radar, self.running, self._frozen, self.starts = radar, True, frozen, self.starts + 1
        return ["Debug: Init Calibration Status = 0x7fe"] * is_first + ["Done"]
