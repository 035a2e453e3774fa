"""Runs a rig to its duration, and judges its checks."""

from __future__ import annotations

from pathlib import Path

from ..machine.outcome import Outcome
from ..machine.report_curves import ReportCurves
from ..rig.rig import Rig
from ..values.errors import RunError
from .offline import machine_for, sample_rows


def judge(rig: Rig, *, replay: str | Path | None = None) -> Outcome:
    """Runs the rig offline. A run that diverges is a failed outcome, not an exception."""
    machine = machine_for(rig, replay)
    report_curves = ReportCurves(machine)
    try:
        for rows in sample_rows(machine, report_curves.names):
            report_curves.min_max.add(rows)
    except RunError as error:
        return report_curves.outcome(machine, str(error))
    return report_curves.outcome(machine)
