"""Contact between two joints."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Annotated

from ...values.errors import Problem
from ...values.fields import Number, Ratio
from .base import Link, Quantities, Surroundings, wrong_dimension


class Contact(Link):
    """Pushes two joints apart where their radii overlap: stiffness times depth to the exponent."""

    is_drawn = False

    stiffness: Annotated[float, Number(None, positive=True)]
    exponent: Annotated[float, Number("", least=1, most=4)] = 1.0
    damping_ratio: Ratio = 0.0

    def quantities(self, rig: Surroundings) -> Quantities:
        return {"force": "N", "depth": "m"}

    @classmethod
    def problems(cls, elements: Mapping[str, Contact], rig: Surroundings) -> Iterator[Problem]:
        for name, contact in elements.items():
            for joint in contact.between:
                if joint in rig.joints and rig.joints[joint].radius is None:
                    yield Problem((name, "between"), f"the joint '{joint}' needs a radius")
            if contact.exponent == 1:
                yield from wrong_dimension((name, "stiffness"), contact.stiffness, "N/m")
            elif getattr(contact.stiffness, "unit", ""):
                yield Problem((name, "stiffness"), "with an exponent, write it as a bare number, in SI")
