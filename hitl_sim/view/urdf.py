"""A rig's axes, hinges and slides as a URDF, with the ros2_control block that talks to our topics."""

from __future__ import annotations

import math
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from ..rig.elements.axis import Limits, LinearAxis
from ..rig.elements.connections import GROUND, Hinge, Slide
from ..rig.elements.wheels import Winch
from ..rig.rig import Rig
from ..rig.travel import Travel, travels
from ..values.errors import InputError
from .outlines import placed_point

_UNLIMITED = 1e9  # URDF insists on a number


def _words(values: np.ndarray) -> str:
    return " ".join(f"{value:.9g}" for value in values)


def _limits(limits: Limits) -> dict[str, str]:
    values = [math.copysign(_UNLIMITED, limit) if math.isinf(limit) else limit for limit in limits]
    return {key: f"{value:.9g}" for key, value in zip(("lower", "upper", "effort", "velocity"), values, strict=True)}


class _Link(NamedTuple):
    """A link's axes are the world's, as placed. Its name is an element's with a suffix, so no two are the same."""

    name: str
    origin: np.ndarray


def _add_joint(robot: Element, name: str, kind: str, parent: _Link, child: _Link) -> Element:
    SubElement(robot, "link", name=child.name)
    joint = SubElement(robot, "joint", name=name, type=kind)
    SubElement(joint, "parent", link=parent.name)
    SubElement(joint, "child", link=child.name)
    SubElement(joint, "origin", xyz=_words(child.origin - parent.origin))
    return joint


def _add_connection(robot: Element, rig: Rig, name: str, links: dict[str, _Link]) -> None:
    """Adds a hinge or a slide that has a side in `links`. One that closes a loop ends in a link of its own."""
    connection: Hinge | Slide = rig.element(name)
    first, second = connection.between
    parent, body, sign = (first, second, 1) if first in links else (second, first, -1)
    child = _Link(f"{name}_end" if body in links else f"{body}_link", placed_point(rig, connection))
    links.setdefault(body, child)
    least, most, _ = connection.range
    is_endless = math.isinf(least) and math.isinf(most)
    kind = "prismatic" if isinstance(connection, Slide) else "continuous" if is_endless else "revolute"
    joint = _add_joint(robot, name, kind, links[parent], child)
    SubElement(joint, "axis", xyz=_words(sign * np.array(connection.axis) / math.hypot(*connection.axis) + 0.0))
    if kind != "continuous":
        SubElement(joint, "limit", _limits(Limits(least, most, math.inf, math.inf)))


def _add_bodies(robot: Element, rig: Rig) -> dict[str, _Link]:
    """Adds the bodies as a tree from the ground. One that no hinge or slide leads to floats. Returns their links."""
    links = {GROUND: _Link("world", np.zeros(3))}
    waiting = dict([*rig.named("hinges"), *rig.named("slides")])
    while waiting or len(links) <= len(rig.bodies):
        if name := next((name for name, part in waiting.items() if not links.keys().isdisjoint(part.between)), None):
            _add_connection(robot, rig, name, links)
            del waiting[name]
        else:
            body = min(rig.bodies.keys() - links.keys(), key=lambda name: (not rig.bodies[name].motion, name))
            links[body] = _Link(f"{body}_link", np.array(rig.bodies[body].pos))
            _add_joint(robot, body, "floating", links[GROUND], links[body])
    return links


def _add_axis(robot: Element, rig: Rig, name: str, travel: Travel, links: dict[str, _Link]) -> None:
    """Adds an axis as the joint of what it moves. A shaft or a spool has no place, so it is put at the origin."""
    part, body, origin, direction = rig.element(travel.part), "", np.zeros(3), np.array([0.0, 0.0, 1.0])
    if isinstance(part, LinearAxis):
        # Its origin is the base, so that the joint's position is the axis's length.
        origin, tip = (np.array(rig.joints[joint].pos) for joint in part.between)
        body, direction = part.bodies(rig)[0] or "", tip - origin
    elif isinstance(part, Winch):
        body, origin, direction = rig.joints[part.joint].body or "", np.array(rig.joints[part.joint].pos), part.frame[2]
    elif isinstance(part, Hinge):
        body, origin, direction = part.between[0], placed_point(rig, part), np.array(part.axis)
    is_endless = math.isinf(travel.limits.lower) and math.isinf(travel.limits.upper)
    kind = "prismatic" if travel.motion.units[0] != "rad" else "continuous" if is_endless else "revolute"
    child = _Link(f"{name}_drum" if isinstance(part, Winch) else f"{name}_tip", origin)
    joint = _add_joint(robot, name, kind, links[body or GROUND], child)
    SubElement(joint, "axis", xyz=_words(direction / math.hypot(*direction) + 0.0))
    if kind != "continuous":
        SubElement(joint, "limit", _limits(travel.limits))


def urdf(rig: Rig, namespace: str) -> str:
    if not (rig.axes or rig.hinges or rig.slides):
        raise InputError("this rig has no actuator or cylinder to put in a URDF, and no hinge or slide")
    robot = Element("robot", name="hitl_rig")
    SubElement(robot, "link", name="world")
    links = _add_bodies(robot, rig)
    for name, travel in travels(rig).items():
        _add_axis(robot, rig, name, travel, links)
    if rig.axes:
        _add_control(robot, rig, namespace)
    indent(robot)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(robot, encoding="unicode")}\n'


def _add_control(robot: Element, rig: Rig, namespace: str) -> None:
    control = SubElement(robot, "ros2_control", name="hitl_rig", type="system")
    hardware = SubElement(control, "hardware")
    SubElement(hardware, "plugin").text = "joint_state_topic_hardware_interface/JointStateTopicSystem"
    for topic in ("joint_commands", "joint_states"):
        SubElement(hardware, "param", name=f"{topic}_topic").text = f"{namespace.rstrip('/')}/{topic}"
    # Always send, or the timeout trips at rest.
    SubElement(hardware, "param", name="trigger_joint_command_threshold").text = "-1"
    # Every joint has every kind that any of them takes. Otherwise the arrays would not line up with the names.
    kinds = {travel.interface for travel in travels(rig).values()}
    for name in rig.axes:
        joint = SubElement(control, "joint", name=name)
        for kind in sorted(kinds - {"acceleration"}):
            SubElement(joint, "command_interface", name=kind)
        for kind in ("position", "velocity", "effort"):
            SubElement(joint, "state_interface", name=kind)
