"""Finds a rig's static equilibrium with the step itself, by dynamic relaxation.

Every mass is given the inertia that makes its own stiffness just stable, and all motion is stopped whenever the
kinetic energy peaks. That needs no derivatives and no good guess, and uses the very forces of the run.
"""

from __future__ import annotations

import numpy as np

from ..kernel.jit import inner, kernel
from ..kernel.schedule import Block
from ..rig.mechanics import Rod
from ..values.errors import InputError
from . import chains
from .assembly import Assembly
from .couplings import Couplings
from .hydraulic_figures import holding_pressures
from .joints import FREE, VERLET
from .model import Model
from .step import step

_H = 10.0  # any step would do, as the inertias scale with it; a long one makes them outweigh the real masses
_BUDGET = 5e8  # steps times moving parts
_STEPS_A_CALL = 20_000
_NO_FUNCTIONS = Block(np.empty(0, np.int64), np.empty((0, 0)), 0)


@inner
def _motion(model: Model) -> tuple[float, float]:
    """Twice the kinetic energy, and the largest momentum."""
    energy = largest = 0.0
    for index in range(len(model.joints)):
        joint = model.joints[index]
        if joint.kind == FREE:
            square = joint.vx**2 + joint.vy**2 + joint.vz**2
            energy, largest = energy + square / joint.inverse_mass, max(largest, square / joint.inverse_mass**2)
    for index in range(len(model.ropes)):
        rope = model.ropes[index]
        for node in range(rope.first_node + 1, rope.first_node + rope.segments):
            square = 0.0
            for axis in range(3):
                square += model.nodes[chains.VELOCITY + axis, node] ** 2
            energy, largest = energy + square / rope.node_mobility, max(largest, square / rope.node_mobility**2)
    return energy, largest**0.5


@inner
def _stop_at_the_peak(model: Model) -> None:
    """The peak was one step ago."""
    world, nodes = model.world[0], model.nodes
    for index in range(len(model.joints)):
        joint = model.joints[index]
        joint.x, joint.y, joint.z = joint.x0, joint.y0, joint.z0
        joint.vx = joint.vy = joint.vz = 0.0
    for axis in range(3):
        for node in range(nodes.shape[1]):
            nodes[chains.POSITION + axis, node] -= world.h * nodes[chains.VELOCITY + axis, node]
            nodes[chains.VELOCITY + axis, node] = 0.0
    for index in range(len(model.ropes)):
        model.ropes[index].is_stale = 1
    world.step = 0  # so that the ropes start again with half a kick; a whole one would add energy


@kernel
def _relax(model: Model, block: Block, steps: int, tolerance: float, previous: float) -> float:
    """Returns the kinetic energy to go on from, or -1 once no force is out of balance by more than `tolerance`."""
    world = model.world[0]
    for _ in range(steps):
        step(model, block, True)
        energy, momentum = _motion(model)
        if world.fault:
            break
        if previous == 0.0 and momentum < tolerance * world.h:  # one step from rest measures the unbalanced force
            return -1.0
        if energy <= previous:
            energy = 0.0
            _stop_at_the_peak(model)
            step(model, block, False)
        previous = energy
    return previous


