"""Point masses, and the passive elements that join them."""

from __future__ import annotations

import itertools
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, model_validator

from .errors import InputError, refuse
from .fields import XYZ, Damping, Distance, Length, Number, OfLength, OfTime, Pair, Size, Spec
from .functions import Varying, read_points

Integrator = Literal["simple", "verlet", "adams-bashforth", "predictor-corrector"]
_Speed = Annotated[float, Number("m/s")]
_Force = Annotated[Varying, OfTime("N")]


class Joint(Spec):
    """A point mass, or a fixed point."""

    pos: Annotated[tuple[Length, Length, Length], XYZ]
    vel: Annotated[tuple[_Speed, _Speed, _Speed], XYZ] = (0.0, 0.0, 0.0)
    mass: Annotated[Varying, OfTime("kg", positive=True)] | None = None
    fixed: bool = False
    gravity: bool = True
    force: Annotated[tuple[_Force, _Force, _Force], XYZ] = (0.0, 0.0, 0.0)
    damping: Damping = 0.0
    momentum_damping: Annotated[float, Number("1/s", least=0)] = 0.0
    integrator: Integrator | None = None


class Link(Spec):
    """Anything that joins two joints."""

    between: Pair

    @property
    def path(self) -> tuple[str, ...]:
        """The joints that it touches, in order."""
        return self.between


def _force_table(rows: Any) -> list[tuple[float, float]]:
    points = read_points(rows, "m", "N")
    if len(points) < 2 or any(second[0] - first[0] < 1e-12 for first, second in itertools.pairwise(points)):
        raise InputError("needs two or more [extension, force] points, with rising extensions")
    return points


class Spring(Link):
    """Force along its line: stiffness times extension, or a table, plus damping."""

    unstretched_length: Distance | None = None
    stiffness: Annotated[Varying, OfLength("N/m", least=0)] | None = None
    force_table: (
        Annotated[tuple[tuple[Length, Annotated[float, Number("N")]], ...], BeforeValidator(_force_table)] | None
    ) = None
    damping: Damping = 0.0
    tension_only: bool = False

    @model_validator(mode="after")
    def _has_one_law(self) -> Spring:
        if (self.stiffness is None) == (self.force_table is None):
            raise refuse("stiffness", "give either stiffness or force_table")
        return self


class Rope(Link):
    """Pulls, and never pushes."""

    unstretched_length: Size | None = None
    axial_stiffness: Annotated[float, Number("N", positive=True)]
    damping: Damping = 0.0
