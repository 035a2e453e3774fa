"""The signals that a rig has: their names, their units, and which node computes them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple

from ..values.errors import InputError, quoted, suggestion
from .sensors import LoadCell

if TYPE_CHECKING:
    from .rig import Rig

Source = Literal["physics", "sensors", "daq"]

BETWEEN_SAMPLES = "between_samples"  # the frame of a trace that is repeated while time stands between two samples
SWITCHES = {"enabled", "digital_input", "broken"}
_HELD = SWITCHES | {"input_voltage", "reading", "noisy_voltage", "output_voltage"}
_FORCE_VECTOR = {"fx fy fz": "N"}
QUANTITIES = {
    "joints": {"x y z distance": "m", "vx vy vz speed": "m/s", "ax ay az acceleration": "m/s^2", "fx fy fz force": "N"},
    "springs": {"length": "m", "force": "N", **_FORCE_VECTOR},
    "ropes": {"length": "m", "force force_a force_b": "N", "broken": ""},
    "rods": {"length": "m", "force": "N"},
    "contacts": {"force": "N", "depth": "m"},
    "actuators": {"length": "m", "speed": "m/s", "force": "N"},
    "cylinders": {
        "length position": "m",
        "speed": "m/s",
        "force": "N",
        "pressure_a pressure_b": "Pa",
        "flow_a flow_b": "m^3/s",
        "spool": "",
    },
}


class Signal(NamedTuple):
    element: str
    quantity: str
    unit: str
    source: Source

    @property
    def name(self) -> str:
        return f"{self.element}.{self.quantity}"

    @property
    def is_held(self) -> bool:
        """It changes in jumps, so it is never interpolated."""
        return self.source == "daq" or self.quantity in _HELD


def _expand(element: str, quantities: dict[str, str], source: Source) -> Iterator[Signal]:
    for names, unit in quantities.items():
        for quantity in names.split():
            yield Signal(element, quantity, unit, source)


def _all_signals(rig: Rig) -> Iterator[Signal]:
    axes = rig.axes
    for section, quantities in QUANTITIES.items():
        for name, _ in rig.named(section):
            yield from _expand(name, quantities, "physics")
            if section == "joints" and rig.ground:
                yield Signal(name, "contact_force", "N", "physics")
            if name in axes:
                yield from _expand(name, {"command": axes[name].command_unit, "enabled": ""}, "physics")
                if axes[name].drive:
                    yield from _expand(name, {"input_voltage": "V", "digital_input": ""}, "physics")
    yield Signal("rig", "energy", "J", "physics")
    for name, sensor in rig.named("sensors"):
        yield from _expand(
            name, {"value reading": sensor.unit, "true_voltage noisy_voltage output_voltage": "V"}, "sensors"
        )
        if isinstance(sensor, LoadCell) and sensor.element in rig.joints:
            yield from _expand(name, _FORCE_VECTOR, "sensors")
    for name, controller in rig.named("controllers"):
        feedback = rig.sensors.get(controller.feedback or "")
        yield from _expand(name, {"target error": feedback.unit if feedback else "", "output": "V"}, "daq")


def signals_of(rig: Rig) -> dict[str, Signal]:
    return {signal.name: signal for signal in _all_signals(rig)}


def find_signal(signals: dict[str, Signal], name: str) -> Signal:
    if name in signals:
        return signals[name]
    siblings = [known for known, signal in signals.items() if signal.element == name.partition(".")[0]]
    raise InputError(f"there is no signal {quoted(name)}{suggestion(name, siblings or signals)}")
