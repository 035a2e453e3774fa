"""Ropes with mass, as chains of point masses and segments that only pull.

Each quantity is one contiguous row of `nodes`, so that the two hot loops vectorise. Segment i joins nodes i and i + 1.
The inner nodes leapfrog: their velocities are half a step behind. The end nodes are the joints.
"""

from __future__ import annotations

import math

import numpy as np

from ..kernel.jit import inner
from ..kernel.memory import Record

POSITION, VELOCITY, PULL, STRETCH, TENSION, ROWS = 0, 3, 6, 9, 10, 11  # the first three are x, y and z
WHOLE = -1  # no segment is cut


@inner
def _leap(
    place: np.ndarray, speed: np.ndarray, before: np.ndarray, after: np.ndarray, response: float, fall: float, h: float
) -> None:
    for node in range(len(place)):
        new = speed[node] + response * (after[node] - before[node]) + fall
        speed[node] = new
        place[node] += h * new


@inner
def _land(nodes: np.ndarray, first: int, end: int, world: Record) -> None:
    """Inner nodes stop at the ground without bouncing, and rub on it."""
    h = world.h
    for node in range(first, end):
        sunk = world.ground_height - nodes[POSITION + 2, node]
        if sunk > 0.0:
            stopped = min(sunk / h, max(-nodes[VELOCITY + 2, node], 0.0))
            nodes[POSITION + 2, node] = world.ground_height
            nodes[VELOCITY + 2, node] += stopped
            sliding = math.sqrt(nodes[VELOCITY, node] ** 2 + nodes[VELOCITY + 1, node] ** 2)
            lost = min(world.ground_friction * stopped / sliding, 1.0) if sliding > 0.0 else 0.0
            for axis in range(2):
                nodes[POSITION + axis, node] -= h * lost * nodes[VELOCITY + axis, node]
                nodes[VELOCITY + axis, node] *= 1.0 - lost


@inner
def move_chains(ropes: np.ndarray, nodes: np.ndarray, world: Record) -> None:
    kick = 0.5 * world.h if world.step == 0 else world.h
    gravity = world.gx, world.gy, world.gz
    for index in range(len(ropes)):
        rope = ropes[index]
        if rope.segments < 2:
            continue
        first, end, response = rope.first_node + 1, rope.first_node + rope.segments, kick * rope.node_mobility
        for axis in range(3):
            pulls, fall = nodes[PULL + axis], response * rope.node_mass * gravity[axis]
            _leap(
                nodes[POSITION + axis][first:end],
                nodes[VELOCITY + axis][first:end],
                pulls[first - 1 : end - 1],
                pulls[first:end],
                response,
                fall,
                world.h,
            )
        if world.ground_stiffness > 0.0:
            _land(nodes, first, end, world)


@inner
def tense_segments(rope: Record, nodes: np.ndarray, viscosity: float) -> int:
    """Returns how many segments are above the breaking force."""
    first, end = rope.first_node, rope.first_node + rope.segments
    x, y, z = (
        nodes[POSITION][first : end + 1],
        nodes[POSITION + 1][first : end + 1],
        nodes[POSITION + 2][first : end + 1],
    )
    fx, fy, fz = nodes[PULL][first:end], nodes[PULL + 1][first:end], nodes[PULL + 2][first:end]
    stretches, tensions = nodes[STRETCH][first:end], nodes[TENSION][first:end]
    rest, stiffness, limit, overloaded = rope.unstretched_length, rope.stiffness, rope.breaking_force, 0
    for at in range(len(tensions)):
        dx, dy, dz = x[at + 1] - x[at], y[at + 1] - y[at], z[at + 1] - z[at]
        length = max(math.sqrt(dx * dx + dy * dy + dz * dz), rest)
        stretch = length - rest
        tension = max(stiffness * stretch + viscosity * (stretch - stretches[at]), 0.0)
        scale = tension / length
        fx[at], fy[at], fz[at] = scale * dx, scale * dy, scale * dz
        stretches[at], tensions[at] = stretch, tension
        overloaded += tension > limit
    return overloaded


