"""Finds out by a short trial whether a circuit that starts out of balance is left with wrong pressures.

Tiny volumes even out within microseconds. The step damps that, where a poppet would have trapped some of it.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..kernel.jit import unchecked
from ..kernel.schedule import NO_FUNCTIONS
from .assembly import Assembly
from .circuit.records import POPPET
from .step import step_from_python

_HALVINGS = (10, 8, 6, *[4] * 17)  # of each step of the fine trial
_NOTABLE = 0.01  # of the highest pressure
_LEAST_NOTABLE = 1e5  # Pa


def warn_of_trapped_start(assembly: Assembly) -> None:
    """Warns of the node that differs most from a trial at a far shorter step, if that difference lasts."""
    layout = assembly.layout
    if not (layout["edges"]["law"] == POPPET).any():
        return
    start, first = _pressures(assembly, [0])
    highest = max(start.max(), first.max())
    if not np.abs(first - start).max() > max(_NOTABLE * highest, _LEAST_NOTABLE):
        return
    coarse, fine = _pressures(assembly, [0] * len(_HALVINGS)), _pressures(assembly, _HALVINGS)
    differences = (coarse - fine)[len(_HALVINGS) // 2 :]
    lasting = np.maximum(differences.min(axis=0), -differences.max(axis=0))  # which a wave's phase is not
    node = int(lasting.argmax())
    if lasting[node] > max(_NOTABLE * fine[-1].max(), _LEAST_NOTABLE):
        port = layout.node_names[node]
        text = (
            f"the oil starts out of balance, and evens out faster than the step can follow, which leaves the pressure "
            f"in '{port}' about {lasting[node] / 1e5:.3g} bar off after {len(_HALVINGS) / layout.schedule.rate:.2g} s; "
            f"set simulation.start to settled, or give the volumes their real sizes and pressures"
        )
        layout.warnings.add(0.0, port.partition(".")[0], "trapped", text)


def _pressures(assembly: Assembly, halvings: Sequence[int]) -> np.ndarray:
    """Returns the nodes' pressures at the start and after each step, with the loads held, or NaN after a fault."""
    model, advance = assembly.model, unchecked(step_from_python)
    world, pressures, fault = model.world, model.nodes["pressure"], model.world["fault"]
    rows = np.full((len(halvings) + 1, len(pressures)), np.nan)
    with assembly.on_trial():
        rows[0] = pressures
        for row, count in zip(rows[1:], halvings, strict=True):
            world["halvings"], world["h"] = count, world["whole_h"] / 2**count
            for _ in range(2**count):
                advance(model, NO_FUNCTIONS, True)
                if fault[0]:
                    return rows
            row[:] = pressures
    return rows
