"""The analog converters of the USB-202 and the USB-3114."""

from __future__ import annotations

import math

from ..values.limits import FULL_SCALE_VOLTS, INPUT_COUNTS
from .jit import inner


@inner
def quantise(volts: float, counts: int) -> float:
    """The nearest voltage that a bipolar converter has. NaN stays NaN."""
    if math.isnan(volts):
        return volts
    size = 2 * FULL_SCALE_VOLTS / counts
    clipped = min(max(volts, -FULL_SCALE_VOLTS), FULL_SCALE_VOLTS - size)
    return math.floor(clipped / size + 0.5) * size


def input_volts(volts: float) -> float:
    """The USB-202's reading, for callers in Python."""
    return float(quantise.py_func(volts, INPUT_COUNTS))  # type: ignore[attr-defined]
