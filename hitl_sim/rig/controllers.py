"""The software controller."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Annotated

from pydantic import model_validator

from ..values.errors import Problem, refuse
from ..values.fields import Number, OfTime, Text
from ..values.functions import Varying
from .elements.base import Element, Quantities, Surroundings, missing, wrong_dimension

_Gain = Annotated[float, Number(None)]
_GAIN_UNITS = {"kp": "V", "ki": "V/s", "kd": "V*s", "velocity_feedforward": "V*s", "acceleration_feedforward": "V*s^2"}


class Controller(Element):
    """Stands in for the motion controller behind the virtual DAQ: a PID loop, or volts in open loop."""

    source = "daq"
    fixed_keys = {"axis", "feedback"}

    axis: Text
    feedback: Text | None = None
    target: Annotated[Varying, OfTime(None)] | None = None
    kp: _Gain = 0.0
    ki: _Gain = 0.0
    kd: _Gain = 0.0
    velocity_feedforward: _Gain = 0.0
    acceleration_feedforward: _Gain = 0.0
    output_limit: Annotated[float, Number("V", positive=True)] = 10.0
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

    def quantities(self, rig: Surroundings) -> Quantities:
        feedback = rig.sensors.get(self.feedback or "")
        return {"target error": feedback.unit if feedback else "", "output": "V"}

    @classmethod
    def problems(cls, elements: Mapping[str, Controller], rig: Surroundings) -> Iterator[Problem]:
        axes = rig.axes
        controlled_by: dict[str, str] = {}
        for name, controller in elements.items():
            axis = controller.axis
            yield from missing((name, "axis"), axis, axes, "actuator or cylinder")
            if axis in axes and axes[axis].drive is None:
                yield Problem((name, "axis"), f"'{axis}' needs a drive, to take the controller's volts")
            if controlled_by.setdefault(axis, name) != name:
                yield Problem((name, "axis"), f"'{axis}' already has the controller '{controlled_by[axis]}'")
            yield from (problem.within(name) for problem in controller._feedback_problems(rig))

    def _feedback_problems(self, rig: Surroundings) -> Iterator[Problem]:
        if self.feedback is None:
            return
        yield from missing(("feedback",), self.feedback, rig.sensors, "sensor")
        if sensor := rig.sensors.get(self.feedback):
            if sensor.output_channel is None:
                yield Problem(("feedback",), f"'{self.feedback}' needs an output_channel, to reach the controller")
            yield from wrong_dimension(("target",), self.target, sensor.unit)
            for key, unit in _GAIN_UNITS.items():
                yield from wrong_dimension((key,), getattr(self, key), f"{unit}/{sensor.unit}")
