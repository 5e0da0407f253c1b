"""The out-of-box demo's command line and its states, without any input or output."""

from simradar.errors import InputError
from simradar.radar import Radar
from simradar.ti.cfg_reader import read_cfg

PROMPT = "mmwDemo:/>"
NEWLINE = "\n\r"
MAX_LINE_BYTES = 255
ARGUMENTS = {
    "sensorStop": 0, "flushCfg": 0, "dfeDataOutputMode": 1, "channelCfg": 3, "adcCfg": 2, "adcbufCfg": 4,
    "profileCfg": 14, "chirpCfg": 8, "frameCfg": 7, "lowPower": 2, "guiMonitor": 6, "cfarCfg": 7,
    "peakGrouping": 5, "multiObjBeamForming": 2, "calibDcRangeSig": 4, "clutterRemoval": 1,
    "compRangeBiasAndRxChanPhase": 25, "measureRangeBiasAndRxChanPhase": 3, "CQRxSatMonitor": 5,
    "CQSigImgMonitor": 3, "analogMonitor": 2, "version": 0, "sensorStart": 1,
}  # fmt: skip
FLUSHED = ("dfeDataOutputMode", "channelCfg", "adcCfg", "lowPower", "profileCfg", "chirpCfg", "frameCfg")
FROZEN = ("channelCfg", "adcCfg", "lowPower")
NEEDS = {"profileCfg": "dfeDataOutputMode", "chirpCfg": "profileCfg", "frameCfg": "dfeDataOutputMode"}
ZERO_IF_OMITTED = ("guiMonitor", "peakGrouping", "compRangeBiasAndRxChanPhase")
HALTS = {"radar memory": "data_path.c", "CFAR memory": "data_path.c", "complex samples": "main.c"}
VERSIONS = {
    "1.2": ["Platform          : xWR14xx", "mmWave SDK Version: 01.02.00.05"],
    "2.1": [
        "Platform          : xWR14xx",
        "mmWave SDK Version      : 02.01.00.04",
        "Device Info             : IWR14xx non-secure ES 03.00",
    ],
}


class Demo:
    def __init__(self, sdk: str, speed: float = 1.0, weak_supply: bool = False) -> None:
        self.sdk, self.speed, self.weak_supply = sdk, speed, weak_supply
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

    def numbers(self, command: str) -> list[float]:
        """The last arguments of a command. As in C, junk is zero."""
        words = self.settings.get(command, [["0"] * ARGUMENTS[command]])[-1]
        return [
            float(word) if word.removeprefix("-").replace(".", "", 1).isdecimal() else 0 for word in words
        ]

    def _run(self, line: str) -> list[str]:
        if line.startswith("%"):
            if line.startswith("% cue "):
                activity, _, subject = line.removeprefix("% cue ").partition("|")
                self.cue = activity, subject
            return ["Skipped"]
        if not (words := [word for word in line.split(" ") if word]):
            return []
        name, *arguments = words
        if name not in ARGUMENTS:
            return [f"'{name}' is not recognized as a CLI command"]
        if len(arguments) != ARGUMENTS[name] and words != ["sensorStart"]:
            return ["Error: Invalid usage of the CLI command", "Error -1"]
        if name == "version":
            return [*VERSIONS[self.sdk], f"simradar emulator speed : {self.speed:g}", "Done"]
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
        settings = {name: [["0"] * ARGUMENTS[name]] for name in ZERO_IF_OMITTED} | self.settings
        try:
            radar = read_cfg(
                "\n".join(" ".join([key, *words]) for key in settings for words in settings[key])
            )
        except InputError:
            return ["Error -1"]
        # An overrun comes only once frames run, and a wrong chirp order only spoils the angles.
        problems = [
            text for text in radar.problems(self.sdk) if "overrun" not in text and "order" not in text
        ]
        for phrase, file in HALTS.items():
            if any(phrase in problem for problem in problems):
                return [self.halt(file)]
        if problems or (self.sdk == "2.1" and "lowPower" not in self.settings):
            return ["Error -1"]
        self.radar, self.running, self._frozen, self.starts = radar, True, frozen, self.starts + 1
        return ["Debug: Init Calibration Status = 0x7fe"] * is_first + ["Done"]
