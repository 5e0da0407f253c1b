"""TI's evaluation boards: where their antennas are, and the units that their chips count in."""

from simradar.radar.parts import SPEED_OF_LIGHT_MPS, Antennas, Board

# Element positions as (x, z) in wavelengths.
RX = ((0.0, 0.0), (-0.5, 0.0), (-1.0, 0.0), (-1.5, 0.0))
THREE_TX = ((-2.9, 0.0), (-3.9, 0.5), (-4.9, 0.0))
TWO_TX = ((-2.9, 0.0), (-4.9, 0.0))

# Read from TI's simulated two-way plots for the IWR1443BOOST; the other boards use similar patch columns.
# Straight up and down, the level is that which gives the floor and ceiling echoes of real recordings.
AZIMUTH_PATTERN = (
    (-90, -40),
    (-68, -19),
    (-50, -9),
    (-25, -2),
    (0, 0),
    (25, -2),
    (50, -9),
    (68, -19),
    (90, -40),
)
ELEVATION_PATTERN = (
    (-90, -33), (-60, -25), (-41, -19), (-33, -24), (-27, -32), (-20, -17), (-13, -9), (-4, -2.2),
    (6, 0), (16, -2.2), (25, -9), (32, -17), (39, -32), (52, -24), (90, -33),
)  # fmt: skip

HIGH_PASS_1_HZ = (175e3, 235e3, 350e3, 700e3)
HIGH_PASS_2_HZ = (350e3, 700e3, 1400e3, 2800e3)
CFAR_MODES = ("average", "greatest", "smallest")
OUTPUTS = ("points", "range_profile", "noise_profile", "azimuth_heat_map", "doppler_heat_map", "stats")
DB_PER_BIT = 6.0206


def bits(mask: int) -> list[int]:
    return [bit for bit in range(mask.bit_length()) if mask >> bit & 1]


def antennas_of(board: Board) -> Antennas:
    """Transmitters that fire together count as one, at their mean position."""
    # TI states no design frequency, so take the middle of the band.
    wavelength_m = SPEED_OF_LIGHT_MPS / (62e9 if board.chip == "xWR68xx" else 79e9)
    transmitters = TWO_TX if board.chip == "xWR16xx" else THREE_TX

    def place(elements: list[tuple[float, float]]) -> tuple[float, float, float]:
        x, z = (wavelength_m * sum(axis) / len(axis) for axis in zip(*elements, strict=True))
        return x, 0.0, z

    return Antennas(
        tx_m=tuple(place([transmitters[bit] for bit in bits(mask)]) for mask in board.tx_masks),
        rx_m=tuple(place([RX[bit]]) for bit in bits(board.rx_mask)),
        two_way_gain_db=19.0,
        azimuth_pattern=AZIMUTH_PATTERN,
        elevation_pattern=ELEVATION_PATTERN,
    )


def slope_step_hz_per_s(chip: str) -> float:
    """The synthesiser truncates the slope to a multiple of this."""
    return (2.7e9 if chip == "xWR68xx" else 3.6e9) * 900e6 / 2**26


def threshold_step_db(channels: int) -> float:
    """One unit of an xWR14xx CFAR threshold. The chip divides its sum over channels by a power of two."""
    return DB_PER_BIT / 512 * (1 << (channels - 1).bit_length()) / channels


def calibration_slots(board: Board) -> list[int]:
    """For each channel in firing order, its place among `compRangeBiasAndRxChanPhase`'s pairs."""
    return [4 * bits(mask)[0] + rx for mask in board.tx_masks for rx in bits(board.rx_mask)]
