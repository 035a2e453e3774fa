"""Converts a controller's settings between the machine and a rig that runs N times slower.

A setting whose unit has seconds to the power p is N^p times larger on the rig.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ..rig.controllers import Controller, feedback_unit
from ..rig.rig import Rig
from ..values.display_units import chosen_system, plain_unit
from ..values.functions import Varying
from ..values.profiles import Chirp, Moves

DEFAULT_LOOP_TIME = 1e-3  # of a machine whose controller gives none
LENGTH_UNITS = {"mm": 1e-3, "in": 0.0254}
_PERCENT_PER_VOLT = 10.0  # an RMC's 100 % is 10 V
_SUPERSCRIPTS = {1: "", 2: "^2", 3: "^3"}


class Setting(NamedTuple):
    """One value to type into the controller."""

    key: str  # in the rig file, within the controller
    name: str  # as RMCTools has it
    unit: str
    machine: float  # in `unit`
    power: int  # of N, from the machine to the rig

    def on_rig(self, slow_motion: float) -> float:
        return float(self.machine * slow_motion**self.power)

    def rule(self, slow_motion: float, *, back: bool = False) -> str:
        """Says what to do to the machine's value to get the rig's, or with `back` the reverse."""
        if not self.power or slow_motion == 1:
            return "same"
        return f"{'x' if (self.power > 0) != back else '/'} {slow_motion ** abs(self.power):.10g}"


class _Unit(NamedTuple):
    """The unit in which the controller counts what it measures."""

    name: str
    size: float  # in SI

    def per_second(self, order: int) -> _Unit:
        return self._replace(name=f"{self.name}/s{_SUPERSCRIPTS[order]}") if order else self

    def gain(self, key: str, name: str, volts: float, order: int) -> Setting:
        """Returns a gain on the derivative of this order. The integral has the order -1."""
        measured = f"{self.name}*s" if order < 0 else self.per_second(order).name
        unit = f"%/{measured}" if measured.isalpha() else f"%/({measured})"
        return Setting(key, name, unit, volts * _PERCENT_PER_VOLT * self.size, order)

    def amount(self, key: str, name: str, value: float, order: int = 0) -> Setting:
        """Returns a value of the measured quantity, or of its derivative of this order."""
        return Setting(key, name, self.per_second(order).name, value / self.size, -order)


# Each gain's key, its name, and the order of the derivative that it multiplies.
_POSITION_GAINS = (
    ("kp", "Proportional Gain", 0),
    ("ki", "Integral Gain", -1),
    ("kd", "Differential Gain", 1),
    ("kdd", "Double Differential Gain", 2),
    ("velocity_feedforward", "Velocity Feed Forward", 1),
    ("velocity_feedforward_reverse", "Velocity Feed Forward, negative", 1),
    ("acceleration_feedforward", "Acceleration Feed Forward", 2),
    ("jerk_feedforward", "Jerk Feed Forward", 3),
)
_FORCE_GAINS = (
    ("kp", "Force Proportional Gain", 0),
    ("ki", "Force Integral Gain", -1),
    ("kd", "Force Differential Gain", 1),
    ("feedforward", "Force Feed Forward", 0),
    ("rate_feedforward", "Force Rate Feed Forward", 1),
)
_FILTERS = (
    ("velocity_filter", "Velocity Filter"),
    ("acceleration_filter", "Acceleration Filter"),
    ("output_filter", "Output Filter"),
)


def loop_time_of(controller: Controller) -> float:
    """Returns the loop time of the machine's controller."""
    return controller.loop_time or DEFAULT_LOOP_TIME


def _typed_unit(si_unit: str, length_unit: str) -> _Unit:
    if si_unit == "m" or si_unit.startswith("m/"):
        return _Unit(length_unit + si_unit[1:], LENGTH_UNITS[length_unit])
    if chosen_system.get() == "imperial" and si_unit in ("N", "Pa"):
        return _Unit(*plain_unit(si_unit))
    return {"N": _Unit("kN", 1e3), "Pa": _Unit("bar", 1e5)}.get(si_unit, _Unit(si_unit or "unit", 1.0))


def settings_of(rig: Rig, name: str, length_unit: str = "mm") -> list[Setting]:
    """Returns a controller's settings in the units of RMCTools. Gains of zero are included, for the way back."""
    return list(_settings(rig, rig.controllers[name], length_unit))


