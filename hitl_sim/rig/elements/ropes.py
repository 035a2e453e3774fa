"""Ropes, with mass or without."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from pydantic import Field, model_validator

from ...values import limits
from ...values.errors import Problem, refuse
from ...values.fields import Damping, Number, Ratio, Size, Text, Whole
from .base import NO_LENGTH, Link, Quantities, Surroundings


class Rope(Link):
    """Pulls, and never pushes. With mass it is a chain of segments; without, it may run over sheaves."""

    fixed_keys = {"via", "segments"}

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

    def quantities(self, rig: Surroundings) -> Quantities:
        return {"length": "m", "force force_a force_b": "N", "broken": ""}

    @classmethod
    def problems(cls, elements: Mapping[str, Rope], rig: Surroundings) -> Iterator[Problem]:
        if sum(rope.segments for rope in elements.values()) > limits.SEGMENTS:
            yield Problem((), f"a rig may have at most {limits.SEGMENTS:,} segments in all")
        for name, rope in elements.items():
            has_no_length = rope.is_placed(rig) and rig.placed_length(rope) < NO_LENGTH
            if has_no_length and rope.unstretched_length is None and len(set(rope.path)) > 1:
                yield Problem((name, "between"), "both joints are at one point, so it needs an unstretched_length")

    def why_fixed(self, name: str, keys: list[str], new: Any, rig: Surroundings) -> str | None:
        if keys == ["mass_per_length"] and bool(self.mass_per_length) != bool(new):
            return "cannot change to or from zero while the rig runs"
        return None
