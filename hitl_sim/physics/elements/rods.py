"""Rigid, massless rods, by RATTLE.

All rods are solved together, with one banded Cholesky factor a step, so a heavy mass on a light link costs no more.
"""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from ...kernel.jit import inner
from ...kernel.memory import FLOAT, Record, Shape, record
from ...rig.elements.rods import Rod
from ...rig.rig import Rig
from ..bounds import PointMasses, StiffnessBound
from ..kind import Kind
from ..layout import Layout
from ..points import (
    Vector,
    is_symmetric,
    line,
    parting_speed,
    pull_together,
    respond,
)
from ..world import stop_run

ROD = record("length force rest dx dy dz solution", "a b fault")

_MOST_ITERATIONS = 40
_SOFTNESS = 1e-9  # makes redundant rods share their load


@inner
def _coupling(rod: Record, other: Record, joints: np.ndarray) -> float:
    """Returns how fast a unit tension in `other` shortens `rod`: an entry of J M^-1 J^T."""
    total = 0.0
    for end, sign in ((rod.a, 1.0), (rod.b, -1.0)):
        if end == other.a or end == other.b:
            x, y, z = respond(joints[end], other.dx, other.dy, other.dz)
            total += (sign if end == other.a else -sign) * (x * rod.dx + y * rod.dy + z * rod.dz)
    return total


@inner
def _factorise(rods: np.ndarray, band: np.ndarray, joints: np.ndarray) -> None:
    """Finds the Cholesky factor of J M^-1 J^T.

    `band[i, k]` is its entry (i, i - k), and `band[i, 0]` holds the inverse of the diagonal.
    """
    width = band.shape[1]
    for row in range(len(rods)):
        rod, first = rods[row], max(row - width + 1, 0)
        rod.length, (rod.dx, rod.dy, rod.dz) = line(joints[rod.a], joints[rod.b])
        for column in range(first, row + 1):
            entry = _coupling(rod, rods[column], joints)
            if column == row:
                entry += _SOFTNESS * (joints[rod.a].inverse_mass + joints[rod.b].inverse_mass)
            for earlier in range(first, column):
                entry -= band[row, row - earlier] * band[column, column - earlier]
            if column < row:
                band[row, row - column] = entry * band[column, 0]
            else:
                band[row, 0] = 1.0 / math.sqrt(entry) if entry > 0.0 else 0.0


@inner
def _solve(rods: np.ndarray, band: np.ndarray) -> None:
    """Replaces the right-hand side in `solution` with the solution."""
    count, width = len(rods), band.shape[1]
    for row in range(count):
        for column in range(max(row - width + 1, 0), row):
            rods[row].solution -= band[row, row - column] * rods[column].solution
        rods[row].solution *= band[row, 0]
    for column in range(count - 1, -1, -1):
        for row in range(column + 1, min(column + width, count)):
            rods[column].solution -= band[row, row - column] * rods[row].solution
        rods[column].solution *= band[column, 0]


@inner
def _response(rod: Record, joint: Record, sign: float) -> Vector:
    size = sign * rod.solution
    return respond(joint, size * rod.dx, size * rod.dy, size * rod.dz)


@inner
def keep_lengths(rods: np.ndarray, band: np.ndarray, joints: np.ndarray, world: Record) -> None:
    """Pulls the joints back after the drift, along the rods' directions at the start of the step."""
    for iteration in range(_MOST_ITERATIONS):
        worst = -1
        for index in range(len(rods)):
            rod, a = rods[index], joints[rods[index].a]
            rod.solution = line(a, joints[rod.b])[0] - rod.rest
            if not abs(rod.solution) <= 1e-12 * rod.rest + 1e-14 * (abs(a.x) + abs(a.y) + abs(a.z)):
                worst = index
        if worst < 0 and iteration:
            return
        _solve(rods, band)
        for index in range(len(rods)):
            for end, sign in ((rods[index].a, 1.0), (rods[index].b, -1.0)):
                joint = joints[end]
                x, y, z = _response(rods[index], joint, sign)
                rate = 1.0 / world.h
                joint.x, joint.y, joint.z = joint.x + x, joint.y + y, joint.z + z
                joint.ux, joint.uy, joint.uz = joint.ux + rate * x, joint.uy + rate * y, joint.uz + rate * z
                rate *= 2.0 if is_symmetric(joint) else 1.0
                joint.vx, joint.vy, joint.vz = joint.vx + rate * x, joint.vy + rate * y, joint.vz + rate * z
    for index in range(len(rods)):
        rod = rods[index]
        if not abs(line(joints[rod.a], joints[rod.b])[0] - rod.rest) < 1e-6 * rod.rest:
            stop_run(world, rod, 1)


