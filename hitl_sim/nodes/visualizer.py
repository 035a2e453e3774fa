"""The `visualizer` node. It turns the rig's pose into markers, and asks for no poses while nobody subscribes."""

from __future__ import annotations

import numpy as np
from geometry_msgs.msg import TransformStamped
from rclpy.qos import QoSProfile
from rclpy.time import Time
from sensor_msgs.msg import JointState
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from ..launcher.options import RunOptions
from ..live.wire import Packet
from ..view.pose import Pose
from ..view.scene import Scene
from .base import IDLE_WAIT
from .follower import Follower
from .markers import FRAME, as_markers
from .messages import LATCHED
from .wait_set import WaitSet


class VisualizerNode(Follower):
    def __init__(self, options: RunOptions) -> None:
        super().__init__("visualizer", options)
        self.restart()
        self._publisher = self.create_publisher(MarkerArray, "markers", QoSProfile(depth=2))
        self._poses = None
        self._publish_world_frame()

    def _publish_world_frame(self) -> None:
        """Publishes a transform for `world`, because RViz complains of a fixed frame that no transform names."""
        try:
            from tf2_msgs.msg import TFMessage
        except ImportError:
            return
        transform = TransformStamped(child_frame_id=self.get_namespace().strip("/") + "_origin")
        transform.header.frame_id = FRAME
        self.create_publisher(TFMessage, "/tf_static", LATCHED).publish(TFMessage(transforms=[transform]))

    def restart(self) -> None:
        self._scene = Scene(self.rig)

    def between_messages(self, now: float) -> float:
        is_watched = self._publisher.get_subscription_count() > 0
        if is_watched != (self._poses is not None):
            if self._poses is not None:
                self.destroy_subscription(self._poses)
            self._poses = self.follow(JointState, "poses", self._on_pose) if is_watched else None
            self.wait_set = WaitSet(self)
        return IDLE_WAIT

    def _on_pose(self, packet: Packet) -> None:
        stamp = Time(nanoseconds=packet.stamp_ns).to_msg()
        shapes = self._scene.draw(Pose(self.rig, np.array(packet.values)))
        self._publisher.publish(as_markers(shapes, Header(stamp=stamp, frame_id=FRAME)))
