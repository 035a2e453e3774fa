"""Point masses: their geometry, their acceleration, and the four integrators.

Every integrator is written as a kick, a drift at the velocity `u`, and perhaps a closing kick,
so that they can be mixed in one rig.
"""

from __future__ import annotations

import math

import numpy as np

from ..kernel.jit import inner
from ..kernel.memory import Record, record
from .model import DIVERGED, TOO_LIGHT

Vector = tuple[float, float, float]

FREE, FIXED, DRIVEN = 0, 1, 2
SIMPLE, VERLET, ADAMS_BASHFORTH, MIDPOINT = 0, 1, 2, 3
INTEGRATORS = {"simple": SIMPLE, "verlet": VERLET, "adams-bashforth": ADAMS_BASHFORTH, "predictor-corrector": MIDPOINT}
TINY_LENGTH = 1e-14

JOINT = record(
    "x y z vx vy vz ax ay az "
    "fx fy fz "  # from the attached elements
    "ux uy uz "  # the mean velocity over the step
    "x0 y0 z0 vx0 vy0 vz0 mass0 "  # at the start of the step
    "ex ey ez "  # midpoint: an extra for the closing kick
    "bx by bz "  # Adams-Bashforth: the previous acceleration. Midpoint: the iterated part of it
    "applied_x applied_y applied_z mass least_mass inverse_mass weighs damping momentum_damping "
    "carried "  # the ends of ropes with mass
    "radius contact_force grip_x grip_y "  # against the ground
    "guide_x guide_y guide_z distance speed acceleration force",
    "kind integrator guided",
)


@inner
def line(a: Record, b: Record) -> tuple[float, Vector]:
    """The distance from a to b, and the direction, which is zero if they coincide."""
    dx, dy, dz = b.x - a.x, b.y - a.y, b.z - a.z
    length = math.sqrt(dx * dx + dy * dy + dz * dz)
    scale = 1.0 / length if length > TINY_LENGTH else 0.0
    return length, (dx * scale, dy * scale, dz * scale)


@inner
def parting_speed(a: Record, b: Record, direction: Vector) -> float:
    return float((b.vx - a.vx) * direction[0] + (b.vy - a.vy) * direction[1] + (b.vz - a.vz) * direction[2])


@inner
def pull_together(a: Record, b: Record, direction: Vector, tension: float) -> None:
    a.fx += tension * direction[0]
    a.fy += tension * direction[1]
    a.fz += tension * direction[2]
    b.fx -= tension * direction[0]
    b.fy -= tension * direction[1]
    b.fz -= tension * direction[2]


