"""One step of the whole rig. The same compiled code serves every rig, offline and live."""

from __future__ import annotations

from ..kernel.jit import inner
from ..kernel.schedule import Block, load_row
from .actuators import add_actuator_forces, aim_actuators, move_actuators, place_tips
from .joints import accelerate, clear_forces, closing_kick, correct_midpoints, drift, kick, leave_midpoints
from .model import Model
from .observe import filter_probes, observe
from .ropes import add_rope_forces
from .springs import add_spring_forces

_MOST_CORRECTIONS = 12


@inner
def _iterate_midpoint(model: Model) -> None:
    world, joints = model.world[0], model.joints
    for _ in range(_MOST_CORRECTIONS):
        drift(joints, world.h, 0.5)
        clear_forces(joints, world, 0.5)
        add_spring_forces(model.springs, model.curves, joints, world)
        add_rope_forces(model.ropes, joints, world)
        if not correct_midpoints(joints, world.h):
            break


@inner
def step(model: Model, block: Block, moving: bool) -> None:
    """Advances one step. Without `moving`, it only brings the forces up to date with changed parameters."""
    world, joints = model.world[0], model.joints
    h = world.h if moving else 0.0

    # Move everything with the forces and commands of the start of the step.
    if not moving:
        load_row(model.words, block, world.step)
    aim_actuators(model.actuators, model.axes, world)
    if moving:
        kick(joints, world)
        world.step += 1
        load_row(model.words, block, world.step)
        move_actuators(model.actuators, model.axes, joints, h)
        if world.has_midpoint:
            _iterate_midpoint(model)
        drift(joints, h, 1.0)
    place_tips(model.actuators, joints)

    # Find the forces at its end.
    clear_forces(joints, world, 0.0)
    add_spring_forces(model.springs, model.curves, joints, world)
    add_rope_forces(model.ropes, joints, world)
    if world.has_midpoint:
        leave_midpoints(joints, h)
    accelerate(joints, world)
    add_actuator_forces(model.actuators, joints, world)

    if moving:
        closing_kick(joints, h)
        if world.has_filters:
            observe(model)
            filter_probes(model)