@inner
def _most_loaded(rope: Record, nodes: np.ndarray) -> int:
    worst = rope.first_node
    for at in range(rope.first_node, rope.first_node + rope.segments):
        if nodes[TENSION, at] > nodes[TENSION, worst]:
            worst = at
    return int(worst)


@inner
def _pull_on_end(rope: Record, nodes: np.ndarray, at: int, sign: float, world: Record) -> tuple[float, float, float]:
    half = 0.5 * rope.node_mass
    return (
        sign * nodes[PULL, at] + half * world.gx,
        sign * nodes[PULL + 1, at] + half * world.gy,
        sign * nodes[PULL + 2, at] + half * world.gz,
    )


@inner
def _push(joint: Record, force: tuple[float, float, float]) -> float:
    joint.fx += force[0]
    joint.fy += force[1]
    joint.fz += force[2]
    return math.sqrt(force[0] ** 2 + force[1] ** 2 + force[2] ** 2)


@inner
def add_chain_forces(ropes: np.ndarray, nodes: np.ndarray, joints: np.ndarray, world: Record, h: float) -> None:
    for index in range(len(ropes)):
        rope = ropes[index]
        if not rope.segments:
            continue
        first, last, a, b = rope.first_node, rope.first_node + rope.segments, joints[rope.a], joints[rope.b]
        if h > 0.0 or rope.is_stale:
            rope.is_stale = 0
            nodes[POSITION, first], nodes[POSITION + 1, first], nodes[POSITION + 2, first] = a.x, a.y, a.z
            nodes[POSITION, last], nodes[POSITION + 1, last], nodes[POSITION + 2, last] = b.x, b.y, b.z
            overloaded = tense_segments(rope, nodes, rope.damping / h if h > 0.0 else 0.0)
            if h > 0.0 and (overloaded or max(rope.force_a, rope.force_b) > rope.breaking_force):
                rope.broken = 1.0
            if not rope.broken:
                rope.cut = WHOLE
            elif rope.cut == WHOLE:
                rope.cut = _most_loaded(rope, nodes)
            if rope.cut != WHOLE:
                for row in range(PULL, ROWS):
                    nodes[row, rope.cut] = 0.0
        rope.force_a = _push(a, _pull_on_end(rope, nodes, first, 1.0, world))
        rope.force_b = _push(b, _pull_on_end(rope, nodes, last - 1, -1.0, world))


@inner
def measure_chains(ropes: np.ndarray, nodes: np.ndarray) -> None:
    for index in range(len(ropes)):
        rope = ropes[index]
        if not rope.segments:
            continue
        length, greatest = 0.0, max(rope.force_a, rope.force_b)
        for at in range(rope.first_node, rope.first_node + rope.segments):
            greatest = max(greatest, nodes[TENSION, at])
            if nodes[STRETCH, at] > 0.0:
                length += rope.unstretched_length + nodes[STRETCH, at]
            elif at != rope.cut:
                square = 0.0
                for axis in range(3):
                    square += (nodes[POSITION + axis, at + 1] - nodes[POSITION + axis, at]) ** 2
                length += math.sqrt(square)
        rope.length, rope.force = length, greatest


@inner
def chain_energy(rope: Record, nodes: np.ndarray, world: Record) -> float:
    """All but the kinetic energy of the end nodes, which their joints carry."""
    first, last, energy = rope.first_node, rope.first_node + rope.segments, 0.0
    gravity, lag = (world.gx, world.gy, world.gz), 0.5 * world.h if world.step else 0.0
    for at in range(first, last):
        energy += 0.5 * rope.stiffness * nodes[STRETCH, at] ** 2
        is_resting = world.ground_stiffness > 0.0 and nodes[POSITION + 2, at] <= world.ground_height
        for axis in range(3):
            energy -= (
                0.5 * rope.node_mass * gravity[axis] * (nodes[POSITION + axis, at] + nodes[POSITION + axis, at + 1])
            )
            if at > first:
                acceleration = (nodes[PULL + axis, at] - nodes[PULL + axis, at - 1]) * rope.node_mobility + gravity[
                    axis
                ]
                speed = nodes[VELOCITY + axis, at] + (0.0 if is_resting else lag * acceleration)
                energy += 0.5 * rope.node_mass * speed**2
    return energy