@inner
def within(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@inner
def damping_for(ratio: float, stiffness: float, mobility: float) -> float:
    """The damper that gives a spring this damping ratio. `mobility` is the sum of its ends' inverse masses."""
    return 2.0 * ratio * math.sqrt(stiffness / mobility) if mobility > 0.0 else 0.0


@inner
def one_way_force(elastic: float, damping: float, depth: float, rate: float, h: float) -> float:
    """The force of something that acts only while `depth` is positive, and never reverses."""
    if depth <= 0.0:
        return 0.0
    if depth < rate * h:
        # It engaged during this step. Give the damper just the impulse that is due since then.
        rate = depth / h + 0.5 * rate
    return max(elastic + damping * rate, 0.0)


@inner
def respond(joint: Record, fx: float, fy: float, fz: float) -> Vector:
    """The acceleration that a force gives the joint."""
    if joint.guided:
        along = (fx * joint.guide_x + fy * joint.guide_y + fz * joint.guide_z) * joint.inverse_mass
        return along * joint.guide_x, along * joint.guide_y, along * joint.guide_z
    return fx * joint.inverse_mass, fy * joint.inverse_mass, fz * joint.inverse_mass


@inner
def drag(joint: Record) -> float:
    return float(joint.damping + joint.momentum_damping * joint.mass)


@inner
def total_force(joint: Record, world: Record) -> Vector:
    weighed, resistance = joint.mass * joint.weighs, drag(joint)
    return (
        joint.fx + joint.applied_x + weighed * world.gx - resistance * joint.vx,
        joint.fy + joint.applied_y + weighed * world.gy - resistance * joint.vy,
        joint.fz + joint.applied_z + weighed * world.gz - resistance * joint.vz,
    )


@inner
def clear_forces(joints: np.ndarray, world: Record, looking_back: float) -> None:
    """`looking_back` is how much of a step before its end the forces are wanted."""
    for index in range(len(joints)):
        joint = joints[index]
        joint.fx = joint.fy = joint.fz = 0.0
        mass = joint.mass + joint.carried + looking_back * (joint.mass0 - joint.mass)
        joint.inverse_mass = 1.0 / mass if joint.kind == FREE else 0.0
        if joint.mass < joint.least_mass:
            world.fault, world.culprit = TOO_LIGHT, index


@inner
def accelerate(joints: np.ndarray, world: Record) -> None:
    for index in range(len(joints)):
        joint = joints[index]
        if joint.kind == FREE:
            fx, fy, fz = total_force(joint, world)
            joint.ax, joint.ay, joint.az = respond(joint, fx, fy, fz)
        size = abs(joint.x) + abs(joint.y) + abs(joint.z) + abs(joint.ax) + abs(joint.ay) + abs(joint.az)
        if not size + abs(joint.fx) + abs(joint.fy) + abs(joint.fz) < 1e60 and world.fault == 0:
            world.fault, world.culprit = DIVERGED, index


@inner
def kick(joints: np.ndarray, world: Record) -> None:
    h = world.h
    for index in range(len(joints)):
        joint = joints[index]
        joint.x0, joint.y0, joint.z0 = joint.x, joint.y, joint.z
        joint.vx0, joint.vy0, joint.vz0, joint.mass0 = joint.vx, joint.vy, joint.vz, joint.mass
        if joint.kind != FREE:
            continue
        ax, ay, az = joint.ax, joint.ay, joint.az
        if joint.integrator == ADAMS_BASHFORTH:
            if world.step > 0:
                ax, ay, az = 1.5 * ax - 0.5 * joint.bx, 1.5 * ay - 0.5 * joint.by, 1.5 * az - 0.5 * joint.bz
            joint.bx, joint.by, joint.bz = joint.ax, joint.ay, joint.az
        span = 0.5 * h if is_symmetric(joint) else h
        joint.ux, joint.uy, joint.uz = joint.vx + span * ax, joint.vy + span * ay, joint.vz + span * az


@inner
def is_symmetric(joint: Record) -> bool:
    """Whether its integrator has a closing kick."""
    return bool(joint.integrator == VERLET or joint.integrator == MIDPOINT)


@inner
def drift(joints: np.ndarray, h: float, share: float) -> None:
    """Puts the joints `share` of the way through the step.

    The velocity is predicted for the same instant, which keeps damping second order.
    """
    for index in range(len(joints)):
        joint = joints[index]
        if joint.kind == FIXED:
            continue
        span = share * h
        joint.x, joint.y, joint.z = joint.x0 + span * joint.ux, joint.y0 + span * joint.uy, joint.z0 + span * joint.uz
        beyond = 2.0 * share - 1.0 if is_symmetric(joint) else 0.0
        joint.vx = joint.ux + beyond * (joint.ux - joint.vx0)
        joint.vy = joint.uy + beyond * (joint.uy - joint.vy0)
        joint.vz = joint.uz + beyond * (joint.uz - joint.vz0)


@inner
def _iterated_acceleration(joint: Record) -> Vector:
    resistance = joint.damping + joint.momentum_damping / joint.inverse_mass
    return respond(
        joint, joint.fx - resistance * joint.vx, joint.fy - resistance * joint.vy, joint.fz - resistance * joint.vz
    )


@inner
def correct_midpoints(joints: np.ndarray, h: float) -> bool:
    """Takes in the forces at the midpoint. Returns whether any joint's acceleration still changes."""
    changing = False
    for index in range(len(joints)):
        joint = joints[index]
        if joint.kind == FREE and joint.integrator == MIDPOINT:
            ax, ay, az = _iterated_acceleration(joint)
            dx, dy, dz = ax - joint.bx, ay - joint.by, az - joint.bz
            joint.ux += 0.5 * h * dx
            joint.uy += 0.5 * h * dy
            joint.uz += 0.5 * h * dz
            joint.bx, joint.by, joint.bz = ax, ay, az
            changing |= abs(dx) + abs(dy) + abs(dz) > 1e-10 * (abs(ax) + abs(ay) + abs(az))
    return changing


@inner
def leave_midpoints(joints: np.ndarray, h: float) -> None:
    """Arranges that the closing kick uses the midpoint's value for the iterated forces, and not the end's."""
    for index in range(len(joints)):
        joint = joints[index]
        if joint.kind == FREE and joint.integrator == MIDPOINT:
            ax, ay, az = _iterated_acceleration(joint)
            joint.ex, joint.ey, joint.ez = (
                0.5 * h * (joint.bx - ax),
                0.5 * h * (joint.by - ay),
                0.5 * h * (joint.bz - az),
            )
            joint.bx, joint.by, joint.bz = ax, ay, az


@inner
def closing_kick(joints: np.ndarray, h: float) -> None:
    for index in range(len(joints)):
        joint = joints[index]
        if joint.kind == FREE and is_symmetric(joint):
            joint.vx = joint.ux + 0.5 * h * joint.ax + joint.ex
            joint.vy = joint.uy + 0.5 * h * joint.ay + joint.ey
            joint.vz = joint.uz + 0.5 * h * joint.az + joint.ez
