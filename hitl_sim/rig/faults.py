"""The faults that can be put into a rig while it runs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from .sections import Sections

_SWITCHES = ("broken", "burst", "stuck")
_LOSSES = {"pumps": ("flow", "stopped"), "accumulators": ("precharge", "no gas")}
_LOSSES |= dict.fromkeys(("shafts", "winches"), ("brake", "brake slips"))


class Fault(NamedTuple):
    element: str
    label: str
    key: str
    value: bool | float | str
    cure: bool | str | None = None  # None: the rig file's own value

    @property
    def path(self) -> str:
        return f"{self.element}.{self.key}"


def faults_of(rig: Sections) -> Iterator[Fault]:
    for section, name, element in rig.elements():
        keys = type(element).model_fields
        if section == "sensors":
            yield from (Fault(name, kind, "fault", kind, "none") for kind in ("open", "short", "frozen"))
        if name in rig.axes:
            yield Fault(name, "disabled", "enabled", False, True)
        if getattr(element, "valve", None):
            yield Fault(name, "stuck", "valve.stuck", True, False)
        yield from (Fault(name, key, key, True, False) for key in _SWITCHES if key in keys)
        if section in _LOSSES and getattr(element, _LOSSES[section][0]):
            key, label = _LOSSES[section]
            yield Fault(name, label, key, 0.0)
