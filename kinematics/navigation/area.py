"""The part of the floor that people may use."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kinematics.errors import KinematicsError


@dataclass(frozen=True)
class Area:
    """A convex floor polygon, corners in either order, for the pelvis to stay within."""

    corners_m: tuple[tuple[float, float], ...]

    def __post_init__(self) -> None:
        corners = np.array(self.corners_m, dtype=float)
        if corners.ndim != 2 or corners.shape[1] != 2 or not np.isfinite(corners).all():
            raise KinematicsError(f"an area's corners are (x, y) pairs, not {self.corners_m}")
        object.__setattr__(self, "corners_m", tuple(map(tuple, corners.tolist())))
        if (
            len(set(self.corners_m)) < 3
            or self.clearance_m(self.centre_m) < 1e-3
            or self.clearance_m(corners).min() < -1e-6
        ):
            raise KinematicsError(
                f"the area {self.corners_m} is not a convex polygon with some width; "
                "give three or more corners in order around its edge"
            )

    @classmethod
    def rectangle(cls, x_m: tuple[float, float], y_m: tuple[float, float]) -> Area:
        return cls(((x_m[0], y_m[0]), (x_m[1], y_m[0]), (x_m[1], y_m[1]), (x_m[0], y_m[1])))

    @cached_property
    def centre_m(self) -> np.ndarray:
        return np.mean(self.corners_m, axis=0)

    @cached_property
    def walls(self) -> np.ndarray:
        """(wall, 3): a unit normal pointing inward and an offset; inside, n·p + offset >= 0."""
        corners = np.array(self.corners_m)
        edges = np.roll(corners, -1, axis=0) - corners
        lengths = np.hypot(*edges.T)
        real = lengths > 1e-9
        normals = edges[real, ::-1] * [-1, 1] / lengths[real, None]
        walls = np.column_stack([normals, -(normals * corners[real]).sum(axis=1)])
        return walls if (walls @ [*self.centre_m, 1]).sum() > 0 else -walls

    @cached_property
    def long_axis(self) -> np.ndarray:
        """The unit vector across which the area is narrowest, pointing away from the origin."""
        widths_m = np.ptp(np.array(self.corners_m) @ self.walls[:, :2].T, axis=0)
        along = self.walls[:, 1::-1] * [-1, 1]
        outward = along @ self.centre_m
        # A square has two such directions: take the one along the line of sight.
        wall = np.argmin(widths_m - 1e-6 * np.abs(outward))
        return along[wall] if outward[wall] >= 0 else -along[wall]

    def clearance_m(self, points_m: np.ndarray) -> np.ndarray:
        """Distance from points (..., 2) to the nearest wall; negative outside."""
        return (points_m @ self.walls[:, :2].T + self.walls[:, 2]).min(axis=-1)

    def reach_m(self, point_m: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """How many times each of `directions` (..., 2) fits between a point and the edge."""
        closing = np.maximum(-directions @ self.walls[:, :2].T, 1e-12)
        return (self.walls @ [*point_m, 1] / closing).min(axis=-1)

    def confined_m(self, points_m: np.ndarray) -> np.ndarray:
        """Points (n, 2), with those outside drawn towards the centre until they reach the edge."""
        spokes_m = points_m - self.centre_m
        return self.centre_m + spokes_m * np.minimum(self.reach_m(self.centre_m, spokes_m), 1)[:, None]

    def inset(self, margin_m: float) -> Area:
        """A smaller area, `margin_m` from every wall, or as near to that as leaves some room."""
        from scipy.spatial import HalfspaceIntersection

        margin_m = min(margin_m, 0.7 * float(self.clearance_m(self.centre_m)))
        corners = HalfspaceIntersection([0, 0, margin_m] - self.walls, self.centre_m).intersections
        x_m, y_m = (corners - self.centre_m).T
        return Area(tuple(map(tuple, corners[np.argsort(np.arctan2(y_m, x_m))])))

    def seen_from(self, place_m: np.ndarray, heading_rad: float) -> Area:
        """The area in the frame of someone at `place_m`, whose heading becomes +x."""
        corners = (np.array(self.corners_m) - place_m) @ [1, 1j] * np.exp(-1j * heading_rad)
        return Area(tuple(zip(corners.real, corners.imag, strict=True)))

    def sample_m(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """(count, 2) points spread evenly over the area."""
        spokes = np.array(self.corners_m) - self.centre_m
        triangles = np.stack([spokes, np.roll(spokes, -1, axis=0)], axis=1)
        sizes = np.abs(np.linalg.det(triangles))
        chosen = triangles[rng.choice(len(sizes), count, p=sizes / sizes.sum())]
        weights = rng.dirichlet(np.ones(3), count)[:, :2]
        return self.centre_m + np.einsum("nk,nkd->nd", weights, chosen)
