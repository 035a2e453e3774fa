"""The pressures at which a cylinder holds a load."""

from __future__ import annotations

import math

from ..rig.elements.cylinders import VACUUM, Cylinder
from ..values.errors import InputError
from ..values.functions import value_at
from .layout import Layout


def holding_pressures(name: str, cylinder: Cylinder, tension: float) -> tuple[float, float]:
    """Returns the pressures that balance `tension`. Unless one is given they sum to the supply, as behind a spool."""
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


def hold_tension(layout: Layout, name: str, tension: float) -> None:
    """Gives a cylinder the pressures that balance `tension`."""
    cap, rod = holding_pressures(name, layout.rig.cylinders[name], tension)
    layout.write(name, pressure_a=cap, pressure_b=rod)
