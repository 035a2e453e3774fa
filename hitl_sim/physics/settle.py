"""Finds a rig's static equilibrium with the step itself, by dynamic relaxation.

Every mass is given the inertia that makes its own stiffness just stable, and all motion is stopped whenever the
kinetic energy peaks. That needs no derivatives and no good guess, and uses the very forces of the run.
"""

from __future__ import annotations

import numpy as np

from ..kernel.jit import inner, kernel
from ..kernel.schedule import Block
from ..values.errors import InputError
from . import chains
from .assembly import Assembly
from .model import KINDS, Model
from .points import FREE
from .step import step

_H = 10.0  # any step would do, as the inertias scale with it; a long one makes them outweigh the real masses
_BUDGET = 5e8  # steps times moving parts
_STEPS_A_CALL = 20_000
_NO_FUNCTIONS = Block(np.empty(0, np.int64), np.empty((0, 0)), 0)


@inner
def _motion(model: Model) -> tuple[float, float]:
    """Returns twice the kinetic energy, and the largest momentum."""
    energy = largest = 0.0
    for index in range(len(model.joints)):
        joint = model.joints[index]
        if joint.kind == FREE:
            square = joint.vx**2 + joint.vy**2 + joint.vz**2
            energy, largest = energy + square / joint.inverse_mass, max(largest, square / joint.inverse_mass**2)
    for index in range(len(model.ropes)):
        rope = model.ropes[index]
        for point in range(rope.first_point + 1, rope.first_point + rope.segments):
            square = 0.0
            for axis in range(3):
                square += model.rope_points[chains.VELOCITY + axis, point] ** 2
            energy, largest = energy + square / rope.point_mobility, max(largest, square / rope.point_mobility**2)
    return energy, largest**0.5


@inner
def _stop_at_the_peak(model: Model) -> None:
    """Takes every point back one step, to where the kinetic energy peaked, and stops it."""
    world, rope_points = model.world[0], model.rope_points
    for index in range(len(model.joints)):
        joint = model.joints[index]
        joint.x, joint.y, joint.z = joint.x0, joint.y0, joint.z0
        joint.vx = joint.vy = joint.vz = 0.0
    for axis in range(3):
        for point in range(rope_points.shape[1]):
            rope_points[chains.POSITION + axis, point] -= world.h * rope_points[chains.VELOCITY + axis, point]
            rope_points[chains.VELOCITY + axis, point] = 0.0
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


def _static_copy(assembly: Assembly, caution: float) -> tuple[Assembly, float]:
    """Returns the rig with its axes held, its time stopped and its inertias replaced; and the force tolerance."""
    rig = assembly.rig.model_copy(update={"signals": {}, "sensors": {}, "controllers": {}})
    for kind in KINDS:
        rig = kind.replace_for_settling(rig)
    still = Assembly(rig)
    model, joints = still.model, still.model.joints
    for field in ("guided", "guide_x", "guide_y", "guide_z"):
        joints[field] = assembly.model.joints[field]
    for kind in KINDS:
        kind.prepare_settling(still.layout)
    model.world["h"] = _H
    (points, bounds), stiffness = still.bounds(), np.zeros(len(joints))
    for bound in bounds:
        # Rods and sheaves turn, and must do so by small angles.
        turning = 100 if bound.name in rig.rods else len(bound.joints) ** 2 / 4
        np.add.at(stiffness, list(bound.joints), turning * bound.most_stiffness)
    joints["carried"] = np.maximum(caution * stiffness * _H**2 - joints["mass"], 0)
    model.ropes["point_mobility"] = 1 / (caution * 2 * model.ropes["stiffness"] * _H**2)
    stiffest = max(stiffness[joints["kind"] == FREE].max(initial=0), model.ropes["stiffness"].max(initial=0))
    rounding = 4 * np.finfo(float).eps * np.abs(points.positions).max() * stiffest * caution
    weight = (model.ropes["point_mass"] * model.ropes["segments"]).sum() * np.linalg.norm(rig.simulation.gravity)
    return still, max(1e-8 * (points.loads.sum() + weight), rounding, 1e-12)


def _positions(model: Model) -> np.ndarray:
    return np.column_stack([model.joints[axis] for axis in "xyz"])


def _solve(assembly: Assembly) -> Assembly:
    start = _positions(assembly.model)
    size = (
        1.0
        + np.ptp(start, axis=0).max()
        + (assembly.model.ropes["unstretched_length"] * np.maximum(assembly.model.ropes["segments"], 1)).sum()
    )
    for caution in (4.0, 1e3):  # the second is for springs that stiffen more than expected
        still, tolerance = _static_copy(assembly, caution)
        model, energy = still.model, 0.0
        step(model, _NO_FUNCTIONS, False)
        for _ in range(max(1, int(_BUDGET / _STEPS_A_CALL / (20 + 5 * len(start) + model.rope_points.shape[1])))):
            energy = _relax(model, _NO_FUNCTIONS, _STEPS_A_CALL, tolerance, energy)
            if energy < 0:
                return still
            moved = np.linalg.norm(_positions(model) - start, axis=1)
            if model.world["fault"][0]:
                break
            if moved.max() > 1e4 * size:
                raise InputError(
                    f"start: settled failed: nothing holds '{assembly.layout.names['joints'][moved.argmax()]}' against "
                    f"the forces on it"
                )
    unbalanced = np.nan_to_num(np.abs([model.joints[f"a{axis}"] for axis in "xyz"]).sum(axis=0), nan=np.inf)
    raise InputError(
        f"start: settled failed: '{assembly.layout.names['joints'][unbalanced.argmax()]}' finds no rest; "
        f"place it nearer to where it hangs"
    )


def settle(assembly: Assembly) -> None:
    """Puts the rig at rest in equilibrium, with its actuators and cylinders at their given lengths."""
    still = _solve(assembly)
    for kind in KINDS:
        kind.take_rest(assembly.layout, still.layout)
