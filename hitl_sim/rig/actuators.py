"""The axes of a rig, and their wiring to the controller."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import Field, model_validator

from ..values import limits
from ..values.errors import refuse
from ..values.fields import Distance, Number, OfTime, Size, Spec, Volts, Whole
from ..values.functions import Varying
from .mechanics import Link


class Drive(Spec):
    """Turns the controller's volts and enable into an axis's command."""

    analog_input_channel: Annotated[Whole, Field(ge=0, lt=limits.ANALOG_INPUTS)]
    digital_input_channel: Annotated[Whole, Field(ge=0, lt=limits.DIGITAL_INPUTS)] | None = None
    units_per_volt: Annotated[float, Number(None)]
    neutral_voltage: Volts = 0.0
    neutral_length: Distance | None = None


class Axis(Link):
    """Something that takes a command."""

    command: Annotated[Varying, OfTime(None)] | None = None
    drive: Drive | None = None
    enabled: bool = True

    @property
    def command_unit(self) -> str:
        return ""


class RigidActuator(Axis):
    """Moves its tip as commanded, whatever force that takes."""

    control: Literal["position", "velocity", "acceleration"]
    min_length: Distance = 0.0
    max_length: Size | None = None
    max_speed: Annotated[float, Number("m/s", positive=True)] | None = None

    @property
    def command_unit(self) -> str:
        return {"position": "m", "velocity": "m/s", "acceleration": "m/s^2"}[self.control]

    @model_validator(mode="after")
    def _has_travel(self) -> RigidActuator:
        if self.max_length is not None and self.max_length <= self.min_length:
            raise refuse("max_length", f"must be above min_length ({self.min_length:g} m)")
        return self
