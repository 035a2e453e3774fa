"""Contact between two joints, and between a joint and the ground. Neither ever pulls."""

from __future__ import annotations

import math

import numpy as np

from ..kernel.jit import inner
from ..kernel.memory import Record, record
from .joints import FIXED, damping_for, line, one_way_force, parting_speed, pull_together
from .model import CONTACT_TOO_STIFF, STIFFEST

CONTACT = record("force depth energy stiffness exponent damping_ratio", "a b")


@inner
def add_contact_forces(contacts: np.ndarray, joints: np.ndarray, world: Record) -> None:
    for index in range(len(contacts)):
        contact = contacts[index]
        a, b = joints[contact.a], joints[contact.b]
        distance, direction = line(a, b)
        contact.depth = depth = max(a.radius + b.radius - distance, 0.0)
        contact.force = contact.energy = 0.0
        if depth > 0.0:
            secant, mobility = contact.stiffness * depth ** (contact.exponent - 1.0), a.inverse_mass + b.inverse_mass
            if contact.exponent * secant * mobility * world.h**2 > STIFFEST:
                world.fault, world.culprit = CONTACT_TOO_STIFF, index
            damping = damping_for(contact.damping_ratio, secant, mobility)
            contact.force = one_way_force(secant * depth, damping, depth, -parting_speed(a, b, direction), world.h)
            contact.energy = secant * depth * depth / (contact.exponent + 1.0)
            pull_together(a, b, direction, -contact.force)


@inner
def add_ground_forces(joints: np.ndarray, world: Record, h: float) -> None:
    """Friction is a sideways spring that slips at the Coulomb limit, so a resting joint does not creep."""
    stiffness = world.ground_stiffness
    world.ground_energy = 0.0
    for index in range(len(joints)):
        joint = joints[index]
        depth = world.ground_height + joint.radius - joint.z
        if depth <= 0.0 or joint.kind == FIXED:
            joint.contact_force = joint.grip_x = joint.grip_y = 0.0
            continue
        damping = damping_for(world.ground_damping_ratio, stiffness, joint.inverse_mass)
        joint.contact_force = one_way_force(stiffness * depth, damping, depth, -joint.vz, world.h)
        limit = world.ground_friction * joint.contact_force
        joint.grip_x, joint.grip_y = _limited(
            joint.grip_x + stiffness * joint.ux * h, joint.grip_y + stiffness * joint.uy * h, limit
        )
        drag_x, drag_y = _limited(joint.grip_x + damping * joint.vx, joint.grip_y + damping * joint.vy, limit)
        joint.fx -= drag_x
        joint.fy -= drag_y
        joint.fz += joint.contact_force
        world.ground_energy += 0.5 * (stiffness * depth**2 + (joint.grip_x**2 + joint.grip_y**2) / stiffness)


@inner
def _limited(x: float, y: float, limit: float) -> tuple[float, float]:
    size = math.sqrt(x * x + y * y)
    scale = limit / size if size > limit else 1.0
    return scale * x, scale * y
