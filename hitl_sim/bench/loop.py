"""The compiled loop around the step: sense, answer, record, take the commands, step."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..control.rack import Wiring, answer
from ..kernel.jit import kernel
from ..kernel.schedule import Block
from ..physics.drives import take_inputs
from ..physics.model import Model
from ..physics.observe import add_up_energy, observe
from ..physics.step import step
from ..sensors.model import sample, track


class Harness(NamedTuple):
    """What surrounds the physics."""

    sensors: np.ndarray
    outputs: np.ndarray
    wiring: Wiring
    banks: tuple[np.ndarray, np.ndarray, np.ndarray]  # the memories of the physics, the sensors and the controllers


class Recording(NamedTuple):
    steps: np.ndarray  # rising
    places: np.ndarray  # [column, (bank, address)]
    rows: np.ndarray  # [step, column]

    def after(self, step: int) -> Recording:
        done = int(np.searchsorted(self.steps, step, "right"))
        return Recording(self.steps[done:], self.places, self.rows[done:])


NOTHING = Recording(np.empty(0, np.int64), np.empty((0, 2), np.int64), np.empty((0, 0)))


@kernel
def run_steps(
    model: Model,
    harness: Harness,
    steps: Block,
    ticks: Block,
    recording: Recording,
    until: int,
    is_closed: bool,
    is_stale: bool,
) -> None:
    """Goes on to step `until`.

    `is_closed`: the software controllers drive the inputs. `is_stale`: parameters have changed since the last call.
    """
    world, row, moving = model.world[0], 0, False
    while True:
        if moving or is_stale:
            step(model, steps, moving)
        if world.fault:
            return
        is_tick = world.step % world.steps_per_tick == 0
        is_recorded = row < len(recording.steps) and recording.steps[row] == world.step
        if is_tick or is_recorded or world.step == until:
            observe(model)
            track(harness.sensors, model.measurands)
        if is_recorded or world.step == until:
            add_up_energy(model)
        if is_tick:
            tick = world.step // world.steps_per_tick
            sample(harness.sensors, model.measurands, tick, harness.outputs)
            if is_closed:
                answer(harness.wiring, ticks, harness.outputs, tick)
        if is_recorded:
            for column in range(len(recording.places)):
                recording.rows[row, column] = harness.banks[recording.places[column, 0]][recording.places[column, 1]]
            row += 1
        if world.step == until:
            return
        if is_tick:
            take_inputs(model.axes, harness.wiring.inputs if is_closed else model.inputs)
        moving = True
