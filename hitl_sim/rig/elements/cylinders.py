"""Hydraulic cylinders, from their data sheets."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Annotated

import numpy as np
from pydantic import model_validator

from ...values.errors import Problem, ProblemKind, refuse
from ...values.fields import Damping, Distance, Frequency, Number, OfTime, Ratio, Size, Spec
from ...values.functions import Varying, value_at
from .axis import Limits, LinearAxis
from .base import Quantities, Surroundings

VACUUM = -101_325.0  # gauge

_Pressure = Annotated[float, Number("Pa", least=VACUUM)]
_HighPressure = Annotated[float, Number("Pa", positive=True)]
_Force = Annotated[float, Number("N", least=0)]
_Stiffness = Annotated[float, Number("N/m", positive=True)]


class Valve(Spec):
    """A four-edge spool valve."""

    rated_flow: Annotated[float, Number("m^3/s", positive=True)]
    rated_pressure_drop: _HighPressure = 70e5
    natural_frequency: Frequency | None = None
    damping_ratio: Annotated[float, Number("", least=0, most=100)] = 0.7
    overlap: Annotated[float, Number("", least=-1, most=0.99)] = 0.0
    null_bias: Annotated[float, Number("", least=-1, most=1)] = 0.0
    rate_limit: Annotated[float, Number("1/s", positive=True)] | None = None
    stuck: bool = False

    @property
    def edge_gain(self) -> float:
        """The flow through one open edge, over the root of its pressure drop. The rating spans two edges."""
        return self.rated_flow / math.sqrt(self.rated_pressure_drop / 2)


class Friction(Spec):
    """Seal friction: Stribeck's curve, or LuGre if it has a bristle stiffness."""

    coulomb: _Force = 0.0
    static: _Force | None = None
    stribeck_speed: Annotated[float, Number("m/s", positive=True)] = 0.01
    viscous: Damping = 0.0
    bristle_stiffness: _Stiffness | None = None
    bristle_damping: Damping | None = None

    @model_validator(mode="after")
    def _breaks_away_above_sliding(self) -> Friction:
        if self.static is not None and self.static < self.coulomb:
            raise refuse(
                "static", f"must be at least the coulomb friction, {self.coulomb:g} N", ProblemKind.OUT_OF_RANGE
            )
        return self


class Cylinder(LinearAxis):
    """A valve-controlled cylinder. Side a is the cap side, and a positive command extends it."""

    fixed_keys = {"guided", "start_length"}

    guided: bool = False
    bore: Size
    rod: Distance
    stroke: Size
    retracted_length: Size
    start_length: Size | None = None
    double_rod: bool = False
    dead_volume: Annotated[float, Number("m^3", least=0)] = 0.0
    bulk_modulus: _HighPressure = 1.4e9
    leakage: Annotated[float, Number("m^3/s/Pa", least=0)] = 0.0
    supply_pressure: Annotated[Varying, OfTime("Pa", least=0)]
    tank_pressure: _Pressure = 0.0
    relief_pressure: _HighPressure | None = None
    pressure_a: _Pressure | None = None
    pressure_b: _Pressure | None = None
    stop_stiffness: _Stiffness | None = None
    stop_damping_ratio: Ratio = 0.3
    friction: Friction | None = None
    valve: Valve

    @property
    def area_b(self) -> float:
        return math.pi / 4 * (self.bore**2 - self.rod**2)

    @property
    def area_a(self) -> float:
        return self.area_b if self.double_rod else math.pi / 4 * self.bore**2

    @model_validator(mode="after")
    def _is_possible(self) -> Cylinder:
        if self.rod >= self.bore:
            raise refuse("rod", f"must be thinner than the bore, {self.bore:g} m", ProblemKind.OUT_OF_RANGE)
        low, high = self.retracted_length, self.retracted_length + self.stroke
        if self.start_length is not None and not low - 1e-9 <= self.start_length <= high + 1e-9:
            raise refuse(
                "start_length", f"is outside its travel from {low:g} m to {high:g} m", ProblemKind.OUT_OF_RANGE
            )
        for key in ("tank_pressure", "pressure_a", "pressure_b"):
            if (getattr(self, key) or 0.0) > (self.relief_pressure or math.inf):
                raise refuse(key, "is above relief_pressure")
        return self

    @property
    def command_unit(self) -> str:
        return ""

    @property
    def interface(self) -> str:
        return "velocity"

    def _stall_forces(self, supply: float) -> tuple[float, float]:
        push = supply * self.area_a - self.tank_pressure * self.area_b
        pull = supply * self.area_b - self.tank_pressure * self.area_a
        return max(push, 0.0), max(pull, 0.0)

    def _speeds(self, supply: float) -> tuple[float, float]:
        """Returns the speeds with the valve wide open: v = Kv sqrt(stall force / (Aa^3 + Ab^3))."""
        extending, retracting = (
            self.valve.edge_gain * math.sqrt(force / (self.area_a**3 + self.area_b**3))
            for force in self._stall_forces(supply)
        )
        return extending, retracting

    def unloaded_speeds(self) -> tuple[float, float]:
        return self._speeds(value_at(self.supply_pressure))

    def stall_efforts(self) -> tuple[float, float]:
        return self._stall_forces(min(value_at(self.supply_pressure), self.relief_pressure or math.inf))

    def stribeck_speed(self) -> float:
        friction = self.friction
        return friction.stribeck_speed if friction and (friction.static or 0.0) > friction.coulomb else 0.0

    def limits(self) -> Limits:
        force = max(self._stall_forces(value_at(self.supply_pressure)))
        return Limits(self.retracted_length, self.retracted_length + self.stroke, force, max(self.unloaded_speeds()))

    def command_for(self, wanted: float, read: Callable[[str], float]) -> float:
        """Returns the valve opening that gives this speed with no load."""
        if not math.isfinite(wanted) or wanted == 0:
            return wanted
        extending, retracting = self._speeds(read("supply_pressure"))
        share = abs(wanted) / max(extending if wanted > 0 else retracting, abs(wanted))
        overlap = max(self.valve.overlap, 0.0)
        return math.copysign(overlap + (1 - overlap) * share, wanted)

    def quantities(self, rig: Surroundings) -> Quantities:
        motion = {"length position": "m", "speed": "m/s", "force": "N"}
        oil = {"pressure_a pressure_b": "Pa", "flow_a flow_b": "m^3/s", "spool": ""}
        return {**motion, **oil, **self.command_quantities()}

    @classmethod
    def problems(cls, elements: Mapping[str, Cylinder], rig: Surroundings) -> Iterator[Problem]:
        guides: dict[str, tuple[str, np.ndarray]] = {}
        for name, cylinder in elements.items():
            length = rig.placed_length(cylinder) if cylinder.is_placed(rig) else 0.0
            if not length:
                continue
            low, high = cylinder.retracted_length, cylinder.retracted_length + cylinder.stroke
            if not low - 1e-6 <= length <= high + 1e-6:
                cause = f"as placed it is {length:g} m long, outside its travel from {low:g} m to {high:g} m"
                yield Problem((name, "retracted_length"), cause)
            if cylinder.guided and any(cylinder.bodies(rig)):
                yield Problem((name, "guided"), "is for point masses; guide a body with a slide")
            elif cylinder.guided:
                base, tip = cylinder.between
                direction = np.subtract(rig.joints[tip].pos, rig.joints[base].pos) / length
                other, line = guides.setdefault(tip, (name, direction))
                if np.linalg.norm(np.cross(line, direction)) > 1e-6:
                    yield Problem((name, "guided"), f"'{other}' already guides '{tip}', along another line")
