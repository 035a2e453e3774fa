"""The delay from an output to an input, through a wire between them."""

from __future__ import annotations

import random
import time
from collections.abc import Iterator

import numpy as np

from ..values.errors import RunError
from ..values.limits import ANALOG_OUTPUTS
from .interface import Daq

_HIGH = 2.0  # volts; the low level is 0
_PATIENCE = 2.0


def round_trips(daq: Daq, output: int, input_channel: int) -> Iterator[float]:
    """Toggles the output for ever, and yields how long each edge took to come back."""
    volts, pauses = np.zeros(ANALOG_OUTPUTS), random.Random(0)

    def edge(level: float) -> float:
        volts[output] = level
        began = time.perf_counter()
        daq.write(volts)
        while not ((reading := daq.read()).is_valid and abs(reading.values[input_channel] - level) < _HIGH / 4):
            if time.perf_counter() - began > _PATIENCE:
                raise RunError(
                    reading.fault
                    or f"input {input_channel} does not follow output {output}: "
                    f"wire VOUT{output} to CH{input_channel}, and AGND to AGND"
                )
            time.sleep(5e-5)
        return time.perf_counter() - began

    edge(0.0)
    while True:
        for level in (_HIGH, 0.0):
            time.sleep(pauses.uniform(0.002, 0.007))  # so that the edges fall all over the scan's period
            yield edge(level)
