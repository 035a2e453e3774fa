"""A node that acts on the physics node's ticks, and takes over its resets and live changes."""

from __future__ import annotations

import functools
import time
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray

from ..launcher.options import RunOptions
from ..live.changes import ChangeLog
from ..live.states import ENDED, FAILED
from ..live.wire import Packet
from ..record.tick_info import TickInfo, read_tick_info
from ..rig.changes import element_of
from ..rig.paths import apply_changes
from ..values.errors import RunError
from .base import BaseNode
from .messages import EVERY_STATUS, subscribe_to_packets
from .status import Status, read_status

_ABANDONED_AFTER = 1.0  # seconds of silence, after which a node that was started alone joins another run


class Follower(BaseNode):
    def __init__(self, name: str, options: RunOptions) -> None:
        super().__init__(name, options)
        self.rig = self._original = self.load_rig()
        self.tag = TickInfo(self.options.run_id, self.rig.fingerprint(), tick=-1)
        self._concerns = {*self.rig.sensors, *self.rig.controllers}
        self._statuses: dict[str, Status] = {}
        self._held: Callable[[], None] | None = None
        self._heard_at = -_ABANDONED_AFTER
        self._has_ended = False
        self.stamp_ns = time.time_ns()
        self.create_subscription(DiagnosticArray, "status", self._on_status, EVERY_STATUS)

    def restart(self) -> None:
        """Forgets all state, for a new run or a reset."""

    def reconfigure(self, names: Collection[str]) -> None:
        """These sensors or controllers have changed in `self.rig`."""

    def publish(self) -> None:
        """Sends out the current tick."""

    def on_end(self) -> None:
        """The physics node has said that the run is over."""

    def follow(self, kind: type, topic: str, callback: Callable[[Packet], None]) -> Any:
        """Calls back with each tick's message of our own run, once `self.tag` and `self.rig` are those of that tick."""
        return subscribe_to_packets(self, kind, topic, functools.partial(self._on_tick, callback))

    def _on_tick(self, callback: Callable[[Packet], None], packet: Packet) -> None:
        now, tag = time.perf_counter(), read_tick_info(packet.frame)
        if tag is None:  # from someone who plays the part of one of our nodes
            tag = self.tag._replace(tick=self.tag.tick + 1, is_real_time=1, sampled_ns=0)
        if tag.run != self.tag.run and (self.options.run_id or now - self._heard_at < _ABANDONED_AFTER):
            return
        if tag.run == self.tag.run and (self._has_ended or tag.resets < self.tag.resets):
            return
        if tag.rig != self.tag.rig:
            self.refuse_peer(
                f"this node has loaded a different rig ({self.tag.rig}) from the physics node ({tag.rig}); "
                "give every node the same file and the same --set values",
                is_starting=self.tag.tick < 0,
            )
            return
        status = self._statuses.get(tag.run)
        if tag.revision > (status.changes.revision if status else 0):  # the tick has overtaken the news of its changes
            self._held = functools.partial(self._on_tick, callback, packet)
            return
        self._held, self._heard_at = None, now
        self.catch_up(tag, status.changes if status else None, packet.stamp_ns)
        callback(packet)

    def catch_up(self, tag: TickInfo, log: ChangeLog | None, stamp_ns: int) -> None:
        self.stamp_ns = self.diagnostics.stamp_ns = stamp_ns
        applied = self.tag.revision
        if (tag.run, tag.resets) != (self.tag.run, self.tag.resets):
            self.rig, applied = self._original, 0
            self.restart()
        self.tag = tag
        if log and tag.revision > applied and (changes := log.between(applied, tag.revision, self._concerns)):
            self.rig = apply_changes(self.rig, changes, Path(), cross_check=False)
            self.reconfigure(set(map(element_of, changes)))

    def _on_status(self, message: DiagnosticArray) -> None:
        if (status := read_status(message)) is None:
            return
        self._statuses = {run: known for run, known in self._statuses.items() if run == self.tag.run} | {
            status.run_id: status
        }
        if self._held:
            held, self._held = self._held, None
            held()
        if status.run_id == self.tag.run and status.state in ENDED:
            self._has_ended = True
            self.on_end()
            self.is_done = not self.options.run_id  # otherwise the launcher stops us
            if self.is_done and status.state == FAILED:
                raise RunError(f"the physics node failed: {status.message}")
