"""The words and figures by which the parts of a circuit are shown."""

from __future__ import annotations

from typing import Any

from ..values.functions import Function, Varying

# The keys that are shown, each with its text and the size of that text's unit.
_FIGURES = {
    "volume": ("{} L", 1e-3),
    "flow": ("{} L/min", 1e-3 / 60),
    "rated_flow": ("{} L/min", 1e-3 / 60),
    "precharge": ("precharge {} bar", 1e5),
    "cracking_pressure": ("opens at {} bar", 1e5),
    "pilot_ratio": ("pilot ratio {}", 1.0),
    "displacement": ("{} cm³ a turn", 1e-6),
    "length": ("{} m long", 1.0),
    "bore": ("bore {} mm", 1e-3),
    "stroke": ("stroke {} mm", 1e-3),
    "supply_pressure": ("supply {} bar", 1e5),
}


def _amount(value: Varying, unit: float) -> str:
    return "varying" if isinstance(value, Function) else f"{value / unit:.4g}"


def figures_of(element: Any) -> list[str]:
    """Returns the few figures by which an engineer would know a part."""
    values = ((text, getattr(element, key, None), unit) for key, (text, unit) in _FIGURES.items())
    found = [text.format(_amount(value, unit)) for text, value, unit in values if value is not None]
    if getattr(element, "valve", None):
        found.append(f"own valve, {_amount(element.valve.rated_flow, 1e-3 / 60)} L/min")
    if getattr(element, "is_held", False):
        found.append(f"held at {_amount(element.pressure or 0.0, 1e5)} bar")
    if getattr(element, "compensator", None):
        found.append(f"compensated at {_amount(element.compensator.pressure, 1e5)} bar")
    return found + [f"turns {element.shaft}"] if hasattr(element, "shaft") else found


def kind_name(section: str) -> str:
    return "four-way valve" if section == "valves" else section[:-1].replace("_", " ")
