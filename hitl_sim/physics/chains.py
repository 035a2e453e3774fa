"""Ropes with mass, as chains of point masses and segments that only pull.

Each quantity is one contiguous row of `rope_points`, so that the two hot loops vectorise.
Segment i joins points i and i + 1. The end points are the joints. The inner points leapfrog: their velocities are half
a step behind.
"""

from __future__ import annotations

import math

import numpy as np

from ..kernel.jit import inner
from ..kernel.memory import Record
from .world import has_started

POSITION, VELOCITY, PULL, STRETCH, TENSION, ROWS = 0, 3, 6, 9, 10, 11  # the first three are x, y and z
WHOLE = -1  # no segment is cut


@inner
def _leap(
    place: np.ndarray, speed: np.ndarray, before: np.ndarray, after: np.ndarray, response: float, fall: float, h: float
) -> None:
    """Kicks and drifts one coordinate of the inner points: v += response (pull after - pull before) + fall."""
    for point in range(len(place)):
        new = speed[point] + response * (after[point] - before[point]) + fall
        speed[point] = new
        place[point] += h * new


@inner
def land(rope_points: np.ndarray, first: int, end: int, world: Record) -> None:
    """Stops the inner points at the ground, with no bounce, and rubs them on it."""
    h = world.h
    for point in range(first, end):
        sunk = world.ground_height - rope_points[POSITION + 2, point]
        if sunk > 0.0:
            stopped = min(sunk / h, max(-rope_points[VELOCITY + 2, point], 0.0))
            rope_points[POSITION + 2, point] = world.ground_height
            rope_points[VELOCITY + 2, point] += stopped
            sliding = math.sqrt(rope_points[VELOCITY, point] ** 2 + rope_points[VELOCITY + 1, point] ** 2)
            lost = min(world.ground_friction * stopped / sliding, 1.0) if sliding > 0.0 else 0.0
            for axis in range(2):
                rope_points[POSITION + axis, point] -= h * lost * rope_points[VELOCITY + axis, point]
                rope_points[VELOCITY + axis, point] *= 1.0 - lost


@inner
def move_chains(ropes: np.ndarray, rope_points: np.ndarray, world: Record) -> None:
    """Moves the inner points of every rope with mass over one step."""
    kick = 0.5 * (world.h + world.last_h if has_started(world) else world.h)
    gravity = world.gx, world.gy, world.gz
    for index in range(len(ropes)):
        rope = ropes[index]
        if rope.segments < 2:
            continue
        first, end, response = rope.first_point + 1, rope.first_point + rope.segments, kick * rope.point_mobility
        for axis in range(3):
            pulls, fall = rope_points[PULL + axis], response * rope.point_mass * gravity[axis]
            _leap(
                rope_points[POSITION + axis][first:end],
                rope_points[VELOCITY + axis][first:end],
                pulls[first - 1 : end - 1],
                pulls[first:end],
                response,
                fall,
                world.h,
            )
        if world.ground_stiffness > 0.0:
            land(rope_points, first, end, world)


@inner
def tense_segments(rope: Record, rope_points: np.ndarray, viscosity: float) -> int:
    """Finds each tension, T = max(k s + c ds/dt, 0) at the stretch s. Returns how many pass the breaking force."""
    first, end = rope.first_point, rope.first_point + rope.segments
    x, y, z = (
        rope_points[POSITION][first : end + 1],
        rope_points[POSITION + 1][first : end + 1],
        rope_points[POSITION + 2][first : end + 1],
    )
    fx, fy, fz = rope_points[PULL][first:end], rope_points[PULL + 1][first:end], rope_points[PULL + 2][first:end]
    stretches, tensions = rope_points[STRETCH][first:end], rope_points[TENSION][first:end]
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
def _most_loaded(rope: Record, rope_points: np.ndarray) -> int:
    worst = rope.first_point
    for at in range(rope.first_point, rope.first_point + rope.segments):
        if rope_points[TENSION, at] > rope_points[TENSION, worst]:
            worst = at
    return int(worst)


