"""The state of a live run, as the physics node owns it."""

from __future__ import annotations

import math
import secrets
import time
from fractions import Fraction

from ..bench.machine import Machine
from ..rig.rig import Rig
from .arbiter import Arbiter
from .options import RunOptions
from .states import FINISHED, WAITING
from .tag import Tag


class Conductor:
    def __init__(self, rig: Rig, options: RunOptions) -> None:
        self.options = options
        self.run_id = options.run_id or secrets.token_hex(4)
        self.fingerprint = rig.fingerprint()
        self.state = WAITING
        self.resets = 0
        self.tick = 0
        self.machine = Machine(rig, closed_loop=False)
        self.machine.run_to(0)
        self.arbiter = Arbiter(rig, self.machine.plant.model, has_bridge=options.daq != "none", is_real_time=True)
        self.origin_ns = time.time_ns() // 10**9 * 10**9
        settings = rig.simulation
        self._period_ns = 10**9 / Fraction(repr(settings.io_rate))
        self._last_tick = (
            math.ceil(settings.duration * settings.io_rate * (1 - 1e-14) - 1e-9) if settings.duration else math.inf
        )

    @property
    def stamp_ns(self) -> int:
        """From the tick count in whole numbers, so that it is exact however long the run."""
        return self.origin_ns + self.tick * self._period_ns.numerator // self._period_ns.denominator

    def tag(self, sampled_ns: int = 0, waited_ns: int = 0) -> Tag:
        return Tag(self.run_id, self.fingerprint, self.resets, self.tick, 0, 1, 0, sampled_ns, waited_ns)

    def advance(self, now: float) -> bool:
        """Applies the newest commands and steps one I/O period. Returns whether an axis's fault changed."""
        has_changed = self.arbiter.apply(self.tick, now)
        self.tick += 1
        self.machine.run_to(self.tick * self.machine.steps_per_tick)
        if self.tick >= self._last_tick:
            self.state = FINISHED
        return has_changed
