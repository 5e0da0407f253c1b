"""What TI's boards add to a `Radar`: this is its `Vendor`."""

from functools import cache
from typing import Any

from simradar.errors import InputError
from simradar.radar import Radar
from simradar.ti.boards import board_named, board_of
from simradar.ti.cfg_reader import read_cfg
from simradar.ti.firmwares import firmware_of
from simradar.ti.limits import device_problems
from simradar.ti.presets import PRESETS


def preset_names() -> list[str]:
    return list(PRESETS)


@cache
def preset(name: str) -> dict[str, Any]:
    return settings(PRESETS[name], name, name, None)


def settings(text: str, name: str, source: object, board: str | None) -> dict[str, Any]:
    return read_cfg(text, name, source, board).model_dump()


def confirm_board(radar: Radar, board: str) -> None:
    named, own = board_named(board), radar.board and board_of(radar.board)
    if own is not named:
        actual = f"the {own.name}" if own else "no TI board"
        raise InputError(
            f"radar '{radar.name}' is on {actual}, not the {named.name}. "
            "Leave out --board, which is for a file that does not name its board."
        )


def problems(radar: Radar, sdk: str | None) -> list[str]:
    return [p.message for p in device_problems(radar, firmware_of(radar, sdk))] if radar.board else []