def _stand_in(plant: Assembly, caution: float) -> tuple[Assembly, float]:
    """The rig with its cylinders as rods, its time stopped and its inertias replaced; and the force tolerance."""
    rig = plant.rig
    rods = {**rig.rods, **{name: Rod(between=cylinder.between) for name, cylinder in rig.cylinders.items()}}
    actuators = {name: actuator.model_copy(update={"command": None}) for name, actuator in rig.actuators.items()}
    still = Assembly(
        rig.model_copy(update={"rods": rods, "cylinders": {}, "actuators": actuators, "sensors": {}, "controllers": {}})
    )
    model, joints = still.model, still.model.joints
    for field in ("guided", "guide_x", "guide_y", "guide_z"):
        joints[field] = plant.model.joints[field]
    for array, fields in (
        (joints, "vx vy vz damping momentum_damping"),
        (model.springs, "damping"),
        (model.ropes, "damping sheave_loss"),
        (model.contacts, "damping_ratio"),
        (model.actuators, "speed"),
        (model.world, "ground_damping_ratio has_midpoint"),
    ):
        for field in fields.split():
            array[field] = 0
    model.nodes[chains.VELOCITY : chains.VELOCITY + 3] = 0
    joints["integrator"], model.ropes["breaking_force"], model.world["h"] = VERLET, np.inf, _H
    couplings, stiffness = Couplings(still), np.zeros(len(joints))
    for coupling in couplings:
        # Rods and sheaves turn, and must do so by small angles.
        turning = 100 if coupling.name in rods else len(coupling.joints) ** 2 / 4
        np.add.at(stiffness, list(coupling.joints), turning * coupling.most_stiffness)
    joints["carried"] = np.maximum(caution * stiffness * _H**2 - joints["mass"], 0)
    model.ropes["node_mobility"] = 1 / (caution * 2 * model.ropes["stiffness"] * _H**2)
    stiffest = max(stiffness[joints["kind"] == FREE].max(initial=0), model.ropes["stiffness"].max(initial=0))
    rounding = 4 * np.finfo(float).eps * np.abs(couplings.positions).max() * stiffest * caution
    weight = (model.ropes["node_mass"] * model.ropes["segments"]).sum() * np.linalg.norm(rig.simulation.gravity)
    return still, max(1e-8 * (couplings.loads.sum() + weight), rounding, 1e-12)


def _positions(model: Model) -> np.ndarray:
    return np.column_stack([model.joints[axis] for axis in "xyz"])


def _solve(plant: Assembly) -> Assembly:
    start = _positions(plant.model)
    size = (
        1.0
        + np.ptp(start, axis=0).max()
        + (plant.model.ropes["unstretched_length"] * np.maximum(plant.model.ropes["segments"], 1)).sum()
    )
    for caution in (4.0, 1e3):  # the second is for springs that stiffen more than expected
        still, tolerance = _stand_in(plant, caution)
        model, energy = still.model, 0.0
        step(model, _NO_FUNCTIONS, False)
        for _ in range(max(1, int(_BUDGET / _STEPS_A_CALL / (20 + 5 * len(start) + model.nodes.shape[1])))):
            energy = _relax(model, _NO_FUNCTIONS, _STEPS_A_CALL, tolerance, energy)
            if energy < 0:
                return still
            moved = np.linalg.norm(_positions(model) - start, axis=1)
            if model.world["fault"][0]:
                break
            if moved.max() > 1e4 * size:
                raise InputError(
                    f"start: settled failed: nothing holds '{plant.names['joints'][moved.argmax()]}' against "
                    f"the forces on it"
                )
    unbalanced = np.nan_to_num(np.abs([model.joints[f"a{axis}"] for axis in "xyz"]).sum(axis=0), nan=np.inf)
    raise InputError(
        f"start: settled failed: '{plant.names['joints'][unbalanced.argmax()]}' finds no rest; "
        f"place it nearer to where it hangs"
    )


def settle(plant: Assembly) -> None:
    """Puts the rig at rest in equilibrium, with its actuators and cylinders at their given lengths."""
    still, model = _solve(plant), plant.model
    for field in ("x", "y", "z", "grip_x", "grip_y"):
        model.joints[field] = still.model.joints[field]
    model.joints["vx"] = model.joints["vy"] = model.joints["vz"] = model.actuators["speed"] = 0
    model.nodes[chains.POSITION : chains.POSITION + 3] = still.model.nodes[chains.POSITION : chains.POSITION + 3]
    model.nodes[chains.VELOCITY : chains.VELOCITY + 3] = 0
    model.ropes["is_stale"] = 1
    model.ropes["cut"] = still.model.ropes["cut"]
    for name, cylinder in plant.rig.cylinders.items():
        cap, rod = holding_pressures(name, cylinder, float(still.model.rods["force"][still.index[name]]))
        plant.memory.write("cylinders", plant.index[name], pressure_a=cap, pressure_b=rod)
