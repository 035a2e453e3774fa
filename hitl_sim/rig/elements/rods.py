"""Rigid, massless rods."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ...values import limits
from ...values.errors import Problem
from .base import Link, Quantities, Surroundings, driven_joints


class Rod(Link):
    """Rigid and massless, and as long as it is placed."""

    is_rigid = True

    def quantities(self, rig: Surroundings) -> Quantities:
        return {"length": "m", "force": "N"}

    @classmethod
    def problems(cls, elements: Mapping[str, Rod], rig: Surroundings) -> Iterator[Problem]:
        if len(elements) > limits.RODS:
            yield Problem((), f"a rig may have at most {limits.RODS:,} rods")
        driven = driven_joints(rig)
        for name, rod in elements.items():
            if rod.is_placed(rig) and all(rig.joints[joint].fixed or joint in driven for joint in rod.between):
                cause = "one end must be free to move: not fixed, and not a rigid actuator's tip"
                yield Problem((name, "between"), cause)
