"""The mean of the scans of the last I/O period."""

from __future__ import annotations

import collections
import math
from collections.abc import Sequence

import numpy as np


class MovingMean:
    """Averages the last `length` scans, which need not be a whole number. Until it has so many, it averages all."""

    def __init__(self, length: float, width: int) -> None:
        self._length = max(length, 1.0)
        self.span = math.ceil(self._length)  # the scans that count
        # Running sums, so that a long period costs no more than a short one.
        self._sums = collections.deque([np.zeros(width)], maxlen=self.span + 1)

    def add(self, volts: Sequence[float]) -> None:
        self._sums.append(self._sums[-1] + volts)

    def mean(self) -> list[float]:
        sums, held = self._sums, len(self._sums) - 1
        length = min(self._length, held)
        outside = (held - length) * (sums[1] - sums[0])  # the part of the oldest scan that is before the period
        return list((sums[-1] - sums[0] - outside) / length)
