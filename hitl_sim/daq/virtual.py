"""The DAQ with no hardware: the same channels, ranges and resolution, with the software controllers on its far side."""

from __future__ import annotations

import numpy as np

from ..control.rack import ControllerRack
from ..rig import limits
from ..rig.rig import Rig
from .converters import OUTPUT_COUNTS
from .interface import Daq, Reading

_COUNT = 2 * limits.FULL_SCALE_VOLTS / OUTPUT_COUNTS


class VirtualDaq(Daq):
    description = "virtual (no hardware)"

    def __init__(self, rig: Rig) -> None:
        self.rack = ControllerRack(rig)
        self.outputs = np.zeros(limits.ANALOG_OUTPUTS)
        ControllerRack(rig).answer(self.outputs, 0)  # loads the kernel now, and not in the first tick

    def write(self, volts: np.ndarray, tick: int | None = None) -> None:
        self.outputs = np.minimum(np.floor(volts / _COUNT + 0.5) * _COUNT, limits.FULL_SCALE_VOLTS - _COUNT)
        if tick is not None:
            self.rack.answer(self.outputs, tick)

    def read(self) -> Reading:
        return Reading(self.rack.wiring.inputs)

    def close(self) -> None:
        pass
