"""Massless ropes."""

from __future__ import annotations

import numpy as np

from ..kernel.jit import inner
from ..kernel.memory import Record, record
from .joints import line, one_way_force, parting_speed, pull_together

ROPE = record("length force force_a force_b energy unstretched_length stiffness damping", "a b")


@inner
def add_rope_forces(ropes: np.ndarray, joints: np.ndarray, world: Record) -> None:
    for index in range(len(ropes)):
        rope = ropes[index]
        a, b = joints[rope.a], joints[rope.b]
        rope.length, direction = line(a, b)
        stretch = max(rope.length - rope.unstretched_length, 0.0)
        tension = one_way_force(
            rope.stiffness * stretch, rope.damping, stretch, parting_speed(a, b, direction), world.h
        )
        rope.force = rope.force_a = rope.force_b = tension
        rope.energy = 0.5 * rope.stiffness * stretch * stretch
        pull_together(a, b, direction, tension)
