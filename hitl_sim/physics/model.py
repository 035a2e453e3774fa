"""The arrays that the compiled step works on. Each element module defines its own record type."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..kernel.memory import record

# Why the step stopped; `culprit` is the element's index.
DIVERGED, TOO_LIGHT, SPRING_TOO_STIFF, CONTACT_TOO_STIFF, ROD_FAILED = 1, 2, 3, 4, 5
STIFFEST = 2.1  # (omega h)^2 at which a stiffening element stops the run; the step is chosen for 2, and fails at 4

WORLD = record(
    "h gx gy gz energy ground_height ground_stiffness ground_damping_ratio ground_friction ground_energy",
    "step steps_per_tick has_midpoint has_filters fault culprit",
)


class Model(NamedTuple):
    words: np.ndarray  # the buffer behind all the others
    world: np.ndarray  # one record
    joints: np.ndarray
    springs: np.ndarray
    curves: np.ndarray  # the points of the springs' force tables
    ropes: np.ndarray
    spans: np.ndarray  # of the massless ropes
    nodes: np.ndarray  # [quantity, node] of the ropes with mass
    rods: np.ndarray
    band: np.ndarray  # the rods' Cholesky factor
    contacts: np.ndarray
    axes: np.ndarray
    actuators: np.ndarray
    cylinders: np.ndarray
    probes: np.ndarray
    measurands: np.ndarray  # value, fx, fy, fz for each sensor
    targets: np.ndarray  # of the checks
    inputs: np.ndarray  # 8 analog, then 8 digital
