"""How much of a ray gets past the ellipsoids of people's bodies."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

f32 = np.float32
BLUR_M = 0.03  # half a Fresnel zone at room distances: a hard edge would click in the Doppler
DEEPEST = 0.15  # one-way amplitude that creeps round a body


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
    for part in range(len(centres_m)):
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
