"""The software controllers of one rig, wired to the virtual converters."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..kernel.converters import quantise
from ..kernel.jit import kernel, unchecked
from ..kernel.memory import FLOAT, Memory, record
from ..kernel.schedule import Block, Schedule, load_row
from ..rig.rig import Rig
from .pid import CONTROLLER, NO_CHANNEL, update_controller

_LONGEST_GAP = 5  # periods that one update may integrate over; after a longer silence the integrator has held
_CLOCK = record("period", "tick delay")
_CONVERTER = record("range", "counts first_digital")


class Wiring(NamedTuple):
    """The arrays that `update_controllers` works on."""

    words: np.ndarray
    clock: np.ndarray
    converter: np.ndarray  # of the analog inputs
    controllers: np.ndarray
    terminals: np.ndarray  # what the controllers put on the analog and digital inputs now
    history: np.ndarray  # a ring of converted terminals, one row a tick, for the delay
    inputs: np.ndarray  # what the rig reads


@kernel
def update_controllers(wiring: Wiring, block: Block, outputs: np.ndarray, tick: int) -> None:
    """Runs the controllers on one tick's outputs. A tick that was answered before keeps its answer."""
    clock, terminals, history = wiring.clock[0], wiring.terminals, wiring.history
    converter, width = wiring.converter[0], len(wiring.inputs)
    if tick <= clock.tick:
        return
    gap = tick - clock.tick
    # Each controller puts its output and its enable on the terminals.
    load_row(wiring.words, block, tick)
    for index in range(len(wiring.controllers)):
        controller = wiring.controllers[index]
        if gap > _LONGEST_GAP:
            controller.previous_error = math.nan
        update_controller(controller, outputs, clock.period, clock.period * (gap if gap <= _LONGEST_GAP else 1))
        terminals[controller.analog_channel] = controller.output
        if controller.digital_channel != NO_CHANNEL:
            terminals[converter.first_digital + controller.digital_channel] = 1.0 if controller.enable >= 0.5 else 0.0
    # The converted terminals enter the ring, and those of `delay` ticks ago leave it.
    rows = clock.delay + 1
    for channel in range(width):
        converted = terminals[channel]
        if channel < converter.first_digital:
            converted = quantise(converted, converter.range, converter.counts)
        for filled in range(tick - min(gap, rows) + 1, tick + 1):
            history[filled % rows * width + channel] = converted
        wiring.inputs[channel] = history[(tick + 1) % rows * width + channel]
    clock.tick = tick


def delay_in_periods(rig: Rig) -> int:
    """Returns `daq.delay` in I/O periods, rounded up because the rig takes commands only at a tick."""
    return math.ceil(rig.daq.delay * rig.simulation.io_rate - 1e-9)


class Controllers:
    """Holds the controllers' records, and runs them once a tick."""

    def __init__(self, rig: Rig) -> None:
        self.index = {name: index for index, name in enumerate(sorted(rig.controllers))}
        delay, terminals = delay_in_periods(rig), rig.daq.terminals
        width = terminals.input_width
        self.memory = Memory(
            clock=(_CLOCK, 1),
            converter=(_CONVERTER, 1),
            controllers=(CONTROLLER, len(self.index)),
            terminals=(FLOAT, width),
            history=(FLOAT, width * (delay + 1)),
            inputs=(FLOAT, width),
        )
        self.wiring = Wiring(self.memory.words, **self.memory.blocks)
        self._update = unchecked(update_controllers)
        self.schedule = Schedule(self.memory.words, rig.simulation.tick_rate)
        self.memory.write("clock", 0, period=rig.simulation.period, tick=-1, delay=delay)
        self.memory.write(
            "converter", 0, range=terminals.range, counts=terminals.input_counts, first_digital=terminals.first_digital
        )
        self.wiring.controllers["previous_error"] = math.nan
        # An input that no controller drives rests at its drive's neutral voltage, with the enable low.
        for axis in rig.axes.values():
            if axis.drive:
                self.wiring.terminals[axis.drive.analog_input_channel] = axis.drive.neutral_voltage
        self.wiring.history[:] = np.tile(self.wiring.terminals, delay + 1)
        self.configure(rig, self.index)

    def configure(self, rig: Rig, names: Iterable[str]) -> None:
        """Writes the parameters of the named controllers into their records.

        Only a controller's own keys change it: a sensor whose scale drifts must fool it, like a real one.
        """
        for name in self.index.keys() & names:
            index, controller = self.index[name], rig.controllers[name]
            gains = ("kp", "ki", "kd", "velocity_feedforward", "acceleration_feedforward", "output_limit")
            self.memory.write("controllers", index, **{key: getattr(controller, key) for key in gains})
            if self.wiring.clock["tick"][0] < 0:
                self._wire(rig, name)
            for field, key, shift in (
                ("earlier_target", "target", -1),
                ("target", "target", 0),
                ("next_target", "target", 1),
                ("enable", "enable", 0),
                ("open_loop_output", "output", 0),
            ):
                self.schedule.assign(self.address(name, field), f"{name}.{key}", getattr(controller, key) or 0.0, shift)

    def _wire(self, rig: Rig, name: str) -> None:
        controller = rig.controllers[name]
        drive, sensor = rig.axes[controller.axis].drive, rig.sensors.get(controller.feedback or "")
        assert drive is not None
        self.memory.write(
            "controllers",
            self.index[name],
            input_range=rig.daq.terminals.range,
            neutral_voltage=drive.neutral_voltage,
            analog_channel=drive.analog_input_channel,
            digital_channel=NO_CHANNEL if drive.digital_input_channel is None else drive.digital_input_channel,
            feedback_channel=NO_CHANNEL if sensor is None or sensor.output_channel is None else sensor.output_channel,
            units_per_volt=1 / sensor.volts_per_unit if sensor else 0.0,
            value_at_zero=sensor.value_at_zero_volts if sensor else 0.0,
        )

    def address(self, element: str, quantity: str) -> int:
        return self.memory.address("controllers", self.index[element], quantity)

    def update(self, outputs: np.ndarray, tick: int) -> np.ndarray:
        """Runs the controllers on one tick's output voltages, and returns the DAQ's inputs."""
        self._update(self.wiring, self.schedule.covering(tick, tick), np.ascontiguousarray(outputs, float), tick)
        return self.wiring.inputs
