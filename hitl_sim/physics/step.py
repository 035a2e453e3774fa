"""One step of the whole rig. The same compiled code serves every rig, offline and live."""

from __future__ import annotations

from ..kernel.jit import inner, kernel
from ..kernel.schedule import Block, load_row
from .actuators import add_actuator_forces, aim_actuators, move_actuators, place_tips
from .chains import add_chain_forces, move_chains
from .contacts import add_contact_forces, add_ground_forces
from .cylinders import add_cylinder_forces, aim_valves
from .joints import accelerate, clear_forces, closing_kick, correct_midpoints, drift, kick, leave_midpoints
from .model import Model
from .observe import filter_probes, observe
from .rods import add_rod_forces, keep_lengths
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
        add_rope_forces(model.ropes, model.spans, joints, world, 0.0)
        if not correct_midpoints(joints, world.h):
            break


@kernel
def step(model: Model, block: Block, moving: bool) -> None:
    """Advances one step. Without `moving`, it only brings the forces up to date with changed parameters."""
    world, joints = model.world[0], model.joints
    h = world.h if moving else 0.0

    # Move everything with the forces and commands of the start of the step.
    if not moving:
        load_row(model.words, block, world.step)
    aim_actuators(model.actuators, model.axes, world)
    aim_valves(model.cylinders, model.axes)
    if moving:
        kick(joints, world)
        move_chains(model.ropes, model.nodes, world)
        world.step += 1
        load_row(model.words, block, world.step)
        move_actuators(model.actuators, model.axes, joints, h)
        if world.has_midpoint:
            _iterate_midpoint(model)
        drift(joints, h, 1.0)
    place_tips(model.actuators, joints)
    if moving and len(model.rods):
        keep_lengths(model.rods, model.band, joints, world)

    # Find the forces at its end. Those with a memory, or a sudden onset, are left out of the midpoint iteration.
    clear_forces(joints, world, 0.0)
    add_spring_forces(model.springs, model.curves, joints, world)
    add_rope_forces(model.ropes, model.spans, joints, world, h)
    if world.has_midpoint:
        leave_midpoints(joints, h)
    add_chain_forces(model.ropes, model.nodes, joints, world, h)
    add_cylinder_forces(model.cylinders, model.axes, joints, world, h)
    add_contact_forces(model.contacts, joints, world)
    if world.ground_stiffness > 0.0:
        add_ground_forces(joints, world, h)
    accelerate(joints, world)
    if moving:
        closing_kick(joints, h)

    # The rigid elements supply whatever force is left to supply.
    if len(model.rods):
        add_rod_forces(model.rods, model.band, joints)
    add_actuator_forces(model.actuators, joints, world)
    if moving and world.has_filters:
        observe(model)
        filter_probes(model)
