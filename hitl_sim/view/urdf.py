"""A rig's axes as a URDF, with the ros2_control block that talks to our topics."""

from __future__ import annotations

import math
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from ..rig.elements.axis import Axis, LinearAxis
from ..rig.rig import Rig
from ..values.errors import InputError

_UNLIMITED = 1e9  # URDF insists on a number


def _words(values: np.ndarray) -> str:
    return " ".join(f"{value:.9g}" for value in values)


def _limits(axis: Axis) -> dict[str, str]:
    values = [_UNLIMITED if math.isinf(limit) else limit for limit in axis.limits()]
    return {key: f"{value:.9g}" for key, value in zip(("lower", "upper", "effort", "velocity"), values, strict=True)}


def urdf(rig: Rig, namespace: str) -> str:
    if not rig.axes:
        raise InputError("this rig has no actuator or cylinder to put in a URDF")
    robot = Element("robot", name="hitl_rig")
    SubElement(robot, "link", name="world")
    for name, axis in rig.axes.items():
        if not isinstance(axis, LinearAxis):
            raise InputError(f"'{name}' is no linear axis, and a URDF of it cannot be written")
        base, tip = (np.array(rig.joints[joint].pos) for joint in axis.between)
        SubElement(robot, "link", name=f"{name}_tip")
        joint = SubElement(robot, "joint", name=name, type="prismatic")
        SubElement(joint, "parent", link="world")
        SubElement(joint, "child", link=f"{name}_tip")
        SubElement(joint, "origin", xyz=_words(base))  # so that the joint's position is the axis's length
        SubElement(joint, "axis", xyz=_words((tip - base) / math.dist(base, tip)))
        SubElement(joint, "limit", _limits(axis))
    control = SubElement(robot, "ros2_control", name="hitl_rig", type="system")
    hardware = SubElement(control, "hardware")
    SubElement(hardware, "plugin").text = "joint_state_topic_hardware_interface/JointStateTopicSystem"
    for topic in ("joint_commands", "joint_states"):
        SubElement(hardware, "param", name=f"{topic}_topic").text = f"{namespace.rstrip('/')}/{topic}"
    # Always send, or the timeout trips at rest.
    SubElement(hardware, "param", name="trigger_joint_command_threshold").text = "-1"
    # Every joint has every kind that any of them takes. Otherwise the arrays would not line up with the names.
    kinds = {axis.interface for axis in rig.axes.values()}
    for name in rig.axes:
        joint = SubElement(control, "joint", name=name)
        for kind in sorted(kinds - {"acceleration"}):
            SubElement(joint, "command_interface", name=kind)
        for kind in ("position", "velocity", "effort"):
            SubElement(joint, "state_interface", name=kind)
    indent(robot)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(robot, encoding="unicode")}\n'
