"""Arrays of records that share one flat buffer.

Kernels use named fields (`joint.mass`). Signals and functions of time use the address of the same word in the buffer.
"""

from __future__ import annotations

from typing import Any

import numpy as np

Record = Any  # one element of a record array, as numba presents it
FLOAT = np.dtype(np.float64)


def record(floats: str, integers: str = "") -> np.dtype:
    """A record type of 8-byte fields, from their names."""
    fields = [(name, np.float64) for name in floats.split()] + [(name, np.int64) for name in integers.split()]
    return np.dtype(fields, align=True)


class Memory:
    def __init__(self, **blocks: tuple[np.dtype, int]) -> None:
        self.words = np.zeros(sum(dtype.itemsize // 8 * count for dtype, count in blocks.values()))
        self.blocks: dict[str, np.ndarray] = {}
        self._starts: dict[str, int] = {}
        start = 0
        for name, (dtype, count) in blocks.items():
            end = start + dtype.itemsize // 8 * count
            self.blocks[name], self._starts[name] = self.words[start:end].view(dtype), start
            start = end

    def __getitem__(self, block: str) -> np.ndarray:
        return self.blocks[block]

    def address(self, block: str, index: int, field: str = "") -> int:
        dtype = self.blocks[block].dtype
        offset = dtype.fields[field][1] if dtype.fields else 0
        return self._starts[block] + (index * dtype.itemsize + offset) // 8

    def write(self, block: str, index: int, /, **fields: float) -> None:
        target = self.blocks[block][index]
        for field, value in fields.items():
            target[field] = value
