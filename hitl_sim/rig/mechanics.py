"""Point masses, and the passive elements that join them."""

from __future__ import annotations

import itertools
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from ..values import limits
from ..values.errors import InputError, refuse
from ..values.fields import XYZ, Damping, Distance, Length, Number, OfLength, OfTime, Pair, Ratio, Size, Text, Whole
from ..values.functions import Varying, read_points
from .display import Drawn

Integrator = Literal["simple", "verlet", "adams-bashforth", "predictor-corrector"]
_Speed = Annotated[float, Number("m/s")]
_Force = Annotated[Varying, OfTime("N")]


class Joint(Drawn):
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
    radius: Distance | None = None


class Link(Drawn):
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
    """Pulls, and never pushes. With mass it is a chain of segments; without, it may run over sheaves."""

    unstretched_length: Size | None = None
    axial_stiffness: Annotated[float, Number("N", positive=True)]
    mass_per_length: Annotated[float, Number("kg/m", least=0)] = 0.0
    segments: Annotated[Whole, Field(ge=1, le=limits.SEGMENTS)] = 1
    damping_ratio: Ratio = 0.1
    damping: Damping = 0.0
    breaking_force: Annotated[float, Number("N", positive=True)] | None = None
    broken: bool = False
    via: tuple[Text, ...] = ()
    sheave_efficiency: Annotated[float, Number("", least=0.1, most=1)] = 1.0

    @property
    def path(self) -> tuple[str, ...]:
        return self.between[0], *self.via, self.between[1]

    @model_validator(mode="after")
    def _keys_suit_its_kind(self) -> Rope:
        if self.mass_per_length and self.via:
            raise refuse("via", "is only for a massless rope; join a rope with mass to its end")
        if self.mass_per_length and self.damping:
            raise refuse("damping", "is only for a massless rope; one with mass takes damping_ratio")
        if not self.mass_per_length and self.damping_ratio and "damping_ratio" in self.model_fields_set:
            raise refuse("damping_ratio", "is only for a rope with mass; a massless one takes damping, in N*s/m")
        return self


class Rod(Link):
    """Rigid and massless, and as long as it is placed."""


class Contact(Link):
    """Pushes two joints apart where their radii overlap: stiffness times depth to the exponent."""

    stiffness: Annotated[float, Number(None, positive=True)]
    exponent: Annotated[float, Number("", least=1, most=4)] = 1.0
    damping_ratio: Ratio = 0.0


class Ground(Drawn):
    """A level plane."""

    height: Length = 0.0
    stiffness: Annotated[float, Number("N/m", positive=True)]
    damping_ratio: Ratio = 0.3
    friction: Ratio = 0.0
