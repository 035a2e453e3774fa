"""The Cholesky factor of J M^-1 J^T, kept from each row's first entry to its diagonal, and solving with it.

The diagonal is kept as its inverse. Indices are unsigned, which spares the hot loops the test for negative ones.
"""

from __future__ import annotations

import math

import numpy as np
from numpy import uint64

from ...kernel.jit import inlined, inner
from ...kernel.vectors import dot, get
from .rows import aim_row, coupling, find_responses

SOFTNESS = 1e-9  # makes redundant rows share their load


@inlined
def _product(left: np.ndarray, left_offset: int, right: np.ndarray, right_offset: int, first: int, end: int) -> float:
    total = 0.0
    for column in range(first, end):
        total += left[uint64(left_offset + column)] * right[uint64(right_offset + column)]
    return total


@inner
def factorise(
    constraints: np.ndarray, rows: np.ndarray, factor: np.ndarray, joints: np.ndarray, bodies: np.ndarray | None
) -> None:
    """Sets the rows for the pose that was last measured, and finds their factor."""
    for index in range(len(constraints)):
        constraint = constraints[index]
        mobility = joints[constraint.a].inverse_mass + joints[constraint.b].inverse_mass
        own, end = constraint.first_row, constraint.first_row + constraint.row_count
        for at in range(own, end):
            aim_row(rows[uint64(at)], constraint, constraint.first_way + at - own, bodies)
            find_responses(rows[uint64(at)], joints, bodies)
        # Column by column, as a constraint's entries in one column need not wait for each other.
        first = rows[uint64(own)].first_column
        for column in range(first, end):
            other = rows[uint64(column)]
            offset, shared = other.offset, max(first, other.first_column)
            if column >= own:
                entry = coupling(other, other, bodies)
                unguided = mobility * dot(get(other.along), get(other.along))
                entry += SOFTNESS * max(entry, unguided) - _product(factor, offset, factor, offset, first, column)
                factor[uint64(offset + column)] = 1.0 / math.sqrt(entry) if entry > 0.0 else 0.0
            pivot = factor[uint64(offset + column)]
            for at in range(max(own, column + 1), end):
                row = rows[uint64(at)]
                entry = coupling(row, other, bodies) - _product(factor, row.offset, factor, offset, shared, column)
                factor[uint64(row.offset + column)] = entry * pivot


@inner
def substitute_forwards(rows: np.ndarray, factor: np.ndarray, values: np.ndarray) -> None:
    for at in range(len(values)):
        first, offset = rows[at].first_column, rows[at].offset
        values[at] = (values[at] - _product(factor, offset, values, 0, first, at)) * factor[uint64(offset + at)]


@inner
def solve(rows: np.ndarray, factor: np.ndarray, values: np.ndarray) -> None:
    """Replaces a right-hand side with the solution."""
    substitute_forwards(rows, factor, values)
    for at in range(len(values) - 1, -1, -1):
        first, offset = rows[uint64(at)].first_column, rows[uint64(at)].offset
        values[uint64(at)] = value = values[uint64(at)] * factor[uint64(offset + at)]
        for back in range(1, at - first + 1):  # the nearest first, as it is needed next
            values[uint64(at - back)] -= value * factor[uint64(offset + at - back)]
