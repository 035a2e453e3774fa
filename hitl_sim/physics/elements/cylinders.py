"""Hydraulic cylinders: the spool, two compressible chambers, seal friction and the end stops."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ...kernel.jit import inlined, inner
from ...kernel.memory import Record, Shape, record
from ...rig.elements.cylinders import VACUUM, Cylinder, Friction
from ...rig.rig import Rig
from ...values import limits
from ..bounds import PointMasses, StiffnessBound
from ..drives import select_command
from ..holding import holding_pressures
from ..kind import Kind
from ..layout import Layout
from ..oil import LEAST_VOLUME, move_oil, move_spool, volumes
from ..points import (
    damping_for,
    line,
    link_mobility,
    one_way_force,
    parting_speed,
    pull_together,
    within,
)
from ..statics.potential import Start, Term
from ..substeps import (
    IMPACT_PHASE,
    SMOOTH_PHASE,
    keep_stable,
    pace_stop,
    relative_acceleration,
    resolve_mode,
)

_STOP_PRESSURE_PER_METRE = 200e5 / 1e-4  # by default, 200 bar pushes a stop in by 0.1 mm
_PRESLIDING = 1e-5  # m that a stuck seal gives before it slips, if it has no bristle stiffness

CYLINDER = record(
    "length position speed force pressure_a pressure_b flow_a flow_b spool "
    "void_a void_b "  # the volume of vapour, which must refill before the pressure rises
    "area_a area_b stroke retracted_length dead_volume bulk_modulus leakage supply_pressure tank_pressure "
    "relief_pressure "
    "gain_a gain_b overlap null_bias rate_limit spool_speed opening_demand "
    "spool_omega spool_damping_ratio "
    "yy yv vy vv spool_h "  # one exact step of the spool's offset and speed, and the length of that step
    "coulomb static stribeck_speed viscous bristle_stiffness bristle_damping bristle bristle_speed "
    "stop_stiffness stop_damping_ratio mobility",
    "a b on_body axis has_lag stuck is_lugre is_sliding",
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
def _stribeck(cylinder: Record, speed: float) -> float:
    """Returns g(v) = Fc + (Fs - Fc) exp(-(v / vs)^2)."""
    exponent = min((speed / cylinder.stribeck_speed) ** 2, 40.0)
    return float(cylinder.coulomb + (cylinder.static - cylinder.coulomb) * math.exp(-exponent))


@inner
def _dry_friction(cylinder: Record, travel: float, h: float, mobility: float) -> float:
    """Steps the seal's bristle z, and returns its force. For LuGre, z' = v - k |v| z / g(v) and F = k z + c z'."""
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
    """Steps the spool and the oil, and adds each tension: T = pb Ab - pa Aa + friction + end stop."""
    for index in range(len(cylinders)):
        cylinder = cylinders[index]
        a, b = joints[cylinder.a], joints[cylinder.b]
        length, direction = line(a, b)
        travel, mobility = length - cylinder.length, link_mobility(cylinder, a, b)
        cylinder.length, cylinder.position = length, length - cylinder.retracted_length
        cylinder.speed = parting_speed(a, b, direction)
        if h > 0.0:
            move_oil(cylinder, move_spool(cylinder, _demand(cylinder, axes), h), travel, h)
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
                cylinder.stop_stiffness * abs(beyond), damping, abs(beyond), side * cylinder.speed
            )
        cylinder.force = tension
        pull_together(a, b, direction, tension)


@inlined
def pace_cylinders(cylinders: np.ndarray, joints: np.ndarray, world: Record) -> None:
    """Shortens the sub-step for the oil as it is now, and at the end stops."""
    for index in range(len(cylinders)):
        cylinder = cylinders[index]
        a, b = joints[cylinder.a], joints[cylinder.b]
        mobility, acceleration = link_mobility(cylinder, a, b), relative_acceleration(a, b)
        volume_a, volume_b = volumes(cylinder, cylinder.position)
        oil = cylinder.bulk_modulus * (cylinder.area_a**2 / volume_a + cylinder.area_b**2 / volume_b)
        resolve_mode(world, oil * mobility, SMOOTH_PHASE)
        gap = min(cylinder.position, cylinder.stroke - cylinder.position)
        opening = cylinder.speed if cylinder.position < 0.5 * cylinder.stroke else -cylinder.speed
        pace_stop(world, gap, opening, acceleration, cylinder.stop_stiffness * mobility, cylinder.stop_damping_ratio)
        if cylinder.on_body:
            grip = cylinder.bristle_stiffness * mobility
            seal = 2.0 * math.sqrt(grip) if cylinder.bristle_damping < 0.0 else cylinder.bristle_damping * mobility
            keep_stable(world, grip, cylinder.viscous * mobility + seal)


@inner
def _energy(cylinder: Record) -> float:
    """Returns the energy in the oil, the seals and the stops."""
    volume_a, volume_b = volumes(cylinder, cylinder.position)
    strain_a, strain_b = cylinder.pressure_a / cylinder.bulk_modulus, cylinder.pressure_b / cylinder.bulk_modulus
    oil = cylinder.bulk_modulus * (
        volume_a * (math.expm1(strain_a) - strain_a) + volume_b * (math.expm1(strain_b) - strain_b)
    )
    beyond = cylinder.position - within(cylinder.position, 0.0, cylinder.stroke)
    elastic = 0.5 * (cylinder.stop_stiffness * beyond**2 + cylinder.bristle_stiffness * cylinder.bristle**2)
    return float(oil + elastic - VACUUM * (cylinder.void_a + cylinder.void_b))


