"""The services of the physics node."""

from __future__ import annotations

import array
import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from rcl_interfaces.msg import ParameterType
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.parameter import parameter_value_to_python
from std_srvs.srv import Trigger

from ..errors import InputError
from ..live.states import PAUSED, RUNNING
from ..rig import limits
from ..rig.document import Document
from ..rig.units import known_units_only

if TYPE_CHECKING:
    from .physics import PhysicsNode


def _read(parameter: Any) -> Any:
    """A string is read as in a rig file. Nobody on the network gets to have a file opened."""
    value = parameter_value_to_python(parameter.value)
    if isinstance(value, str):
        if len(value) > limits.EXPRESSION_LENGTH:
            raise InputError(f"{parameter.name}: a live value may have at most {limits.EXPRESSION_LENGTH} characters")
        value = Document(value, parameter.name).data
    if (value is None and parameter.value.type == ParameterType.PARAMETER_NOT_SET) or "'file':" in repr(value):
        raise InputError(f"{parameter.name}: needs a number, a switch, an expression or a table")
    return list(value) if isinstance(value, array.array) else value


class PhysicsServices:
    def __init__(self, node: PhysicsNode) -> None:
        self._node, self._run = node, node.conductor
        self.wants_pause = node.options.paused
        for name, action in {
            "pause": self._pause,
            "resume": self._resume,
            "step": self._step,
            "reset": self._reset,
        }.items():
            node.create_service(Trigger, name, functools.partial(self._serve, action))
        node.create_service(SetParametersAtomically, "set", self._set)

    def _set(
        self, request: SetParametersAtomically.Request, response: SetParametersAtomically.Response
    ) -> SetParametersAtomically.Response:
        try:
            with known_units_only():
                self._run.change({parameter.name: _read(parameter) for parameter in request.parameters}, "set")
            response.result.successful = True
        except InputError as error:
            response.result.reason = str(error)
        return response

    def _serve(
        self, action: Callable[[], None], request: Trigger.Request, response: Trigger.Response
    ) -> Trigger.Response:
        try:
            action()
            response.success, response.message = True, f"{self._run.state} at t = {self._run.machine.plant.time:g} s"
        except InputError as error:
            response.message = str(error)
        return response

    def _pause(self) -> None:
        self.wants_pause = True
        if self._run.state == RUNNING:
            self._node.enter(PAUSED)

    def _resume(self) -> None:
        self.wants_pause = False
        self._run.arbiter.resume()
        if self._run.state == PAUSED:
            self._node.enter(RUNNING)

    def _step(self) -> None:
        if self._run.state != PAUSED:
            raise InputError(f"step works only while paused, and the run is {self._run.state}")
        self._node.tick()

    def _reset(self) -> None:
        self._run.reset()
        self._node.publish()
        self._node.enter(self._run.state)
