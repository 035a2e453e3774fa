"""Where each element of a rig is in the kernel's one buffer."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np

from ..kernel.memory import Memory
from ..kernel.schedule import Schedule
from ..rig.elements.base import Link, driven_joints
from ..rig.rig import Rig
from ..values.functions import Varying
from .warnings import Warnings


class Layout:
    def __init__(self, rig: Rig, names: Mapping[str, list[str]], memory: Memory) -> None:
        """`names` has each section's elements, in the order of their records."""
        self.rig, self.names, self.memory = rig, names, memory
        self.index = {name: index for section in names.values() for index, name in enumerate(section)}
        self.axis_index = {name: index for index, name in enumerate(rig.axes)}
        self.placed = {name: rig.placed_length(link) for _, name, link in rig.links()}
        self.driven_joints = driven_joints(rig)
        self.schedule = Schedule(memory.words, rig.simulation.tick_rate, self._warn_too_fast)
        self.warnings = Warnings()
        self._taken: dict[str, int] = {}
        self._sections = {name: section for section, members in names.items() for name in members}

    def __getitem__(self, block: str) -> np.ndarray:
        return self.memory[block]

    def take(self, block: str, count: int) -> int:
        """Reserves the next `count` entries of an array that several elements share. Returns the first."""
        first = self._taken.get(block, 0)
        self._taken[block] = first + count
        return first

    def records(self, section: str) -> Iterator[tuple[str, np.void]]:
        return zip(self.names[section], self.memory[section], strict=True)

    def record(self, name: str) -> np.void:
        return self.memory[self._sections[name]][self.index[name]]

    def write(self, name: str, /, **fields: float) -> None:
        self.memory.write(self._sections[name], self.index[name], **fields)

    def follow(self, name: str, field: str, key: str, value: Varying, *, cuts_steps: bool = True) -> None:
        """Makes a field of an element follow a function of time. `key` names it in messages."""
        self.schedule.assign(self.address(name, field), f"{name}.{key}", value, cuts_steps=cuts_steps)

    def _warn_too_fast(self, path: str, time: float) -> None:
        advice = f"set simulation.step below {0.1 / self.schedule.rate:.2g} s"
        self.warnings.add(time, path.partition(".")[0], path, f"{path} changes too fast to be followed; {advice}")

    def address(self, element: str, field: str) -> int:
        """Returns where in the buffer a signal, or any other field of an element, is."""
        if element == "rig":
            return self.memory.address("world", 0, field)
        if element in self.axis_index and field in (self.memory["axes"].dtype.names or ()):
            return self.memory.address("axes", self.axis_index[element], field)
        return self.memory.address(self._sections[element], self.index[element], field)

    def ends(self, link: Link) -> dict[str, int]:
        return {"a": self.index[link.between[0]], "b": self.index[link.between[1]]}

    def direction(self, link: Link) -> np.ndarray:
        """Returns the unit vector from its first joint to its second, as placed."""
        a, b = (self.rig.joints[joint].pos for joint in link.between)
        return np.subtract(b, a) / self.rig.placed_length(link)
