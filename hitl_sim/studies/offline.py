"""Runs a rig as fast as it can, and samples its signals."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from ..machine.loop import Recording
from ..machine.machine import Machine, duration_of
from ..machine.replaying import ReplayedMachine
from ..machine.run_warnings import RunWarnings
from ..record.replay import load_replay
from ..rig.rig import Rig
from ..values import limits
from ..values.errors import InputError

_CHUNK_VALUES = 200_000
_CHUNK_STEPS = 200_000


def machine_for(rig: Rig, replay: str | Path | None = None, refinement: int = 1) -> Machine:
    """Builds a machine that runs under the rig's own controllers, or under the commands of a past run."""
    if replay is not None:
        return ReplayedMachine(rig, load_replay(Path(replay), rig), refinement)
    duration_of(rig)
    return Machine(rig, closed_loop=True, refinement=refinement)


def sample_rows(machine: Machine, names: Sequence[str], sample_rate: float | None = None) -> Iterator[np.ndarray]:
    """Runs to the duration, and yields the table in pieces: `time`, then the named signals."""
    duration, step_rate = duration_of(machine.rig), machine.plant.step_rate
    rate = machine.rig.simulation.tick_rate if sample_rate is None else sample_rate
    if not 0 < rate <= limits.STEPS_PER_SECOND:
        raise InputError(f"the sample rate must be above 0 and at most {limits.STEPS_PER_SECOND:g} Hz")
    places = machine.places(names)
    is_smooth = np.array([not machine.signals[name].is_held for name in names], bool)
    count = max(math.ceil(duration * rate * (1 - 1e-14) - 1e-9), 1) + 1
    chunk = max(1, min(_CHUNK_VALUES // (len(names) + 1), int(_CHUNK_STEPS * rate / step_rate)))
    kept = Recording(np.empty(0, np.int64), places, np.empty((0, len(names))))
    for start in range(0, count, chunk):
        numbers = np.arange(start, min(start + chunk, count))
        times = np.where(numbers == count - 1, duration, numbers / rate)
        before, share = _bracket(times * step_rate)
        after = before + (share > 0)
        # A sample may lie between steps that the previous piece has already passed.
        steps = np.union1d(kept.steps, np.concatenate([before, after]))
        rows = np.empty((len(steps), len(names)))
        known = len(kept.steps)
        rows[:known] = kept.rows
        machine.run_to(int(steps[-1]), Recording(steps[known:], places, rows[known:]))
        kept = Recording(steps[-2:], places, rows[-2:])
        values = rows[np.searchsorted(steps, before)]
        if share.any():
            values += np.where(is_smooth, share[:, None] * (rows[np.searchsorted(steps, after)] - values), 0.0)
        yield np.column_stack([times, values])


def _bracket(positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Positions counted in steps, as the step before and the share of the next. Rounding errors snap to a step."""
    nearest = np.rint(positions)
    positions = np.where(np.abs(positions - nearest) <= 1e-9 + 1e-15 * positions, nearest, positions)
    before = np.floor(positions)
    return before.astype(np.int64), positions - before


class Result(Mapping[str, np.ndarray]):
    """The signals of a run as NumPy arrays, by name. `time` is one of them. `warnings` has the run's warnings."""

    def __init__(self, names: Sequence[str], table: np.ndarray, warnings: Sequence[str] = ()) -> None:
        self.warnings = list(warnings)
        self._columns = dict(zip(["time", *names], table.T, strict=True))

    def __getitem__(self, name: str) -> np.ndarray:
        return self._columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)


def simulate(
    rig: Rig,
    *,
    duration: float | str | None = None,
    sample_rate: float | None = None,
    signals: Sequence[str] | None = None,
    replay: str | Path | None = None,
) -> Result:
    """Runs the rig offline, with the virtual DAQ and its controllers in the loop, or with the commands in `replay`."""
    machine = machine_for(rig if duration is None else rig.with_changes({"simulation.duration": duration}), replay)
    names = list(machine.signals if signals is None else signals)
    warnings = RunWarnings(machine)
    with warnings.kept_on_failure():
        warnings.start()
        table = np.concatenate(list(sample_rows(machine, names, sample_rate)))
    return Result(names, table, warnings.so_far())
