"""Which board a `.cfg` is for, and the calibration that it holds."""

import re
from typing import Any

from simradar.errors import InputError
from simradar.radar.parts import BoardSetup
from simradar.ti import boards
from simradar.ti.boards import Board, Chip
from simradar.ti.commands import WEIGHTS, Commands

IN_PHASE = 0.8  # share of the first transmitter's weights that must add up under a board's signs


def choose_board(commands: Commands, text: str, chips: list[Chip], named: Board | None) -> Board:
    """Among the boards of `chips`, the likeliest first. The file's antennas decide, then the user."""
    possible = [board for chip in chips for board in boards.boards_with(chip.name)]
    shown = next((board for board in possible if has_geometry_of(commands, board)), None)
    shown = shown or next((board for board in possible if _holds_signs_of(commands, board)), None)
    if named and (named not in possible or shown not in (None, named)):
        evidence = f"the {shown.name}" if shown else f"an {' or '.join(chip.name for chip in chips)}"
        raise InputError(f"is written for {evidence}, not for the {named.name}. Check --board.")
    usual, *others = boards.boards_with(chips[0].name)
    is_aop = others and re.search(r"(?i)(Platform *:|antGeometryBoard) *\w+AOP", text)
    return named or shown or (others[0] if is_aop else usual)


def has_geometry_of(commands: Commands, board: Board) -> bool:
    stated = [list(commands.last(f"antGeometry{axis}").values()) for axis in (0, 1)]
    return all(
        [place - max(places) for place in places] == board.channel_places(axis)
        for axis, places in enumerate(stated)
    )


def _weights(commands: Commands) -> list[complex]:
    line = commands.last("compRangeBiasAndRxChanPhase")
    parts = [line[name] for name in WEIGHTS if name in line] or [1, 0] * 12
    return list(map(complex, parts[::2], parts[1::2], strict=False))


def _holds_signs_of(commands: Commands, board: Board) -> bool:
    first_tx = _weights(commands)[:4]
    in_phase = abs(sum(weight * sign for weight, sign in zip(first_tx, board.rx_signs, strict=True)))
    return -1 in board.rx_signs and in_phase > IN_PHASE * sum(map(abs, first_tx))


def calibration_of(commands: Commands, board: Board, setup: BoardSetup) -> dict[str, Any]:
    """The weights are for samples whose signs have been put right, as the simulator's are."""
    stated, slots = _weights(commands), boards.calibration_slots(setup)
    if len(stated) <= max(slots):
        raise InputError("compRangeBiasAndRxChanPhase has too few numbers for the antennas in use.")
    # The tracking firmware is told the signs apart from the weights, and has no use for the bias.
    tracks = bool(commands["antGeometry0"])
    signs = (1, 1, 1, 1) if tracks and not _holds_signs_of(commands, board) else board.rx_signs
    weights = [stated[slot] * signs[slot % 4] for slot in slots]
    is_neutral = {1} in (set(weights), set(stated))
    return {
        "range_bias_m": 0 if tracks else commands.last("compRangeBiasAndRxChanPhase").get("bias_m", 0),
        "channel_weights": [] if is_neutral else [(weight.real, weight.imag) for weight in weights],
    }
