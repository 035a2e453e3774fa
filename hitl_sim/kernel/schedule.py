"""Functions of time, evaluated for a block of steps outside the kernel, so that they need no compiling."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..values.errors import RunError
from ..values.functions import Function, PythonFunction, Varying, value_at
from .jit import inner

_LOOK_AHEAD = 512  # rows; a live loop then pays numpy's overhead on few of its ticks


class Block(NamedTuple):
    addresses: np.ndarray
    values: np.ndarray  # [row, address]
    first: int  # the step or tick of row 0


@inner
def load_row(words: np.ndarray, block: Block, index: int) -> None:
    """Writes the values of one step or tick into the words that follow a function of time."""
    for column in range(len(block.addresses)):
        words[block.addresses[column]] = block.values[index - block.first, column]


class Schedule:
    """The words of one memory that follow a function of time."""

    def __init__(self, words: np.ndarray, rate: float) -> None:
        self.rate = rate  # rows a second
        self._words = words
        self._functions: dict[int, tuple[str, Function, int]] = {}
        self._block: Block | None = None
        self._last_finite = -1

    def assign(self, address: int, path: str, value: Varying, shift: int = 0) -> None:
        """Makes a word follow `value`, looking `shift` rows ahead."""
        if self._functions.pop(address, None) or isinstance(value, Function):
            self._block = None
        if isinstance(value, Function):
            self._functions[address] = path, value, shift
        self._words[address] = value_at(value)

    def covering(self, first: int, last: int) -> Block:
        """Returns a block that has the rows from `first` to `last`."""
        if self._block is None or first < self._block.first or last > self._last_finite:
            is_slow = any(isinstance(function, PythonFunction) for _, function, _ in self._functions.values())
            self._block = self._evaluate(first, last, last if is_slow else max(last, first + _LOOK_AHEAD))
        return self._block

    def _evaluate(self, first: int, needed: int, last: int) -> Block:
        rows = np.arange(first, last + 1)
        values = np.empty((len(rows), len(self._functions)))
        self._last_finite = last
        for column, (path, function, shift) in enumerate(self._functions.values()):
            times = np.maximum(rows + shift, 0) / self.rate
            values[:, column] = samples = function(times)
            if not (finite := np.isfinite(samples)).all():
                bad = int(finite.argmin())
                self._last_finite = min(self._last_finite, first + bad - 1)
                if first + bad <= needed:
                    raise RunError(f"{path} is {samples[bad]} at t = {times[bad]:g} s")
        return Block(np.array(list(self._functions), np.int64), values, first)
