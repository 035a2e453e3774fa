"""What follows from a cylinder's data sheet alone: the kernel's constants, and an engineer's first sums."""

from __future__ import annotations

import cmath
import math

from ..rig.hydraulics import VACUUM, Cylinder, Friction, Valve
from ..values.errors import InputError
from ..values.functions import value_at

_STOP_PRESSURE_PER_METRE = 200e5 / 1e-4  # by default, 200 bar pushes a stop in by 0.1 mm
_PRESLIDING = 1e-5  # m that a stuck seal gives before it slips, if it has no bristle stiffness


def _spool_step(valve: Valve, h: float) -> dict[str, float]:
    if valve.natural_frequency is None:
        return {"has_lag": 0}
    omega = 2 * math.pi * valve.natural_frequency
    decay, split = valve.damping_ratio * omega, omega * cmath.sqrt(valve.damping_ratio**2 - 1 or 1e-10)
    slow, fast = cmath.exp((split - decay) * h), cmath.exp((-split - decay) * h)
    even, odd = ((slow + fast) / 2).real, ((slow - fast) / (2 * split)).real
    return {"has_lag": 1, "yy": even + decay * odd, "yv": odd, "vy": -(omega**2) * odd, "vv": even - decay * odd}


def kernel_constants(cylinder: Cylinder, h: float) -> dict[str, float]:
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
        **_spool_step(valve, h),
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


def holding_pressures(name: str, cylinder: Cylinder, tension: float) -> tuple[float, float]:
    """Chamber pressures that balance `tension`. Unless one is given, they sum to the supply, as behind a real spool."""
    area_a, area_b, tank = cylinder.area_a, cylinder.area_b, cylinder.tank_pressure
    relief = cylinder.relief_pressure or math.inf
    if cylinder.pressure_a is not None:
        cap, floor = cylinder.pressure_a, VACUUM
    elif cylinder.pressure_b is not None:
        cap, floor = (cylinder.pressure_b * area_b - tension) / area_a, VACUUM
    else:
        cap, floor = ((value_at(cylinder.supply_pressure) + tank) * area_b - tension) / (area_a + area_b), tank
    least, most = max(floor, (floor * area_b - tension) / area_a), min(relief, (relief * area_b - tension) / area_a)
    if least > most:
        raise InputError(
            f"start: settled failed: '{name}' must hold {abs(tension):.4g} N, and its relief valve opens first"
        )
    cap = min(max(cap, least), most)
    return cap, (tension + cap * area_a) / area_b


def stall_forces(cylinder: Cylinder, supply: float, relief: float = math.inf) -> tuple[float, float]:
    """Extending, and retracting."""
    supply, tank = min(supply, relief), cylinder.tank_pressure
    return max(supply * cylinder.area_a - tank * cylinder.area_b, 0.0), max(
        supply * cylinder.area_b - tank * cylinder.area_a, 0.0
    )


def unloaded_speeds(cylinder: Cylinder, supply: float) -> tuple[float, float]:
    """Extending and retracting, with the valve wide open."""
    extending, retracting = (
        cylinder.valve.edge_gain * math.sqrt(force / (cylinder.area_a**3 + cylinder.area_b**3))
        for force in stall_forces(cylinder, supply)
    )
    return extending, retracting
