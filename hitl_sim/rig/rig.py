"""The whole rig."""

from __future__ import annotations

import hashlib
import json
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, field_validator, model_validator

from ..values.errors import InputError, RigError
from ..values.fields import Spec, Text, Whole, listing
from .actuators import Axis, RigidActuator
from .display import Plot
from .hydraulics import Cylinder
from .mechanics import Contact, Ground, Joint, Link, Rod, Rope, Spring
from .scenario import Check, Event
from .sensors import AnySensor, Controller
from .settings import DaqSettings, SimulationSettings

FORMAT = 1
LINK_SECTIONS = ("springs", "ropes", "rods", "contacts", "actuators", "cylinders")
SECTIONS = ("joints", *LINK_SECTIONS, "sensors", "controllers")
SETTINGS = ("simulation", "daq", "ground")


class Rig(Spec):
    """Everything that is simulated. The keys are those of the rig file."""

    format: Whole = FORMAT
    simulation: SimulationSettings = Field(default_factory=SimulationSettings)
    daq: DaqSettings = Field(default_factory=DaqSettings)
    joints: dict[Text, Joint]
    springs: dict[Text, Spring] = {}
    ropes: dict[Text, Rope] = {}
    rods: dict[Text, Rod] = {}
    ground: Ground | None = None
    contacts: dict[Text, Contact] = {}
    actuators: dict[Text, RigidActuator] = {}
    cylinders: dict[Text, Cylinder] = {}
    sensors: dict[Text, AnySensor] = {}
    controllers: dict[Text, Controller] = {}
    events: list[Event] = []
    checks: list[Check] = []
    sliders: dict[Text, Annotated[tuple[Any, Any], listing(2, "[lowest, highest]")]] = {}
    plots: list[Plot] = []

    @model_validator(mode="before")
    @classmethod
    def _skip_empty_sections(cls, keys: Any) -> Any:
        if not isinstance(keys, dict):
            return keys
        return {key: value for key, value in keys.items() if value is not None or key not in cls.model_fields}

    @field_validator("format")
    @classmethod
    def _is_known_format(cls, version: int) -> int:
        if version != FORMAT:
            raise InputError(
                f"this release reads format {FORMAT}, not {version}; a later format needs a later hitl_sim"
            )
        return version

    @model_validator(mode="after")
    def _fits_together(self) -> Rig:
        from .references import find_reference_problems
        from .validation import find_problems

        if problems := find_problems(self) or find_reference_problems(self):
            raise RigError(problems)
        return self

    def named(self, section: str) -> list[tuple[str, Any]]:
        """A section's elements, sorted by name so that their order in the file changes no result."""
        return sorted(getattr(self, section).items())

    def section_of(self, name: str) -> str | None:
        return next((section for section in SECTIONS if name in getattr(self, section)), None)

    def element_names(self) -> list[str]:
        return [name for section in SECTIONS for name in getattr(self, section)]

    def links(self) -> Iterator[tuple[str, str, Link]]:
        for section in LINK_SECTIONS:
            for name, link in self.named(section):
                yield section, name, link

    @property
    def axes(self) -> dict[str, Axis]:
        return dict(sorted({**self.actuators, **self.cylinders}.items()))

    def placed_length(self, link: Link) -> float:
        points = [self.joints[name].pos for name in link.path]
        return sum(map(math.dist, points, points[1:]))

    def with_changes(self, changes: Mapping[str, Any]) -> Rig:
        """A copy with new values at these parameter paths, such as {"coil.stiffness": "2 kN/m"}."""
        from .references import change_before_run

        return change_before_run(self, changes, Path())

    def as_data(self) -> dict[str, Any]:
        """Plain lists, dicts and SI numbers, as in a rig file. Tables from files are included."""
        data = self.model_dump(mode="json", by_alias=True, exclude_unset=True)
        for name, sensor in self.sensors.items():
            data["sensors"][name] = {"type": sensor.type, **data["sensors"][name]}
        return data

    def fingerprint(self) -> str:
        """The same for two rigs that behave the same. The duration does not count."""
        data = self.model_dump(mode="json", exclude={"simulation": {"duration"}})
        return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:16]
