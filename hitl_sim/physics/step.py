"""One step of the whole rig. The same compiled code serves every rig, offline and live.

Every element's kernels are called here by name, because their order is the algorithm. The functions that take `bodies`
do nothing in a rig that has none: it is None there, and numba leaves out what they would call.
"""

from __future__ import annotations

import numpy as np

from ..kernel.jit import inlined, inner, kernel
from ..kernel.memory import Record
from ..kernel.schedule import Block, load_between, load_row, places_to_next_sample
from ..kernel.subdivision import GRID
from .chains import add_chain_forces, measure_chains, move_chains
from .circuit.solver import move_oil, review_oil, start_nodes
from .constraints.mobility import find_link_mobilities, find_surface_mobilities
from .constraints.positions import keep_constraints, measure_constraints
from .constraints.reactions import add_reactions
from .derived import derive
from .elements.actuators import add_actuator_forces, aim_actuators, move_actuators, place_tips
from .elements.bodies import (
    accelerate_carried,
    add_turning_energy,
    carry_joints,
    gather_forces,
    measure_bodies,
    move_bodies,
    pace_bodies,
)
from .elements.connections import add_freedom_forces, find_freedom_mobilities, measure_freedoms, pace_freedoms
from .elements.contacts import add_contact_forces, pace_contacts
from .elements.cylinders import add_cylinder_energy, add_cylinder_forces, move_pistons, pace_cylinders
from .elements.ground import add_ground_forces, pace_ground
from .elements.hoses import add_hose_energy, finish_hoses, start_hoses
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
from .elements.motors import add_motor_torques, pace_motors, turn_motors
from .elements.pumps import finish_pumps, start_pumps
from .elements.restrictors import measure_net_flows
from .elements.ropes import add_rope_energy, add_rope_forces, pace_ropes
from .elements.shafts import hold_shafts, kick_shafts
from .elements.sheaves import measure_sheaves
from .elements.springs import add_spring_forces, pace_springs
from .elements.valves import aim_valves, measure_valves, open_valves
from .elements.volumes import add_gas_energy, add_node_energy
from .elements.wheels import add_wheel_energy, add_wheel_reactions, carry_wheels, finish_wheels, kick_wheel_carriers
from .elements.winches import aim_winches, drive_winches, measure_winches
from .model import Model
from .probes import filter_probes, read_probes
from .running.forces import add_running_energy, add_running_forces, pace_running_ropes
from .running.nodes import move_nodes
from .substeps import horizon, take_wanted_substep
from .water import add_water_energy, add_water_forces, carry_added_masses, pace_water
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


@inlined
def _move_bodies(bodies: np.ndarray | None, model: Model, h: float) -> None:
    if bodies is not None:
        move_bodies(bodies, model.joints, h)


@inlined
def _start_forces_on_bodies(bodies: np.ndarray | None, model: Model, h: float) -> None:
    if bodies is not None:
        world, joints = model.world[0], model.joints
        carry_joints(bodies, joints, world)
        add_freedom_forces(model.freedoms, model.constraints, model.rows[-1], joints, bodies, world, h)


@inlined
def _gather_forces_on_bodies(bodies: np.ndarray | None, model: Model, h: float) -> None:
    if bodies is not None:
        gather_forces(bodies, model.joints, model.world[0], h)


@inlined
def _finish_bodies(bodies: np.ndarray | None, model: Model, h: float) -> None:
    if bodies is not None and accelerate_carried(bodies, model.joints, model.world[0], h):
        rows, factor, unknowns, joints = model.rows, model.factor, model.unknowns, model.joints
        find_link_mobilities(model.springs, rows, factor, unknowns, joints, bodies)
        find_link_mobilities(model.spans, rows, factor, unknowns, joints, bodies)
        find_link_mobilities(model.running_spans, rows, factor, unknowns, joints, bodies)
        find_link_mobilities(model.cylinders, rows, factor, unknowns, joints, bodies)
        find_surface_mobilities(model.contacts, rows, factor, unknowns, joints, bodies, model.world[0])
        find_freedom_mobilities(model.freedoms, model.constraints, rows, factor, unknowns, joints, bodies)


@inlined
def _pace_bodies(bodies: np.ndarray | None, model: Model) -> None:
    if bodies is not None:
        pace_bodies(bodies, model.world[0])
        pace_freedoms(model.freedoms, model.world[0])


@inlined
def _measure_bodies(bodies: np.ndarray | None, model: Model) -> None:
    if bodies is not None:
        measure_bodies(bodies, model.joints, model.world[0])
        measure_freedoms(model.freedoms, model.constraints, model.rows[-1], model.joints, bodies)


