"""Arrays of records that share one flat buffer.

Kernels use named fields (`joint.mass`). Signals and functions of time use the address of the same word in the buffer.
"""

from __future__ import annotations

from typing import Any

import numpy as np

Record = Any  # one element of a record array, as numba presents it
Shape = int | tuple[int, ...]
FLOAT = np.dtype(np.float64)


def record(
    floats: str, integers: str = "", *, vectors: str = "", quaternions: str = "", matrices: str = ""
) -> np.dtype:
    """Returns a record type of 8-byte numbers, from the names of its fields."""
    fields: list[tuple[Any, ...]] = [(name, np.float64) for name in floats.split()]
    fields += [(name, np.int64) for name in integers.split()]
    for names, shape in ((vectors, (3,)), (quaternions, (4,)), (matrices, (3, 3))):
        fields += [(name, np.float64, shape) for name in names.split()]
    return np.dtype(fields, align=True)


class Memory:
    def __init__(self, **blocks: tuple[np.dtype, Shape]) -> None:
        sizes = {name: dtype.itemsize // 8 * int(np.prod(shape)) for name, (dtype, shape) in blocks.items()}
        self.words = np.zeros(sum(sizes.values()))
        self.blocks: dict[str, np.ndarray] = {}
        self._starts: dict[str, int] = {}
        start = 0
        for name, (dtype, shape) in blocks.items():
            end = start + sizes[name]
            self.blocks[name], self._starts[name] = self.words[start:end].view(dtype).reshape(shape), start
            start = end

    def __getitem__(self, block: str) -> np.ndarray:
        return self.blocks[block]

    def address(self, block: str, index: int, field: str = "") -> int:
        dtype = self.blocks[block].dtype
        offset = dtype.fields[field][1] if dtype.fields else 0
        return self._starts[block] + (index * dtype.itemsize + offset) // 8

    def write(self, block: str, index: int, /, **fields: Any) -> None:
        target = self.blocks[block][index]
        for field, value in fields.items():
            target[field] = value
