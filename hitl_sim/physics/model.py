"""The arrays that the compiled step works on. Each element module defines its own record type."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..kernel.memory import record

# Why the step stopped; `culprit` is the element's index.
DIVERGED, TOO_LIGHT, SPRING_TOO_STIFF = 1, 2, 3

WORLD = record(
    "h gx gy gz energy",
    "step steps_per_tick has_midpoint has_filters fault culprit",
)


class Model(NamedTuple):
    words: np.ndarray  # the buffer behind all the others
    world: np.ndarray  # one record
    joints: np.ndarray
    springs: np.ndarray
    curves: np.ndarray  # the points of the springs' force tables
    ropes: np.ndarray
    axes: np.ndarray
    actuators: np.ndarray
    probes: np.ndarray
    measurands: np.ndarray  # value, fx, fy, fz for each sensor
    inputs: np.ndarray  # 8 analog, then 8 digital
