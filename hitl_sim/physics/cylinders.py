"""Hydraulic cylinders: the spool, two compressible chambers, seal friction and the end stops."""

from __future__ import annotations

import math

import numpy as np

from ..kernel.jit import inner
from ..kernel.memory import Record, record
from ..rig.hydraulics import VACUUM
from .drives import select_command
from .joints import damping_for, line, one_way_force, parting_speed, pull_together, within

LEAST_VOLUME = 0.01  # of the swept volume
_LAMINAR_BELOW = 1e3  # Pa across an edge; the root's slope is infinite at zero

CYLINDER = record(
    "length position speed force pressure_a pressure_b flow_a flow_b spool "
    "void_a void_b "  # the volume of vapour, which must refill before the pressure rises
    "area_a area_b stroke retracted_length dead_volume bulk_modulus leakage supply_pressure tank_pressure "
    "relief_pressure "
    "gain_a gain_b overlap null_bias rate_limit spool_speed opening_demand "
    "yy yv vy vv "  # one exact step of the spool's offset and speed
    "coulomb static stribeck_speed viscous bristle_stiffness bristle_damping bristle bristle_speed "
    "stop_stiffness stop_damping_ratio",
    "a b axis has_lag stuck is_lugre is_sliding",
)


@inner
def _demand(cylinder: Record, axes: np.ndarray) -> float:
    axis = axes[cylinder.axis]
    select_command(axis, 0.0)
    axis.command = within(axis.command, -1.0, 1.0)
    return float(axis.command + cylinder.null_bias) if axis.enabled else 0.0  # a disabled valve centres


@inner
def aim_valves(cylinders: np.ndarray, axes: np.ndarray) -> None:
    """Reads the commands at the start of a step."""
    for index in range(len(cylinders)):
        cylinder = cylinders[index]
        cylinder.opening_demand = _demand(cylinder, axes)
        if not (cylinder.has_lag or cylinder.stuck) and cylinder.rate_limit == math.inf:
            cylinder.spool = within(cylinder.opening_demand, -1.0, 1.0)


@inner
def _move_spool(cylinder: Record, demand: float, h: float) -> float:
    """Returns its mean position over the step."""
    before = cylinder.spool
    if cylinder.stuck:
        cylinder.spool_speed = 0.0
        return float(before)
    wanted, speed = demand, 0.0
    if cylinder.has_lag:
        demand = 0.5 * (demand + cylinder.opening_demand)
        wanted = demand + cylinder.yy * (before - demand) + cylinder.yv * cylinder.spool_speed
        speed = cylinder.vy * (before - demand) + cylinder.vv * cylinder.spool_speed
    reach = cylinder.rate_limit * h
    cylinder.spool = within(within(wanted, before - reach, before + reach), -1.0, 1.0)
    is_on_its_stop = abs(cylinder.spool) == 1.0 and speed * cylinder.spool > 0.0
    cylinder.spool_speed = 0.0 if is_on_its_stop else within(speed, -cylinder.rate_limit, cylinder.rate_limit)
    return float(0.5 * (before + cylinder.spool))


@inner
def volumes(cylinder: Record, position: float) -> tuple[float, float]:
    least = LEAST_VOLUME * cylinder.stroke
    return (
        max(cylinder.dead_volume + cylinder.area_a * position, cylinder.area_a * least),
        max(cylinder.dead_volume + cylinder.area_b * (cylinder.stroke - position), cylinder.area_b * least),
    )


@inner
def _fill(
    cylinder: Record,
    pressure: float,
    guess: float,
    other: float,
    capacity: float,
    shortfall: float,
    inlet: float,
    outlet: float,
    h: float,
) -> tuple[float, float, float, float]:
    """One chamber over one step: its new pressure, its mean pressure, its void and the flow from the valve.

    The edges act as conductances at the mean pressure `guess`. The rule is trapezoidal, and leans implicit as far as
    it must so that a tiny chamber never overshoots. `shortfall` is the volume that oil must fill.
    """
    inlet /= math.sqrt(max(abs(cylinder.supply_pressure - guess), _LAMINAR_BELOW))
    outlet /= math.sqrt(max(abs(cylinder.tank_pressure - guess), _LAMINAR_BELOW))
    source = inlet * cylinder.supply_pressure + outlet * cylinder.tank_pressure
    conductance = h * (inlet + outlet + cylinder.leakage)
    lean = max(0.5, 1.0 - capacity / conductance) if conductance > 0.0 else 0.5
    yielding = capacity + lean * conductance
    free = pressure + (h * (source + cylinder.leakage * other) - conductance * pressure - shortfall) / yielding
    new = within(free, VACUUM, cylinder.relief_pressure)
    mean = pressure + lean * (new - pressure)
    return new, mean, max(VACUUM - free, 0.0) * yielding, source - (inlet + outlet) * mean


