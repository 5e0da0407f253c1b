"""A firmware's command line and its states, without any input or output."""

import json
from collections.abc import Mapping

from hil.device.version import EMULATOR_FIELD
from simradar.errors import InputError
from simradar.radar import Radar
from simradar.radar.model import physical_limits
from simradar.ti.boards import BOARDS, XWR14XX, Board, board_of
from simradar.ti.cfg_reader import read_cfg
from simradar.ti.commands import NAMES, Arguments, number_in
from simradar.ti.firmwares import Firmware, firmware_of
from simradar.ti.limits import Effect, device_problems

PROMPT = "mmwDemo:/>"
NEWLINE = "\n\r"
MAX_LINE_BYTES = 255
USAGE = ["Error: Invalid usage of the CLI command", "Error -1"]
FLUSHED = ("dfeDataOutputMode", "channelCfg", "adcCfg", "lowPower", "profileCfg", "chirpCfg", "frameCfg")
FROZEN = ("channelCfg", "adcCfg", "lowPower")
NEEDS = {"profileCfg": "dfeDataOutputMode", "chirpCfg": "profileCfg", "frameCfg": "dfeDataOutputMode"}
BY_DIRECTION = ("cfarCfg", "cfarFovCfg")


class CommandLine:
    """What every firmware shares. Each of them adds its rules for `sensorStart`."""

    overrun = "Exception: main.c"
    frozen_changed = "Exception: sensor_mgmt.c"
    halts = (
        (Effect.RUNS_OUT_OF_MEMORY, "Exception: data_path.c"),
        (Effect.HALTS_AT_START, "Exception: main.c"),
    )

    def __init__(
        self,
        board: Board,
        firmware: Firmware,
        about: Mapping[str, object] | None = None,
        weak_supply: bool = False,
    ) -> None:
        """`about` is what its `version` reply says of the emulation."""
        self.board, self.firmware, self.about, self.weak_supply = board, firmware, about or {}, weak_supply
        self.starts = 0
        self.cue: tuple[str, str] | None = None
        self.reset()

    def reset(self) -> None:
        self.radar: Radar | None = None  # as configured at the last start
        self.running = False
        self.halted = False
        self.settings: dict[str, list[list[str]]] = {}
        self._new: set[tuple[str, ...]] = set()  # the commands since the last start, with their direction
        self._frozen: list[list[list[str]] | None] | None = None
        self._line = ""

    @property
    def banner(self) -> str:
        return NEWLINE.join(["*" * 42, f"{self.board.chip.name} MMW Demo", "*" * 42, PROMPT])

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

    def halt(self, exception: str) -> str:
        self.halted, self.running = True, False
        return f"{exception}, line 1."

    def arguments(self, command: str) -> Arguments:
        """As last given. As in C, junk is zero."""
        words = self.settings.get(command, [["0"] * len(NAMES[command])])[-1]
        return {name: number_in(word) or 0 for name, word in zip(NAMES[command], words, strict=False)}

    def version(self) -> dict[str, str]:
        is_planar_image = self.board.single_patches and not self.firmware.tracks
        fields = {
            "Platform": self.board.chip.name + "_AOP" * is_planar_image,
            "mmWave SDK Version": ".".join(f"{part:02}" for part in self.firmware.version),
        }
        if self.firmware.version >= (2,):
            fields["Device Info"] = (
                f"I{self.board.chip.name[1:]}{' AOP' * ('AOP' in self.board.name)} non-secure"
            )
            fields["Lot number"] = str(BOARDS.index(self.board))
        return fields | {EMULATOR_FIELD: json.dumps(self.about)}

    def _run(self, line: str) -> list[str]:
        if line.startswith("%"):
            if line.startswith("% cue "):
                activity, _, subject = line.removeprefix("% cue ").partition("|")
                self.cue = activity, subject
            return ["Skipped"]
        if not (words := [word for word in line.split(" ") if word]):
            return []
        return self._command(words[0], words[1:])

    def _command(self, name: str, arguments: list[str]) -> list[str]:
        if not self.firmware.knows(name):
            return [f"'{name}' is not recognized as a CLI command"]
        if len(arguments) not in self._argument_counts(name):
            return USAGE
        if name == "version":
            return [*(f"{label:24}: {value}" for label, value in self.version().items()), "Done"]
        if name == "sensorStart":
            return self._start(arguments)
        if name in NEEDS and NEEDS[name] not in self.settings:
            return ["Error -1"]
        if name == "sensorStop":
            self.running = False
        elif name == "flushCfg":
            self.settings = {key: lines for key, lines in self.settings.items() if key not in FLUSHED}
        else:
            self._keep(name, arguments)
        return ["Done"]

    def _argument_counts(self, name: str) -> tuple[int, ...]:
        count = len(self.firmware.argument_names(name)) + (name in self.firmware.per_subframe)
        if name == "compRangeBiasAndRxChanPhase":
            return (1 + 8 * len(self.board.tx),)
        return {"sensorStart": (0, 1), "trackingCfg": (count - 1, count)}.get(name, (count,))

    def _keep(self, name: str, arguments: list[str]) -> None:
        earlier = self.settings.get(name, [])
        has_direction = name in BY_DIRECTION and name in self.firmware.per_subframe
        if has_direction:
            earlier = [words for words in earlier if words[1] != arguments[1]]
        self.settings[name] = [*(earlier if has_direction or name == "chirpCfg" else []), arguments]
        self._new.add((name, *arguments[1:2] * has_direction))

    def _start(self, arguments: list[str]) -> list[str]:
        raise NotImplementedError

    def _resume(self) -> list[str]:
        self.running, self.starts = self.radar is not None, self.starts + 1
        return ["Done"]

    def _apply(self, settings: Mapping[str, list[list[str]]]) -> list[str]:
        if self.weak_supply:
            self.halted = True
            return []
        frozen, is_first = [self.settings.get(name) for name in FROZEN], self._frozen is None
        if not is_first and frozen != self._frozen:
            return ["Error -1", self.halt(self.frozen_changed)]
        text = "\n".join(" ".join([key, *words]) for key in settings for words in settings[key])
        try:
            radar = read_cfg(text, board=self.board.name)
        except InputError:
            return ["Error -1"]
        if radar.board is None or radar.board.firmware or firmware_of(radar).chain != self.firmware.chain:
            return ["Error -1"]
        effects = {problem.effect for problem in device_problems(radar, self.firmware)}
        for effect, exception in self.halts:
            if effect in effects:
                return [self.halt(exception)]
        if (
            Effect.REFUSES_TO_START in effects
            or any(is_broken for is_broken, _ in physical_limits(radar))
            or (self.firmware.low_power_adc and "lowPower" not in self.settings)
        ):
            return ["Error -1"]
        self.radar, self._frozen, self._new = radar, frozen, set()
        return ["Debug: Init Calibration Status = 0x7fe"] * is_first + self._resume()


