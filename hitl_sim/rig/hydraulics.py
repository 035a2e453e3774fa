"""Hydraulic cylinders, from their data sheets."""

from __future__ import annotations

import math
from typing import Annotated

from pydantic import model_validator

from ..values.errors import refuse
from ..values.fields import Damping, Distance, Frequency, Number, OfTime, Ratio, Size, Spec
from ..values.functions import Varying
from .actuators import Axis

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
            raise refuse("static", f"must be at least the coulomb friction, {self.coulomb:g} N")
        return self


class Cylinder(Axis):
    """A valve-controlled cylinder. Side a is the cap side, and a positive command extends it."""

    guided: bool = False
    bore: Size
    rod: Distance
    stroke: Size
    retracted_length: Size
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
            raise refuse("rod", f"must be thinner than the bore, {self.bore:g} m")
        for key in ("tank_pressure", "pressure_a", "pressure_b"):
            if (getattr(self, key) or 0.0) > (self.relief_pressure or math.inf):
                raise refuse(key, "is above relief_pressure")
        return self
