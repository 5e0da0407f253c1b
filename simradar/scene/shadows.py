"""How much of a ray gets past the ellipsoids of people's bodies, and past the boxes of furniture."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from simradar.scene.solids import Solids

f32 = np.float32
BLUR_M = 0.03  # half a Fresnel zone at room distances: a hard edge would click in the Doppler
DEEPEST = 0.15  # one-way amplitude that creeps round a body
_WELL_CLEAR_M = 0.1


@njit(cache=True, fastmath=True, nogil=True, error_model="numpy")
def shade(
    clear: NDArray[np.float32],
    targets_m: NDArray[np.float32],
    own_part: NDArray[np.int32],
    eye_m: NDArray[np.float64],
    centres_m: NDArray[np.float64],
    rotations: NDArray[np.float64],
    semi_axes_m: NDArray[np.float64],
) -> None:
    """Multiply `clear` (target,) by the one-way amplitude from the eye to each of `targets_m` (3, target).

    Each part is scaled to a unit sphere, where the ray's closest approach sets the depth of its shadow.
    """
    m = np.empty((3, 4), f32)
    for part in range(len(semi_axes_m)):
        for axis in range(3):
            m[axis, 3] = 0
            for room in range(3):
                m[axis, room] = rotations[part, room, axis] / (semi_axes_m[part, axis] + BLUR_M)
                m[axis, 3] += m[axis, room] * (eye_m[room] - centres_m[part, room])
        ex, ey, ez = m[0, 3], m[1, 3], m[2, 3]
        a, b, c, d, e, f, g, h, i = (
            m[0, 0],
            m[0, 1],
            m[0, 2],
            m[1, 0],
            m[1, 1],
            m[1, 2],
            m[2, 0],
            m[2, 1],
            m[2, 2],
        )
        eye_x, eye_y, eye_z = f32(eye_m[0]), f32(eye_m[1]), f32(eye_m[2])
        for target in range(len(clear)):
            x, y, z = targets_m[0, target] - eye_x, targets_m[1, target] - eye_y, targets_m[2, target] - eye_z
            dx, dy, dz = a * x + b * y + c * z, d * x + e * y + f * z, g * x + h * y + i * z
            along = -(ex * dx + ey * dy + ez * dz) / (dx * dx + dy * dy + dz * dz + f32(1e-9))
            along = min(f32(1), max(f32(0), along))
            miss = (ex + along * dx) ** 2 + (ey + along * dy) ** 2 + (ez + along * dz) ** 2
            edge = min(f32(1), max(f32(0), (miss - f32(0.2)) * f32(1.25)))
            passed = f32(DEEPEST) + f32(1 - DEEPEST) * edge * edge * (f32(3) - f32(2) * edge)
            clear[target] *= f32(1) if own_part[target] == part else passed


@njit(cache=True, nogil=True)
def transmission(
    targets_m: NDArray[np.float32],
    eye_m: NDArray[np.float64],
    centres_m: NDArray[np.float64],
    rotations: NDArray[np.float64],
    semi_axes_m: NDArray[np.float64],
) -> NDArray[np.float32]:
    """(time, target): the one-way amplitude that reaches fixed targets (3, target) past moving parts."""
    clear = np.ones((len(centres_m), targets_m.shape[1]), f32)
    nobody = np.full(targets_m.shape[1], -1, np.int32)
    for time in range(len(clear)):
        shade(clear[time], targets_m, nobody, eye_m, centres_m[time], rotations[time], semi_axes_m)
    return clear


@njit(inline="always", fastmath=True)
def _gap_m(ex: f32, ey: f32, ez: f32, x: f32, y: f32, z: f32, hx: f32, hy: f32, hz: f32) -> f32:
    """By how much the ray from e misses a box of these half sides; negative by how deep it cuts.

    It is the widest gap along a separating axis. A target that rests on a face counts as clear of it.
    """
    dx, dy, dz, tiny = x - ex, y - ey, z - ez, f32(1e-9)
    faces = max(max(min(ex, x), -max(ex, x)) - hx, max(min(ey, y), -max(ey, y)) - hy)
    faces = max(faces, max(min(ez, z), -max(ez, z)) - hz) + f32(BLUR_M)
    along_x = (abs(ey * z - ez * y) - hy * abs(dz) - hz * abs(dy)) / np.sqrt(dy * dy + dz * dz + tiny)
    along_y = (abs(ez * x - ex * z) - hz * abs(dx) - hx * abs(dz)) / np.sqrt(dz * dz + dx * dx + tiny)
    along_z = (abs(ex * y - ey * x) - hx * abs(dy) - hy * abs(dx)) / np.sqrt(dx * dx + dy * dy + tiny)
    return max(max(faces, along_x), max(along_y, along_z))


@njit(cache=True, fastmath=True, nogil=True, error_model="numpy")
def hide(
    clear: NDArray[np.float32], targets_m: NDArray[np.float32], eye_m: NDArray[np.float64], solids: Solids
) -> None:
    """Multiply `clear` (target,) by the one-way amplitude past furniture to `targets_m` (3, target)."""
    if not len(solids.passed) or not len(clear):
        return
    xs, ys, zs = targets_m[0], targets_m[1], targets_m[2]
    mx, my, mz, spread_m2 = xs[0], ys[0], zs[0], f32(0)
    for target in range(len(clear)):
        spread_m2 = max(spread_m2, (xs[target] - mx) ** 2 + (ys[target] - my) ** 2 + (zs[target] - mz) ** 2)
    for box in range(len(solids.passed)):
        centre, axes, half = solids.centres_m[box], solids.axes[box], solids.halves_m[box]
        cx, cy, cz = f32(centre[0]), f32(centre[1]), f32(centre[2])
        a, b, c, d, up = f32(axes[0, 0]), f32(axes[0, 1]), f32(axes[1, 0]), f32(axes[1, 1]), f32(axes[2, 2])
        hx, hy, hz, least = f32(half[0]), f32(half[1]), f32(half[2]), f32(solids.passed[box])
        x, y = f32(eye_m[0]) - cx, f32(eye_m[1]) - cy
        ex, ey, ez = a * x + b * y, c * x + d * y, up * (f32(eye_m[2]) - cz)
        x, y = mx - cx, my - cy
        first_m = _gap_m(ex, ey, ez, a * x + b * y, c * x + d * y, up * (mz - cz), hx, hy, hz)
        if first_m > np.sqrt(spread_m2) + _WELL_CLEAR_M:
            continue
        for target in range(len(clear)):
            x, y = xs[target] - cx, ys[target] - cy
            gap_m = _gap_m(ex, ey, ez, a * x + b * y, c * x + d * y, up * (zs[target] - cz), hx, hy, hz)
            edge = min(f32(1), max(f32(0), f32(0.5) + gap_m * f32(0.5 / BLUR_M)))
            clear[target] *= least + (f32(1) - least) * edge * edge * (f32(3) - f32(2) * edge)


@njit(cache=True, nogil=True)
def moving_transmission(
    targets_m: NDArray[np.float32],
    eye_m: NDArray[np.float64],
    centres_m: NDArray[np.float64],
    rotations: NDArray[np.float64],
    semi_axes_m: NDArray[np.float64],
    solids: Solids,
) -> NDArray[np.float32]:
    """(time, target): the one-way amplitude to targets (time, 3, target), past parts and furniture."""
    clear = np.ones((len(targets_m), targets_m.shape[2]), f32)
    nobody = np.full(targets_m.shape[2], -1, np.int32)
    for time in range(len(clear)):
        shade(clear[time], targets_m[time], nobody, eye_m, centres_m[time], rotations[time], semi_axes_m)
        hide(clear[time], targets_m[time], eye_m, solids)
    return clear
