"""The `viewer` node: the browser page. It uses only the public topics, parameters and services."""

from __future__ import annotations

import contextlib
import io
import math
import time
from pathlib import Path
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger
from visualization_msgs.msg import Marker, MarkerArray

from ..launcher.options import RunOptions
from ..launcher.stopping import Stop
from ..record.tick_info import stamp_of
from ..rig.changes import sliders_of
from ..values.errors import RunError
from ..view.panels import panels_of
from ..view.proportions import Proportions
from .base import BaseNode, rig_of
from .markers import as_shape
from .messages import ERROR, EVERY_STATUS, NEWEST, STREAM, values_of
from .status import Status, read_status

_PLOT_INTERVAL = 0.2
_SILENT_AFTER = 2.0


class ViewerNode(BaseNode):
    def __init__(self, options: RunOptions) -> None:
        super().__init__("viewer", options)
        try:
            from ..view.browser_panel import SERVICES, BrowserPanel
            from ..view.browser_scene import BrowserScene
            from ..view.server import local_server
        except ImportError as error:
            raise RunError(f"the browser page needs the 'view' extra ({error}); see docs/install.md") from None
        rig = rig_of(options)
        self._server = local_server(self.options.view_port, Path(self.options.rig).stem)
        self._settings = rig.simulation
        self._sliders = sliders_of(rig)
        self._scene = BrowserScene(self._server, Proportions(rig))
        self._panel = BrowserPanel(
            self._server, self._sliders, panels_of(rig, with_controllers=self.options.back_end.runs_controllers)
        )
        self._status = Status("", "", "starting")
        self._health: dict[str, Any] = {}
        self._values: dict[str, float] = {}
        self._refusal, self._heard_at, self._plotted_at = "", math.inf, 0.0
        self._markers = self._setting = None
        self._set_at = 0.0
        self._triggers = {name: self.create_client(Trigger, name) for name in SERVICES}
        self._setter = self.create_client(SetParameters, "physics/set_parameters")
        self.create_subscription(DiagnosticArray, "status", self._on_status, EVERY_STATUS)
        self.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, STREAM)
        self.create_subscription(JointState, "traces/physics", self._on_physics, STREAM)
        for source in ("sensors", "daq"):
            self.create_subscription(JointState, f"traces/{source}", self._on_trace, NEWEST)
        self.get_logger().info(f"open http://127.0.0.1:{self._server.get_port()} in a browser")

    def _on_status(self, message: DiagnosticArray) -> None:
        status = read_status(message)
        if status and self.options.run_id in ("", status.run_id):
            self._status = status
            if self._setting is None:
                for path, slider in self._sliders.items():
                    change = status.changes.entries.get(path)
                    self._panel.show_slider(path, change.value if change else slider.start)

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        for entry in message.status:
            if entry.hardware_id == self.get_namespace():
                self._health[entry.name] = entry

    def _on_trace(self, message: JointState) -> None:
        self._values.update(zip(message.name, message.position, strict=False))

    def _on_physics(self, message: JointState) -> None:
        self._on_trace(message)
        self._heard_at = time.monotonic()
        if self._status.origin_ns and stamp_of(message) >= self._status.origin_ns:
            self._values["time"] = (stamp_of(message) - self._status.origin_ns) / 1e9
            self._panel.add_sample(self._values["time"], self._values)

    def _on_markers(self, message: MarkerArray) -> None:
        with self._server.atomic():
            self._scene.draw(as_shape(marker) for marker in message.markers if marker.action == Marker.ADD)

    def _note_response(self, is_accepted: bool, reason: str) -> None:
        self._refusal = "" if is_accepted else reason

    def _send_requests(self) -> None:
        while self._panel.pressed:
            future = self._triggers[self._panel.pressed.popleft()].call_async(Trigger.Request())
            future.add_done_callback(lambda done: self._note_response(done.result().success, done.result().message))
        if self._setting is not None and self._setting.done():
            result, self._setting = self._setting.result().results[0], None
            self._note_response(result.successful, result.reason)
        if self._setting is not None and time.monotonic() > self._set_at + _SILENT_AFTER:  # its response was lost
            self._setter.remove_pending_request(self._setting)
            self._setting = None
        if self._setting is None and self._panel.dragged and self._setter.service_is_ready():
            (path, value), self._set_at = self._panel.dragged.popitem(), time.monotonic()
            self._setting = self._setter.call_async(
                SetParameters.Request(parameters=[Parameter(path, value=value).to_parameter_msg()])
            )

    def _show_health(self) -> None:
        lines = [f"{self._status.state}, t = {self._values.get('time', 0):.2f} s, back end: {self._status.daq}"]
        if self._settings.slow_motion > 1:
            lines.append(self._settings.slow_motion_text)
        entry = self._health.get("physics: loop")
        if entry:
            loop = values_of(entry)
            lines.append(
                f"{float(loop['rate_hz']):.1f} Hz, {loop['missed_deadlines']} of {loop['ticks']} deadlines missed"
            )
        problems = [f"{name}: {entry.message}" for name, entry in self._health.items() if entry.level == ERROR]
        if self._refusal:
            problems.append(self._refusal)
        between_traces = self._settings.slow_motion / self._settings.trace_rate
        if time.monotonic() > self._heard_at + between_traces + _SILENT_AFTER:
            problems.append("no data from the physics node")
        self._panel.show_health(lines, problems)

    def run(self, stop: Stop) -> None:
        executor = SingleThreadedExecutor()
        executor.add_node(self)
        while not stop.is_requested:
            executor.spin_once(timeout_sec=0.02)
            self._send_requests()
            if time.monotonic() < self._plotted_at + _PLOT_INTERVAL:
                continue
            self._plotted_at, is_open = time.monotonic(), bool(self._server.get_clients())
            if is_open:
                self._panel.show_plots()
                self._show_health()
            if is_open and self._markers is None:
                self._markers = self.create_subscription(MarkerArray, "markers", self._on_markers, NEWEST)
            elif not is_open and self._markers is not None:  # so that the visualizer can rest too
                self.destroy_subscription(self._markers)
                self._markers = None

    def close(self) -> None:
        with contextlib.redirect_stdout(io.StringIO()):
            self._server.stop()
