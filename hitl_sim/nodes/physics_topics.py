"""What the physics node publishes about the rig at each tick."""

from __future__ import annotations

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import JointState

from ..live.conductor import Conductor
from ..live.tag import Tag
from .messages import STREAM, Trace, doubles, set_stamp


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
        self._trace = Trace(node, plant.rig, "physics", plant.address)

    def publish_measurands(self, tag: Tag) -> None:
        set_stamp(self._measurands, self._conductor.stamp_ns)
        self._measurands.header.frame_id = str(tag)
        self._measurands.position = doubles(self._conductor.machine.plant.model.measurands)
        self._measurands_publisher.publish(self._measurands)

    def publish_state(self) -> None:
        words, stamp_ns = self._conductor.machine.plant.memory.words, self._conductor.stamp_ns
        if self._joint_states_publisher.get_subscription_count():
            lengths, speeds, tensions = words[self._axis_addresses]
            message = self._joint_states
            set_stamp(message, stamp_ns)
            message.position, message.velocity, message.effort = doubles(lengths), doubles(speeds), doubles(-tensions)
            self._joint_states_publisher.publish(message)
        self._trace.publish(words, self._conductor.tick, stamp_ns)
