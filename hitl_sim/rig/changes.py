"""What can change while a rig runs, and every form that its sliders and events can give it."""

from __future__ import annotations

import contextlib
import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from .errors import InputError, Problem, RigError
from .fields import Spec
from .functions import Function, PythonFunction, value_at
from .paths import apply_changes, value_of
from .rig import Rig

_STRUCTURAL = {
    *("between", "via", "segments", "element", "end", "port", "type", "control", "guided", "integrator", "force_table"),
    *("axis", "feedback", "analog_input_channel", "digital_input_channel", "output_channel", "view"),
}
_MOST_COMBINED = 5  # sliders of one element, whose ends are all tried together


class Slider(NamedTuple):
    low: float
    high: float
    start: float


def element_of(path: str) -> str:
    return path.partition(".")[0]


def as_data(value: Any) -> Any:
    if isinstance(value, tuple):
        return list(map(as_data, value))
    return value.as_data() if isinstance(value, Function) else float(value) if isinstance(value, float) else value


def _why_fixed(before: Rig, after: Rig, path: str) -> str | None:
    name, *keys = path.split(".")
    old, new = value_of(before, path), value_of(after, path)
    if name in ("simulation", "daq") or _STRUCTURAL.intersection(keys):
        return (
            "cannot change while the rig runs: only numbers and switches can, and not topology, segments, "
            "channels or settings"
        )
    if isinstance(old, Spec) or isinstance(new, Spec):
        return "is a group of keys; change them one by one"
    if any(isinstance(part, PythonFunction) for part in (new if isinstance(new, tuple) else [new])):
        return "cannot become a Python function while the rig runs; use an expression or a table"
    if keys == ["mass_per_length"] and bool(old) != bool(new):
        return "cannot change to or from zero while the rig runs"
    if keys == ["stiffness"] and isinstance(new, Function) and not isinstance(old, Function):
        return "cannot change from a number to an expression while the rig runs"
    if name in before.joints and keys[0] in ("pos", "vel", "fixed"):
        rigid = [*before.rods.items(), *before.axes.items()]
        if holder := next((other for other, link in rigid if name in link.between), None):
            return f"cannot change while the rig runs, because '{holder}' is attached to this joint"
    return None


def change_live(
    rig: Rig, changes: Mapping[str, Any], folder: Path = Path(), *, cross_check: bool = True
) -> tuple[Rig, dict[str, Any]]:
    """The changed rig, and the changes as plain SI data."""
    changed = apply_changes(rig, changes, folder, cross_check=cross_check)
    if problems := [Problem((path,), cause) for path in changes if (cause := _why_fixed(rig, changed, path))]:
        raise RigError(problems)
    return changed, {path: as_data(value_of(changed, path)) for path in changes}


def read_slider(rig: Rig, path: str) -> Slider:
    """Its range in SI, widened if need be to take in the value that the rig starts with."""
    ends = [change_live(rig, {path: end}, cross_check=False)[1][path] for end in rig.sliders[path]]
    if not all(isinstance(end, float) for end in ends):
        raise InputError("a slider needs a key that takes a number, and two numbers")
    if ends[0] >= ends[1]:
        raise InputError(f"the range must rise, but goes from {ends[0]:g} to {ends[1]:g}")
    value = value_of(rig, path)
    if isinstance(value, float):
        return Slider(min(ends[0], value), max(ends[1], value), float(value))
    name = element_of(path)
    if value is None and path.endswith(".unstretched_length"):
        value = rig.placed_length({**rig.springs, **rig.ropes}[name])
    start = ends[1] if value is None or (name in rig.springs and isinstance(value, Function)) else value_at(value)
    return Slider(ends[0], ends[1], min(max(start, ends[0]), ends[1]))


def sliders_of(rig: Rig) -> dict[str, Slider]:
    """All but those that an override has made pointless, such as a target's once the loop is open."""
    sliders = {}
    for path in rig.sliders:
        with contextlib.suppress(InputError):
            sliders[path] = read_slider(rig, path)
    return sliders


def extremes(rig: Rig) -> Iterator[tuple[dict[str, Any], float]]:
    """Sets of changes that together span what the rig can become, each with the time from which it can hold."""
    by_element: dict[str, dict[str, Slider]] = defaultdict(dict)
    for path, slider in sliders_of(rig).items():
        if rig.section_of(element_of(path)) not in ("sensors", "controllers"):
            by_element[element_of(path)][path] = slider
    corners = [
        list(
            itertools.islice(
                itertools.product(*([(path, slider.low), (path, slider.high)] for path, slider in group.items())),
                2**_MOST_COMBINED,
            )
        )
        for group in by_element.values()
    ]
    # The step is chosen for each element at its worst, so different elements need not be tried against each other.
    slid = [dict(itertools.chain.from_iterable(row)) for row in itertools.zip_longest(*corners, fillvalue=())]
    yield from ((changes, 0.0) for changes in slid)
    so_far: dict[str, Any] = {}
    for event in sorted(rig.events, key=lambda event: event.at or 0.0):
        if any(
            rig.section_of(element_of(path)) not in ("sensors", "controllers") and not path.endswith(".enabled")
            for path in event.set
        ):
            so_far = {**so_far, **event.set}
            # A conditional event may come before or after any other, and a slider may move at any time.
            for changes in (
                *([event.set] if so_far != event.set else []),
                so_far,
                *({**so_far, **corner} for corner in slid),
            ):
                yield changes, event.at or 0.0
