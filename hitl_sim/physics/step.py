"""One step of the whole rig. The same compiled code serves every rig, offline and live.

Every element's kernels are called here by name, because their order is the algorithm.
"""

from __future__ import annotations

import numpy as np

from ..kernel.jit import inlined, inner, kernel
from ..kernel.memory import Record
from ..kernel.schedule import Block, load_between, load_row, places_to_next_sample
from ..kernel.subdivision import GRID
from .chains import add_chain_forces, measure_chains, move_chains
from .derived import derive
from .elements.actuators import add_actuator_forces, aim_actuators, move_actuators, place_tips
from .elements.contacts import add_contact_forces, pace_contacts
from .elements.cylinders import add_cylinder_energy, add_cylinder_forces, aim_valves, pace_cylinders
from .elements.ground import add_ground_forces, pace_ground
from .elements.joints import (
    accelerate,
    add_joint_energy,
    clear_forces,
    closing_kick,
    correct_midpoints,
    drift,
    kick,
    leave_midpoints,
    measure_joints,
)
from .elements.rods import add_rod_forces, keep_lengths
from .elements.ropes import add_rope_energy, add_rope_forces, pace_ropes
from .elements.springs import add_spring_forces, pace_springs
from .model import Model
from .probes import filter_probes, read_probes
from .substeps import horizon, take_wanted_substep
from .world import add_stored_energy, time_of

_MOST_CORRECTIONS = 12


@inner
def _iterate_midpoint(model: Model) -> None:
    """Iterates the forces at the middle of the step, for the joints that use the predictor-corrector."""
    world, joints = model.world[0], model.joints
    for _ in range(_MOST_CORRECTIONS):
        drift(joints, world.h, 0.5)
        clear_forces(joints, world, 0.5)
        add_spring_forces(model.springs, model.curves, joints, world)
        add_rope_forces(model.ropes, model.spans, joints, world, 0.0)
        if not correct_midpoints(joints, world.h):
            break


@inner
def observe(model: Model) -> None:
    """Sets the signals that the step itself does not need, and what the sensors read."""
    measure_joints(model.joints)
    measure_chains(model.ropes, model.rope_points)
    world = model.world[0]
    if world.reads_energy:
        add_up_energy(model)
    if len(model.signals):
        derive(model.signals, model.instructions, model.stack, model.words, time_of(world))
    read_probes(model.sensors, model.measurands, model.rings, model.words, model.joints, world)


@inner
def add_up_energy(model: Model) -> None:
    world = model.world[0]
    world.energy = world.ground_energy
    add_joint_energy(model.joints, world)
    add_stored_energy(model.springs, world)
    add_rope_energy(model.ropes, model.rope_points, world)
    add_stored_energy(model.contacts, world)
    add_cylinder_energy(model.cylinders, world)


@inlined
def choose_substep(model: Model, block: Block) -> None:
    """Sets the length of the next call of `step`: the whole step, unless something fast acts in it."""
    world, joints = model.world[0], model.joints
    world.wanted_h = horizon(world)
    pace_springs(model.springs, model.curves, joints, world)
    pace_ropes(model.ropes, model.spans, joints, world)
    pace_cylinders(model.cylinders, joints, world)
    pace_contacts(model.contacts, joints, world)
    if world.ground_stiffness > 0.0:
        pace_ground(joints, world)
    take_wanted_substep(world, places_to_next_sample(block, world.step, world.place))


@inlined
def _advance_time(words: np.ndarray, world: Record, block: Block) -> None:
    world.substeps += 1
    world.place += GRID >> world.halvings
    if world.place < GRID:
        load_between(words, block, world.step, world.place)
    else:
        world.step, world.place = world.step + 1, 0
        load_row(words, block, world.step)


@kernel
def step(model: Model, block: Block, moving: bool) -> None:
    """Advances by `world.h`. Without `moving`, it only brings the forces up to date with changed parameters."""
    world, joints = model.world[0], model.joints
    h = world.h if moving else 0.0

    # Move everything with the forces and commands of the start of the step.
    if not moving:
        load_row(model.words, block, world.step)
    aim_actuators(model.actuators, model.axes, world)
    aim_valves(model.cylinders, model.axes)
    if moving:
        kick(joints, world)
        move_chains(model.ropes, model.rope_points, world)
        _advance_time(model.words, world, block)
        move_actuators(model.actuators, model.axes, joints, world)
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
    add_chain_forces(model.ropes, model.rope_points, joints, world, h)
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
    if moving:
        world.last_h = h
    if moving and world.has_filters:
        observe(model)
        filter_probes(model.sensors, model.measurands, model.rings, world)
