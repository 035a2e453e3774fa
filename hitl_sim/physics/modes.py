"""Natural frequencies of the rig as it starts.

With one row of G for each element, G G^T has the eigenvalues of M^-1 K, and its vectors are the elements' strains.
"""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from typing import Any

import numpy as np

from .assembly import Assembly
from .bounds import PointMasses, StiffnessBound
from .layout import Layout

_LARGEST_DENSE = 300
_MOST_JOINTS = 300  # that move in the search for an axis's mode; those further from the axis are held
_SAME_MODE = 0.02  # modes within this share of each other's frequency make one peak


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
    """Returns in Hz the mode that limits an axis's position gain, clear of the ground. None if the axis is rigid.

    The axis answers its oil flow with the sum of share w^2 / (s^2 + w^2) over the modes, and the position loop
    integrates that. So at equal damping a mode's peak goes as share / w. Tensions count as they were last worked out.
    """
    rig, (points, everything) = assembly.rig, assembly.bounds()
    own = next((bound for bound in everything if bound.name == axis), None)
    if own is None:
        return None
    links = [bound for bound in everything if bound.name not in ("ground", *rig.contacts)]
    places = _moving_joints(points, links, own)
    if not places:
        return None
    links = [link for link in links if not places.keys().isdisjoint(link.joints)]
    strains = np.array([_row(points, link, places) for link in links])
    stiffness = strains.T @ strains
    for link in links:
        _add_sideways_stiffness(stiffness, assembly.layout, points, link, places)
    rods = [_row(points, link._replace(stiffness=1.0), places) for link in links if link.name in rig.rods]
    motions = _null_space(np.array(rods)) if rods else np.eye(len(stiffness))
    squares, shapes = np.linalg.eigh(motions.T @ stiffness @ motions)
    own_strain = _row(points, own, places)
    oscillates = squares > 1e-10 * max(own_strain @ own_strain, squares.max(initial=0.0))
    if not oscillates.any():
        return None
    omegas = np.sqrt(squares[oscillates])
    shares = (own_strain @ motions @ shapes[:, oscillates] / omegas) ** 2
    if shares.max() < 1e-12:  # rods lock it
        return None
    is_near = np.abs(omegas[:, None] / omegas - 1) < _SAME_MODE
    peaks = shares / omegas
    tallest = is_near[(is_near @ peaks).argmax()]
    return float(omegas[(peaks * tallest).argmax()]) / (2 * math.pi)


def _moving_joints(points: PointMasses, links: list[StiffnessBound], start: StiffnessBound) -> dict[int, slice]:
    """Returns the free joints that `start` can move, nearest first, each with the place of its three coordinates."""
    neighbours: dict[int, list[int]] = defaultdict(list)
    for link in links:
        for joint in link.joints:
            neighbours[joint] += link.joints
    places: dict[int, slice] = {}
    queue = list(start.joints)
    for joint in queue:
        if points.mobilities[joint] and joint not in places and len(places) < _MOST_JOINTS:
            places[joint] = slice(3 * len(places), 3 * len(places) + 3)
            queue += neighbours[joint]
    return places


def _row(points: PointMasses, bound: StiffnessBound, places: dict[int, slice]) -> np.ndarray:
    """Returns an element's row of G."""
    row = np.zeros(3 * len(places))
    for joint, strain in zip(bound.joints, points.strains(bound), strict=True):
        if joint in places:
            row[places[joint]] += strain
    return row


def _add_sideways_stiffness(
    stiffness: np.ndarray, layout: Layout, points: PointMasses, link: StiffnessBound, places: dict[int, slice]
) -> None:
    """Adds tension / length across each span of a link: what makes a pendulum swing, and a strut topple."""
    record = layout.record(link.name)
    tension = float(record["force"]) if "force" in (record.dtype.names or ()) else 0.0
    for ends in itertools.pairwise(link.joints):
        length = points.distance(*ends)
        if not (tension and length):
            continue
        direction = (points.positions[ends[1]] - points.positions[ends[0]]) / length
        for across in _null_space(direction[None]).T:
            spring = link._replace(joints=ends, gradients=np.array([-across, across]), stiffness=1.0)
            row = _row(points, spring, places)
            used = np.flatnonzero(row)
            stiffness[np.ix_(used, used)] += tension / length * np.outer(row[used], row[used])


def _null_space(rows: np.ndarray) -> np.ndarray:
    """Returns as columns the motions that leave every row at zero. Importing scipy's would slow each command."""
    _, sizes, directions = np.linalg.svd(rows)
    return np.asarray(directions[np.count_nonzero(sizes > 1e-9 * sizes[0]) :].T)
