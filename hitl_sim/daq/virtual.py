"""The DAQ with no hardware: the same channels, ranges and resolution."""

from __future__ import annotations

import collections
import time

import numpy as np

from ..control.controllers import Controllers
from ..kernel.converters import input_volts
from ..rig.rig import Rig
from ..values import limits
from .interface import Daq, Reading, Volts, output_counts, output_volts


class _VirtualOutputs(Daq):
    def __init__(self) -> None:
        self.outputs = np.zeros(limits.ANALOG_OUTPUTS)

    def write(self, volts: Volts, tick: int | None = None) -> None:
        self.outputs = np.array([*map(output_volts, output_counts(volts))])

    def close(self) -> None:
        pass


class VirtualDaq(_VirtualOutputs):
    """With the rig's software controllers on its far side."""

    description = "virtual (no hardware)"

    def __init__(self, rig: Rig) -> None:
        super().__init__()
        self.controllers = Controllers(rig)
        Controllers(rig).update(self.outputs, 0)  # loads the kernel now, and not in the first tick

    def write(self, volts: Volts, tick: int | None = None) -> None:
        super().write(volts)
        if tick is not None:
            self.controllers.update(self.outputs, tick)

    def read(self) -> Reading:
        return Reading(self.controllers.wiring.inputs)


class LoopbackDaq(_VirtualOutputs):
    """With each of the first eight outputs wired to the input of the same number, for the commissioning commands."""

    description = "virtual (no hardware), outputs 0-7 wired to inputs 0-7"

    def __init__(self, delay: float = 0.0) -> None:
        super().__init__()
        self._delay = delay
        self._on_the_wire = collections.deque([(0.0, self.outputs)])

    def write(self, volts: Volts, tick: int | None = None) -> None:
        super().write(volts)
        self._on_the_wire.append((time.perf_counter() + self._delay, self.outputs))

    def read(self) -> Reading:
        while len(self._on_the_wire) > 1 and self._on_the_wire[1][0] <= time.perf_counter():
            self._on_the_wire.popleft()
        arrived = self._on_the_wire[0][1][: limits.ANALOG_INPUTS]
        return Reading(np.array([*map(input_volts, arrived), *[0.0] * limits.DIGITAL_INPUTS]))
