"""Follows the plumbing: what each valve moves, and the pressures that it is fed with."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING, NamedTuple

from .elements.ports import Plumbed, node_of

if TYPE_CHECKING:
    from .sections import Sections


class Fed(NamedTuple):
    """A cylinder or a motor that a valve feeds."""

    name: str
    sign: int  # 1 if a positive command extends it, or turns it forwards


class Plumbing:
    def __init__(self, rig: Sections) -> None:
        self._rig = rig
        self._downstream: dict[str, list[str]] = defaultdict(list)
        self._upstream: dict[str, list[str]] = defaultdict(list)
        for _, name, element in rig.elements():
            for inlet, outlet, kind in element.passages(name) if isinstance(element, Plumbed) else ():
                ends = node_of(inlet, rig), node_of(outlet, rig)
                for start, end in {"open": [ends, ends[::-1]], "one_way": [ends]}.get(kind, []):
                    self._downstream[start].append(end)
                    self._upstream[end].append(start)

    def is_held(self, node: str) -> bool:
        return node in self._rig.volumes and self._rig.volumes[node].is_held

    def reached_from(self, port: str, *, upstream: bool = False) -> list[str]:
        """Returns the nodes that oil flows to freely, or comes from, nearest first. A held volume ends a way."""
        ways, nodes = self._upstream if upstream else self._downstream, [node_of(port, self._rig)]
        for node in nodes:
            if not self.is_held(node):
                nodes += [other for other in dict.fromkeys(ways.get(node, ())) if other not in nodes]
        return nodes

    def sides(self, name: str) -> tuple[str, str]:
        """Returns the nodes of a cylinder or a motor: first the one whose pressure moves it forwards."""
        a, b = self._rig.motors[name].between if name in self._rig.motors else (f"{name}.a", f"{name}.b")
        return node_of(a, self._rig), node_of(b, self._rig)

    def spool_ports(self, axis: str) -> tuple[str, str, str, str]:
        """Returns the supply, the tank, a and b of a valve, or of a cylinder's own."""
        (supply, a, _), (_, tank, _), (_, b, _), _ = self._rig.element(axis).passages(axis)
        return supply, tank, a, b

    def fed_by(self, axis: str) -> list[Fed]:
        """Returns the cylinders and motors that a valve's ports lead to, by name."""
        lines = [self.reached_from(port) for port in self.spool_ports(axis)[2:]]
        # A bypass joins the two lines, so each side counts for the port that is nearer to it.
        nearness = [{node: 1 / (1 + at) for at, node in enumerate(line) if not self.is_held(node)} for line in lines]
        fed = []
        for name in sorted([*self._rig.cylinders, *self._rig.motors]):
            first, second = (nearness[0].get(node, 0) - nearness[1].get(node, 0) for node in self.sides(name))
            if first != second:
                fed.append(Fed(name, 1 if first > second else -1))
        return fed
