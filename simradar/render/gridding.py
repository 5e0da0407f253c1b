"""The Numba kernel that spreads every path's tone on a frequency grid.

Within a chirp a path is one tone, so a chirp is a non-uniform Fourier sum. Spreading each tone over five
cells of a twofold oversampled grid turns it into one FFT. The inner loops run over 64 rows (chirps and
receivers) of one path, which land on the same few cells, so they need no scatter and vectorise fully.
"""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from simradar.radar.paths import BLOCK_ROWS

f32 = np.float32
HALF_WIDTH = 2.5
# The bump is q²(a + bq + cq² + dq³ + eq⁴) with q = 1 − (x / HALF_WIDTH)², fitted for the least aliasing.
BUMP = (0.1442765, -0.4825625, 1.8083696, -1.7797815, 1.3096980)
TIME, TX, RX = 0, 1, 4  # rows of a block's table: place in its piece from 0 to 1, then antenna x, y, z

kernel = njit(cache=True, fastmath=True, nogil=True, error_model="numpy")
inlined = njit(inline="always", fastmath=True, error_model="numpy")


@inlined
def bump(square: Any) -> Any:
    """The spreading function, at a squared distance in cells."""
    q = max(f32(0), f32(1) - square * f32(HALF_WIDTH**-2))
    return (
        q
        * q
        * (f32(BUMP[0]) + q * (f32(BUMP[1]) + q * (f32(BUMP[2]) + q * (f32(BUMP[3]) + q * f32(BUMP[4])))))
    )


@inlined
def phasor(cycles: Any) -> tuple[Any, Any]:
    """Cosine and sine to 1e-5, from the half angle, with no branch or call."""
    x = (cycles - np.rint(cycles)) * f32(np.pi)
    xx = x * x
    sin = x * (f32(0.9999966) + xx * (f32(-0.16664824) + xx * (f32(0.00830629) + xx * f32(-0.00018363))))
    cos = f32(0.9999933) + xx * (f32(-0.4999125) + xx * (f32(0.0414877) + xx * f32(-0.0012712)))
    return f32(1) - f32(2) * sin * sin, f32(2) * sin * cos


@inlined
def _cubic(a: Any, b: Any, c: Any, d: Any) -> tuple[Any, Any, Any, Any]:
    """Power coefficients of the cubic through four values at 0, 1/3, 2/3 and 1."""
    b, c, d = b - a, c - a, d - a
    return f32(a), f32(9 * b - 4.5 * c + d), f32(18 * c - 22.5 * b - 4.5 * d), f32(13.5 * (b - c) + 4.5 * d)


@inlined
def _axis(p: NDArray[np.float64], knot: int, point: int, axis: int) -> tuple[Any, Any, Any, Any]:
    return _cubic(
        p[knot, point, axis], p[knot + 1, point, axis], p[knot + 2, point, axis], p[knot + 3, point, axis]
    )


@inlined
def _moved(c: Any, t: Any, antenna: Any) -> tuple[Any, Any]:
    """One axis's share of the change in squared distance, and of distance times its rate."""
    shift = t * (c[1] + t * (c[2] + t * c[3])) - antenna
    here = c[0] + shift
    return shift * (c[0] + here), here * (c[1] + t * (f32(2) * c[2] + t * f32(3) * c[3]))


@inlined
def _leg(
    points: NDArray[np.float64],
    knot: int,
    point: int,
    table: NDArray[np.float32],
    antenna: int,
    legs: Any,
    leg: int,
) -> float:
    """Distance from the origin in float64; each row's small excess over it, and its rate, go to `legs`.

    Only the excess is float32, so the carrier phase keeps its precision at any range.
    """
    start = np.sqrt(points[knot, point, 0] ** 2 + points[knot, point, 1] ** 2 + points[knot, point, 2] ** 2)
    x, y, z = _axis(points, knot, point, 0), _axis(points, knot, point, 1), _axis(points, knot, point, 2)
    base = f32(start)
    for row in range(BLOCK_ROWS):
        t = table[TIME, row]
        sx, vx = _moved(x, t, table[antenna, row])
        sy, vy = _moved(y, t, table[antenna + 1, row])
        sz, vz = _moved(z, t, table[antenna + 2, row])
        growth = sx + sy + sz
        distance = np.sqrt(max(base * base + growth, f32(1e-8)))
        inverse = f32(1) / (distance * (distance + base))
        legs[leg, row] = growth * distance * inverse
        legs[leg + 1, row] = (vx + vy + vz) * (distance + base) * inverse
    return start