@inner
def add_rod_forces(rods: np.ndarray, band: np.ndarray, joints: np.ndarray) -> None:
    """Removes the velocities along the rods, then adds the tensions that keep it so."""
    _factorise(rods, band, joints)
    for index in range(len(rods)):
        rod = rods[index]
        rod.solution = parting_speed(joints[rod.a], joints[rod.b], (rod.dx, rod.dy, rod.dz))
    _solve(rods, band)
    for index in range(len(rods)):
        for end, sign in ((rods[index].a, 1.0), (rods[index].b, -1.0)):
            joint = joints[end]
            x, y, z = _response(rods[index], joint, sign)
            joint.vx, joint.vy, joint.vz = joint.vx + x, joint.vy + y, joint.vz + z
    for index in range(len(rods)):
        rod = rods[index]
        a, b = joints[rod.a], joints[rod.b]
        turning = ((b.vx - a.vx) ** 2 + (b.vy - a.vy) ** 2 + (b.vz - a.vz) ** 2) / rod.length
        rod.solution = (b.ax - a.ax) * rod.dx + (b.ay - a.ay) * rod.dy + (b.az - a.az) * rod.dz + turning
    _solve(rods, band)
    for index in range(len(rods)):
        rod = rods[index]
        rod.force = rod.solution
        pull_together(joints[rod.a], joints[rod.b], (rod.dx, rod.dy, rod.dz), rod.force)
        for end, sign in ((rod.a, 1.0), (rod.b, -1.0)):
            joint = joints[end]
            x, y, z = _response(rod, joint, sign)
            joint.ax, joint.ay, joint.az = joint.ax + x, joint.ay + y, joint.az + z


def _banded_rods(rig: Rig) -> tuple[list[str], int]:
    """Returns the rods in an order that keeps those with a common moving joint close, and the width of that band."""
    names, touching = sorted(rig.rods), defaultdict(list)
    for index, name in enumerate(names):
        for joint in rig.rods[name].between:
            if not rig.joints[joint].fixed:
                touching[joint].append(index)
    pairs = np.array([pair for group in touching.values() for pair in itertools.permutations(group, 2)], int).reshape(
        -1, 2
    )
    order = np.arange(len(names))
    if len(names) > 8 and len(pairs):
        from scipy.sparse import csr_matrix
        from scipy.sparse.csgraph import reverse_cuthill_mckee

        order = reverse_cuthill_mckee(csr_matrix((np.ones(len(pairs)), tuple(pairs.T)), (len(names), len(names))), True)
    return [names[index] for index in order], int(np.abs(np.diff(np.argsort(order)[pairs])).max(initial=0)) + 1


class Rods(Kind):
    section = "rods"
    records = {"rods": ROD, "band": FLOAT}  # the band is their Cholesky factor

    def blocks(self, rig: Rig) -> Mapping[str, Shape]:
        return {"rods": len(rig.rods), "band": (len(rig.rods), _banded_rods(rig)[1])}

    def order(self, rig: Rig) -> list[str]:
        return _banded_rods(rig)[0]

    def place(self, layout: Layout, name: str, rod: Rod) -> None:
        layout.write(name, **layout.ends(rod), rest=layout.placed[name])

    def configure(self, layout: Layout, name: str, rod: Rod) -> None:
        """Does nothing: a rod has no parameters."""

    def bounds(self, layout: Layout, points: PointMasses) -> Iterator[StiffnessBound]:
        """Yields the spring that its tension makes across each rod. Along itself it has no mode."""
        if not len(layout["rods"]):
            return
        pulls = np.abs(layout["springs"]["stiffness"]) @ np.abs(
            [points.distance(spring["a"], spring["b"]) - spring["unstretched_length"] for spring in layout["springs"]]
        )
        for name, rod in layout.records("rods"):
            tension = 5 * (points.loads.sum() + pulls) + 4 * points.kinetic_energies.sum() / rod["rest"]
            yield points.along(name, (rod["a"], rod["b"]), 0.0, tension / rod["rest"], 0.0)

    def describe_fault(self, layout: Layout, name: str, fault: int, advice: str) -> str:
        return (
            f"the rod '{name}' could not keep its length: its linkage is locked, or it turns too fast; if so, {advice}"
        )
