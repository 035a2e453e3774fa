"""Runs a rig to its duration, and judges its checks."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from ..machine.outcome import Outcome
from ..machine.report_curves import ReportCurves
from ..machine.run_warnings import RunWarnings
from ..rig.rig import Rig
from ..values.errors import RunError
from .offline import machine_for, sample_rows

_HALVINGS = 8  # a run that fails after 1/256 of its duration still has detailed plots


def judge(rig: Rig, *, replay: str | Path | None = None) -> Outcome:
    """Runs the rig offline. A run that diverges is a failed outcome, not an exception."""
    machine = machine_for(rig, replay)
    report_curves, warnings, failure = ReportCurves(machine, _HALVINGS), RunWarnings(machine), ""
    try:
        warnings.start()
        for rows in sample_rows(machine, report_curves.names, up_to_failure=True):
            report_curves.min_max.add(rows)
    except RunError as error:
        failure = str(error)
    return replace(report_curves.outcome(machine, failure), warnings=warnings.so_far())