@inlined
def _add_energy_of_bodies(bodies: np.ndarray | None, model: Model) -> None:
    if bodies is not None:
        add_turning_energy(bodies, model.world[0])
        add_stored_energy(model.freedoms, model.world[0])


@inlined
def _kick_shafts(shafts: np.ndarray | None, model: Model, h: float) -> None:
    if shafts is not None:
        aim_winches(model.winches, model.wheels, shafts, model.axes, True)
        kick_shafts(shafts, model.joints, h)
        kick_wheel_carriers(model.wheels, shafts, model.bodies)


@inlined
def _hold_shafts(shafts: np.ndarray | None, model: Model, h: float) -> None:
    if shafts is not None:
        hold_shafts(shafts, model.joints, h)
        add_wheel_reactions(model.wheels, shafts, model.joints, model.bodies)


@inlined
def _aim_winches(wheels: np.ndarray | None, model: Model) -> None:
    if wheels is not None:
        aim_winches(model.winches, wheels, model.shafts, model.axes, False)


@inlined
def _move_running_ropes(wheels: np.ndarray | None, model: Model) -> None:
    if wheels is not None and len(model.running_ropes):
        move_nodes(model.running_ropes, model.running_spans, model.span_ends, model.rope_points, model.world[0])


@inlined
def _carry_added_masses(wheels: np.ndarray | None, model: Model) -> None:
    if wheels is not None:
        carry_added_masses(model.immersed, model.joints, model.world[0])


@inlined
def _add_forces_of_hoisting(wheels: np.ndarray | None, model: Model, h: float) -> None:
    """Adds the forces of the water, of the winches' drives, and of the running ropes."""
    if wheels is not None and len(wheels) + len(model.immersed):
        world, joints, ropes = model.world[0], model.joints, model.running_ropes
        add_water_forces(model.immersed, joints, world)
        carry_wheels(wheels, joints, model.bodies)
        drive_winches(model.winches, joints, world)
        add_running_forces(ropes, model.running_spans, model.span_ends, wheels, joints, model.rope_points, world, h)


@inlined
def _finish_wheels(wheels: np.ndarray | None, model: Model, h: float) -> None:
    if wheels is not None:
        finish_wheels(wheels, model.joints, model.bodies, h)


@inlined
def _pace_hoisting(wheels: np.ndarray | None, model: Model) -> None:
    if wheels is not None and len(wheels) + len(model.immersed):
        world, joints = model.world[0], model.joints
        pace_running_ropes(model.running_ropes, model.running_spans, model.span_ends, wheels, joints, world)
        pace_water(model.immersed, joints, model.bodies, world)


@inlined
def _measure_wheels(wheels: np.ndarray | None, model: Model) -> None:
    if wheels is not None:
        measure_winches(model.winches, wheels, model.shafts, model.joints)
        measure_sheaves(wheels)


@inlined
def _add_energy_of_hoisting(wheels: np.ndarray | None, model: Model) -> None:
    if wheels is not None:
        world, joints, ropes = model.world[0], model.joints, model.running_ropes
        add_running_energy(ropes, model.running_spans, model.span_ends, wheels, joints, model.rope_points, world)
        add_wheel_energy(wheels, joints, world)
        add_water_energy(model.immersed, joints, world)


@inlined
def _step_circuit(pumps: np.ndarray | None, model: Model, h: float) -> None:
    """Steps the oil, with what the pistons and shafts have displaced, and adds its forces."""
    world, joints, nodes, edges = model.world[0], model.joints, model.nodes, model.edges
    start_nodes(nodes)
    move_pistons(model.cylinders, nodes, joints)
    open_valves(model.valves, model.axes, edges, h)
    if pumps is not None:
        turn_motors(model.motors, nodes, edges, joints, model.freedoms)
        start_pumps(pumps, nodes, edges, world, h)
        start_hoses(model.hoses, nodes, edges, h)
    if h > 0.0:
        move_oil(model.groups, nodes, edges, model.operations, model.matrix, pumps, world, h)
    else:
        review_oil(nodes, edges, pumps, world)
    add_cylinder_forces(model.cylinders, nodes, joints, h)
    if pumps is not None:
        finish_pumps(pumps, nodes, edges, world, h)
        finish_hoses(model.hoses, nodes, edges, h)
        add_motor_torques(
            model.motors, nodes, edges, model.freedoms, model.constraints, model.rows[-1], joints, model.bodies
        )


@inlined
def _pace_circuit(pumps: np.ndarray | None, model: Model) -> None:
    if pumps is not None:
        pace_motors(model.motors, model.nodes, model.edges, model.joints, model.freedoms, model.world[0])


@inlined
def _measure_circuit(pumps: np.ndarray | None, model: Model) -> None:
    if pumps is not None:
        measure_net_flows(model.edges)


