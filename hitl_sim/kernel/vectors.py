"""Vectors for compiled code. They are tuples, which need no allocation; `get` and `put` reach a record's arrays."""

from __future__ import annotations

import math

import numpy as np

from .jit import inlined

Vector = tuple[float, float, float]
ZERO = (0.0, 0.0, 0.0)


@inlined
def get(array: np.ndarray) -> Vector:
    return array[0], array[1], array[2]


@inlined
def put(array: np.ndarray, v: Vector) -> None:
    array[0], array[1], array[2] = v


@inlined
def row_of(matrix: np.ndarray, row: int) -> Vector:
    return matrix[row, 0], matrix[row, 1], matrix[row, 2]


@inlined
def put_row(matrix: np.ndarray, row: int, v: Vector) -> None:
    matrix[row, 0], matrix[row, 1], matrix[row, 2] = v


@inlined
def plus(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inlined
def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inlined
def scaled(v: Vector, factor: float) -> Vector:
    return factor * v[0], factor * v[1], factor * v[2]


@inlined
def plus_scaled(a: Vector, b: Vector, factor: float) -> Vector:
    return a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]


@inlined
def add_scaled(array: np.ndarray, v: Vector, factor: float) -> None:
    array[0], array[1], array[2] = array[0] + factor * v[0], array[1] + factor * v[1], array[2] + factor * v[2]


@inlined
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def norm(v: Vector) -> float:
    return math.sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2])


@inlined
def directions_across(normal: Vector) -> tuple[Vector, Vector]:
    """Returns two unit vectors that make a right-handed frame with a third."""
    across = cross(normal, (1.0, 0.0, 0.0) if abs(normal[0]) < 0.6 else (0.0, 1.0, 0.0))
    across = scaled(across, 1.0 / norm(across))
    return across, cross(normal, across)


@inlined
def limited(v: Vector, limit: float) -> Vector:
    """Returns the vector, shortened if it is longer than `limit`."""
    size = norm(v)
    return scaled(v, limit / size) if size > limit else v


@inlined
def times(matrix: np.ndarray, v: Vector) -> Vector:
    return dot(row_of(matrix, 0), v), dot(row_of(matrix, 1), v), dot(row_of(matrix, 2), v)


@inlined
def sum_of_rows(matrix: np.ndarray, weights: Vector) -> Vector:
    """Returns the transposed matrix times `weights`."""
    two = plus_scaled(scaled(row_of(matrix, 0), weights[0]), row_of(matrix, 1), weights[1])
    return plus_scaled(two, row_of(matrix, 2), weights[2])
