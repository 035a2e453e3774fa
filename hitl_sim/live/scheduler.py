"""Decides when a live run takes its next tick, and when it waits."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Protocol

from ..values.errors import InputError
from .pacer import Pacer
from .run import LiveRun
from .states import PAUSED, RUNNING, WAITING

IDLE_WAIT = 0.05  # how long a request to stop may go unnoticed
_BUSY_WAIT = 1e-3  # the loop polls for this long before a deadline, because a sleep can wake late
_NO_POLLING = 1e-4  # and at the very end it only reads the clock, because polling takes time too
_WARN_AFTER = 5.0
_WAIT_FOR_RECORDER = 20.0
_WAIT_FOR_LAST_REPLY = 1.0


class Host(Protocol):
    """Does the work that the scheduler times. In a run, this is the physics node."""

    def tick(self) -> None:
        """Advances the run by one I/O period, and publishes it."""

    def publish(self) -> None:
        """Publishes the current tick, and calls `TickScheduler.note_published`."""

    def publish_status(self) -> None:
        """Announces the state of the run."""

    def is_recorded(self) -> bool:
        """Returns whether the recorder has subscribed."""

    def warn_on_change(self, subject: str, text: str) -> None:
        """Logs a lasting condition once."""

    def get_namespace(self) -> str:
        """Returns the namespace of the run, for warnings."""


class TickScheduler:
    """Starts, paces and pauses a run.

    In real time, a tick is due at its deadline. Otherwise it is due once the previous tick has all its replies.
    `clock` returns seconds. `wait` handles incoming messages, blocking for at most the given seconds until one comes.
    """

    def __init__(self, run: LiveRun, host: Host, clock: Callable[[], float], wait: Callable[[float], object]) -> None:
        self._run, self._host, self._clock, self._wait = run, host, clock, wait
        options, settings = run.options, run.machine.rig.simulation
        self.pacer = Pacer(settings.wall_period / options.speed if options.time == "real" else 0.0)
        self._repeat_interval = min(
            max(settings.wall_period, 0.01), settings.command_timeout / 2, settings.output_timeout / 2
        )
        self._ticks_without_reply = options.time == "real" and not options.back_end.replays
        # Under a real-time priority a sleep is exact, and Linux stops a thread that never sleeps.
        self._busy_wait = min(_BUSY_WAIT, self.pacer.period / 8) if options.priority else _BUSY_WAIT
        self._wants_pause = options.paused
        self._published_at, self._ticked_at = -math.inf, clock()
        self._has_just_ticked = False

    def run_once(self) -> None:
        """Waits for a short time, and takes the next tick if it is due."""
        if self._may_tick():
            self._tick_when_due()
        else:
            self._idle()

    @property
    def has_spare_time(self) -> bool:
        """Whether other work may run now. With a deadline ahead, that is just after a tick."""
        return self._run.state != RUNNING or self._has_just_ticked or not self._ticks_without_reply

    def note_published(self) -> float:
        """Records that the current tick has just been sent to the other nodes, and returns the time."""
        self._published_at = self._clock()
        return self._published_at

    def pause(self) -> None:
        """Pauses the run. One that has not started yet will start paused."""
        self._wants_pause = True
        if self._run.state == RUNNING:
            self._enter(PAUSED)

    def resume(self) -> None:
        """Continues a paused run, with its deadlines counted from now."""
        self._wants_pause = False
        self._run.arbiter.resume()
        if self._run.state == PAUSED:
            self._enter(RUNNING)

    def step(self) -> None:
        """Takes one tick of a paused run."""
        if self._run.state != PAUSED:
            raise InputError(f"step works only while paused, and the run is {self._run.state}")
        self._tick()

    def await_last_reply(self) -> None:
        """Waits for the reply to the last tick, which the other nodes would drop if the final status came first."""
        now = self._clock()
        latest = now + _WAIT_FOR_LAST_REPLY
        while not self._run.barrier.nodes_replied and now < latest:
            self._wait(latest - now)
            now = self._clock()

    def _may_tick(self) -> bool:
        return self._run.state == RUNNING and (self._ticks_without_reply or self._run.barrier.is_complete)

    def _tick(self) -> None:
        self._host.tick()
        self._ticked_at = self._published_at

    def _enter(self, state: str) -> None:
        self._run.state = state
        self._ticked_at = self._clock()
        self.pacer.start(self._ticked_at)
        self._host.publish_status()

    def _tick_when_due(self) -> None:
        pacer = self.pacer
        if self._run.barrier.nodes_replied:
            remaining = pacer.deadline - self._clock()
            if remaining > _NO_POLLING or self._has_just_ticked:
                self._wait(min(remaining - self._busy_wait, IDLE_WAIT))
        else:
            # A loop that catches up still waits half a period for each reply, so that the delay stays one period.
            remaining = max(pacer.deadline, self._ticked_at + pacer.period / 2) - self._clock()
            self._wait(min(remaining, _BUSY_WAIT))
        self._has_just_ticked = False
        began = self._clock()
        # A service may have paused or reset the run during that wait.
        if remaining <= 0 and began >= pacer.deadline and self._may_tick():
            self._tick()
            self._has_just_ticked = True
            pacer.count(began, self._clock())

    def _idle(self) -> None:
        """Waits without ticking. Repeats the state, so that nodes that join late get it and the outputs stay fresh."""
        run, host, now = self._run, self._host, self._clock()
        if now >= self._published_at + self._repeat_interval:
            if run.barrier.tolerates_repeats or not run.barrier.nodes_replied:
                host.publish()
            self._published_at = now
        self._wait(min(self._published_at + self._repeat_interval - now, IDLE_WAIT))

        waited = now - self._ticked_at
        lacks_recorder = run.options.record and not host.is_recorded()
        if run.state == WAITING and run.barrier.nodes_replied and (not lacks_recorder or waited > _WAIT_FOR_RECORDER):
            if lacks_recorder:
                host.warn_on_change("recorder", "the recorder has not answered; starting without it")
            self._enter(PAUSED if self._wants_pause else RUNNING)
        elif run.state != PAUSED and waited > _WARN_AFTER and not run.barrier.is_complete:
            host.warn_on_change("waiting", f"waiting for {self._describe_awaited()} in {host.get_namespace()}")

    def _describe_awaited(self) -> str:
        if self._run.barrier.nodes_replied:
            return "a controller"
        return "the sensors node" if not self._run.options.back_end.has_bridge else "the sensors and daq nodes"
