"""The `physics` node. It owns the tick: apply the newest commands, step one I/O period, publish."""

from __future__ import annotations

import functools
import math
import time
from collections.abc import Callable, Iterator

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.duration import Duration
from sensor_msgs.msg import Joy
from std_srvs.srv import Trigger

from ..errors import InputError, RunError
from ..live.conductor import Conductor
from ..live.options import RunOptions
from ..live.pacer import Pacer
from ..live.states import ENDED, FAILED, PAUSED, RUNNING, STOPPED, WAITING
from ..live.stopping import Stop
from ..live.tag import Tag, read_tag
from ..rig.limits import ANALOG_INPUTS, DIGITAL_INPUTS
from .base import IDLE_WAIT, BaseNode
from .messages import ERROR, LATCHED, NEWEST, OK, WARN, padded, status_entry
from .physics_topics import PhysicsTopics
from .pump import Pump
from .sliders import SliderParameters
from .status import Status

_SPIN = 1e-3  # the last stretch before a deadline is spun, because a sleep can wake late
_SAY_WAITING_AFTER = 5.0


class PhysicsNode(BaseNode):
    def __init__(self, options: RunOptions) -> None:
        super().__init__("physics", options)
        rig = self.load_rig()
        self.conductor = Conductor(rig, self.options)
        self.pacer = Pacer(rig.simulation.period)
        self._repeat_interval = min(
            max(rig.simulation.period, 0.01), rig.simulation.command_timeout / 2, rig.simulation.output_timeout / 2
        )
        self._topics = PhysicsTopics(self, self.conductor)
        self._status = self.create_publisher(DiagnosticArray, "status", LATCHED)
        self._is_answered = False
        self._starts_paused = self.options.paused
        self._announced_revision = 0
        self._published_at = -math.inf
        self._created_at = time.perf_counter()
        self._missed_when_reported = 0
        self.create_subscription(Joy, "daq/inputs", self._on_inputs, NEWEST)
        for name, action in {
            "pause": self._pause,
            "resume": self._resume,
            "step": self._step,
            "reset": self._reset,
        }.items():
            self.create_service(Trigger, name, functools.partial(self._serve, action))
        self._sliders = SliderParameters(self, self.conductor)
        if self.options.daq == "none":
            self.create_subscription(Joy, "daq/outputs", self._on_outputs, NEWEST)

    def _serve(
        self, action: Callable[[], None], request: Trigger.Request, response: Trigger.Response
    ) -> Trigger.Response:
        try:
            action()
            response.success, response.message = (
                True,
                f"{self.conductor.state} at t = {self.conductor.machine.plant.time:g} s",
            )
        except InputError as error:
            response.message = str(error)
        return response

    def _pause(self) -> None:
        self._starts_paused = True
        if self.conductor.state == RUNNING:
            self._enter(PAUSED)

    def _resume(self) -> None:
        self._starts_paused = False
        self.conductor.arbiter.resume()
        if self.conductor.state == PAUSED:
            self._enter(RUNNING)

    def _step(self) -> None:
        if self.conductor.state != PAUSED:
            raise InputError(f"step works only while paused, and the run is {self.conductor.state}")
        self._tick(time.perf_counter())

    def _reset(self) -> None:
        self.conductor.reset()
        self._is_answered = False
        self._publish(self.conductor.tag())
        self.pacer.start(time.perf_counter())

    def _enter(self, state: str) -> None:
        self.conductor.state = state
        self.pacer.start(time.perf_counter())
        self._publish_status()

    def _is_ours(self, tag: Tag) -> bool:
        return tag.run == self.conductor.run_id

    def _note_answer(self, tag: Tag) -> None:
        self._is_answered |= (tag.resets, tag.tick) == (self.conductor.resets, self.conductor.tick)

    def _on_outputs(self, message: Joy) -> None:
        if (tag := read_tag(message.header.frame_id)) and self._is_ours(tag):
            self._note_answer(tag)

    def _on_inputs(self, message: Joy) -> None:
        tag = read_tag(message.header.frame_id)
        if tag and not (self._is_ours(tag) and (tag.is_hardware or tag.resets == self.conductor.resets)):
            return
        values = np.array(padded(message.axes, ANALOG_INPUTS, math.nan) + padded(message.buttons, DIGITAL_INPUTS, 0))
        self.conductor.arbiter.hear_inputs(values, time.perf_counter(), is_hardware=bool(tag and tag.is_hardware))
        if self.options.daq != "none" and (self.conductor.state != WAITING or not math.isnan(values[0])):
            self._note_answer(tag or self.conductor.tag())

    def run(self, stop: Stop) -> None:
        pump = Pump(self)
        self._publish_status()
        try:
            while not stop.is_requested and self.conductor.state not in ENDED:
                if self.conductor.state == RUNNING:
                    self._run_towards_tick(pump)
                else:
                    self._stand_still(pump)
                self.diagnostics.publish_if_due(time.perf_counter())
        except (RunError, InputError) as error:
            self._end(FAILED, str(error))
            raise RunError(str(error)) from error
        self._end(STOPPED if stop.is_requested else self.conductor.state)

    def _stand_still(self, pump: Pump) -> None:
        now = time.perf_counter()
        if now >= self._published_at + self._repeat_interval:
            self._publish(self.conductor.tag())
        pump.spin(min(self._published_at + self._repeat_interval - now, IDLE_WAIT))
        if self.conductor.state == WAITING and self._is_answered:
            self._enter(PAUSED if self._starts_paused else RUNNING)
        elif self.conductor.state == WAITING and now > self._created_at + _SAY_WAITING_AFTER:
            others = "sensors node" if self.options.daq == "none" else "sensors and daq nodes"
            self.warn_on_change("waiting", f"waiting for the {others} in {self.get_namespace()}")

    def _run_towards_tick(self, pump: Pump) -> None:
        # A loop that catches up still gives the last tick half a period for its answer, so that the delay stays one
        # period.
        due = (
            self.pacer.deadline
            if self._is_answered
            else max(self.pacer.deadline, self._published_at + self.pacer.period / 2)
        )
        remaining = due - time.perf_counter()
        pump.spin(min(remaining - _SPIN, IDLE_WAIT) if self._is_answered else min(remaining, _SPIN))
        began = time.perf_counter()
        if (
            remaining <= 0 and self.conductor.state == RUNNING and began >= self.pacer.deadline
        ):  # a service may have come between
            self._tick(began)
            self.pacer.count(began, time.perf_counter())

    def _tick(self, now: float) -> None:
        has_changed = self.conductor.advance(now)
        self._is_answered = False
        self._publish(self.conductor.tag())
        if has_changed:
            self.diagnostics.hurry()
            for name, axis in self.conductor.arbiter.axes.items():
                self.warn_on_change(f"axis {name}", axis.fault and f"'{name}' is disabled: {axis.fault}")

    def _publish(self, tag: Tag) -> None:
        if tag.revision != self._announced_revision:
            self._sliders.mirror()
            self._publish_status()
        self._topics.publish_measurands(tag)
        self._published_at = time.perf_counter()
        self._topics.publish_state(self._published_at)
        self.diagnostics.stamp_ns = self.conductor.stamp_ns

    def _publish_status(self, message: str = "") -> None:
        run = self.conductor
        status = Status(
            run.run_id,
            run.fingerprint,
            run.state,
            message or run.state,
            self.options.daq,
            run.resets,
            run.origin_ns,
            run.changes,
        )
        self._announced_revision = run.changes.revision
        self._status.publish(status.as_message(run.stamp_ns))
        self.diagnostics.hurry()

    def _end(self, state: str, message: str = "") -> None:
        self.conductor.state = state
        self._publish_status(message)
        self.diagnostics.publish()
        self._status.wait_for_all_acked(Duration(seconds=0.2))
        figures = self.pacer.report()
        self.get_logger().info(
            f"{state} at t = {self.conductor.machine.plant.time:.6g} s: "
            f"{self.pacer.ticks} ticks at {figures['rate_hz']:.2f} Hz, "
            f"{self.pacer.missed} missed deadlines ({100 * self.pacer.missed / max(self.pacer.ticks, 1):.2f} %)"
        )

    def diagnose(self) -> Iterator[DiagnosticStatus]:
        run, machine = self.conductor, self.conductor.machine
        newly_missed, self._missed_when_reported = self.pacer.missed - self._missed_when_reported, self.pacer.missed
        values = {"state": run.state, "time_s": machine.plant.time, **self.pacer.report()}
        yield status_entry(
            "physics: loop", WARN if newly_missed else OK, "missing deadlines" if newly_missed else run.state, values
        )
        for name, axis in run.arbiter.axes.items():
            signals = {
                quantity: machine.read(f"{name}.{quantity}")
                for quantity in ("length", "speed", "force", "command", "enabled")
            }
            message = axis.fault or ("enabled" if signals["enabled"] else "enable is low")
            yield status_entry(f"physics: axis {name}", ERROR if axis.fault else OK, message, signals)