def _settings(rig: Rig, controller: Controller, length_unit: str) -> Iterator[Setting]:
    if controller.feedback:
        unit = _typed_unit(feedback_unit(controller.feedback, rig), length_unit)
        for key, name, order in _POSITION_GAINS:
            if getattr(controller, key) is not None:
                yield unit.gain(key, name, getattr(controller, key), order)
        for key, name in (("deadband_tolerance", "Deadband Tolerance"), ("following_error", "Following Error")):
            if getattr(controller, key):
                yield unit.amount(key, name, getattr(controller, key))
        yield from _profile("target", "", controller.target, unit)
    if controller.damping:
        unit = _typed_unit(feedback_unit(controller.damping.feedback, rig), length_unit)
        yield unit.gain("damping.gain", "Active Damping Proportional Gain", controller.damping.gain, 0)
    if controller.force:
        unit = _typed_unit(feedback_unit(controller.force.feedback, rig), length_unit)
        for key, name, order in _FORCE_GAINS:
            yield unit.gain(f"force.{key}", name, getattr(controller.force, key), order)
        yield Setting("transfer_time", "Transfer time", "s", controller.transfer_time, 1)
        yield from _profile("force.target", "Force ", controller.force.target, unit)
    for key, name in _FILTERS:
        if getattr(controller, key):
            yield Setting(key, name, "Hz", getattr(controller, key), -1)
    for key, name in (("deadband", "Output Deadband"), ("bias", "Output Bias"), ("output_limit", "Output Limit")):
        if getattr(controller, key):
            yield Setting(key, name, "V", getattr(controller, key), 0)
    yield from _profile("output", "Output ", controller.output, _Unit("V", 1.0))


def _profile(key: str, prefix: str, function: Varying | None, unit: _Unit) -> Iterator[Setting]:
    """Yields what is typed to command a function of time, if that is moves or a chirp."""
    if isinstance(function, Moves):
        for index, move in enumerate(function.moves):
            path, name = f"{key}.moves.{index}", f"{prefix}Move {index + 1}"
            yield Setting(f"{path}.at", f"{name}, start", "s", move.at, 1)
            yield unit.amount(f"{path}.speed", f"{name}, speed", move.speed, 1)
            yield unit.amount(f"{path}.acceleration", f"{name}, acceleration", move.acceleration, 2)
    elif isinstance(function, Chirp):
        path, name = f"{key}.chirp", f"{prefix}Chirp"
        yield Setting(f"{path}.from", f"{name}, first frequency", "Hz", function.start_frequency, -1)
        yield Setting(f"{path}.to", f"{name}, last frequency", "Hz", function.end_frequency, -1)
        yield Setting(f"{path}.time", f"{name}, time", "s", function.time, 1)


def notes_on(rig: Rig, name: str, slow_motion: float) -> list[str]:
    """Returns what does not carry between the machine and the slowed rig, for the terms that this controller uses."""
    controller, notes = rig.controllers[name], []
    if slow_motion == 1 or not (controller.feedback or controller.force):
        return []
    terms = (("kd", "velocity_filter"), ("kdd", "acceleration_filter"))
    for gain, cut_off in terms:
        if getattr(controller, gain) and not getattr(controller, cut_off):
            notes.append(
                f"{gain} has no {cut_off}. A raw difference sees each stair of the rig's feedback as a jump, and can "
                "saturate or oscillate at any slow motion. Use the filter, on the machine too."
            )
    if controller.force and controller.force.kd:
        notes.append("force.kd acts on a raw difference, which sees each stair of the rig's feedback as a jump.")
    if controller.damping and feedback_unit(controller.damping.feedback, rig) != "N":
        notes.append(
            "The damping gain is for a sensor on the rig, whose volts keep the machine's scale. If the controller "
            f"differentiates the position instead, multiply it by {slow_motion**2:.10g}."
        )
    if controller.kdd:
        notes.append(
            "The margin of the double differential gain does not carry: the slowed rig can show twice the machine's. "
            "Take it from 'hitl-sim tune'."
        )
    loop_time = loop_time_of(controller)
    notes.append(
        f"The loop time does not scale: {1e3 * loop_time:g} ms acts as {1e3 * loop_time / slow_motion:.3g} ms on the "
        "slowed rig, and the lag of the I/O takes its place. Leave it as on the machine."
    )
    return notes
