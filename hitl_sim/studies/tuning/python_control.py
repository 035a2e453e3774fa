"""Hands a linearised rig to python-control."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...rig.rig import Rig
from ...values.errors import RunError
from ...values.units import to_number
from .linearising import Conditions, LoopModel
from .loops import find_loops
from .tuning import Survey


def linearize(
    rig: Rig,
    loop: str | None = None,
    *,
    at_speed: float | str | None = None,
    at_position: float | str | None = None,
    loop_time: float | str | None = None,
    as_wired: bool = False,
    with_controller: bool = False,
) -> Any:
    """Returns one loop's plant as a python-control system in discrete time, with the other loops closed.

    It goes from the command in volts to the feedback in SI, at the given operating point or else at the worst.
    `with_controller` gives the whole open loop in its place, and `as_wired` the rig's I/O in place of the machine's.
    """
    try:
        import control
    except ImportError:
        raise RunError("linearize needs the 'control' extra; see docs/install.md") from None
    given = zip((loop_time, at_speed, at_position), ("s", None, None), strict=True)
    conditions = Conditions(*(None if value is None else to_number(value, unit) for value, unit in given))
    chosen = find_loops(rig, [loop] if loop else [])[0]
    model = LoopModel(rig, chosen, conditions)
    open_loop = Survey(model, model.wired if as_wired else model.machine).worst.loop
    a, b, c, _ = open_loop.system()
    if with_controller:
        return control.ss(a, b, -c, 0, open_loop.plant.period)
    sensors = model.feedback_row @ open_loop.plant.system().c
    feedback = np.pad(sensors, (0, len(a) - len(sensors)))
    return control.ss(a, b, feedback[None], 0, open_loop.plant.period, inputs="command", outputs="feedback")
