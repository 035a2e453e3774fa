"""How much faster than real time this machine steps a rig."""

from __future__ import annotations

import contextlib
import time

from ..values.errors import RunError
from .machine import Machine

_TRIAL = 0.03  # seconds


def measure_headroom(machine: Machine) -> float | None:
    """Counts slow motion, and uses the machine up. None if the rig fails at once; the run itself will say why."""
    machine.run_to(0)
    wall_step = machine.plant.plan.step * machine.rig.simulation.slow_motion
    best, steps, started = None, 16, time.perf_counter()
    end = (machine.rig.simulation.duration or 1.0) * machine.plant.step_rate
    with contextlib.suppress(RunError):
        while time.perf_counter() < started + _TRIAL and (best is None or machine.plant.step_count + steps <= end):
            began = time.perf_counter()
            machine.run_to(machine.plant.step_count + steps)
            best = max(best or 0.0, steps * wall_step / (time.perf_counter() - began))
            steps *= 2
    return best
