"""One typed topic for each sensor and joint. Who listens is looked up a few times a second, not at each tick."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from geometry_msgs.msg import Vector3Stamped, WrenchStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import FluidPressure

from ..rig.names import topic_name
from ..rig.rig import Rig
from .messages import STREAM, set_stamp

_MOST_TOPICS = 200  # of one kind; thousands would swamp discovery
_LOOK_INTERVAL = 0.1


class ElementTopics:
    def __init__(
        self, node: Node, group: str, messages: Iterable[tuple[str, Any]], fill: Callable[[Any, np.void], None]
    ) -> None:
        """`messages` has one message for each element, in the order of the records that `publish` is given."""
        self._topics = [
            (index, node.create_publisher(type(message), f"{group}/{topic_name(name)}", STREAM), message)
            for index, (name, message) in zip(range(_MOST_TOPICS), messages, strict=False)
        ]
        self._fill, self._heard, self._looked_at = fill, self._topics[:0], -math.inf

    def publish(self, records: np.ndarray, stamp_ns: int, now: float) -> None:
        if now > self._looked_at + _LOOK_INTERVAL:
            self._heard, self._looked_at = [topic for topic in self._topics if topic[1].get_subscription_count()], now
        for index, publisher, message in self._heard:
            set_stamp(message, stamp_ns)
            self._fill(message, records[index])
            publisher.publish(message)


def sensor_topics(node: Node, rig: Rig) -> ElementTopics:
    def blank(name: str) -> Any:
        message = {"N": WrenchStamped, "Pa": FluidPressure}.get(rig.sensors[name].unit_in(rig), Vector3Stamped)()
        message.header.frame_id = name
        return message

    def fill(message: Any, sensor: np.void) -> None:
        if isinstance(message, FluidPressure):
            message.fluid_pressure = float(sensor["reading"])
        else:
            (message.wrench.force if isinstance(message, WrenchStamped) else message.vector).x = float(
                sensor["reading"]
            )

    return ElementTopics(node, "sensors", ((name, blank(name)) for name in sorted(rig.sensors)), fill)


def joint_topics(node: Node, rig: Rig) -> ElementTopics:
    def blank(name: str) -> Odometry:
        message = Odometry(child_frame_id=name)  # a point has no orientation, so its frame is parallel to the world
        message.header.frame_id = "world"
        return message

    def fill(message: Odometry, joint: np.void) -> None:
        for axis in "xyz":
            setattr(message.pose.pose.position, axis, float(joint[axis]))
            setattr(message.twist.twist.linear, axis, float(joint[f"v{axis}"]))

    return ElementTopics(node, "joints", ((name, blank(name)) for name in sorted(rig.joints)), fill)
