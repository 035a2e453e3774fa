"""Listens to one run's diagnostics, for the status table of `hitl-sim run`."""

from __future__ import annotations

import os

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.signals import SignalHandlerOptions

from .messages import OK, STREAM, values_of
from .pump import Pump


class Monitor:
    def __init__(self, namespace: str) -> None:
        self.entries: dict[str, dict[str, str]] = {}
        self._namespace = namespace
        rclpy.init(
            args=["monitor", "--ros-args", "--disable-external-lib-logs"],
            signal_handler_options=SignalHandlerOptions.NO,
        )
        self._node = rclpy.create_node(
            f"_monitor_{os.getpid()}", namespace=namespace, enable_rosout=False, start_parameter_services=False
        )
        self._node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, STREAM)
        self.spin = Pump(self._node).spin

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        for entry in message.status:
            if entry.hardware_id == self._namespace:
                self.entries[entry.name] = {
                    **values_of(entry),
                    "message": entry.message,
                    "problem": "" if entry.level == OK else "yes",
                }

    def close(self) -> None:
        self._node.destroy_node()
        rclpy.try_shutdown()
