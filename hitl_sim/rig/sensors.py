"""Sensors, and the software controller that reads them."""

from __future__ import annotations

from typing import Annotated, ClassVar, Literal

from pydantic import Field, model_validator

from ..values import limits
from ..values.errors import refuse
from ..values.fields import Frequency, Length, Number, OfTime, Pair, Ratio, Spec, Text, Volts, Whole
from ..values.functions import Varying

_Positive = Annotated[float, Number("V", positive=True)]
_Gain = Annotated[float, Number(None)]


class Mains(Spec):
    amplitude: Ratio
    frequency: Frequency


class Noise(Spec):
    """The errors on a data sheet, each as a share of full scale."""

    static_error_band: Ratio = 0.0
    nonlinearity: Annotated[float, Number("")] = 0.0
    hysteresis: Ratio = 0.0
    repeatability: Ratio = 0.0
    thermal_error: Annotated[float, Number(None)] = 0.0
    temperature_offset: Annotated[float, Number("K")] = 0.0
    mains: Mains | None = None


class Sensor(Spec):
    unit: ClassVar[str]

    output_channel: Annotated[Whole, Field(ge=0, lt=limits.ANALOG_OUTPUTS)] | None = None
    safe_voltage: Volts = 0.0
    bandwidth: Frequency | None = None
    fault: Literal["none", "open", "short", "frozen"] = "none"
    noise: Noise = Field(default_factory=Noise)

    @property
    def volts_per_unit(self) -> float:
        raise NotImplementedError

    @property
    def full_scale_volts(self) -> float:
        raise NotImplementedError

    @property
    def value_at_zero_volts(self) -> float:
        return 0.0


class LoadCell(Sensor):
    """Reads the tension in an element, or the size of the force on a joint."""

    unit: ClassVar[str] = "N"

    type: Literal["load_cell"] = "load_cell"
    element: Text
    end: Literal["a", "b"] | None = None
    mv_per_v: Annotated[float, Number("mV/V", positive=True)]
    excitation: _Positive
    full_scale_force: Annotated[float, Number("N", positive=True)]
    gain: Annotated[float, Number("")] = 1.0

    @property
    def volts_per_unit(self) -> float:
        return self.excitation * self.mv_per_v / 1000 * self.gain / self.full_scale_force

    @property
    def full_scale_volts(self) -> float:
        return abs(self.volts_per_unit) * self.full_scale_force

    @model_validator(mode="after")
    def _has_gain(self) -> LoadCell:
        if abs(self.gain) < 1e-12:
            raise refuse("gain", "must not be zero")
        return self


class DisplacementSensor(Sensor):
    """Reads the distance between two joints."""

    unit: ClassVar[str] = "m"

    type: Literal["displacement"] = "displacement"
    between: Pair
    neutral_length: Length = 0.0
    volts_per_meter: Annotated[float, Number("V/m")]
    full_scale_voltage: _Positive = 10.0

    @property
    def volts_per_unit(self) -> float:
        return self.volts_per_meter

    @property
    def full_scale_volts(self) -> float:
        return self.full_scale_voltage

    @property
    def value_at_zero_volts(self) -> float:
        return self.neutral_length

    @model_validator(mode="after")
    def _has_scale(self) -> DisplacementSensor:
        if abs(self.volts_per_meter) < 1e-12:
            raise refuse("volts_per_meter", "must not be zero")
        return self


class PressureSensor(Sensor):
    """Reads one chamber of a cylinder."""

    unit: ClassVar[str] = "Pa"

    type: Literal["pressure"] = "pressure"
    element: Text
    port: Literal["a", "b"]
    full_scale_pressure: Annotated[float, Number("Pa", positive=True)]
    full_scale_voltage: _Positive = 10.0

    @property
    def volts_per_unit(self) -> float:
        return self.full_scale_voltage / self.full_scale_pressure

    @property
    def full_scale_volts(self) -> float:
        return self.full_scale_voltage


AnySensor = Annotated[LoadCell | DisplacementSensor | PressureSensor, Field(discriminator="type")]


class Controller(Spec):
    """Stands in for the motion controller behind the virtual DAQ: a PID loop, or volts in open loop."""

    axis: Text
    feedback: Text | None = None
    target: Annotated[Varying, OfTime(None)] | None = None
    kp: _Gain = 0.0
    ki: _Gain = 0.0
    kd: _Gain = 0.0
    velocity_feedforward: _Gain = 0.0
    acceleration_feedforward: _Gain = 0.0
    output_limit: _Positive = 10.0
    enable: Annotated[Varying, OfTime("")] = 1.0
    output: Annotated[Varying, OfTime("V")] | None = None

    @model_validator(mode="before")
    @classmethod
    def _enable_may_be_a_switch(cls, keys: object) -> object:
        if isinstance(keys, dict) and isinstance(keys.get("enable"), str | bool):
            return {**keys, "enable": {"true": 1.0, "false": 0.0}.get(str(keys["enable"]).lower(), keys["enable"])}
        return keys

    @model_validator(mode="after")
    def _is_open_or_closed_loop(self) -> Controller:
        if self.output is not None and (self.feedback is not None or self.target is not None):
            raise refuse("output", "is for open loop, and cannot go with feedback or target")
        for key in ("feedback", "target"):
            if self.output is None and getattr(self, key) is None:
                raise refuse(key, "is required (or give output, for open loop)")
        return self
