"""TI's chips and evaluation boards. To add a board, add it to `BOARDS`."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from simradar.errors import InputError
from simradar.radar.parts import SPEED_OF_LIGHT_MPS, Antennas, BoardSetup
from simradar.settings import unknown

Places = tuple[tuple[float, float], ...]  # x and z, in wavelengths
Pattern = tuple[tuple[float, float], ...]  # degrees, and two-way dB below the peak

TX_POWER_DBM = 12.0
HIGH_PASS_1_HZ = (175e3, 235e3, 350e3, 700e3)
HIGH_PASS_2_HZ = (350e3, 700e3, 1400e3, 2800e3)


@dataclass(frozen=True)
class Chip:
    """A radar's front end. The defaults are those of the xWR14xx."""

    name: str
    lanes: int = 2  # of raw samples, towards a DCA1000
    bands_ghz: tuple[tuple[float, float], ...] = ((76, 78), (77, 81))
    slope_step_hz_per_s: float = 3.6e9 * 900e6 / 2**26  # the synthesiser truncates to a multiple of this
    max_slope_mhz_per_us: float = 100
    max_ksps: float = 18_750
    min_idle_us: float = 2
    min_gain_db: int = 24
    noise_figure_db: float = 15.0
    radar_memory_bytes: int = 786_432


XWR14XX = Chip("xWR14xx", lanes=4, min_idle_us=7, radar_memory_bytes=393_216)
XWR16XX = Chip("xWR16xx", max_ksps=6250)
XWR18XX = Chip("xWR18xx", max_ksps=12_500, radar_memory_bytes=1_048_576)
XWR68XX = Chip(
    "xWR68xx", 2, ((60, 64),), 2.7e9 * 900e6 / 2**26, 250, 12_500, min_gain_db=30, noise_figure_db=12.0
)
# Their firmware works out its bins from the slope as it is written.
XWRL6432 = Chip("xWRL6432", 2, ((57, 64),), 1.0, 400, 12_500, noise_figure_db=12.0)
XWRL1432 = Chip("xWRL1432", 2, ((76, 81),), 1.0, 400, 12_500)


def _symmetric(*half: tuple[float, float]) -> Pattern:
    return (*((-degrees, db) for degrees, db in reversed(half)), (0, 0), *half)


# Read from TI's simulated plots for the IWR1443BOOST, whose patch columns are like those of most boards.
# Straight up and down, the level is that which gives the floor and ceiling echoes of real recordings.
COLUMN_AZIMUTH = _symmetric((25, -2), (50, -9), (68, -19), (90, -40))
COLUMN_ELEVATION = (
    (-90, -33), (-60, -25), (-41, -19), (-33, -24), (-27, -32), (-20, -17), (-13, -9), (-4, -2.2),
    (6, 0), (16, -2.2), (25, -9), (32, -17), (39, -32), (52, -24), (90, -33),
)  # fmt: skip


class Beam(NamedTuple):
    two_way_gain_db: float
    azimuth_pattern: Pattern
    elevation_pattern: Pattern


BOOST_BEAM = Beam(19.0, COLUMN_AZIMUTH, COLUMN_ELEVATION)
# These are read from TI's plots for each board. Beyond the ISK's null, its side lobe is the BOOST's.
ISK_BEAM = Beam(
    14.0,
    _symmetric((20, -1.2), (40, -5), (60, -13), (80, -33), (90, -40)),
    _symmetric((5, -0.8), (10, -3), (20, -11), (30, -23), (40, -32), (52, -24), (90, -33)),
)
AOP_BEAM = Beam(
    10.4,
    _symmetric((20, -1.5), (40, -6), (60, -15), (80, -33), (90, -40)),
    _symmetric((20, -1.5), (40, -6), (60, -12), (80, -20), (90, -33)),
)
ODS_BEAM = Beam(
    10.0,
    _symmetric((20, -1.5), (40, -6), (60, -15), (80, -30), (90, -40)),
    _symmetric((20, -0.8), (40, -3), (60, -10), (90, -33)),
)
LOW_POWER_BEAM = Beam(11.0, ISK_BEAM.azimuth_pattern, _symmetric((20, -2), (40, -8), (60, -20), (90, -33)))


@dataclass(frozen=True)
class Board:
    """A chip with its antennas. The defaults are those of the IWR1443BOOST."""

    name: str
    chip: Chip
    wavelength_m: float = SPEED_OF_LIGHT_MPS / 79e9  # twice the pitch; where TI gives none, at mid-band
    tx: Places = ((-2.9, 0.0), (-3.9, 0.5), (-4.9, 0.0))
    rx: Places = ((0.0, 0.0), (-0.5, 0.0), (-1.0, 0.0), (-1.5, 0.0))
    rx_signs: tuple[int, ...] = (1, 1, 1, 1)  # a receiver that is fed from its other side negates its samples
    beam: Beam = BOOST_BEAM
    single_patches: bool = False  # in place of columns; the demo then finds both angles at once
    demo_uses_dsp: bool = False  # in place of the hardware accelerator; only these demos know BPM
    preset: str = ""  # that runs on its out-of-box demo

    def antennas(self, setup: BoardSetup) -> Antennas:
        """Those in use. Without BPM, transmitters that fire together count as one, at their mean position."""
        if max(setup.tx_masks) >> len(self.tx) or setup.rx_mask >> len(self.rx):
            raise InputError(
                f"uses antennas that the {self.name} lacks: it has {len(self.tx)} Tx and {len(self.rx)} Rx."
            )

        def place(elements: list[tuple[float, float]]) -> tuple[float, float, float]:
            x, z = (self.wavelength_m * sum(axis) / len(axis) for axis in zip(*elements, strict=True))
            return x, 0.0, z

        return Antennas(
            tx_m=tuple(place([self.tx[bit] for bit in bits(mask)]) for mask in decoded_masks(setup)),
            rx_m=tuple(place([self.rx[bit]]) for bit in bits(setup.rx_mask)),
            bpm_pair=bpm_pair(setup),
            **self.beam._asdict(),
        )

    def channel_places(self, axis: int) -> list[int]:
        """x (0) or z (1) of every channel, TX1's first, in half wavelengths up to 0, as in `antGeometry`."""
        places = [2 * (tx[axis] + rx[axis]) for tx in self.tx for rx in self.rx]
        return [round(place - max(places)) for place in places]


