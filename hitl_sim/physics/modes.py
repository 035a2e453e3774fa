"""Natural frequencies of the rig as it starts.

With one row of G for each element, G G^T has the eigenvalues of M^-1 K, and its vectors are the elements' strains.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .assembly import Assembly
from .bounds import PointMasses, StiffnessBound

_LARGEST_DENSE = 300
_RIGID = 1e6  # times the cylinder's stiffness


def _strain_matrix(points: PointMasses, chosen: list[StiffnessBound]) -> Any:
    """Returns G G^T: an array, or a sparse matrix for a large rig."""
    rows = np.concatenate([np.full(3 * len(bound.joints), row) for row, bound in enumerate(chosen)])
    joints = np.concatenate([bound.joints for bound in chosen])
    columns = np.unique((3 * joints[:, None] + np.arange(3)).ravel(), return_inverse=True)[1]
    values = np.concatenate([points.strains(bound).ravel() for bound in chosen])
    if len(chosen) <= _LARGEST_DENSE:
        dense = np.zeros((len(chosen), columns.max() + 1))
        np.add.at(dense, (rows, columns), values)
        return dense @ dense.T
    from scipy.sparse import csr_array

    used = values != 0  # or a fixed joint would fill the product
    sparse = csr_array((values[used], (rows[used], columns[used])), shape=(len(chosen), columns.max() + 1))
    return sparse @ sparse.T


def highest_mode(assembly: Assembly) -> tuple[float, str]:
    """Returns the highest frequency in rad/s, and the element that its mode strains most."""
    points, bounds = assembly.bounds()
    chosen = [bound for bound in bounds if bound.stiffness]
    if not chosen or not (matrix := _strain_matrix(points, chosen)).diagonal().any():
        return 0.0, ""
    if isinstance(matrix, np.ndarray):
        squares, strains = np.linalg.eigh(matrix)
    else:
        from scipy.sparse.linalg import eigsh

        squares, strains = eigsh(matrix, k=1, tol=1e-3, v0=np.random.default_rng(0).random(len(chosen)))
    return math.sqrt(squares[-1]), chosen[int(np.abs(strains[:, -1]).argmax())].name


def axis_frequency(assembly: Assembly, axis: str) -> float | None:
    """Returns in Hz the mode that strains an axis most, held and clear of the ground. None if the axis is rigid."""
    rig, (points, everything) = assembly.rig, assembly.bounds()
    own = next((bound for bound in everything if bound.name == axis), None)
    if own is None:
        return None
    others = [
        bound._replace(stiffness=_RIGID * own.stiffness) if bound.name in rig.rods else bound
        for bound in everything
        if bound.name not in (axis, "ground", *rig.contacts)
    ]
    squares, strains = np.linalg.eigh(_strain_matrix(points, [own, *others] if len(others) < _LARGEST_DENSE else [own]))
    shares = strains[0] ** 2 * (squares > 1e-13 * squares[-1])
    return math.sqrt(max(squares[shares.argmax()], 0.0)) / (2 * math.pi)
