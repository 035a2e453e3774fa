"""The services of the physics node."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

from std_srvs.srv import Trigger

from ..errors import InputError
from ..live.states import PAUSED, RUNNING

if TYPE_CHECKING:
    from .physics import PhysicsNode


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
