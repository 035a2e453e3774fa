"""Chooses bounded parameters with scipy: to make a measure best while the checks hold, or to match recorded signals."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..machine.machine import duration_of
from ..machine.outcome import Outcome
from ..rig.paths import value_of
from ..rig.rig import Rig
from ..rig.signals import find_signal, signals_of
from ..values.errors import InputError, RunError
from .measures import read_measure, run_trial
from .offline import simulate
from .ranges import Span, expand, read_span
from .tuning.tuning import machine_warnings

_INFEASIBLE = 1e100  # above any measure, so that a case that keeps the checks always wins
_SEARCH_SHARE = 0.7  # of the runs; the rest polish the best case


@dataclass
class Optimum:
    changes: dict[str, float]
    value: float  # of the measure; for a fit, the RMS misfit as a share of the signals' spread
    passed: bool  # whether the checks hold there
    evaluations: int
    warnings: list[str] = field(default_factory=list)  # of the run there, and of gains unsafe on the machine


class _Exhausted(Exception):
    pass


class _Search:
    """Maps the unit cube to parameters, counts the runs, and remembers the best."""

    def __init__(
        self, rig: Rig, bounds: Mapping[str, Sequence[Any]], budget: int, progress: Callable[[int], None]
    ) -> None:
        self.spans = {
            path: span if isinstance(span, Span) else read_span(rig, path, *span)
            for pattern, span in bounds.items()
            for path in expand(rig, pattern)
        }
        if not self.spans or budget < 1:
            raise InputError("name at least one parameter to vary, and allow at least one run")
        values = [value_of(rig, path) for path in self.spans]
        self.start = np.array(
            [
                span.share_of(value) if isinstance(value, float) else 0.5
                for span, value in zip(self.spans.values(), values, strict=True)
            ]
        )
        self.best, self.least_cost, self.count = self.start, math.inf, 0
        self._budget, self._progress = budget, progress

    def changes(self, point: np.ndarray) -> dict[str, float]:
        found = {path: span.at(share) for (path, span), share in zip(self.spans.items(), point.tolist(), strict=True)}
        return {path: round(value) if isinstance(self.spans[path].low, int) else value for path, value in found.items()}

    def note(self, point: np.ndarray, cost: float) -> None:
        self.count += 1
        if cost < self.least_cost:
            self.best, self.least_cost = point.copy(), cost
        self._progress(self.count)
        if self.count >= self._budget:
            raise _Exhausted


def _violation(outcome: Outcome) -> float:
    shares = [
        abs(verdict.value - verdict.limit) / (abs(verdict.limit) or 1.0)
        for verdict in outcome.verdicts
        if not verdict.passed
    ]
    return 1e9 if outcome.error else sum(share if share < 1e6 else 1e6 for share in shares)


def optimize(
    rig: Rig,
    bounds: Mapping[str, Sequence[Any]],
    *,
    minimize: str | None = None,
    maximize: str | None = None,
    evaluations: int = 400,
    seed: int = 0,
    replay: Path | None = None,
    progress: Callable[[int], None] = lambda count: None,
) -> Optimum:
    """Finds the parameters that make a measure least or greatest while the rig's checks hold.

    `bounds` gives each parameter path its (low, high). Differential evolution searches, and Nelder-Mead refines.
    """
    from scipy.optimize import differential_evolution
    from scipy.optimize import minimize as polish

    if (minimize is None) == (maximize is None) or not 0 <= seed < 2**32:
        raise InputError("give one measure, to minimize or to maximize, and a seed from 0 to 2^32")
    measure, sign = minimize or maximize or "", 1 if minimize else -1
    read_measure(rig, measure)
    if replay is None:
        duration_of(rig)
    search = _Search(rig, bounds, evaluations, progress)

    def cost(point: np.ndarray) -> float:
        outcome, values = run_trial(rig, search.changes(point), [measure], replay, judges_io=False)
        is_good = outcome.passed and math.isfinite(values[measure])
        result = sign * values[measure] if is_good else _INFEASIBLE * (1 + _violation(outcome))
        search.note(point, result)
        return result

    cube, size = [(0.0, 1.0)] * len(search.start), 8
    generations = max(int(_SEARCH_SHARE * evaluations / (size * len(cube))) - 1, 0)
    with contextlib.suppress(_Exhausted):
        differential_evolution(
            cost, cube, x0=search.start, popsize=size, maxiter=generations, tol=0, seed=seed, polish=False
        )
        simplex = [search.best, *(search.best + 0.1 * np.diag(np.where(search.best > 0.5, -1, 1)))]
        polish(
            cost,
            search.best,
            method="Nelder-Mead",
            bounds=cube,
            options={"initial_simplex": simplex, "xatol": 1e-5, "fatol": math.inf, "maxfev": evaluations},
        )
    changes = search.changes(search.best)
    outcome, values = run_trial(rig, changes, [measure], replay)
    if outcome.error:
        error = RunError(f"no case could be run: {outcome.error}")
        error.warnings = outcome.warnings
        raise error
    warnings = outcome.warnings + machine_warnings(rig.with_changes(changes), changes)
    return Optimum(changes, values[measure], outcome.passed, search.count, warnings)


def fit(
    rig: Rig,
    bounds: Mapping[str, Sequence[Any]],
    data: str | Path,
    signals: Sequence[str],
    *,
    evaluations: int = 400,
    replay: Path | None = None,
    progress: Callable[[int], None] = lambda count: None,
) -> Optimum:
    """Finds the parameters with which the signals best match a table's columns, by least squares.

    Each column is scaled by its own spread. The search starts from the rig's values.
    """
    from scipy.optimize import least_squares

    from ..values.tables import read_table

    if not signals:
        raise InputError("name the signals to match")
    table, known = read_table(Path(data)), signals_of(rig)
    times = table.times
    columns = {name: table.held(name, find_signal(known, name).unit) for name in signals}
    rig = rig.with_changes({"simulation.duration": min(rig.simulation.duration or math.inf, times[-1])})
    inside = (times >= 0) & (times <= duration_of(rig))
    rate = min(1 / (np.median(np.diff(times)) or 1.0), 1e4) if len(times) > 1 else None
    search = _Search(rig, bounds, evaluations, progress)

    def residuals(point: np.ndarray) -> np.ndarray:
        try:
            run = simulate(rig.with_changes(search.changes(point)), sample_rate=rate, signals=signals, replay=replay)
            misfit = np.concatenate(
                [
                    (np.interp(times, run["time"], run[name]) - column)[inside] / (column.std() or 1.0)
                    for name, column in columns.items()
                ]
            )
        except (InputError, RunError):
            if not search.count:
                raise
            misfit = np.full(inside.sum() * len(columns), 1e6)
        search.note(point, float(np.sqrt(np.mean(misfit**2))))
        return misfit

    # Shifted by one, because scipy's finite differences are relative. They are wide, to step over quantisation.
    with contextlib.suppress(_Exhausted):
        least_squares(
            lambda shifted: residuals(shifted - 1),
            np.clip(search.start, 0.01, 0.99) + 1,
            bounds=(1, 2),
            diff_step=1e-3,
            x_scale=0.1,
        )
    changes = search.changes(search.best)
    outcome = run_trial(rig, changes, [], replay).outcome
    return Optimum(changes, search.least_cost, outcome.passed, search.count, outcome.warnings)