@inner
def _move_oil(cylinder: Record, spool: float, travel: float, h: float) -> None:
    extending = max(spool - cylinder.overlap, 0.0) / (1.0 - cylinder.overlap)
    retracting = max(-spool - cylinder.overlap, 0.0) / (1.0 - cylinder.overlap)
    volume_a, volume_b = volumes(cylinder, cylinder.position - 0.5 * travel)
    short_a, short_b = cylinder.void_a + cylinder.area_a * travel, cylinder.void_b - cylinder.area_b * travel
    old_a = mean_a = cylinder.pressure_a
    old_b = mean_b = cylinder.pressure_b
    gain_a, gain_b, give = cylinder.gain_a, cylinder.gain_b, 1.0 / cylinder.bulk_modulus
    for _ in range(2):  # the second pass has the conductances of the middle of the step
        cylinder.pressure_a, next_a, cylinder.void_a, cylinder.flow_a = _fill(
            cylinder, old_a, mean_a, mean_b, volume_a * give, short_a, gain_a * extending, gain_a * retracting, h
        )
        cylinder.pressure_b, mean_b, cylinder.void_b, cylinder.flow_b = _fill(
            cylinder, old_b, mean_b, mean_a, volume_b * give, short_b, gain_b * retracting, gain_b * extending, h
        )
        mean_a = next_a


@inner
def _stribeck(cylinder: Record, speed: float) -> float:
    exponent = min((speed / cylinder.stribeck_speed) ** 2, 40.0)
    return float(cylinder.coulomb + (cylinder.static - cylinder.coulomb) * math.exp(-exponent))


@inner
def _dry_friction(cylinder: Record, travel: float, h: float, mobility: float) -> float:
    stiffness, damping, before = cylinder.bristle_stiffness, cylinder.bristle_damping, cylinder.bristle
    if damping < 0.0:  # not given: critical
        damping = damping_for(1.0, stiffness, mobility)
    if cylinder.is_lugre:
        if h > 0.0:
            # At a constant speed the bristle's equation has an exact solution, however stiff it is.
            steady = math.copysign(_stribeck(cylinder, travel / h) / stiffness, travel)
            cylinder.bristle -= (steady - before) * math.expm1(-travel / steady)
            cylinder.bristle_speed = (cylinder.bristle - before) / h
        return float(stiffness * cylinder.bristle + damping * cylinder.bristle_speed)
    # A stiff spring that slips at the Stribeck curve: below break-away it holds with no creep at all.
    limit = _stribeck(cylinder, cylinder.speed) if cylinder.is_sliding else cylinder.static
    if h > 0.0:
        cylinder.bristle = within(before + travel, -limit / stiffness, limit / stiffness)
        cylinder.is_sliding = cylinder.bristle != before + travel or (cylinder.is_sliding and travel * before > 0.0)
    return within(stiffness * cylinder.bristle + damping * cylinder.speed, -limit, limit)


@inner
def add_cylinder_forces(cylinders: np.ndarray, axes: np.ndarray, joints: np.ndarray, world: Record, h: float) -> None:
    for index in range(len(cylinders)):
        cylinder = cylinders[index]
        a, b = joints[cylinder.a], joints[cylinder.b]
        length, direction = line(a, b)
        travel, mobility = length - cylinder.length, a.inverse_mass + b.inverse_mass
        cylinder.length, cylinder.position = length, length - cylinder.retracted_length
        cylinder.speed = parting_speed(a, b, direction)
        if h > 0.0:
            _move_oil(cylinder, _move_spool(cylinder, _demand(cylinder, axes), h), travel, h)
        tension = (
            cylinder.pressure_b * cylinder.area_b
            - cylinder.pressure_a * cylinder.area_a
            + cylinder.viscous * cylinder.speed
        )
        if cylinder.static > 0.0:
            tension += _dry_friction(cylinder, travel, h, mobility)
        beyond = cylinder.position - within(cylinder.position, 0.0, cylinder.stroke)
        if beyond != 0.0:
            side = math.copysign(1.0, beyond)
            damping = damping_for(cylinder.stop_damping_ratio, cylinder.stop_stiffness, mobility)
            tension += side * one_way_force(
                cylinder.stop_stiffness * abs(beyond), damping, abs(beyond), side * cylinder.speed, world.h
            )
        cylinder.force = tension
        pull_together(a, b, direction, tension)


@inner
def cylinder_energy(cylinder: Record) -> float:
    """In the oil, the seals and the stops."""
    volume_a, volume_b = volumes(cylinder, cylinder.position)
    strain_a, strain_b = cylinder.pressure_a / cylinder.bulk_modulus, cylinder.pressure_b / cylinder.bulk_modulus
    oil = cylinder.bulk_modulus * (
        volume_a * (math.expm1(strain_a) - strain_a) + volume_b * (math.expm1(strain_b) - strain_b)
    )
    beyond = cylinder.position - within(cylinder.position, 0.0, cylinder.stroke)
    elastic = 0.5 * (cylinder.stop_stiffness * beyond**2 + cylinder.bristle_stiffness * cylinder.bristle**2)
    return float(oil + elastic - VACUUM * (cylinder.void_a + cylinder.void_b))
