"""Bodies as scatterers: one glint per ellipsoid, and diffuse points on the skin."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit
from numpy.typing import NDArray

from kinematics import SEGMENTS, Subject, surface_points
from simradar.scene.shadows import hide, shade
from simradar.scene.solids import Solids

# Together, and with shadows, these give the −8 dBsm measured on real people at 77 GHz.
SPECULAR_POWER = 0.095  # relative to a conductor
DIFFUSE_M2_PER_M2 = 0.47  # facing the radar; it falls as cos²
IS_ARM = np.array([name.endswith(("arm", "hand")) for name in SEGMENTS])
_NO_FURNITURE = Solids.of(())


@dataclass(frozen=True)
class Scatterers:
    """The glints come first, one per part in order; parts run person by person."""

    semi_axes_m: NDArray[np.float64]  # (part, 3)
    part: NDArray[np.int32]  # (scatterer,)
    position_m: NDArray[np.float64]  # (scatterer, 3), in the part's frame; unused for glints, which slide
    normal: NDArray[np.float64]  # (scatterer, 3)
    strength: NDArray[
        np.float64
    ]  # (scatterer,): a glint's power reflectance, or a point's m² facing the radar

    @classmethod
    def of(
        cls,
        subjects: Sequence[Subject],
        skin_points: int,
        specular_gain: float,
        diffuse_gain: float,
        arm_gain: float,
        rng: np.random.Generator,
    ) -> Self:
        parts = len(subjects) * len(SEGMENTS)
        skins = [surface_points(subject, skin_points, rng) for subject in subjects]
        skin_parts = [skin.segment + person * len(SEGMENTS) for person, skin in enumerate(skins)]
        part = np.concatenate([np.arange(parts), *skin_parts]).astype(np.int32)
        diffuse = (skin.area_m2 * DIFFUSE_M2_PER_M2 * diffuse_gain for skin in skins)
        strength = np.concatenate([np.full(parts, SPECULAR_POWER * specular_gain), *diffuse])
        return cls(
            semi_axes_m=np.concatenate([subject.semi_axes_m for subject in subjects]),
            part=part,
            position_m=np.concatenate([np.zeros((parts, 3)), *(skin.position_m for skin in skins)]),
            normal=np.concatenate([np.zeros((parts, 3)), *(skin.normal for skin in skins)]),
            strength=strength * np.where(IS_ARM[part % len(SEGMENTS)], arm_gain, 1),
        )

    def thinned(self, stride: int) -> tuple[Self, NDArray[np.int64], NDArray[np.float64]]:
        """The glints and every `stride`th skin point, their indices, and gains that keep the power."""
        glints = len(self.semi_axes_m)
        kept = np.r_[:glints, glints : len(self.part) : stride]
        arrays = self.part[kept], self.position_m[kept], self.normal[kept], self.strength[kept]
        return type(self)(self.semi_axes_m, *arrays), kept, np.where(kept < glints, 1, np.sqrt(stride))

    def seen_from(
        self,
        eye_m: NDArray[np.float64],
        view: NDArray[np.float64],
        centres_m: NDArray[np.float64],
        rotations: NDArray[np.float64],
        shadows: bool,
        solids: Solids = _NO_FURNITURE,
    ) -> tuple[NDArray[np.float64], NDArray[np.float32]]:
        """Points (time, scatterer, 3) relative to the eye and turned by `view`, and (time, scatterer) σ^¼.

        The fourth root is one leg's share of the echo's amplitude, shadows included.
        """
        body = self.semi_axes_m, self.part, self.position_m, self.normal, self.strength
        return _seen_from(eye_m, view, centres_m, rotations, *body, shadows, solids)


@njit(inline="always", fastmath=True)
def _turned(m: NDArray[np.float64], x: float, y: float, z: float) -> tuple[float, float, float]:
    return (
        m[0, 0] * x + m[0, 1] * y + m[0, 2] * z,
        m[1, 0] * x + m[1, 1] * y + m[1, 2] * z,
        m[2, 0] * x + m[2, 1] * y + m[2, 2] * z,
    )


@njit(cache=True, fastmath=True, nogil=True, error_model="numpy")
def _seen_from(
    eye_m: NDArray[np.float64],
    view: NDArray[np.float64],
    centres_m: NDArray[np.float64],
    rotations: NDArray[np.float64],
    semi_axes_m: NDArray[np.float64],
    parts: NDArray[np.int32],
    position_m: NDArray[np.float64],
    normal: NDArray[np.float64],
    strength: NDArray[np.float64],
    shadows: bool,
    solids: Solids,
) -> tuple[NDArray[np.float64], NDArray[np.float32]]:
    points = np.empty((len(centres_m), len(parts), 3))
    roots = np.empty((len(centres_m), len(parts)), np.float32)
    in_room = np.empty((3, len(parts)), np.float32)
    looks = np.empty((len(semi_axes_m), 3))
    for time in range(len(centres_m)):
        centre, rcs = centres_m[time], roots[time]
        for index in range(len(parts)):
            part = parts[index]
            rotation = rotations[time, part]
            x, y, z = centre[part, 0] - eye_m[0], centre[part, 1] - eye_m[1], centre[part, 2] - eye_m[2]
            if index < len(looks):
                # The glint lies where the normal n meets the eye: at A²n / |An|, with σ = π (abc)² / |An|⁴.
                inverse = -1 / np.sqrt(x * x + y * y + z * z)
                u, v, w = _turned(rotation.T, x * inverse, y * inverse, z * inverse)
                looks[part, 0], looks[part, 1], looks[part, 2] = u, v, w
                a, b, c = semi_axes_m[part, 0], semi_axes_m[part, 1], semi_axes_m[part, 2]
                support = np.sqrt((a * u) ** 2 + (b * v) ** 2 + (c * w) ** 2)
                u, v, w = a * a * u / support, b * b * v / support, c * c * w / support
                rcs[index] = strength[index] * np.pi * (a * b * c / support**2) ** 2
            else:
                facing = normal[index, 0] * looks[part, 0] + normal[index, 1] * looks[part, 1]
                rcs[index] = strength[index] * max(0.0, facing + normal[index, 2] * looks[part, 2]) ** 2
                u, v, w = position_m[index, 0], position_m[index, 1], position_m[index, 2]
            u, v, w = _turned(rotation, u, v, w)
            x, y, z = x + u, y + v, z + w
            in_room[0, index], in_room[1, index], in_room[2, index] = x + eye_m[0], y + eye_m[1], z + eye_m[2]
            points[time, index, 0], points[time, index, 1], points[time, index, 2] = _turned(view, x, y, z)
        for index in range(len(rcs)):
            rcs[index] = np.sqrt(np.sqrt(rcs[index]))
        if shadows:
            shade(rcs, in_room, parts, eye_m, centre, rotations[time], semi_axes_m)
        hide(rcs, in_room, eye_m, solids)
    return points, roots
