"""What the physics node publishes about the rig at each tick."""

from __future__ import annotations

import numpy as np
from rclpy.node import Node
from rclpy.publisher import Publisher
from sensor_msgs.msg import JointState

from ..live.conductor import Conductor
from ..live.tag import Tag
from ..view.pose import pose_addresses
from .messages import STREAM, Trace, doubles, set_stamp

_POSE_INTERVAL = 1 / 30


class PhysicsTopics:
    def __init__(self, node: Node, conductor: Conductor) -> None:
        self._conductor = conductor
        plant = conductor.machine.plant
        self._measurands = JointState()
        self._measurands_publisher = node.create_publisher(JointState, "measurands", STREAM)
        self._joint_states = JointState(name=list(plant.rig.axes))
        self._joint_states_publisher = node.create_publisher(JointState, "joint_states", STREAM)
        self._axis_addresses = np.array(
            [[plant.address(name, quantity) for name in plant.rig.axes] for quantity in ("length", "speed", "force")],
            np.int64,
        )
        self._poses, self._pose_addresses, self._posed_at = JointState(), pose_addresses(plant), 0.0
        self._poses_publisher = node.create_publisher(JointState, "poses", STREAM)
        self._trace = Trace(node, plant.rig, "physics", plant.address)

    def _send(self, publisher: Publisher, message: JointState, tag: Tag, values: np.ndarray) -> None:
        set_stamp(message, self._conductor.stamp_ns)
        message.header.frame_id, message.position = str(tag), doubles(values)
        publisher.publish(message)

    def publish_measurands(self, tag: Tag) -> None:
        self._send(self._measurands_publisher, self._measurands, tag, self._conductor.machine.plant.model.measurands)

    def publish_state(self, now: float) -> None:
        words, stamp_ns = self._conductor.machine.plant.memory.words, self._conductor.stamp_ns
        if self._joint_states_publisher.get_subscription_count():
            lengths, speeds, tensions = words[self._axis_addresses]
            message = self._joint_states
            set_stamp(message, stamp_ns)
            message.position, message.velocity, message.effort = doubles(lengths), doubles(speeds), doubles(-tensions)
            self._joint_states_publisher.publish(message)
        if now >= self._posed_at + _POSE_INTERVAL and self._poses_publisher.get_subscription_count():
            self._posed_at = max(self._posed_at + _POSE_INTERVAL, now - _POSE_INTERVAL)
            self._send(self._poses_publisher, self._poses, self._conductor.tag(), words[self._pose_addresses])
        self._trace.publish(words, self._conductor.tick, stamp_ns)