# A chip's first board is its usual one.
BOARDS = (
    Board("IWR1443BOOST", XWR14XX, preset="iwr1443"),
    Board("IWR1642BOOST", XWR16XX, tx=((-2.9, 0.0), (-4.9, 0.0)), demo_uses_dsp=True, preset="iwr1642"),
    Board("IWR1843BOOST", XWR18XX, preset="iwr1843"),
    Board("AWR1843AOP", XWR18XX, tx=((0, 0), (0, -0.5), (0, -1)), rx=((-1.5, 0), (-1, 0), (-0.5, 0), (0, 0)),
          beam=AOP_BEAM, single_patches=True),
    Board("IWR6843ISK", XWR68XX, 5e-3, beam=ISK_BEAM, demo_uses_dsp=True, preset="iwr6843"),
    Board("IWR6843AOP", XWR68XX, 5e-3, tx=((0, 0), (-1, -1), (0, -1)),
          rx=((-0.5, -0.5), (-0.5, 0), (0, -0.5), (0, 0)), rx_signs=(1, -1, 1, -1), beam=AOP_BEAM,
          single_patches=True, preset="iwr6843-aop"),
    Board("IWR6843ISK-ODS", XWR68XX, 4.852e-3, tx=((0, 0), (-1, 0), (-1, -1)),
          rx=((0, 0), (0, -0.5), (-0.5, -0.5), (-0.5, 0)), rx_signs=(1, -1, -1, 1), beam=ODS_BEAM,
          single_patches=True, preset="iwr6843-ods"),
    Board("IWRL6432BOOST", XWRL6432, 4.836e-3, tx=((0, 0), (-0.5, 0)), rx=((0, 0), (-0.5, 0.5), (-1, 0)),
          beam=LOW_POWER_BEAM),
    Board("IWRL6432AOP", XWRL6432, 5e-3, tx=((0, 0), (-1, 0)), rx=((-0.5, 0.5), (0, 0.5), (-0.5, 0)),
          beam=AOP_BEAM, single_patches=True),
    # Only its chirps are used, so the IWRL6432BOOST's layout stands in for its own.
    Board("IWRL1432BOOST", XWRL1432, tx=((0, 0), (-0.5, 0)), rx=((0, 0), (-0.5, 0.5), (-1, 0)),
          beam=LOW_POWER_BEAM),
)  # fmt: skip


def boards_with(chip: str) -> list[Board]:
    return [board for board in BOARDS if board.chip.name == chip]


def board_of(setup: BoardSetup) -> Board:
    boards = boards_with(setup.chip)
    for board in boards:
        if setup.name in ("", board.name):
            return board
    raise InputError(unknown(f"{setup.chip} board", setup.name, [board.name for board in boards]))


def board_named(name: str) -> Board:
    """By its own name or its preset's, in any letter case. `isk`, `aop` and `ods` are the IWR6843's."""

    def plain(text: str) -> str:
        return re.sub(r"^[aix]wr|boost|evm|[\W_]", "", text.lower())

    for board in BOARDS:
        short = plain(board.name).removeprefix("6843").replace("iskods", "ods")
        if plain(name) and plain(name) in (plain(board.name), plain(board.preset), short):
            return board
    raise InputError(f"unknown board '{name}'. Choose from {', '.join(board.name for board in BOARDS)}.")


def bits(mask: int) -> list[int]:
    return [bit for bit in range(mask.bit_length()) if mask >> bit & 1]


def bpm_pair(setup: BoardSetup) -> tuple[int, int] | None:
    """The two turns in which the same two transmitters fire together, if BPM is on."""
    shared = [turn for turn, mask in enumerate(setup.tx_masks) if mask.bit_count() == 2]
    if setup.arguments_of("bpmCfg").get("on") and len(shared) == 2:
        first, second = shared
        return (first, second) if setup.tx_masks[first] == setup.tx_masks[second] else None
    return None


def decoded_masks(setup: BoardSetup) -> list[int]:
    """The transmitters behind each turn, once BPM's sum and difference have been taken."""
    masks = list(setup.tx_masks)
    if pair := bpm_pair(setup):
        masks[pair[0]], masks[pair[1]] = (1 << bit for bit in bits(masks[pair[0]]))
    return masks


def calibration_slots(setup: BoardSetup) -> list[int]:
    """For each channel in firing order, its place among `compRangeBiasAndRxChanPhase`'s pairs."""
    return [4 * bits(mask)[0] + rx for mask in decoded_masks(setup) for rx in bits(setup.rx_mask)]
