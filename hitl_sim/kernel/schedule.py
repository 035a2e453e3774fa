"""Functions of time, evaluated for a block of steps outside the kernel, so that they need no compiling."""

from __future__ import annotations

from collections.abc import Callable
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


class _Series(NamedTuple):
    """A function that fills `width` words. `times` gives their times for some rows, as [row, word]."""

    path: str
    function: Function
    width: int
    times: Callable[[np.ndarray], np.ndarray]


class Schedule:
    """The words of one memory that follow a function of time."""

    def __init__(self, words: np.ndarray, rate: float) -> None:
        self.rate = rate  # rows a second
        self._words = words
        self._functions: dict[int, _Series] = {}
        self._block: Block | None = None
        self._last_finite = -1

    def assign(self, address: int, path: str, value: Varying) -> None:
        """Makes a word follow `value`."""
        self.assign_series(address, path, value, 1, self._row_times)

    def assign_series(
        self, address: int, path: str, value: Varying, count: int, times: Callable[[np.ndarray], np.ndarray]
    ) -> None:
        """Makes `count` words follow `value`, each at a time of its own. `times` gives those for an array of rows."""
        if self._functions.pop(address, None) or isinstance(value, Function):
            self._block = None
        if isinstance(value, Function):
            self._functions[address] = _Series(path, value, count, times)
        self._words[address : address + count] = value_at(value)

    def _row_times(self, rows: np.ndarray) -> np.ndarray:
        return rows / self.rate

    def hold_all(self) -> None:
        """Leaves every word at its present value from now on."""
        self._functions.clear()
        self._block = None

    def covering(self, first: int, last: int) -> Block:
        """Returns a block that has the rows from `first` to `last`."""
        if self._block is None or first < self._block.first or last > self._last_finite:
            is_slow = any(isinstance(series.function, PythonFunction) for series in self._functions.values())
            self._block = self._evaluate(first, last, last if is_slow else max(last, first + _LOOK_AHEAD))
        return self._block

    def _evaluate(self, first: int, needed: int, last: int) -> Block:
        rows = np.arange(first, last + 1)
        addresses = [start + word for start, series in self._functions.items() for word in range(series.width)]
        values = np.empty((len(rows), len(addresses)))
        self._last_finite = last
        column = 0
        for path, function, width, times_of in self._functions.values():
            times = times_of(rows).ravel()
            samples = function(times)
            values[:, column : column + width] = samples.reshape(-1, width)
            column += width
            if not (finite := np.isfinite(samples)).all():
                bad = int(finite.argmin())
                bad_row = first + bad // width
                self._last_finite = min(self._last_finite, bad_row - 1)
                if bad_row <= needed:
                    raise RunError(f"{path} is {samples[bad]} at t = {times[bad]:g} s")
        return Block(np.array(addresses, np.int64), values, first)
