"""Runs a rig to its duration, and judges its checks."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ..errors import RunError
from ..rig.rig import Rig
from ..view.panels import panels_of
from .machine import Machine
from .offline import duration_of, machine_for, sample_rows
from .outcome import Outcome, outcome_of
from .output import Outline

_BATCH = 50


class Witness:
    """Keeps the outlines of the signals that a report shows."""

    def __init__(self, machine: Machine) -> None:
        rig = machine.rig
        plotted = [curve.signal.name for panel in panels_of(rig) for curve in panel.curves]
        self.names = [
            name
            for name in dict.fromkeys([*(check.signal for check in rig.checks), *plotted])
            if name in machine.signals
        ]
        self.outline = Outline(self.names, duration_of(rig))
        self._places = machine.places(self.names).tolist()
        self._rows: list[list[float]] = []

    def note(self, machine: Machine) -> None:
        """For a live run, at each tick."""
        self._rows.append([machine.plant.time, *(machine.banks[bank][address] for bank, address in self._places)])
        if len(self._rows) >= _BATCH:
            self._add_rows()

    def _add_rows(self) -> None:
        if self._rows:
            self.outline.add(np.array(self._rows))
            self._rows.clear()

    def outcome(self, machine: Machine, error: str = "") -> Outcome:
        self._add_rows()
        outcome = outcome_of(machine, error)
        for name in self.names:
            times, values = self.outline.curve(name)
            outcome.curves[name] = times.tolist(), values.tolist()
        return outcome


def judge(rig: Rig, *, replay: str | Path | None = None) -> Outcome:
    """Runs the rig offline. A run that diverges is a failed outcome, not an exception."""
    machine = machine_for(rig, replay)
    witness = Witness(machine)
    try:
        for rows in sample_rows(machine, witness.names):
            witness.outline.add(rows)
    except RunError as error:
        return witness.outcome(machine, str(error))
    return witness.outcome(machine)
