"""Beds, chairs, sofas and tables as boxes, which echo and which hide what is behind them."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from kinematics import Piece

POINTS = 40  # on each piece
DIFFUSE_M2_PER_M2 = 0.05  # facing the radar; it falls as cos²
GLARE_M2_PER_M2 = 2.0  # within about 6° of the normal
GLARE_EXPONENT = 100
# One-way amplitudes. These are estimates: 20 dB for springs, frames and padding, and about 10 for a board.
PASSED = {"bed": 0.1, "sofa": 0.1, "table": 0.3, "chair": 0.4}


def face_rcs_m2(area_m2: float, cosine: NDArray[np.float64]) -> NDArray[np.float64]:
    """The echo of a patch of furniture, seen at this incidence."""
    return area_m2 * (DIFFUSE_M2_PER_M2 * cosine**2 + GLARE_M2_PER_M2 * cosine**GLARE_EXPONENT)


class Solids(NamedTuple):
    """Boxes in the room frame. Legs are left out, as they are thinner than a shadow's edge."""

    centres_m: NDArray[np.float64]  # (box, 3)
    axes: NDArray[np.float64]  # (box, 3, 3): each row is one of its directions
    halves_m: NDArray[np.float64]  # (box, 3)
    passed: NDArray[np.float64]  # (box,)

    @classmethod
    def of(cls, pieces: Sequence[Piece]) -> Self:
        boxes = [(piece, box) for piece in pieces for box in piece.boxes if box.name != "leg"]
        spans_m = np.reshape([box[1:] for _, box in boxes], (-1, 3, 2))
        centres_m, axes = spans_m.mean(axis=2), np.tile(np.eye(3), (len(boxes), 1, 1))
        for (piece, _), centre_m, own in zip(boxes, centres_m, axes, strict=True):
            centre_m[:2], own[:2, :2] = piece.to_room_m(centre_m[:2]), piece.axes
        return cls(centres_m, axes, np.ptp(spans_m, axis=2) / 2, np.array([PASSED[p.kind] for p, _ in boxes]))

    @property
    def corners_m(self) -> NDArray[np.float64]:
        """(box, 8, 3)."""
        signs = np.array(list(product((-1, 1), repeat=3)))
        return self.centres_m[:, None] + (signs * self.halves_m[:, None]) @ self.axes

    def with_image(self, axis: int, at_m: float) -> Self:
        """These and their images in a mirror, which stand in the way of a ray before it bounces."""
        flip = np.where(np.arange(3) == axis, -1, 1)
        image = self._replace(centres_m=self.centres_m * flip + (1 - flip) * at_m, axes=self.axes * flip)
        return type(self)(*map(np.concatenate, zip(self, image, strict=True)))

    def reflectors(
        self, eye_m: NDArray[np.float64], count: int, rng: np.random.Generator
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """`count` points on the faces that look towards the radar, and their cross-sections."""
        eyes_m = np.einsum("bij,bj->bi", self.axes, eye_m - self.centres_m)
        faces_m2 = 4 * self.halves_m.prod(axis=1, keepdims=True) / self.halves_m
        faces_m2 *= abs(eyes_m) > self.halves_m
        if not faces_m2.any():
            return np.empty((0, 3)), np.empty(0)
        box, axis = np.divmod(rng.choice(faces_m2.size, count, p=faces_m2.ravel() / faces_m2.sum()), 3)
        each, own = np.arange(count), rng.uniform(-1, 1, (count, 3))
        own[each, axis] = np.sign(eyes_m[box, axis])
        own_m = own * self.halves_m[box]
        look_m = eyes_m[box] - own_m
        cosine = abs(look_m[each, axis]) / np.linalg.norm(look_m, axis=1)
        points_m = self.centres_m[box] + np.einsum("ni,nij->nj", own_m, self.axes[box])
        return points_m, face_rcs_m2(faces_m2.sum() / count, cosine)
