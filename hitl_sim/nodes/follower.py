"""A node that acts on the physics node's ticks."""

from __future__ import annotations

import time
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray

from ..errors import RunError
from ..live.options import RunOptions
from ..live.states import ENDED, FAILED
from ..live.tag import Tag, read_tag
from .base import BaseNode
from .messages import LATCHED, stamp_of
from .status import read_status

_ABANDONED_AFTER = 1.0  # seconds of silence, after which a node that was started alone joins another run


class Follower(BaseNode):
    def __init__(self, name: str, options: RunOptions) -> None:
        super().__init__(name, options)
        self.rig = self.load_rig()
        self.tag = Tag(self.options.run_id, self.rig.fingerprint(), tick=-1)
        self._heard_at = -_ABANDONED_AFTER
        self._has_ended = False
        self.create_subscription(DiagnosticArray, "status", self._on_status, LATCHED)

    def restart(self) -> None:
        """Forgets all state, for a new run."""

    def on_end(self) -> None:
        """The physics node has said that the run is over."""

    def accept(self, message: Any) -> bool:
        """Whether a tick's message is for us. If so, `self.tag` describes it."""
        now, tag = time.perf_counter(), read_tag(message.header.frame_id)
        if tag is None:  # from someone who plays the part of one of our nodes
            tag = self.tag._replace(tick=self.tag.tick + 1, is_real_time=1, sampled_ns=0)
        is_new_run = tag.run != self.tag.run
        if is_new_run and (self.options.run_id or now - self._heard_at < _ABANDONED_AFTER):
            return False
        if tag.rig != self.tag.rig:
            raise RunError(
                f"this node has loaded a different rig ({self.tag.rig}) from the physics node ({tag.rig}); "
                "give every node the same file and the same --set values"
            )
        if is_new_run:
            self.restart()
        elif self._has_ended:
            return False
        self.tag, self._heard_at, self.diagnostics.stamp_ns = tag, now, stamp_of(message)
        return True

    def _on_status(self, message: DiagnosticArray) -> None:
        status = read_status(message)
        if status is None or status.run_id != self.tag.run:
            return
        if status.state in ENDED:
            self._has_ended = True
            self.on_end()
            self.is_done = not self.options.run_id  # otherwise the launcher stops us
            if self.is_done and status.state == FAILED:
                raise RunError(f"the physics node failed: {status.message}")
