"""What a board says that it is, and which of TI's boards and firmwares that can be."""

import json
import re
from dataclasses import dataclass, replace
from typing import Any

from hil.errors import FLASH, BoardError
from simradar.radar.parts import Mount
from simradar.ti.boards import XWR14XX, XWR68XX, Board, board_named, boards_with
from simradar.ti.firmwares import SDK_3_VERSIONS, XWR14XX_DEMOS, Firmware, demo_for

EMULATOR_FIELD = "simradar emulator"
ACCELERATOR_IMAGE = "xWR64xx"  # the demo for the IWR6443, which also runs on an IWR6843ISK


@dataclass(frozen=True)
class Version:
    """The reply to `version`. Any field may be missing, and an unknown platform is taken for an xWR14xx."""

    fields: dict[str, str]
    tracks: bool = False  # it runs the people-tracking firmware, whose reply is that of the demo

    @property
    def platform(self) -> str:
        """It names the firmware's image, and not the board."""
        return self.fields.get("Platform", "")

    @property
    def version(self) -> str:
        return self.fields.get("mmWave SDK Version", "")

    @property
    def chip(self) -> str:
        family = re.search(r"(?i)WR(L\d+|\d\d)", self.platform)
        name = f"xWR{family[1].upper()}{'xx' * family[1].isdigit()}" if family else XWR14XX.name
        return XWR68XX.name if name == ACCELERATOR_IMAGE else name

    @property
    def _sdk(self) -> tuple[int, ...]:
        return tuple(map(int, re.findall(r"\d+", self.version)[:2]))

    def boards(self) -> list[Board]:
        """Those that it can be. Only the chip's own name tells an antenna on the package from none."""
        boards = boards_with(self.chip)
        if not any(board.preset for board in boards):
            raise BoardError(
                f"it is an {self.platform}, and hil drives only the xWR14xx, 16xx, 18xx and 68xx. "
                "`simradar import uart` reads what TI's visualizers record."
            )
        if self.chip != XWR14XX.name and () < self._sdk < (3, 2):
            raise BoardError(
                f"it runs SDK {self.version}, and hil drives an {self.chip} from SDK 3.2 on. {FLASH}"
            )
        if self._emulation.get("board"):
            return [board_named(self._emulation["board"])]
        if not self.tracks:
            boards = [board for board in boards if board.single_patches == ("AOP" in self.platform.upper())]
        if silicon := self.fields.get("Device Info"):
            boards = [board for board in boards if ("AOP" in board.name) == ("AOP" in silicon.upper())]
        if not boards:
            raise BoardError(
                f"its chip is an {silicon}, but it runs the image for an {self.platform}, which would get "
                f"every angle wrong. {FLASH}"
            )
        return boards

    def demo_on(self, board: Board) -> Firmware:
        """The out-of-box demo to write for. Where the version is unknown, it is the usual one."""
        known = XWR14XX_DEMOS if board.chip is XWR14XX else SDK_3_VERSIONS
        earlier = [sdk for sdk in known if tuple(map(int, sdk.split("."))) <= self._sdk]
        demo = demo_for(board, max(earlier, default=min(known)) if self._sdk else None)
        if self.platform == ACCELERATOR_IMAGE:
            return replace(demo, commands=tuple(name for name in demo.commands if name != "bpmCfg"))
        return demo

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
        return name + ", people tracking" * self.tracks + " (simradar's emulator)" * self.emulated
