"""What moves and is not a person: fans, curtains, carts and robot vacuums."""

from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray

from kinematics.curves import RATE_HZ, spline
from kinematics.navigation.floor import Floor
from kinematics.navigation.routes import ROUTES
from kinematics.navigation.steering import Intent, steer

Array = NDArray[np.float64]
_BLADE_POINTS, _HOUSING_POINTS, _CURTAIN_POINTS, _TROLLEY_POINTS = 5, 6, 36, 24
_ROUND_S = 240.0  # after which a trolley retraces its way


class Mover(Protocol):
    @property
    def count(self) -> int: ...

    def scatterers(self, time_s: Array, eye_m: Array) -> tuple[Array, Array]:
        """Points (time, count, 3) in the room frame, and their cross-sections (time, count) in m²."""


def _shares_m2(dbsm: tuple[float, float], count: int, rng: np.random.Generator) -> Array:
    """A total drawn from this range, split unevenly among points."""
    return 10 ** (rng.uniform(*dbsm) / 10) * rng.dirichlet(np.full(count, 2.0))


def _in_room_m(centre_m: Array, floor: NDArray[np.complex128], up_m: Array) -> Array:
    return centre_m + np.stack([floor.real, floor.imag, np.broadcast_to(up_m, floor.shape)], axis=-1)


@dataclass(frozen=True)
class Fan:
    """Blades that turn about a level axis, or on a ceiling about an upright one. The head may sweep."""

    hub_m: Array
    heading_rad: float | None  # None on a ceiling
    sweep_rad: float  # to each side
    sweep_s: float
    wobble_m: float  # no rotor is in balance, so the whole head circles with it
    spin_rad_per_s: Array  # (point,); 0 for the housing
    around_m: NDArray[np.complex128]  # (point,), in the plane of the blades
    ahead_m: Array  # (point,), along the axis from where the head pivots
    rcs_m2: Array
    start_s: float

    @classmethod
    def draw(
        cls,
        position_m: tuple[float, float],
        height_m: float,
        heading_rad: float | None,
        sweeps: bool,
        rpm: float | None,
        rng: np.random.Generator,
    ) -> Self:
        radii_m, usual_rpm = ((0.5, 0.7), (60, 250)) if heading_rad is None else ((0.14, 0.22), (600, 1300))
        blades, radius_m, drawn_rpm = int(rng.integers(3, 6)), rng.uniform(*radii_m), rng.uniform(*usual_rpm)
        # The blades are alike, so that the echo repeats as each one passes.
        out = np.linspace(0.3, 1, _BLADE_POINTS)
        blade_m = radius_m * out * np.exp(0.15j * rng.standard_normal(_BLADE_POINTS))
        turning_m = np.outer(np.exp(2j * np.pi * np.arange(blades) / blades), blade_m).ravel()
        housing_m = 0.08 * (rng.standard_normal((_HOUSING_POINTS, 2)) @ [1, 1j])
        ahead_m = (
            np.tile(rng.uniform(0.1, 0.14, _BLADE_POINTS), blades),
            rng.uniform(-0.1, 0.2, len(housing_m)),
        )
        blade_m2 = _shares_m2((-18, -6) if heading_rad is None else (-22, -8), _BLADE_POINTS, rng) / blades
        spin = rng.choice([-1, 1]) * (rpm or drawn_rpm) * np.pi / 30
        return cls(
            hub_m=np.array([*position_m, height_m]),
            heading_rad=heading_rad,
            sweep_rad=sweeps * rng.uniform(0.5, 0.8),
            sweep_s=rng.uniform(9, 20),
            wobble_m=np.exp(rng.uniform(np.log(3e-5), np.log(3e-4))) * (5 if heading_rad is None else 1),
            spin_rad_per_s=np.repeat([spin, 0], [len(turning_m), len(housing_m)]),
            around_m=np.concatenate([turning_m, housing_m]),
            ahead_m=np.concatenate(ahead_m) - 0.12 * (heading_rad is None),
            rcs_m2=np.concatenate([np.tile(blade_m2, blades), _shares_m2((-16, -6), len(housing_m), rng)]),
            start_s=rng.uniform(0, 100),
        )

    @property
    def count(self) -> int:
        return len(self.rcs_m2)

    def scatterers(self, time_s: Array, eye_m: Array) -> tuple[Array, Array]:
        time_s = time_s[:, None] + self.start_s
        around_m = self.around_m * np.exp(1j * self.spin_rad_per_s * time_s)
        around_m += self.wobble_m * np.exp(1j * self.spin_rad_per_s[0] * time_s)
        look = (eye_m - self.hub_m) / np.linalg.norm(eye_m - self.hub_m)
        if self.heading_rad is None:
            points_m, across = _in_room_m(self.hub_m, around_m, self.ahead_m), look[0] + 1j * look[1]
        else:
            facing = np.exp(
                1j * (self.heading_rad + self.sweep_rad * np.sin(2 * np.pi * time_s / self.sweep_s))
            )
            points_m = _in_room_m(self.hub_m, facing * (self.ahead_m + 1j * around_m.real), around_m.imag)
            across = ((look[0] + 1j * look[1]) / facing).imag + 1j * look[2]
        # A blade flashes when it lies across the line of sight, which is when its Doppler is greatest.
        flash = 0.4 + 1.6 * (around_m * np.conj(across) / abs(self.around_m)).imag ** 4
        return points_m, self.rcs_m2 * np.where(self.spin_rad_per_s, flash, 1)


