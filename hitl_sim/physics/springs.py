"""Springs: linear, or following a curve of force against extension."""

from __future__ import annotations

import numpy as np

from ..kernel.jit import inner
from ..kernel.memory import Record, record
from .joints import line, one_way_force, parting_speed, pull_together
from .model import SPRING_TOO_STIFF, STIFFEST

SPRING = record(
    "length force fx fy fz energy unstretched_length stiffness damping",
    "a b tension_only first_point last_point at_point",  # the points are equal for a linear spring
)
CURVE_POINT = record("extension force energy")


@inner
def _follow_curve(spring: Record, curves: np.ndarray, extension: float) -> tuple[float, float, float]:
    """Force, slope and energy. The search starts where the last one ended; the end slopes go on for ever."""
    at = spring.at_point
    while at > spring.first_point and extension < curves[at].extension:
        at -= 1
    while at < spring.last_point - 1 and extension > curves[at + 1].extension:
        at += 1
    spring.at_point = at
    low, high = curves[at], curves[at + 1]
    slope = (high.force - low.force) / (high.extension - low.extension)
    beyond = extension - low.extension
    return low.force + slope * beyond, slope, low.energy + (low.force + 0.5 * slope * beyond) * beyond


@inner
def add_spring_forces(springs: np.ndarray, curves: np.ndarray, joints: np.ndarray, world: Record) -> None:
    for index in range(len(springs)):
        spring = springs[index]
        a, b = joints[spring.a], joints[spring.b]
        length, direction = line(a, b)
        extension = length - spring.unstretched_length
        acting = max(extension, 0.0) if spring.tension_only else extension
        if spring.first_point == spring.last_point:
            elastic = spring.stiffness * acting
            spring.energy = 0.5 * elastic * acting
        else:
            elastic, slope, spring.energy = _follow_curve(spring, curves, acting)
            if slope * (a.inverse_mass + b.inverse_mass) * world.h**2 > STIFFEST:
                world.fault, world.culprit = SPRING_TOO_STIFF, index
        rate = parting_speed(a, b, direction)
        if spring.tension_only:
            force = one_way_force(elastic, spring.damping, extension, rate, world.h)
        else:
            force = elastic + spring.damping * rate
        spring.length, spring.force = length, force
        spring.fx, spring.fy, spring.fz = force * direction[0], force * direction[1], force * direction[2]
        pull_together(a, b, direction, force)
