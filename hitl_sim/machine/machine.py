"""A whole rig in one process: physics, sensors and controllers. Offline runs and the physics node both step this."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from ..control.controllers import Controllers
from ..kernel.jit import unchecked
from ..physics.plant import Allowance, Plant
from ..rig.changes import change_live, element_of
from ..rig.rig import Rig
from ..rig.scenario import Event
from ..rig.signals import Signal, find_signal, signals_of
from ..sensors.sensors import Sensors
from ..values.errors import InputError, RunError
from . import loop
from .events import EventsAndChecks, Fired
from .loop import Harness, run_steps
from .recording import NOTHING, Recording
from .table_advice import note_table_warnings

Cause = Literal["set", "slider", "event", "replay"]

_BUFFERS = ("physics", "sensors", "daq")
_LONGEST_CALL = 20_000  # steps; it bounds the memory of the functions of time, and the wait for Ctrl-C


def duration_of(rig: Rig) -> float:
    if rig.simulation.duration is None:
        raise InputError("this needs a duration: give --duration, or simulation.duration in the rig")
    return rig.simulation.duration


class PreparedChange(NamedTuple):
    before: Rig
    after: Rig
    data: dict[str, Any]  # the changes in SI
    allowance: Allowance | None


class Machine:
    def __init__(self, rig: Rig, *, closed_loop: bool, shadows_controllers: bool = False, refinement: int = 1) -> None:
        """With `closed_loop` the rig's controllers drive it; otherwise the caller writes `plant.commands.inputs`.

        `shadows_controllers`: they run in another process, and run here too if an event or a check needs their signals.
        """
        self.all_signals = signals_of(rig)
        self.plant, self.sensors, self.controllers = Plant(rig, refinement), Sensors(rig), Controllers(rig)
        self.steps_per_tick = self.plant.plan.steps_per_tick
        self.fired: list[Fired] = []
        self._parts = self.plant, self.sensors, self.controllers
        self.buffers = self.plant.words, self.sensors.memory.words, self.controllers.memory.words
        self.events_and_checks = EventsAndChecks(self.plant, self._locate)
        self.runs_controllers = closed_loop or (
            shadows_controllers
            and any(self.all_signals[name].source == "daq" for name in self.events_and_checks.signals)
        )
        self.signals = {
            name: signal for name, signal in self.all_signals.items() if self.runs_controllers or signal.source != "daq"
        }
        if not self.runs_controllers:
            self.events_and_checks.triggers["is_armed"] &= self.events_and_checks.triggers["buffer"] != _BUFFERS.index(
                "daq"
            )
        self._harness = Harness(
            self.sensors.records,
            self.sensors.outputs,
            self.controllers.wiring,
            self.buffers,
            self.events_and_checks.watches,
            self.events_and_checks.triggers,
        )
        self._no_ticks = self.controllers.schedule.covering(0, 0)
        self._flags = (
            loop.IS_CLOSED * closed_loop
            | loop.RUNS_CONTROLLERS * self.runs_controllers
            | loop.WATCHES_ENERGY * ("rig.energy" in self.events_and_checks.signals)
        )
        self._longest_call = min(_LONGEST_CALL, self.controllers.most_ticks_at_once * self.steps_per_tick)
        self._run_unrecorded = unchecked(run_steps)
        self._is_stale = True
        self._sampled_step = -1  # the last at which a sampled signal raised an event
        if closed_loop:
            self.plant.commands.listen_to_drives()
        self._has_controllers = closed_loop or shadows_controllers
        note_table_warnings(self.plant, rig.element_names(), has_controllers=self._has_controllers)

    @property
    def rig(self) -> Rig:
        return self.plant.rig

    @property
    def tick(self) -> int:
        return self.plant.step_count // self.steps_per_tick

    @property
    def time(self) -> float:
        return self.plant.time

    def place(self, signal: Signal) -> tuple[int, int]:
        buffer = _BUFFERS.index(signal.source)
        return buffer, self._parts[buffer].address(signal.element, signal.quantity)

    def _locate(self, name: str) -> dict[str, int]:
        buffer, address = self.place(self.all_signals[name])
        # A drive's inputs are held too, but the physics holds them.
        return {"buffer": buffer, "address": address, "is_held": int(buffer > 0 and self.all_signals[name].is_held)}

    def places(self, names: Sequence[str]) -> np.ndarray:
        return np.array([self.place(find_signal(self.signals, name)) for name in names], np.int64).reshape(-1, 2)

    def read(self, name: str) -> float:
        buffer, address = self.place(find_signal(self.signals, name))
        return float(self.buffers[buffer][address])

    def change(self, changes: Mapping[str, Any], cause: Cause = "set") -> dict[str, Any]:
        """Sets parameters from this step on, and returns them as plain SI data."""
        return self.apply(self.prepare_change(changes, cause))

    def prepare_change(self, changes: Mapping[str, Any], cause: Cause, *, sliders_move: bool = False) -> PreparedChange:
        """Validates changes, which can be slow. It changes nothing, so it may run in another thread.

        The step was chosen for the sliders and events. After a `set` it must still do for those that may yet act.
        """
        before = self.rig
        rig, data = change_live(before, changes)
        allowance = None
        if cause in ("set", "replay") and set(map(element_of, data)) - {*rig.sensors, *rig.controllers}:
            events = self.events_and_checks.pending if cause == "set" else []
            to_come = {"events": events, "sliders": rig.sliders if sliders_move else {}}
            allowance = self.plant.check_stability(rig, rig.model_copy(update=to_come))
        return PreparedChange(before, rig, data, allowance)

    def apply(self, change: PreparedChange) -> dict[str, Any]:
        """Sets prepared changes from this step on, and returns them as plain SI data."""
        rig, names = change.after, set(map(element_of, change.data))
        if change.before is not self.rig:  # a slider or an event has acted since
            rig, _ = change_live(self.rig, change.data)
        if change.allowance:
            self.plant.allow(change.allowance)
        self.plant.change(rig, change.data)
        self.sensors.configure(rig, names)
        self.controllers.configure(rig, names)
        note_table_warnings(self.plant, names, has_controllers=self._has_controllers)
        self._is_stale = True
        return change.data

    def run_to(self, until: int, recording: Recording = NOTHING) -> None:
        """Steps on to step `until`, raising the rig's events and filling in the recording's rows on the way."""
        events = self.events_and_checks
        while True:
            first = self.plant.step_count
            if events.next_step <= first:
                for event in events.due(first):
                    self._fire(event)
            last = min(until, first + self._longest_call, events.next_step)
            is_due = last == events.next_step
            if self._call(first, last, recording, is_due):
                if events.has_tripped_on_a_sample:
                    self._sampled_step = self.plant.step_count
                for event in events.tripped():
                    self._fire(event)
            elif last == until and not is_due:
                return

    def _fire(self, event: Event) -> None:
        cause = f"when {event.when}" if event.when else "timed event"
        try:
            follows_sample = self._sampled_step == self.plant.step_count
            self.fired.append(Fired(self.plant.time, cause, self.change(event.set, "event"), follows_sample))
        except InputError as error:  # each is valid alone, but earlier changes may have ruled it out
            raise RunError(f"at t = {self.plant.time:g} s, an event could not be applied: {error}") from None

    def _call(self, first: int, last: int, recording: Recording, is_due: bool) -> bool:
        if recording is not NOTHING:
            recording = recording.after(first - 1)
        count = self.steps_per_tick
        try:
            block = self.plant.schedule.covering(first, last)
            ticks = (
                self.controllers.schedule.covering(first // count, last // count)
                if self.runs_controllers
                else self._no_ticks
            )
        except RunError:  # a function of time fails somewhere ahead, so go as far as it allows
            if last - first < 2:
                raise
            middle = (first + last) // 2
            return self._call(first, middle, recording, False) or self._call(middle, last, recording, is_due)
        flags = self._flags | loop.IS_STALE * self._is_stale | loop.EVENT_IS_DUE * is_due
        run = self._run_unrecorded if recording is NOTHING else run_steps
        has_tripped = run(self.plant.model, self._harness, block, ticks, recording, last, flags)
        self._is_stale = False
        self.plant.raise_any_fault()
        return has_tripped
