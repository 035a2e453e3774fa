"""Collects the curves that a report shows."""

from __future__ import annotations

import numpy as np

from ..view.curves import MinMaxCurve
from ..view.panels import panels_of
from .machine import Machine, duration_of
from .outcome import Outcome, outcome_of

_BATCH = 50


class ReportCurves:
    """Keeps the outlines of the signals that a report shows."""

    def __init__(self, machine: Machine, halvings: int = 0) -> None:
        rig = machine.rig
        plotted = [curve.signal.name for panel in panels_of(rig) for curve in panel.curves]
        self.names = [
            name
            for name in dict.fromkeys([*(check.signal for check in rig.checks), *plotted])
            if name in machine.signals
        ]
        self.min_max = MinMaxCurve(self.names, duration_of(rig), halvings)
        self._places = machine.places(self.names).tolist()
        self._rows: list[list[float]] = []

    def note(self, machine: Machine) -> None:
        """For a live run, at each tick."""
        self._rows.append([machine.time, *(machine.buffers[buffer][address] for buffer, address in self._places)])
        if len(self._rows) >= _BATCH:
            self._add_rows()

    def _add_rows(self) -> None:
        if self._rows:
            self.min_max.add(np.array(self._rows))
            self._rows.clear()

    def outcome(self, machine: Machine, error: str = "") -> Outcome:
        self._add_rows()
        outcome = outcome_of(machine, error)
        for name in self.names:
            times, values = self.min_max.curve(name)
            outcome.curves[name] = times.tolist(), values.tolist()
        return outcome