@inner
def _pull_on_end(
    rope: Record, rope_points: np.ndarray, at: int, sign: float, world: Record
) -> tuple[float, float, float]:
    half = 0.5 * rope.point_mass
    return (
        sign * rope_points[PULL, at] + half * world.gx,
        sign * rope_points[PULL + 1, at] + half * world.gy,
        sign * rope_points[PULL + 2, at] + half * world.gz,
    )


@inner
def _push(joint: Record, force: tuple[float, float, float]) -> float:
    """Adds a force to a joint, and returns its size."""
    joint.fx += force[0]
    joint.fy += force[1]
    joint.fz += force[2]
    return math.sqrt(force[0] ** 2 + force[1] ** 2 + force[2] ** 2)


@inner
def add_chain_forces(ropes: np.ndarray, rope_points: np.ndarray, joints: np.ndarray, world: Record, h: float) -> None:
    """Finds the segments' tensions, breaks a rope that is overloaded, and adds its pull to its end joints."""
    for index in range(len(ropes)):
        rope = ropes[index]
        if not rope.segments:
            continue
        first, last, a, b = rope.first_point, rope.first_point + rope.segments, joints[rope.a], joints[rope.b]
        if h > 0.0 or rope.is_stale:
            rope.is_stale = 0
            rope_points[POSITION, first], rope_points[POSITION + 1, first], rope_points[POSITION + 2, first] = (
                a.x,
                a.y,
                a.z,
            )
            rope_points[POSITION, last], rope_points[POSITION + 1, last], rope_points[POSITION + 2, last] = (
                b.x,
                b.y,
                b.z,
            )
            overloaded = tense_segments(rope, rope_points, rope.damping / h if h > 0.0 else 0.0)
            if h > 0.0 and (overloaded or max(rope.force_a, rope.force_b) > rope.breaking_force):
                rope.broken = 1.0
            if not rope.broken:
                rope.cut = WHOLE
            elif rope.cut == WHOLE:
                rope.cut = _most_loaded(rope, rope_points)
            if rope.cut != WHOLE:
                for row in range(PULL, ROWS):
                    rope_points[row, rope.cut] = 0.0
        rope.force_a = _push(a, _pull_on_end(rope, rope_points, first, 1.0, world))
        rope.force_b = _push(b, _pull_on_end(rope, rope_points, last - 1, -1.0, world))


@inner
def measure_chains(ropes: np.ndarray, rope_points: np.ndarray) -> None:
    """Sets each rope's length and greatest tension."""
    for index in range(len(ropes)):
        rope = ropes[index]
        if not rope.segments:
            continue
        length, greatest = 0.0, max(rope.force_a, rope.force_b)
        for at in range(rope.first_point, rope.first_point + rope.segments):
            greatest = max(greatest, rope_points[TENSION, at])
            if rope_points[STRETCH, at] > 0.0:
                length += rope.unstretched_length + rope_points[STRETCH, at]
            elif at != rope.cut:
                square = 0.0
                for axis in range(3):
                    square += (rope_points[POSITION + axis, at + 1] - rope_points[POSITION + axis, at]) ** 2
                length += math.sqrt(square)
        rope.length, rope.force = length, greatest


@inner
def chain_energy(rope: Record, rope_points: np.ndarray, world: Record) -> float:
    """Returns all its energy but the kinetic energy of its end points, which their joints carry."""
    first, last, energy = rope.first_point, rope.first_point + rope.segments, 0.0
    gravity, lag = (world.gx, world.gy, world.gz), 0.5 * world.last_h if has_started(world) else 0.0
    for at in range(first, last):
        energy += 0.5 * rope.stiffness * rope_points[STRETCH, at] ** 2
        is_resting = world.ground_stiffness > 0.0 and rope_points[POSITION + 2, at] <= world.ground_height
        for axis in range(3):
            energy -= (
                0.5
                * rope.point_mass
                * gravity[axis]
                * (rope_points[POSITION + axis, at] + rope_points[POSITION + axis, at + 1])
            )
            if at > first:
                acceleration = (
                    rope_points[PULL + axis, at] - rope_points[PULL + axis, at - 1]
                ) * rope.point_mobility + gravity[axis]
                speed = rope_points[VELOCITY + axis, at] + (0.0 if is_resting else lag * acceleration)
                energy += 0.5 * rope.point_mass * speed**2
    return energy
