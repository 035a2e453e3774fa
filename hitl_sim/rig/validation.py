"""The rules that span several elements."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

import numpy as np

from ..values import limits
from ..values.errors import InputError, Location, Problem, quoted, suggestion
from ..values.units import conversion
from .names import name_problem, topic_name
from .rig import SECTIONS
from .sensors import DisplacementSensor, LoadCell, PressureSensor

if TYPE_CHECKING:
    from .rig import Rig

_SUSPICIOUS_NOISE = 0.05
_LOAD_BEARING = ("joints", "springs", "ropes", "rods", "contacts", "actuators", "cylinders")


def find_problems(rig: Rig) -> list[Problem]:
    if len(rig.element_names()) > limits.ELEMENTS:
        return [Problem((), f"a rig may have at most {limits.ELEMENTS:,} elements")]
    if sum(rope.segments for rope in rig.ropes.values()) > limits.SEGMENTS:
        return [Problem(("ropes",), f"a rig may have at most {limits.SEGMENTS:,} segments in all")]
    if len(rig.rods) > limits.RODS:
        return [Problem(("rods",), f"a rig may have at most {limits.RODS:,} rods")]
    rules = (_names, _links, _joints, _rods, _contacts, _cylinders, _axes, _channels, _sensors, _controllers)
    return [problem for rule in rules for problem in rule(rig)]


def find_warnings(rig: Rig) -> list[str]:
    """What is allowed, but is probably not meant."""
    warnings = []
    for name, sensor in rig.named("sensors"):
        shares = {
            key: value for key, value in sensor.noise.given().items() if key not in ("mains", "temperature_offset")
        }
        if sensor.noise.mains:
            shares["mains.amplitude"] = sensor.noise.mains.amplitude
        warnings += [
            f"{name}.noise.{key} is {100 * share:g} % of full scale; if you mean {share:g} %, write the % sign"
            for key, share in shares.items()
            if abs(share) > _SUSPICIOUS_NOISE
        ]
    return warnings


def missing(location: Location, name: str, known: Collection[str], kind: str) -> Iterator[Problem]:
    if name not in known:
        yield Problem(location, f"there is no {kind} {quoted(name)}{suggestion(name, known)}")


def wrong_dimension(location: Location, value: object, *units: str) -> Iterator[Problem]:
    """For a value that was written with a unit before its dimension could be known."""
    given = getattr(value, "unit", "")
    errors = []
    for unit in units if given else ():
        try:
            conversion(given, unit)
            return
        except InputError as error:
            errors.append(error)
    if errors:
        yield Problem(location, str(errors[0]))


def _names(rig: Rig) -> Iterator[Problem]:
    if not rig.joints:
        yield Problem(("joints",), "a rig needs at least one joint")
    seen: dict[str, tuple[str, str]] = {}
    for section in SECTIONS:
        for name in getattr(rig, section):
            other, where = seen.setdefault(topic_name(name), (name, section))
            if cause := name_problem(name):
                yield Problem((section, name), cause)
            elif other == name and where != section:
                yield Problem(
                    (section, name), f"the name is already used in {where}; names are unique in the whole rig"
                )
            elif other != name:
                yield Problem(
                    (section, name), f"this and '{other}' would both be '{topic_name(name)}' in ROS topics; rename one"
                )


def _is_placed(rig: Rig, path: tuple[str, ...]) -> bool:
    return all(joint in rig.joints for joint in path)


def _links(rig: Rig) -> Iterator[Problem]:
    for section, name, link in rig.links():
        for joint in link.path:
            yield from missing(
                (section, name, "between" if joint in link.between else "via"), joint, rig.joints, "joint"
            )
        if any(map(str.__eq__, link.path, link.path[1:])):
            yield Problem((section, name, "between"), "joins a joint to itself")
        elif _is_placed(rig, link.path) and rig.placed_length(link) < 1e-9:
            if section in ("actuators", "cylinders", "rods"):
                yield Problem((section, name, "between"), "both joints are at one point, so it has no direction")
            elif section == "ropes" and rig.ropes[name].unstretched_length is None:
                yield Problem(
                    (section, name, "between"), "both joints are at one point, so it needs an unstretched_length"
                )


def _joints(rig: Rig) -> Iterator[Problem]:
    tips = {actuator.between[1] for actuator in rig.actuators.values()}
    for name, joint in rig.joints.items():
        if joint.mass is None and not joint.fixed and name not in tips:
            yield Problem(
                ("joints", name, "mass"), "is required, unless the joint is fixed or is a rigid actuator's tip"
            )


def _is_free(rig: Rig, joint: str) -> bool:
    return not rig.joints[joint].fixed and all(actuator.between[1] != joint for actuator in rig.actuators.values())


def _rods(rig: Rig) -> Iterator[Problem]:
    for name, rod in rig.rods.items():
        if _is_placed(rig, rod.between) and not any(_is_free(rig, joint) for joint in rod.between):
            yield Problem(
                ("rods", name, "between"), "one end must be free to move: not fixed, and not a rigid actuator's tip"
            )


def _contacts(rig: Rig) -> Iterator[Problem]:
    for name, contact in rig.contacts.items():
        for joint in contact.between:
            if joint in rig.joints and rig.joints[joint].radius is None:
                yield Problem(("contacts", name, "between"), f"the joint '{joint}' needs a radius")
        if contact.exponent == 1:
            yield from wrong_dimension(("contacts", name, "stiffness"), contact.stiffness, "N/m")
        elif getattr(contact.stiffness, "unit", ""):
            yield Problem(("contacts", name, "stiffness"), "with an exponent, write it as a bare number, in SI")


def _cylinders(rig: Rig) -> Iterator[Problem]:
    guides: dict[str, tuple[str, np.ndarray]] = {}
    for name, cylinder in rig.cylinders.items():
        if not _is_placed(rig, cylinder.between) or not (length := rig.placed_length(cylinder)):
            continue
        low, high = cylinder.retracted_length, cylinder.retracted_length + cylinder.stroke
        if not low - 1e-6 <= length <= high + 1e-6:
            cause = f"as placed it is {length:g} m long, outside its travel from {low:g} m to {high:g} m"
            yield Problem(("cylinders", name, "retracted_length"), cause)
        if cylinder.guided:
            base, tip = cylinder.between
            direction = np.subtract(rig.joints[tip].pos, rig.joints[base].pos) / length
            other, line = guides.setdefault(tip, (name, direction))
            if np.linalg.norm(np.cross(line, direction)) > 1e-6:
                yield Problem(("cylinders", name, "guided"), f"'{other}' already guides '{tip}', along another line")


def _axes(rig: Rig) -> Iterator[Problem]:
    moved_by: dict[str, str] = {}
    for name, actuator in rig.actuators.items():
        if not _is_placed(rig, actuator.between):
            continue
        base, tip = actuator.between
        place = ("actuators", name, "between")
        if not rig.joints[base].fixed:
            yield Problem(place, f"the base '{base}' must be fixed; the order is [base, tip]")
        elif rig.joints[tip].fixed:
            yield Problem(place, f"the tip '{tip}' must not be fixed")
        if moved_by.setdefault(tip, name) != name:
            yield Problem(place, f"'{tip}' is already the tip of '{moved_by[tip]}'")
        length = rig.placed_length(actuator)
        # Placed by rounded coordinates, a length may be a hair outside.
        if length < actuator.min_length - 1e-6:
            yield Problem(("actuators", name, "min_length"), f"is above the length as placed, {length:g} m")
        if actuator.max_length is not None and length > actuator.max_length + 1e-6:
            yield Problem(("actuators", name, "max_length"), f"is below the length as placed, {length:g} m")
    for name, axis in rig.axes.items():
        section, unit = str(rig.section_of(name)), axis.command_unit
        yield from wrong_dimension((section, name, "command"), axis.command, unit)
        if axis.drive:
            place_of_scale = (section, name, "drive", "units_per_volt")
            yield from wrong_dimension(place_of_scale, axis.drive.units_per_volt, f"{unit or 1}/V", unit)


def _channels(rig: Rig) -> Iterator[Problem]:
    users: dict[tuple[str, int], str] = {}
    uses: list[tuple[Location, int | None]] = [
        (("sensors", name, "output_channel"), sensor.output_channel) for name, sensor in rig.sensors.items()
    ]
    for name, axis in rig.axes.items():
        for key in ("analog_input_channel", "digital_input_channel") if axis.drive else ():
            uses.append(((str(rig.section_of(name)), name, "drive", key), getattr(axis.drive, key)))
    for location, channel in uses:
        if (
            channel is not None
            and (user := users.setdefault((str(location[-1]), channel), str(location[1]))) != location[1]
        ):
            yield Problem(location, f"channel {channel} is already used by '{user}'")


def _sensors(rig: Rig) -> Iterator[Problem]:
    load_bearing = {name for section in _LOAD_BEARING for name in getattr(rig, section)}
    for name, sensor in rig.sensors.items():
        yield from wrong_dimension(("sensors", name, "noise", "thermal_error"), sensor.noise.thermal_error, "1/K", "")
        if isinstance(sensor, DisplacementSensor):
            for joint in sensor.between:
                yield from missing(("sensors", name, "between"), joint, rig.joints, "joint")
        elif isinstance(sensor, PressureSensor):
            yield from missing(("sensors", name, "element"), sensor.element, rig.cylinders, "cylinder")
        elif isinstance(sensor, LoadCell):
            yield from missing(("sensors", name, "element"), sensor.element, load_bearing, "load-bearing element")
            if sensor.end and sensor.element in load_bearing and sensor.element not in rig.ropes:
                yield Problem(("sensors", name, "end"), "is only for a load cell on a rope")


def _controllers(rig: Rig) -> Iterator[Problem]:
    axes = rig.axes
    controlled_by: dict[str, str] = {}
    for name, controller in rig.controllers.items():
        place = ("controllers", name)
        yield from missing((*place, "axis"), controller.axis, axes, "actuator or cylinder")
        if controller.axis in axes and axes[controller.axis].drive is None:
            yield Problem((*place, "axis"), f"'{controller.axis}' needs a drive, to take the controller's volts")
        if controlled_by.setdefault(controller.axis, name) != name:
            yield Problem(
                (*place, "axis"), f"'{controller.axis}' already has the controller '{controlled_by[controller.axis]}'"
            )
        if controller.feedback is None:
            continue
        yield from missing((*place, "feedback"), controller.feedback, rig.sensors, "sensor")
        if sensor := rig.sensors.get(controller.feedback):
            if sensor.output_channel is None:
                yield Problem(
                    (*place, "feedback"), f"'{controller.feedback}' needs an output_channel, to reach the controller"
                )
            yield from wrong_dimension((*place, "target"), controller.target, sensor.unit)
            per_unit = {
                "kp": "V",
                "ki": "V/s",
                "kd": "V*s",
                "velocity_feedforward": "V*s",
                "acceleration_feedforward": "V*s^2",
            }
            for key, unit in per_unit.items():
                yield from wrong_dimension((*place, key), getattr(controller, key), f"{unit}/{sensor.unit}")
