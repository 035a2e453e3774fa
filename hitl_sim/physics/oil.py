"""The spool of a valve, and the oil in the two chambers that it feeds."""

from __future__ import annotations

import cmath
import math

from ..kernel.jit import inner
from ..kernel.memory import Record
from ..rig.elements.cylinders import VACUUM
from .points import within

LEAST_VOLUME = 0.01  # of the swept volume
_LAMINAR_BELOW = 1e3  # Pa across an edge; the root's slope is infinite at zero


@inner
def _prepare_spool_step(cylinder: Record, h: float) -> None:
    """Sets the matrix that takes the spool's offset and speed through a step of this length, exactly."""
    omega, ratio = cylinder.spool_omega, cylinder.spool_damping_ratio
    decay, split = ratio * omega, omega * cmath.sqrt(1e-10 if ratio == 1.0 else ratio**2 - 1.0)
    slow, fast = cmath.exp((split - decay) * h), cmath.exp((-split - decay) * h)
    even, odd = ((slow + fast) / 2).real, ((slow - fast) / (2 * split)).real
    cylinder.yy, cylinder.yv, cylinder.vy, cylinder.vv = even + decay * odd, odd, -(omega**2) * odd, even - decay * odd
    cylinder.spool_h = h


@inner
def move_spool(cylinder: Record, demand: float, h: float) -> float:
    """Steps y'' = w^2 (demand - y) - 2 z w y', within its travel and rate limit. Returns the mean of y."""
    before = cylinder.spool
    if cylinder.stuck:
        cylinder.spool_speed = 0.0
        return float(before)
    wanted, speed = demand, 0.0
    if cylinder.has_lag:
        if h != cylinder.spool_h:
            _prepare_spool_step(cylinder, h)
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
    """Returns the volumes of chambers a and b."""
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
    """Steps one chamber, and returns its new pressure, its mean pressure, its void and the flow from the valve.

    It solves capacity dp = (inlet (supply - p) + outlet (tank - p) + leakage (other - p)) h - shortfall, where
    `shortfall` is the volume that oil must fill. The edges act as conductances at the mean pressure `guess`. The rule
    is trapezoidal, and leans implicit as far as it must so that a tiny chamber never overshoots.
    """
    if inlet:  # mostly one of the two is shut
        inlet /= math.sqrt(max(abs(cylinder.supply_pressure - guess), _LAMINAR_BELOW))
    if outlet:
        outlet /= math.sqrt(max(abs(cylinder.tank_pressure - guess), _LAMINAR_BELOW))
    source = inlet * cylinder.supply_pressure + outlet * cylinder.tank_pressure
    conductance = h * (inlet + outlet + cylinder.leakage)
    lean = 1.0 - capacity / conductance if conductance > 2.0 * capacity else 0.5
    yielding = capacity + lean * conductance
    free = pressure + (h * (source + cylinder.leakage * other) - conductance * pressure - shortfall) / yielding
    new = within(free, VACUUM, cylinder.relief_pressure)
    mean = pressure + lean * (new - pressure)
    return new, mean, max(VACUUM - free, 0.0) * yielding, source - (inlet + outlet) * mean


@inner
def move_oil(cylinder: Record, spool: float, travel: float, h: float) -> None:
    """Steps both chambers' pressures, as the piston travels and the spool stands at `spool`."""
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