@inlined
def _add_energy_of_circuit(pumps: np.ndarray | None, model: Model) -> None:
    if pumps is not None:
        add_gas_energy(model.edges, model.world[0])
        add_hose_energy(model.hoses, model.edges, model.world[0])


@inner
def observe(model: Model) -> None:
    """Sets the signals that the step itself does not need, and what the sensors read."""
    measure_joints(model.joints)
    _measure_bodies(model.bodies, model)
    measure_valves(model.valves, model.nodes, model.edges)
    _measure_circuit(model.pumps, model)
    measure_chains(model.ropes, model.rope_points)
    _measure_wheels(model.wheels, model)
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
    _add_energy_of_bodies(model.bodies, model)
    add_stored_energy(model.springs, world)
    add_rope_energy(model.ropes, model.rope_points, world)
    _add_energy_of_hoisting(model.wheels, model)
    add_stored_energy(model.contacts, world)
    add_cylinder_energy(model.cylinders, world)
    add_node_energy(model.nodes, world)
    _add_energy_of_circuit(model.pumps, model)


@inlined
def choose_substep(model: Model, block: Block) -> None:
    """Sets the length of the next call of `step`: the whole step, unless something fast acts in it."""
    world, joints = model.world[0], model.joints
    world.wanted_h = horizon(world)
    _pace_bodies(model.bodies, model)
    pace_springs(model.springs, model.curves, joints, world)
    pace_ropes(model.ropes, model.spans, joints, world)
    pace_cylinders(model.cylinders, model.nodes, joints, world)
    _pace_circuit(model.pumps, model)
    _pace_hoisting(model.wheels, model)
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


@inlined
def _find_forces(model: Model, h: float) -> None:
    """Finds the forces at the end of the step, and makes the closing kick."""
    world, joints = model.world[0], model.joints
    _carry_added_masses(model.wheels, model)
    clear_forces(joints, world, 0.0)
    _start_forces_on_bodies(model.bodies, model, h)
    add_spring_forces(model.springs, model.curves, joints, world)
    add_rope_forces(model.ropes, model.spans, joints, world, h)
    if world.has_midpoint:  # the forces with a memory, or a sudden onset, are left out of its iteration
        leave_midpoints(joints, h)
    add_chain_forces(model.ropes, model.rope_points, joints, world, h)
    _add_forces_of_hoisting(model.wheels, model, h)
    _step_circuit(model.pumps, model, h)
    add_contact_forces(model.contacts, joints, model.bodies, world, h)
    if world.ground_stiffness > 0.0:
        add_ground_forces(joints, world, h)
    _hold_shafts(model.shafts, model, h)  # after every other torque on a shaft
    _gather_forces_on_bodies(model.bodies, model, h)
    accelerate(joints, world)
    if h > 0.0:
        closing_kick(joints, h)

    # The rigid elements supply whatever force is left to supply.
    if len(model.constraints):
        add_reactions(model.constraints, model.rows, model.factor, model.unknowns, joints, model.bodies)
    add_actuator_forces(model.actuators, model.constraints, joints, world)
    _finish_bodies(model.bodies, model, h)
    _finish_wheels(model.wheels, model, h)


@kernel
def step(model: Model, block: Block, moving: bool) -> None:
    """Advances by `world.h`. Without `moving`, it only brings the forces up to date with changed parameters."""
    world, joints = model.world[0], model.joints
    h = world.h if moving else 0.0

    # Move everything with the forces and commands of the start of the step.
    if not moving:
        load_row(model.words, block, world.step)
    aim_actuators(model.actuators, model.axes, world)
    aim_valves(model.valves, model.axes)
    _aim_winches(model.wheels, model)
    if moving:
        kick(joints, world)
        move_chains(model.ropes, model.rope_points, world)
        _move_running_ropes(model.wheels, model)
        _advance_time(model.words, world, block)
        move_actuators(model.actuators, model.axes, joints, world)
        _kick_shafts(model.shafts, model, h)
        if world.has_midpoint:
            _iterate_midpoint(model)
        drift(joints, h, 1.0)
    _move_bodies(model.bodies, model, h)
    place_tips(model.actuators, model.constraints, joints)
    if moving and len(model.constraints):
        keep_constraints(model.constraints, model.rows, model.factor, model.unknowns, joints, model.bodies, world)
    elif len(model.constraints):
        measure_constraints(model.constraints, model.unknowns[1], joints, model.bodies)

    # Standing still, a second pass has the velocities and mobilities that the constraints allow.
    for _ in range(2 if world.has_bodies and not moving else 1):
        _find_forces(model, h)
    if moving:
        world.last_h = h
    if moving and world.has_filters:
        observe(model)
        filter_probes(model.sensors, model.measurands, model.rings, world)
