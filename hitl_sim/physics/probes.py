"""What each sensor reads of the physics, and its low-pass filter."""

from __future__ import annotations

import math

import numpy as np

from ..kernel.jit import inner
from ..kernel.memory import record
from ..rig.sensors import Sensor
from .layout import Layout
from .points import line

MEASURANDS_PER_SENSOR = 4  # the value, and the force on a joint as x, y and z
_NO_ADDRESS = -1

# What one sensor reads: the word at `address`, or else the distance between two joints.
PROBE = record("raw previous smoothing", "address a b")


@inner
def read_probes(probes: np.ndarray, measurands: np.ndarray, words: np.ndarray, joints: np.ndarray, step: int) -> None:
    for index in range(len(probes)):
        probe, at = probes[index], MEASURANDS_PER_SENSOR * index
        joint = joints[probe.a]
        probe.raw = line(joint, joints[probe.b])[0] if probe.address == _NO_ADDRESS else words[probe.address]
        if probe.smoothing == 0.0 or step == 0:
            measurands[at] = probe.previous = probe.raw
        measurands[at + 1], measurands[at + 2], measurands[at + 3] = joint.fx, joint.fy, joint.fz


@inner
def filter_probes(probes: np.ndarray, measurands: np.ndarray) -> None:
    """Steps each first-order low-pass: y += (1 - exp(-w h)) (the mean of the input over the step - y)."""
    for index in range(len(probes)):
        probe, at = probes[index], MEASURANDS_PER_SENSOR * index
        measurands[at] += probe.smoothing * (0.5 * (probe.raw + probe.previous) - measurands[at])
        probe.previous = probe.raw


def configure_probe(layout: Layout, name: str, sensor: Sensor) -> None:
    element, quantity, between = sensor.measurand
    layout.write(name, smoothing=-math.expm1(-2 * math.pi * (sensor.bandwidth or 0.0) / layout.schedule.rate))
    if between:
        layout.write(name, address=_NO_ADDRESS, a=layout.index[between[0]], b=layout.index[between[1]])
    else:
        joint = layout.index[element] if element in layout.rig.joints else 0
        layout.write(name, address=layout.address(element, quantity), a=joint)
