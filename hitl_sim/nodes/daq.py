"""The `daq` node: the bridge between the topics and the controller's wires."""

from __future__ import annotations

import array
import time
from collections.abc import Iterator

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from sensor_msgs.msg import Joy

from ..daq.virtual import VirtualDaq
from ..errors import InputError
from ..live.bridge import Bridge
from ..live.options import RunOptions
from ..rig.limits import ANALOG_INPUTS
from .follower import Follower
from .messages import ERROR, NEWEST, OK, STREAM, WARN, Trace, set_stamp, singles, stamp_of, status_entry


class DaqNode(Follower):
    def __init__(self, options: RunOptions) -> None:
        super().__init__("daq", options)
        if self.options.daq == "none":
            raise InputError("with daq set to none there is no bridge to run")
        self._daq = VirtualDaq(self.rig)
        self.bridge = Bridge(self.rig, self._daq)
        self._inputs = Joy()
        self._fault = ""
        self._stamp_ns, self._published_at = time.time_ns(), 0.0
        self._publisher = self.create_publisher(Joy, "daq/inputs", STREAM)
        self._trace = Trace(self, self.rig, "daq", self._daq.rack.address)
        self.create_subscription(Joy, "daq/outputs", self._on_outputs, NEWEST)

    def restart(self) -> None:
        self.bridge.daq = self._daq = VirtualDaq(self.rig)

    def on_end(self) -> None:
        self.bridge.park()

    def _on_outputs(self, message: Joy) -> None:
        if self.accept(message):
            self._stamp_ns = stamp_of(message)
            self.bridge.write(
                np.array(message.axes, float), self.tag.tick, time.perf_counter(), expires=bool(self.tag.is_real_time)
            )
            self._publish_inputs()
            self._trace.publish(self._daq.rack.memory.words, self.tag.tick, self._stamp_ns)

    def between_messages(self, now: float) -> float:
        self.bridge.watch(now)
        interval = self.rig.simulation.period
        if self.bridge.fault and now >= self._published_at + interval:
            self._publish_inputs()
        return interval

    def _publish_inputs(self) -> None:
        reading = self.bridge.read()
        set_stamp(self._inputs, self._stamp_ns)
        self._inputs.header.frame_id = str(self.tag)
        self._inputs.axes = singles(reading.values[:ANALOG_INPUTS])
        self._inputs.buttons = array.array("i", reading.values[ANALOG_INPUTS:].astype(np.intc).tobytes())
        self._publisher.publish(self._inputs)
        self._published_at = time.perf_counter()
        if reading.fault != self._fault:
            self._fault = reading.fault
            self.diagnostics.hurry()
            if self.bridge.has_written:
                self.warn_on_change("fault", reading.fault)

    def diagnose(self) -> Iterator[DiagnosticStatus]:
        level = OK if not self._fault else ERROR if self.bridge.has_written else WARN
        yield status_entry(
            "daq: bridge",
            level,
            self._fault or "ok",
            {"back_end": self.bridge.daq.description, **self.bridge.daq.report()},
        )

    def close(self) -> None:
        self.bridge.close()
