"""Three-vectors as tuples, which compiled kernels keep in registers."""

import math

import numpy as np
from numba import njit

Vector = tuple[float, float, float]


@njit(cache=True)
def vector_at(rows: np.ndarray, row: int) -> Vector:
    return rows[row, 0], rows[row, 1], rows[row, 2]


@njit(cache=True)
def add(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@njit(cache=True)
def subtract(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@njit(cache=True)
def scale(a: Vector, factor: float) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@njit(cache=True)
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@njit(cache=True)
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@njit(cache=True, error_model="numpy")
def unit(a: Vector) -> Vector:
    return scale(a, 1.0 / math.sqrt(dot(a, a)))


@njit(cache=True)
def turn(a: Vector, b: Vector, angle_rad: float) -> tuple[Vector, Vector]:
    """Two perpendicular axes, rotated in their plane from `a` towards `b`."""
    cos, sin = math.cos(angle_rad), math.sin(angle_rad)
    return add(scale(a, cos), scale(b, sin)), subtract(scale(b, cos), scale(a, sin))