@inner
def add_cylinder_energy(cylinders: np.ndarray, world: Record) -> None:
    for index in range(len(cylinders)):
        world.energy += _energy(cylinders[index])


def _constants(cylinder: Cylinder) -> dict[str, float]:
    valve, friction = cylinder.valve, cylinder.friction or Friction()
    static = friction.coulomb if friction.static is None else friction.static
    copied = (
        "area_a",
        "area_b",
        "stroke",
        "retracted_length",
        "dead_volume",
        "bulk_modulus",
        "leakage",
        "tank_pressure",
        "stop_damping_ratio",
    )
    return {
        **{key: getattr(cylinder, key) for key in copied},
        **{key: getattr(valve, key) for key in ("overlap", "null_bias", "stuck")},
        **{key: getattr(friction, key) for key in ("coulomb", "stribeck_speed", "viscous")},
        "has_lag": valve.natural_frequency is not None,
        "spool_omega": 2 * math.pi * (valve.natural_frequency or 0.0),
        "spool_damping_ratio": valve.damping_ratio,
        "spool_h": 0.0,
        "relief_pressure": cylinder.relief_pressure or math.inf,
        "stop_stiffness": cylinder.stop_stiffness or _STOP_PRESSURE_PER_METRE * cylinder.area_a,
        "gain_a": valve.edge_gain,
        "gain_b": valve.edge_gain,
        "rate_limit": valve.rate_limit or math.inf,
        "static": static,
        "is_lugre": friction.bristle_stiffness is not None,
        "bristle_stiffness": (friction.bristle_stiffness or static / _PRESLIDING) if static else 0.0,
        "bristle_damping": -1.0 if friction.bristle_damping is None else friction.bristle_damping,
    }


def _oil_stiffness(cylinder: np.void, position: float) -> float:
    stroke, total = cylinder["stroke"], 0.0
    for area, column in ((cylinder["area_a"], position), (cylinder["area_b"], stroke - position)):
        total += area**2 / max(cylinder["dead_volume"] + area * column, LEAST_VOLUME * area * stroke)
    return float(cylinder["bulk_modulus"] * total)


class Cylinders(Kind):
    section = "cylinders"
    records = {"cylinders": CYLINDER}

    def blocks(self, rig: Rig) -> Mapping[str, Shape]:
        return {"cylinders": len(rig.cylinders)}

    def place(self, layout: Layout, name: str, cylinder: Cylinder) -> None:
        cap, rod = holding_pressures(name, cylinder, 0.0)
        cap = cap if cylinder.pressure_a is None else cylinder.pressure_a
        rod = rod if cylinder.pressure_b is None else cylinder.pressure_b
        layout.write(name, **layout.ends(cylinder), axis=layout.axis_index[name])
        layout.write(name, length=layout.placed[name], pressure_a=cap, pressure_b=rod)
        if cylinder.guided:
            tip, direction = cylinder.between[1], layout.direction(cylinder)
            (x, y, z), (vx, vy, vz) = direction, direction * (direction @ layout.rig.joints[tip].vel)
            layout.write(tip, guided=1, guide_x=x, guide_y=y, guide_z=z, vx=vx, vy=vy, vz=vz)

    def configure(self, layout: Layout, name: str, cylinder: Cylinder) -> None:
        layout.write(name, **_constants(cylinder))
        layout.follow(name, "supply_pressure", "supply_pressure", cylinder.supply_pressure)

    def static_terms(self, start: Start) -> list[Term]:
        return []  # at rest they are rigid, and one term with the rods

    def bounds(self, layout: Layout, points: PointMasses) -> Iterator[StiffnessBound]:
        for name, cylinder in layout.records("cylinders"):
            ends, mobility = (cylinder["a"], cylinder["b"]), points.mobility(cylinder)
            now = _oil_stiffness(cylinder, points.distance(*ends) - cylinder["retracted_length"])
            oil = max(_oil_stiffness(cylinder, 0.0), _oil_stiffness(cylinder, cylinder["stroke"]))
            stop, bristle, seal = (cylinder[key] for key in ("stop_stiffness", "bristle_stiffness", "bristle_damping"))
            paced = max(stop / IMPACT_PHASE**2, oil / SMOOTH_PHASE**2)
            most, damping = (
                now + bristle,
                cylinder["viscous"] + (points.damping_for(1.0, bristle, mobility) if seal < 0 else seal),
            )
            if not cylinder["on_body"]:  # there, sub-steps alone see to the ends of the stroke
                most, damping = (
                    oil + stop + bristle,
                    damping + points.damping_for(cylinder["stop_damping_ratio"], stop, mobility),
                )
            yield points.along(name, ends, now, most, damping, paced, mobility)

    def stick_if_slow(self, layout: Layout, name: str, speed: float) -> None:
        cylinder = layout.record(name)
        if cylinder["static"] and not cylinder["is_lugre"] and abs(cylinder["speed"]) < speed:
            layout.write(name, static=limits.MAGNITUDE, coulomb=limits.MAGNITUDE)

    def set_state(self, layout: Layout, name: str, keys: list[str], value: Any) -> None:
        if keys[0] in ("pressure_a", "pressure_b") and value is not None:
            layout.write(name, **{keys[0]: value})
