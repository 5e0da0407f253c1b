"""What TI's boards add to a `Radar`: this is its `Vendor`."""

from functools import cache
from typing import Any

from simradar.errors import InputError
from simradar.radar import Radar
from simradar.settings import unknown
from simradar.ti.cfg_reader import read_cfg
from simradar.ti.firmwares import XWR14XX_DEMOS
from simradar.ti.limits import device_problems

PRESETS = {
    # The threshold is 10 dB: at the usual 15, clutter removal leaves too little of a squat beyond 3 m.
    "iwr1443": """
channelCfg 15 7 0
profileCfg 0 77 7 7 57.14 0 0 70 1 240 4884 0 0 30
chirpCfg 0 0 0 0 0 0 0 1
chirpCfg 1 1 0 0 0 0 0 4
chirpCfg 2 2 0 0 0 0 0 2
frameCfg 0 2 16 0 50 1 0
lowPower 0 1
guiMonitor 1 0 0 0 0 1
cfarCfg 0 2 8 4 3 0 640
peakGrouping 1 0 1 1 229
multiObjBeamForming 1 0.5
clutterRemoval 1
""",
}


@cache
def presets() -> dict[str, dict[str, Any]]:
    return {name: settings(text, name, name) for name, text in PRESETS.items()}


def settings(text: str, name: str, source: object) -> dict[str, Any]:
    return read_cfg(text, name, source).model_dump()


def problems(radar: Radar, sdk: str) -> list[str]:
    if sdk not in XWR14XX_DEMOS:
        raise InputError(unknown("SDK", sdk, list(XWR14XX_DEMOS)))
    return [problem.message for problem in device_problems(radar, XWR14XX_DEMOS[sdk])]
