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
    DRIVEN,
    Vector,
    is_symmetric,
    line,
    parting_speed,
    pull_together,
    respond,
)
from ..statics import links
from ..statics.potential import Start, Term
from ..world import stop_run, warn

ROD = record(
    "length force rest dx dy dz excess solution "
    "a_ux a_uy a_uz b_ux b_uy b_uz "  # the velocities of the drift, before the lengths were kept
    "last_jump "  # in the speed of an actuator's tip at one end
    "roughness",  # the largest so far
    "a b fault warning warning_step",
)

ROUGH = 0.01  # the share of a linkage's speed by which keeping its lengths may change it in a step, without a warning
_LEAST_TURNING = 0.01  # rad/s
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
def _length_error(rods: np.ndarray, joints: np.ndarray) -> float:
    """Sets each rod's `excess` of length, and returns the largest, as a multiple of its tolerance."""
    worst = 0.0
    for index in range(len(rods)):
        rod, a = rods[index], joints[rods[index].a]
        rod.excess = line(a, joints[rod.b])[0] - rod.rest
        worst = max(worst, abs(rod.excess) / (1e-12 * rod.rest + 1e-14 * (abs(a.x) + abs(a.y) + abs(a.z))))
    return worst


@inner
def _shift(joint: Record, move: Vector, h: float) -> None:
    """Moves a joint at the end of a step, and changes its velocities to match."""
    (x, y, z), rate = move, 1.0 / h
    joint.x, joint.y, joint.z = joint.x + x, joint.y + y, joint.z + z
    joint.ux, joint.uy, joint.uz = joint.ux + rate * x, joint.uy + rate * y, joint.uz + rate * z
    rate *= 2.0 if is_symmetric(joint) else 1.0
    joint.vx, joint.vy, joint.vz = joint.vx + rate * x, joint.vy + rate * y, joint.vz + rate * z


@inner
def _pull_back(rods: np.ndarray, joints: np.ndarray, h: float, share: float) -> None:
    """Moves the joints by `share` of the rods' `solution`."""
    for index in range(len(rods)):
        for end, sign in ((rods[index].a, share), (rods[index].b, -share)):
            _shift(joints[end], _response(rods[index], joints[end], sign), h)


@inner
def _return_to_drift(rods: np.ndarray, joints: np.ndarray, h: float) -> None:
    for index in range(len(rods)):
        rod, a, b = rods[index], joints[rods[index].a], joints[rods[index].b]
        _shift(a, (h * (rod.a_ux - a.ux), h * (rod.a_uy - a.uy), h * (rod.a_uz - a.uz)), h)
        _shift(b, (h * (rod.b_ux - b.ux), h * (rod.b_uy - b.uy), h * (rod.b_uz - b.uz)), h)


@inner
def _restore_lengths(rods: np.ndarray, band: np.ndarray, joints: np.ndarray, h: float) -> bool:
    """Pulls along the directions that were last factorised. Returns whether it had to take new ones.

    It takes them in every pass after one that has not halved the error.
    """
    error, takes_new_directions = _length_error(rods, joints), False
    for _ in range(_MOST_ITERATIONS):
        if takes_new_directions:
            _factorise(rods, band, joints)
        for index in range(len(rods)):
            rods[index].solution = rods[index].excess
        _solve(rods, band)
        _pull_back(rods, joints, h, 1.0)
        before, error = error, _length_error(rods, joints)
        if error <= 1.0:
            break
        is_slow = not error < 0.5 * before
        if not error < before:
            _pull_back(rods, joints, h, -1.0)
            error = _length_error(rods, joints)
            if takes_new_directions:
                break
        takes_new_directions |= is_slow
    return takes_new_directions


@inner
def _note_roughness(rods: np.ndarray, joints: np.ndarray, world: Record, is_near_flat: bool) -> None:
    """Compares what keeping the lengths did to the velocities with the velocities. It goes as the step squared."""
    largest = fastest = imposed = 0.0
    roughest = 0
    for index in range(len(rods)):
        rod, a, b = rods[index], joints[rods[index].a], joints[rods[index].b]
        x, y, z = b.ux - a.ux, b.uy - a.uy, b.uz - a.uz
        change = (x - rod.b_ux + rod.a_ux) ** 2 + (y - rod.b_uy + rod.a_uy) ** 2 + (z - rod.b_uz + rod.a_uz) ** 2
        if change > largest:
            largest, roughest = change, index
        fastest = max(fastest, x * x + y * y + z * z, (_LEAST_TURNING * rod.rest) ** 2)
        for end in (a, b):
            if end.kind == DRIVEN:  # a jump in an actuator's speed does the same, in its own step and the next
                jump = abs(end.ux - end.vx0) + abs(end.uy - end.vy0) + abs(end.uz - end.vz0)
                imposed, rod.last_jump = max(imposed, jump, rod.last_jump), jump
    if imposed > 0.1 * math.sqrt(largest):
        return
    # Near a flat pose the change is across the motion, and only its square remains as an error.
    rod, square = rods[roughest], largest / fastest
    rod.roughness = max(rod.roughness, square if is_near_flat else math.sqrt(square))
    if rod.roughness > ROUGH:
        warn(world, rod, 1)


@inner
def keep_lengths(rods: np.ndarray, band: np.ndarray, joints: np.ndarray, world: Record) -> None:
    """Pulls the joints back after the drift, along the rods' directions at the start of the step.

    Those lead the wrong way once a linkage has passed through a flat pose. The pose at the end of the step is then
    found first, and the pull is made again along its directions, so that it does no work.
    """
    for index in range(len(rods)):
        rod, a, b = rods[index], joints[rods[index].a], joints[rods[index].b]
        rod.a_ux, rod.a_uy, rod.a_uz, rod.b_ux, rod.b_uy, rod.b_uz = a.ux, a.uy, a.uz, b.ux, b.uy, b.uz
    is_near_flat = _restore_lengths(rods, band, joints, world.h)
    if is_near_flat:
        _factorise(rods, band, joints)
        _return_to_drift(rods, joints, world.h)
        _restore_lengths(rods, band, joints, world.h)
    _note_roughness(rods, joints, world, is_near_flat)
    for index in range(len(rods)):
        if not abs(rods[index].excess) < 1e-6 * rods[index].rest:
            stop_run(world, rods[index], 1)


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

    def static_terms(self, start: Start) -> list[Term]:
        return [links.RigidLinks(start)] if start.layout.rig.rods or start.layout.rig.cylinders else []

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

    def describe_warning(self, layout: Layout, name: str, warning: int) -> str:
        return (
            f"the rod '{name}' is jerked faster than the step can follow, so its linkage's motion and forces are not "
            f"accurate; set simulation.step below {0.25 / layout.schedule.rate:.2g} s"
        )
