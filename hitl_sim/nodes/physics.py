"""The `physics` node. It owns the tick: apply the newest commands, step one I/O period, publish."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from pathlib import Path

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.duration import Duration
from rclpy.node import Node

from ..launcher.options import RunOptions
from ..launcher.stopping import Stop
from ..live.pacer import Pacer
from ..live.requests import SlowRequests
from ..live.run import LiveRun
from ..live.states import ENDED, FAILED, FINISHED, PAUSED, RUNNING, STOPPED, WAITING
from ..machine.headroom import measure_headroom
from ..machine.machine import Machine
from ..record.tick_info import TickInfo
from ..values.errors import InputError, RunError
from ..values.files import write_text
from .base import IDLE_WAIT, BaseNode
from .messages import ERROR, EVERY_STATUS, LATCHED, OK, WARN, status_entry
from .physics_commands import PhysicsCommands
from .physics_services import PhysicsServices
from .physics_topics import PhysicsTopics
from .sliders import SliderParameters
from .status import Status, read_status
from .wait_set import WaitSet

_SPIN = 1e-3  # the last stretch before a deadline is spun, because a sleep can wake late
_BLIND = 1e-4  # and the very last without a look at the topics, which takes time too
_LEAST_HEADROOM = 1.5
_SAY_WAITING_AFTER = 5.0
_WAIT_FOR_RECORDER = 20.0
_WAIT_FOR_LAST_ANSWER = 1.0
_DISCOVERY_TIME = 5.0  # within which a new run has heard of any other in its namespace


class PhysicsNode(BaseNode):
    def __init__(self, options: RunOptions) -> None:
        super().__init__("physics", options)
        rig, options = self.load_rig(), self.options
        self.live_run = LiveRun(rig, options)
        settings = rig.simulation
        self.pacer = Pacer(settings.period / options.speed if options.time == "real" else 0.0)
        self._repeat_interval = min(
            max(settings.period, 0.01), settings.command_timeout / 2, settings.output_timeout / 2
        )
        self._ticks_without_reply = (
            options.time == "real" and options.daq != "replay"
        )  # it ticks with or without an answer
        self._published_at, self._ticked_at = -math.inf, time.perf_counter()
        self._has_just_ticked = False
        self._started_ns = time.time_ns()
        self._announced_revision = self._missed_when_reported = 0
        self._status = self.create_publisher(DiagnosticArray, "status", LATCHED)
        self.create_subscription(DiagnosticArray, "status", self._on_status, EVERY_STATUS)
        self._topics = PhysicsTopics(self, self.live_run)
        self._commands = PhysicsCommands(self, self.live_run)
        self.requests = SlowRequests()
        self._services_offered = PhysicsServices(self)
        self._sliders = SliderParameters(self, self.live_run)
        # Under a real-time priority a sleep is exact, and Linux stops a thread that never sleeps.
        self._spin = min(_SPIN, self.pacer.period / 8) if options.priority else _SPIN
        if options.time == "real":
            self._check_headroom()

    def run(self, stop: Stop) -> None:
        self.wait_set = WaitSet(*self.members())
        self._settled_at = time.perf_counter() + _DISCOVERY_TIME
        self._publish_status()
        try:
            while not stop.is_requested and self.live_run.state not in ENDED:
                if self.live_run.state == RUNNING and (self._ticks_without_reply or self.live_run.answers.are_complete):
                    self._run_towards_tick()
                else:
                    self._stand_still()
                self.requests.finish_prepared()
                # With a deadline ahead, chores are done just after a tick, when there is most time.
                if self.live_run.state != RUNNING or self._has_just_ticked or not self._ticks_without_reply:
                    self.between_ticks(now := time.perf_counter())
                    if not self.requests.is_busy:  # it would scan all that the request has built so far
                        self.collect_garbage(now)
            state = STOPPED if stop.is_requested else self.live_run.state
            if state == FINISHED:
                self._await_last_answer()
        except (RunError, InputError) as error:
            self._end(FAILED, str(error))
            raise RunError(str(error)) from error
        self._end(state)

    def _await_last_answer(self) -> None:
        """Otherwise the news of the end can overtake the last tick, and the other nodes drop it."""
        latest = time.perf_counter() + _WAIT_FOR_LAST_ANSWER
        while not self.live_run.answers.from_nodes and (remaining := latest - time.perf_counter()) > 0:
            self.wait_set.spin(remaining)

    def members(self) -> list[Node]:
        """The nodes of this process."""
        return [self]

    def between_ticks(self, now: float) -> None:
        self.diagnostics.publish_if_due(now)

    def hand_on(self, tag: TickInfo) -> None:
        """Gives the tick to the sensors."""
        self._topics.publish_measurands(tag)

    def _check_headroom(self) -> None:
        """Before any output is driven."""
        headroom = (
            measure_headroom(Machine(self.live_run.machine.rig, closed_loop=False)) or math.inf
        ) / self.options.speed
        verdict = (
            f"this rig is too heavy for real time here: "
            f"its physics runs at {headroom:.2g} times the speed that it needs. "
            f"'hitl-sim check' names what limits the step"
        )
        if headroom < 1 and self.options.daq == "mcc":
            raise RunError(verdict)
        self.warn_on_change("weight", verdict if headroom < _LEAST_HEADROOM else "")

    def _stand_still(self) -> None:
        """Repeats the state, so that nodes that join late get it, and the outputs stay fresh."""
        run, now = self.live_run, time.perf_counter()
        if now >= self._published_at + self._repeat_interval:
            if run.answers.tolerate_repeats or not run.answers.from_nodes:
                self.publish()
            self._published_at = now
        self.wait_set.spin(min(self._published_at + self._repeat_interval - now, IDLE_WAIT))
        waited, lacks_recorder = now - self._ticked_at, self.options.record and not self._topics.is_recorded
        if run.state == WAITING and run.answers.from_nodes and (not lacks_recorder or waited > _WAIT_FOR_RECORDER):
            self.warn_on_change(
                "recorder", "the recorder has not answered; starting without it" if lacks_recorder else ""
            )
            self.enter(PAUSED if self._services_offered.wants_pause else RUNNING)
        elif run.state != PAUSED and waited > _SAY_WAITING_AFTER and not run.answers.are_complete:
            nodes = "the sensors node" if self.options.daq == "none" else "the sensors and daq nodes"
            self.warn_on_change(
                "waiting",
                f"waiting for {'a controller' if run.answers.from_nodes else nodes} in {self.get_namespace()}",
            )

    def _run_towards_tick(self) -> None:
        # A loop that catches up still waits half a period for each answer, so that the delay stays one period.
        run, pacer = self.live_run, self.pacer
        due = pacer.deadline if run.answers.from_nodes else max(pacer.deadline, self._ticked_at + pacer.period / 2)
        remaining = due - time.perf_counter()
        if remaining > _BLIND or not run.answers.from_nodes or self._has_just_ticked:
            self.wait_set.spin(
                min(remaining - self._spin, IDLE_WAIT) if run.answers.from_nodes else min(remaining, _SPIN)
            )
            self._has_just_ticked = False
        began = time.perf_counter()
        # A service may have paused or reset the run in that spin.
        if (
            remaining <= 0
            and run.state == RUNNING
            and began >= pacer.deadline
            and (self._ticks_without_reply or run.answers.are_complete)
        ):
            self.tick()
            self._has_just_ticked = True
            pacer.count(began, time.perf_counter())

    def tick(self) -> None:
        now = time.perf_counter()
        has_changed = self.live_run.advance(now)
        self.publish(self._commands.sampled_ns, int(1e9 * (now - self._commands.heard_at)))
        self._ticked_at = self._published_at
        self._topics.publish_applied()
        if has_changed:
            self.diagnostics.hurry()
            for name, axis in self.live_run.arbiter.axes.items():
                self.warn_on_change(f"axis {name}", axis.fault and f"'{name}' is disabled: {axis.fault}")

    def publish(self, sampled_ns: int = 0, waited_ns: int = 0) -> None:
        run = self.live_run
        if run.changes.revision != self._announced_revision:
            self._sliders.mirror()
            self._publish_status()
        self.hand_on(run.tag(sampled_ns, waited_ns))
        self._published_at = time.perf_counter()
        self._topics.publish_state(self._published_at)
        if run.state != WAITING:  # so that the recorder hears of those made at the start
            self._topics.publish_changes()
        self.diagnostics.stamp_ns = run.stamp_ns

    def enter(self, state: str) -> None:
        self.live_run.state = state
        self._ticked_at = time.perf_counter()
        self.pacer.start(self._ticked_at)
        self._publish_status()

    def _publish_status(self, message: str = "") -> None:
        run = self.live_run
        status = Status(
            run.run_id,
            run.fingerprint,
            run.state,
            message or run.state,
            self.options.daq,
            run.resets,
            run.origin_ns,
            run.changes,
            self._started_ns,
        )
        self._announced_revision = run.changes.revision
        self._status.publish(status.as_message(run.stamp_ns))
        self.diagnostics.hurry()

    def _on_status(self, message: DiagnosticArray) -> None:
        """Stops this run if it has just begun in a namespace that an earlier one is using."""
        other, run = read_status(message), self.live_run
        if other is None or other.run_id == run.run_id or other.state in ENDED:
            return
        if run.state != WAITING and time.perf_counter() > self._settled_at:
            if other.state != WAITING:
                self.warn_on_change("namespace", f"another run, or a bag of one, is using {self.get_namespace()} too")
        elif (other.state == WAITING, other.started_ns) < (run.state == WAITING, self._started_ns):
            raise RunError(
                f"another run is already using the namespace {self.get_namespace()}; stop it, "
                f"or give this one --namespace"
            )

    def _end(self, state: str, message: str = "") -> None:
        run = self.live_run
        run.state = state
        self._publish_status(message)
        for node in self.members():
            node.diagnostics.publish()
        self._status.wait_for_all_acked(Duration(seconds=0.2))
        if run.report_curves:
            error = message or ("the run was stopped early" if state == STOPPED else "")
            write_text(Path(self.options.outcome), run.report_curves.outcome(run.machine, error).as_json())
        figures = self.pacer.report()
        self.get_logger().info(
            f"{state} at t = {self.live_run.machine.plant.time:.6g} s: "
            f"{self.pacer.ticks} ticks at {figures['rate_hz']:.2f} Hz, "
            f"{self.pacer.missed} missed deadlines ({100 * self.pacer.missed / max(self.pacer.ticks, 1):.2f} %)"
            + (f", {self.pacer.lost_time:.2f} s lost in stalls" if self.pacer.lost_time else "")
            + (
                f", {figures['work_p50_ms']:.3f} ms of work a tick, headroom {figures['headroom']:.1f}"
                if "headroom" in figures
                else ""
            )
        )

    def diagnose(self) -> Iterator[DiagnosticStatus]:
        run, machine = self.live_run, self.live_run.machine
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
