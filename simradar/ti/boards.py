"""TI's chips and evaluation boards. To add a board, add it to `BOARDS`."""

from dataclasses import dataclass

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


XWR14XX = Chip("xWR14xx", lanes=4)
XWR16XX = Chip("xWR16xx", max_ksps=6250)
XWR18XX = Chip("xWR18xx", max_ksps=12_500)
XWR68XX = Chip("xWR68xx", 2, ((60, 64),), 2.7e9 * 900e6 / 2**26, max_slope_mhz_per_us=250, max_ksps=12_500)


def _symmetric(*half: tuple[float, float]) -> Pattern:
    return (*((-degrees, db) for degrees, db in reversed(half)), (0, 0), *half)


# Read from TI's simulated plots for the IWR1443BOOST, whose patch columns are like those of most boards.
# Straight up and down, the level is that which gives the floor and ceiling echoes of real recordings.
COLUMN_AZIMUTH = _symmetric((25, -2), (50, -9), (68, -19), (90, -40))
COLUMN_ELEVATION = (
    (-90, -33), (-60, -25), (-41, -19), (-33, -24), (-27, -32), (-20, -17), (-13, -9), (-4, -2.2),
    (6, 0), (16, -2.2), (25, -9), (32, -17), (39, -32), (52, -24), (90, -33),
)  # fmt: skip
# Read from TI's plots for the IWR6843AOP, which has single patches.
PATCH_AZIMUTH = _symmetric((40, -6), (60, -15), (80, -33), (90, -40))
PATCH_ELEVATION = _symmetric((40, -6), (60, -12), (80, -20), (90, -33))


@dataclass(frozen=True)
class Board:
    """A chip with its antennas. The defaults are those of the IWR1443BOOST."""

    name: str
    chip: Chip
    wavelength_m: float = SPEED_OF_LIGHT_MPS / 79e9  # where TI gives no pitch, the middle of the band
    tx: Places = ((-2.9, 0.0), (-3.9, 0.5), (-4.9, 0.0))
    rx: Places = ((0.0, 0.0), (-0.5, 0.0), (-1.0, 0.0), (-1.5, 0.0))
    rx_signs: tuple[int, ...] = (1, 1, 1, 1)  # a receiver that is fed from its other side negates its samples
    single_patches: bool = False  # in place of columns; the demo then finds both angles at once

    def antennas(self, setup: BoardSetup) -> Antennas:
        """Those in use. Transmitters that fire together count as one, at their mean position."""

        def place(elements: list[tuple[float, float]]) -> tuple[float, float, float]:
            x, z = (self.wavelength_m * sum(axis) / len(axis) for axis in zip(*elements, strict=True))
            return x, 0.0, z

        return Antennas(
            tx_m=tuple(place([self.tx[bit] for bit in bits(mask)]) for mask in setup.tx_masks),
            rx_m=tuple(place([self.rx[bit]]) for bit in bits(setup.rx_mask)),
            two_way_gain_db=10.4 if self.single_patches else 19.0,
            azimuth_pattern=PATCH_AZIMUTH if self.single_patches else COLUMN_AZIMUTH,
            elevation_pattern=PATCH_ELEVATION if self.single_patches else COLUMN_ELEVATION,
        )


# A chip's first board is its usual one.
BOARDS = (
    Board("IWR1443BOOST", XWR14XX),
    Board("IWR1642BOOST", XWR16XX, tx=((-2.9, 0.0), (-4.9, 0.0))),
    Board("IWR1843BOOST", XWR18XX),
    Board("AWR1843AOP", XWR18XX, tx=((0, 0), (0, -0.5), (0, -1)), rx=((-1.5, 0), (-1, 0), (-0.5, 0), (0, 0)),
          single_patches=True),
    Board("IWR6843ISK", XWR68XX, SPEED_OF_LIGHT_MPS / 62e9),
    Board("IWR6843AOP", XWR68XX, 5e-3, tx=((0, 0), (-1, -1), (0, -1)),
          rx=((-0.5, -0.5), (-0.5, 0), (0, -0.5), (0, 0)), rx_signs=(1, -1, 1, -1), single_patches=True),
    Board("IWR6843ISK-ODS", XWR68XX, 4.852e-3, tx=((0, 0), (-1, 0), (-1, -1)),
          rx=((0, 0), (0, -0.5), (-0.5, -0.5), (-0.5, 0)), rx_signs=(1, -1, -1, 1), single_patches=True),
)  # fmt: skip


def boards_with(chip: str) -> list[Board]:
    return [board for board in BOARDS if board.chip.name == chip]


def board_of(setup: BoardSetup) -> Board:
    boards = boards_with(setup.chip)
    for board in boards:
        if setup.name in ("", board.name):
            return board
    raise InputError(unknown(f"{setup.chip} board", setup.name, [board.name for board in boards]))


def bits(mask: int) -> list[int]:
    return [bit for bit in range(mask.bit_length()) if mask >> bit & 1]


def calibration_slots(setup: BoardSetup) -> list[int]:
    """For each channel in firing order, its place among `compRangeBiasAndRxChanPhase`'s pairs."""
    return [4 * bits(mask)[0] + rx for mask in setup.tx_masks for rx in bits(setup.rx_mask)]