class Xwr14xxDemo(CommandLine):
    """It checks nothing: what was left out is zero."""

    zero_if_omitted = ("guiMonitor", "peakGrouping", "compRangeBiasAndRxChanPhase")

    def _start(self, arguments: list[str]) -> list[str]:
        if self.running:
            return ["Done"]
        if arguments == ["0"]:
            return self._resume()
        return self._apply(
            {name: [["0"] * len(NAMES[name])] for name in self.zero_if_omitted} | self.settings
        )


class Sdk3Firmware(CommandLine):
    """The demo of SDK 3 and the people-tracking firmware. A start needs the whole configuration, or none."""

    overrun = "Obj Det DPC Exception: objectdetection.c"
    frozen_changed = "Exception: mss_main.c"
    halts = ((Effect.RUNS_OUT_OF_MEMORY, frozen_changed), (Effect.HALTS_AT_START, frozen_changed))
    only_when_stopped = ("adcbufCfg", "calibData", "configDataPort")
    never_needed = ("CQRxSatMonitor", "CQSigImgMonitor", "configDataPort", "queryDemoStatus", "fineMotionCfg")

    def _command(self, name: str, arguments: list[str]) -> list[str]:
        if name == "resetDevice" and self.firmware.tracks:
            self.reset()
            return [self.banner.removesuffix(NEWLINE + PROMPT)]
        if name == "sensorStop" and not self.running:
            return ["Ignored: Sensor is already stopped", "Done"]
        if name == "sensorStart" and self.running:
            return ["Ignored: Sensor is already started", "Done"]
        if not self.firmware.knows(name):
            return super()._command(name, arguments)
        if name in self.only_when_stopped and self.running:
            return ["Ignored: This command is not allowed after sensor has started", "Done"]
        if name == "queryDemoStatus":
            state = 2 if self.running else 3 if self.radar else 0
            baud = self.arguments("configDataPort")["baud"] or 921_600
            return [f"Sensor State: {state}", f"Data port baud rate: {baud:.0f}", "Done"]
        return super()._command(name, arguments)

    def _needed(self) -> set[tuple[str, ...]]:
        commands = self.firmware.commands
        if self.firmware.tracks:  # the tracker's own lines do not alter the points
            commands = commands[: commands.index("compRangeBiasAndRxChanPhase") + 1]
        optional = {*FLUSHED, *self.never_needed, *["bpmCfg"] * self.firmware.tracks}
        if self.board.chip.name == "xWR68xx":
            optional.add("calibData")
        return {
            (name, *direction)
            for name in set(commands) - optional
            for direction in ([["0"], ["1"]] if name in BY_DIRECTION else [[]])
        }

    def _start(self, arguments: list[str]) -> list[str]:
        needed = self._needed()
        is_whole, is_untouched = needed <= self._new, not needed & self._new
        if arguments not in ([], ["0"]):
            fault = "Sensor Start [doReconfig] has invalid value"
        elif self.radar is None and (arguments or not is_whole):
            fault = "Full configuration must be provided before sensor can be started the first time"
        elif arguments:
            fault = "" if is_untouched else "Reconfig should be 1 if configuration is provided"
        elif is_untouched:
            fault = "You have provided no configuration between stop and this command"
        else:
            fault = (
                "" if is_whole else "You have provided partial configuration between stop and this command"
            )
        if fault:
            return [f"Error: {fault}", "Error -1"]
        return self._resume() if arguments else self._apply(self.settings)


def firmware_playing(
    radar: Radar, sdk: str | None = None, about: Mapping[str, object] | None = None, weak_supply: bool = False
) -> CommandLine:
    """The board and the firmware that this radar is for."""
    assert radar.board is not None
    board, firmware = board_of(radar.board), firmware_of(radar, sdk)
    if firmware.tracks and sdk not in (None, firmware.sdk):
        raise InputError(f"the people-tracking firmware is that of SDK {firmware.sdk}. Leave out --sdk.")
    return (Xwr14xxDemo if board.chip is XWR14XX else Sdk3Firmware)(board, firmware, about, weak_supply)
