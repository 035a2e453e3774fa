"""A whole rig in one process: physics, sensors and controllers. Offline runs and the physics node both step this."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..control.rack import ControllerRack
from ..physics.drives import DRIVE, NO_CHANNEL
from ..physics.plant import Plant
from ..rig.changes import change_live, element_of
from ..rig.rig import Rig
from ..rig.signals import Signal, find_signal, signals_of
from ..sensors.bank import SensorBank
from .loop import NOTHING, Harness, Recording, run_steps

_BANKS = ("physics", "sensors", "daq")
_LONGEST_CALL = 20_000  # steps; it bounds the memory of the functions of time, and the wait for Ctrl-C


class Machine:
    def __init__(self, rig: Rig, *, closed_loop: bool) -> None:
        """With `closed_loop` the rig's controllers drive it; otherwise the caller writes `plant.model.inputs`."""
        self.closed_loop = closed_loop
        self.signals = signals_of(rig)
        self.plant, self.sensors, self.rack = Plant(rig), SensorBank(rig), ControllerRack(rig)
        self.steps_per_tick = self.plant.plan.steps_per_tick
        self._parts = self.plant, self.sensors, self.rack
        banks = self.plant.memory.words, self.sensors.memory.words, self.rack.memory.words
        self._harness = Harness(self.sensors.sensors, self.sensors.outputs, self.rack.wiring, banks)
        self._no_ticks = self.rack.schedule.covering(0, 0)
        self._is_stale = True
        if closed_loop:
            self.listen_to_drives()

    @property
    def rig(self) -> Rig:
        return self.plant.rig

    @property
    def tick(self) -> int:
        return self.plant.step_count // self.steps_per_tick

    def listen_to_drives(self) -> None:
        axes = self.plant.model.axes
        axes["source"][axes["analog_channel"] != NO_CHANNEL] = DRIVE

    def place(self, signal: Signal) -> tuple[int, int]:
        bank = _BANKS.index(signal.source)
        return bank, self._parts[bank].address(signal.element, signal.quantity)

    def places(self, names: Sequence[str]) -> np.ndarray:
        return np.array([self.place(find_signal(self.signals, name)) for name in names], np.int64).reshape(-1, 2)

    def read(self, name: str) -> float:
        bank, address = self.place(find_signal(self.signals, name))
        return float(self._harness.banks[bank][address])

    def change(self, changes: Mapping[str, Any], *, is_planned: bool = False) -> dict[str, Any]:
        """Sets parameters from this step on, and returns them as plain SI data.

        `is_planned`: a slider or an event has announced them, so the step already allows for them.
        """
        rig, data = change_live(self.rig, changes)
        names = set(map(element_of, data))
        if not is_planned and names - {*rig.sensors, *rig.controllers}:
            self.plant.insist_on_stability(rig)
        self.plant.change(rig, data)
        self.sensors.configure(rig, names)
        self.rack.configure(rig, names)
        self._is_stale = True
        return data

    def run_to(self, until: int, recording: Recording = NOTHING) -> None:
        """Steps on to step `until`, and fills in the recording's rows on the way."""
        while True:
            first = self.plant.step_count
            last = min(until, first + _LONGEST_CALL)
            self._call(first, last, recording)
            if last == until:
                return

    def _call(self, first: int, last: int, recording: Recording) -> None:
        if len(recording.steps):
            recording = recording.after(first - 1)
        count = self.steps_per_tick
        ticks = self.rack.schedule.covering(first // count, last // count) if self.closed_loop else self._no_ticks
        steps = self.plant.schedule.covering(first, last)
        run_steps(self.plant.model, self._harness, steps, ticks, recording, last, self.closed_loop, self._is_stale)
        self._is_stale = False
        self.plant.raise_any_fault()