@dataclass(frozen=True)
class Curtain:
    """Cloth that hangs from a rail. Draughts come and go, and send slow waves along it."""

    rest_m: Array  # (point, 3)
    normal: Array  # (3,)
    swing_m: Array  # (point,)
    rates_rad_per_s: Array  # (wave,)
    phases_rad: Array  # (wave, point)
    gusts_rad_per_s: Array  # (wave,)
    rcs_m2: Array

    @classmethod
    def draw(
        cls, position_m: tuple[float, float], rail_m: float, heading_rad: float, rng: np.random.Generator
    ) -> Self:
        width_m, drop_m = rng.uniform(0.9, 2.0), rail_m * rng.uniform(0.55, 0.95)
        along_m, down = width_m * rng.uniform(-0.5, 0.5, _CURTAIN_POINTS), rng.random(_CURTAIN_POINTS)
        facing, folds_m = np.exp(1j * heading_rad), rng.uniform(-0.04, 0.04, _CURTAIN_POINTS)
        pendulum_rad_per_s = 1.2 * np.sqrt(9.81 / drop_m)  # a hanging chain's first mode
        wavenumbers, starts_rad = rng.normal(0, 2.5, (3, 1)), rng.uniform(0, 2 * np.pi, (3, 1))
        return cls(
            rest_m=_in_room_m(
                np.array([*position_m, rail_m]), facing * (folds_m + 1j * along_m), -drop_m * down
            ),
            normal=np.array([facing.real, facing.imag, 0]),
            swing_m=np.exp(rng.uniform(np.log(0.02), np.log(0.12))) * down**1.5,
            rates_rad_per_s=pendulum_rad_per_s * np.array([0.45, 1, 2.3]) * rng.uniform(0.85, 1.15, 3),
            phases_rad=starts_rad + wavenumbers * along_m + np.outer([0, 0.5, 3], down),
            gusts_rad_per_s=2 * np.pi / rng.uniform(8, 40, 3),
            rcs_m2=_shares_m2((-18, -7), _CURTAIN_POINTS, rng),
        )

    @property
    def count(self) -> int:
        return len(self.rcs_m2)

    def scatterers(self, time_s: Array, eye_m: Array) -> tuple[Array, Array]:
        gusts = 0.6 + 0.4 * np.sin(np.outer(time_s, self.gusts_rad_per_s) + self.phases_rad[:, 0])
        gusts *= (1, 0.8, 0.25)
        waves = (gusts * np.exp(1j * np.outer(time_s, self.rates_rad_per_s))) @ np.exp(1j * self.phases_rad)
        points_m = self.rest_m + (self.swing_m * waves.real)[..., None] * self.normal
        return points_m, np.broadcast_to(self.rcs_m2, waves.shape)


@dataclass(frozen=True)
class Trolley:
    """A rigid thing that rolls round the furniture. It takes no notice of people."""

    course: Array  # (knot, x y heading)
    around_m: NDArray[np.complex128]  # (point,)
    up_m: Array
    rcs_m2: Array

    @classmethod
    def draw(cls, floor: Floor, is_cart: bool, rng: np.random.Generator) -> Self:
        """A cart of waist height, or else a robot vacuum."""
        size_m, speeds_mps, dbsm = (
            ((0.7, 0.45, rng.uniform(0.6, 1.3)), (0.4, 1.2), (-12, 0))
            if is_cart
            else ((0.3, 0.3, 0.09), (0.2, 0.35), (-22, -12))
        )
        time_s = np.arange(_ROUND_S * RATE_HZ) / RATE_HZ
        wished_mps = rng.uniform(*speeds_mps) * ((time_s > 1) & (time_s < _ROUND_S - 3))
        route = ROUTES["free"](floor.area, _ROUND_S, rng)
        route = replace(route, start_m=floor.sample_m(1, rng)[0])
        (path,) = steer([Intent(route, 0.0, wished_mps, 0.6)], floor.area, time_s, floor.furniture)
        course = np.column_stack([*path.position_m, path.heading_rad])
        course = np.roll(np.vstack([course, course[::-1]]), -rng.integers(500, len(course) // 2), axis=0)
        own_m = size_m * rng.uniform((-0.5, -0.5, 0.1), (0.5, 0.5, 1), (_TROLLEY_POINTS, 3))
        course = np.vstack([course, course[:3]])  # the spline needs its neighbours across the join
        return cls(
            course, own_m[:, 0] + 1j * own_m[:, 1], own_m[:, 2], _shares_m2(dbsm, _TROLLEY_POINTS, rng)
        )

    @property
    def count(self) -> int:
        return len(self.rcs_m2)

    def scatterers(self, time_s: Array, eye_m: Array) -> tuple[Array, Array]:
        x_m, y_m, heading_rad = spline(self.course, 1 + time_s * RATE_HZ % (len(self.course) - 3)).T[
            ..., None
        ]
        floor = x_m + 1j * y_m + self.around_m * np.exp(1j * heading_rad)
        return _in_room_m(np.zeros(3), floor, self.up_m), np.broadcast_to(self.rcs_m2, floor.shape)
