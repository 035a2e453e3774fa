"""Point masses."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

from ...values.errors import Problem
from ...values.fields import XYZ, Damping, Distance, Length, Number, OfTime
from ...values.functions import Varying
from ..display import Drawn
from .base import Element, Quantities, Surroundings, driven_joints

Integrator = Literal["simple", "verlet", "adams-bashforth", "predictor-corrector"]
_Speed = Annotated[float, Number("m/s")]
_Force = Annotated[Varying, OfTime("N")]


class Joint(Drawn, Element):
    """A point mass, or a fixed point."""

    fixed_keys = {"integrator"}

    pos: Annotated[tuple[Length, Length, Length], XYZ]
    vel: Annotated[tuple[_Speed, _Speed, _Speed], XYZ] = (0.0, 0.0, 0.0)
    mass: Annotated[Varying, OfTime("kg", positive=True)] | None = None
    fixed: bool = False
    gravity: bool = True
    force: Annotated[tuple[_Force, _Force, _Force], XYZ] = (0.0, 0.0, 0.0)
    damping: Damping = 0.0
    momentum_damping: Annotated[float, Number("1/s", least=0)] = 0.0
    integrator: Integrator | None = None
    radius: Distance | None = None

    def quantities(self, rig: Surroundings) -> Quantities:
        motion = {"x y z distance": "m", "vx vy vz speed": "m/s", "ax ay az acceleration": "m/s^2"}
        return {**motion, "fx fy fz force": "N", **({"contact_force": "N"} if rig.ground else {})}

    @classmethod
    def problems(cls, elements: Mapping[str, Joint], rig: Surroundings) -> Iterator[Problem]:
        driven = driven_joints(rig)
        for name, joint in elements.items():
            if joint.mass is None and not joint.fixed and name not in driven:
                yield Problem((name, "mass"), "is required, unless the joint is fixed or is a rigid actuator's tip")

    def why_fixed(self, name: str, keys: list[str], new: Any, rig: Surroundings) -> str | None:
        if keys[0] in ("pos", "vel", "fixed"):
            for _, holder, link in rig.links():
                if link.is_rigid and name in link.between:
                    return f"cannot change while the rig runs, because '{holder}' is attached to this joint"
        return None
