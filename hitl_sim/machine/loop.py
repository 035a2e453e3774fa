"""The compiled loop around the step: sense, answer, watch, record, take the commands, step."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..control.exchange import update_controllers
from ..control.records import Wiring
from ..kernel.jit import kernel
from ..kernel.schedule import Block
from ..physics.drives import take_inputs
from ..physics.model import Model
from ..physics.step import add_up_energy, observe, step
from ..sensors.model import sample, track
from .watches import SignalBuffers, update_watches

RUNS_CONTROLLERS = 1
IS_CLOSED = 2  # the software controllers drive the inputs
IS_STALE = 4  # parameters have changed since the last call
EVENT_IS_DUE = 8  # at the last step, before anything samples it
WATCHES_ENERGY = 16


class Harness(NamedTuple):
    """What surrounds the physics."""

    sensors: np.ndarray
    outputs: np.ndarray
    wiring: Wiring
    buffers: SignalBuffers
    watches: np.ndarray
    triggers: np.ndarray


class Recording(NamedTuple):
    steps: np.ndarray  # rising
    places: np.ndarray  # [column, (buffer, address)]
    rows: np.ndarray  # [step, column]

    def after(self, step: int) -> Recording:
        done = int(np.searchsorted(self.steps, step, "right"))
        return Recording(self.steps[done:], self.places, self.rows[done:])


NOTHING = Recording(np.empty(0, np.int64), np.empty((0, 2), np.int64), np.empty((0, 0)))


@kernel
def run_steps(
    model: Model, harness: Harness, steps: Block, ticks: Block, recording: Recording, until: int, flags: int
) -> bool:
    """Goes on to step `until`. Returns true if it stopped before that step was done, for a trigger."""
    world, row, moving = model.world[0], 0, False
    is_watched = len(harness.watches) + len(harness.triggers) > 0
    while True:
        if moving or flags & IS_STALE:
            step(model, steps, moving)
        is_last = world.step == until
        if world.fault or (is_last and flags & EVENT_IS_DUE):
            return False
        is_tick = world.step % world.steps_per_tick == 0
        is_recorded = row < len(recording.steps) and recording.steps[row] == world.step
        if is_tick or is_recorded or is_last or is_watched:
            observe(model)
            track(harness.sensors, model.measurands)
        if is_recorded or is_last or flags & WATCHES_ENERGY:
            add_up_energy(model)
        if is_watched and update_watches(harness.watches, harness.triggers, harness.buffers, world.step, False):
            return True
        if is_tick:
            tick = world.step // world.steps_per_tick
            sample(harness.sensors, model.measurands, tick, harness.outputs)
            if flags & RUNS_CONTROLLERS:
                update_controllers(harness.wiring, ticks, harness.outputs, tick)
        if is_watched and update_watches(harness.watches, harness.triggers, harness.buffers, world.step, True):
            return True
        if is_recorded:
            for column in range(len(recording.places)):
                recording.rows[row, column] = harness.buffers[recording.places[column, 0]][recording.places[column, 1]]
            row += 1
        if is_last:
            return False
        if is_tick:
            take_inputs(model.axes, harness.wiring.inputs if flags & IS_CLOSED else model.inputs)
        moving = True