@kernel
def spread_tones(
    spectrum: NDArray[np.complex64],
    points_m: NDArray[np.float64],
    outbound: NDArray[np.int32],
    inbound: NDArray[np.int32],
    amplitude: NDArray[np.complex64],
    tables: NDArray[np.float32],
    first_knots: NDArray[np.int64],
    constants: NDArray[np.float64],
    delay_m: float,
) -> None:
    """Fill `spectrum` (block, row, cell). `constants` are described in `Plan`."""
    cycles_per_m, slope, cells_per_m, cells_per_rate = constants[0], constants[1], constants[2], constants[3]
    bend, bend_mean = f32(constants[4]), f32(constants[5])
    cells = spectrum.shape[2]
    grid = np.empty((cells, 2 * BLOCK_ROWS), f32)
    used = np.empty(cells, np.bool_)
    legs = np.empty((4, BLOCK_ROWS), f32)
    tones = np.empty((4, BLOCK_ROWS), f32)
    for block in range(len(spectrum)):
        table, knot = tables[block], first_knots[block]
        used[:] = False
        for path in range(len(outbound)):
            a, b = amplitude[knot, path], amplitude[knot + 1, path]
            c, d = amplitude[knot + 2, path], amplitude[knot + 3, path]
            if a == 0 and b == 0 and c == 0 and d == 0:
                continue
            re, im = _cubic(a.real, b.real, c.real, d.real), _cubic(a.imag, b.imag, c.imag, d.imag)
            length = delay_m + _leg(points_m, knot, outbound[path], table, TX, legs, 0)
            length += _leg(points_m, knot, inbound[path], table, RX, legs, 2)
            cycles = length * (cycles_per_m - slope * length / 2)
            carrier = cycles_per_m - slope * length
            centre = np.floor(length * cells_per_m)
            phase, phase_per_m = f32(cycles - np.floor(cycles)), f32(carrier)
            place, place_per_m = f32(length * cells_per_m - centre), f32(cells_per_m)
            place_per_rate = f32(cells_per_rate * carrier)
            low, high = np.int32(2**30), np.int32(-(2**30))
            for row in range(BLOCK_ROWS):
                t, excess, rate = table[TIME, row], legs[0, row] + legs[2, row], legs[1, row] + legs[3, row]
                cos, sin = phasor(phase + excess * phase_per_m)
                real = re[0] + t * (re[1] + t * (re[2] + t * re[3]))
                imag = im[0] + t * (im[1] + t * (im[2] + t * im[3]))
                x = place + excess * place_per_m + rate * place_per_rate
                tones[0, row], tones[1, row] = real * cos - imag * sin, real * sin + imag * cos
                tones[2, row], tones[3, row] = x, rate
                nearest = np.int32(np.rint(x))
                low, high = min(low, nearest), max(high, nearest)
            cell = (np.int64(centre) + low - 2) % cells
            for step in range(low - 2, high + 3):
                line = grid[cell]
                if not used[cell]:
                    used[cell] = True
                    line[:] = 0
                for row in range(BLOCK_ROWS):
                    square = (f32(step) - tones[2, row]) ** 2
                    weight = bump(square)
                    # Motion bends the phase by t² within a chirp, which is a second derivative on the grid.
                    twist = weight * tones[3, row] * (bend * square + bend_mean)
                    line[row] += weight * tones[0, row] - twist * tones[1, row]
                    line[BLOCK_ROWS + row] += weight * tones[1, row] + twist * tones[0, row]
                cell = cell + 1 if cell + 1 < cells else 0
        live = np.flatnonzero(used)
        for row in range(BLOCK_ROWS):
            out = spectrum[block, row]
            out[:] = 0
            for cell in live:
                out[cell] = complex(grid[cell, row], grid[cell, BLOCK_ROWS + row])
