"""The signals that the step itself does not need: sizes of vectors, energy, and what the sensors read."""

from __future__ import annotations

import math

from ..kernel.jit import inner
from ..kernel.memory import record
from .chains import chain_energy, measure_chains
from .cylinders import cylinder_energy
from .joints import FIXED, line
from .model import Model

MEASURANDS_PER_SENSOR = 4
NO_ADDRESS = -1

# What one sensor reads: the word at `address`, or else the distance between two joints.
PROBE = record("raw previous smoothing", "address a b")


@inner
def observe(model: Model) -> None:
    joints = model.joints
    for index in range(len(joints)):
        joint = joints[index]
        joint.distance = math.sqrt(joint.x**2 + joint.y**2 + joint.z**2)
        joint.speed = math.sqrt(joint.vx**2 + joint.vy**2 + joint.vz**2)
        joint.acceleration = math.sqrt(joint.ax**2 + joint.ay**2 + joint.az**2)
        joint.force = math.sqrt(joint.fx**2 + joint.fy**2 + joint.fz**2)
    measure_chains(model.ropes, model.nodes)
    for index in range(len(model.probes)):
        probe, at = model.probes[index], MEASURANDS_PER_SENSOR * index
        joint = joints[probe.a]
        probe.raw = line(joint, joints[probe.b])[0] if probe.address == NO_ADDRESS else model.words[probe.address]
        if probe.smoothing == 0.0 or model.world[0].step == 0:
            model.measurands[at] = probe.previous = probe.raw
        model.measurands[at + 1], model.measurands[at + 2], model.measurands[at + 3] = joint.fx, joint.fy, joint.fz


@inner
def filter_probes(model: Model) -> None:
    """One step of each sensor's first-order low-pass."""
    for index in range(len(model.probes)):
        probe, at = model.probes[index], MEASURANDS_PER_SENSOR * index
        model.measurands[at] += probe.smoothing * (0.5 * (probe.raw + probe.previous) - model.measurands[at])
        probe.previous = probe.raw


@inner
def add_up_energy(model: Model) -> None:
    world = model.world[0]
    energy = world.ground_energy
    for index in range(len(model.joints)):
        joint = model.joints[index]
        if joint.kind != FIXED:
            energy += 0.5 * (joint.mass + joint.carried) * (joint.vx**2 + joint.vy**2 + joint.vz**2)
            energy -= joint.weighs * joint.mass * (world.gx * joint.x + world.gy * joint.y + world.gz * joint.z)
    for index in range(len(model.springs)):
        energy += model.springs[index].energy
    for index in range(len(model.ropes)):
        rope = model.ropes[index]
        energy += chain_energy(rope, model.nodes, world) if rope.segments else rope.energy
    for index in range(len(model.contacts)):
        energy += model.contacts[index].energy
    for index in range(len(model.cylinders)):
        energy += cylinder_energy(model.cylinders[index])
    world.energy = energy
