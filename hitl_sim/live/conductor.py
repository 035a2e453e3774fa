"""The state of a live run, as the physics node owns it."""

from __future__ import annotations

import math
import secrets
import time
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from ..bench.machine import Machine
from ..errors import InputError
from ..rig.changes import sliders_of
from ..rig.rig import Rig
from .arbiter import Arbiter
from .changes import ChangeLog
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
        self.changes = ChangeLog()
        self.sliders = sliders_of(rig)
        self._original = rig
        self._slid: dict[str, float] = {}
        self._begin(rig)
        self.origin_ns = time.time_ns() // 10**9 * 10**9
        settings = rig.simulation
        self._period_ns = 10**9 / Fraction(repr(settings.io_rate))
        self._last_tick = (
            math.ceil(settings.duration * settings.io_rate * (1 - 1e-14) - 1e-9) if settings.duration else math.inf
        )

    def _begin(self, rig: Rig) -> None:
        machine = Machine(rig, closed_loop=False)
        machine.run_to(0)
        self.machine, self.tick = machine, 0
        self.arbiter = Arbiter(rig, machine.plant.model, has_bridge=self.options.daq != "none", is_real_time=True)

    def _stamp_of(self, tick: int) -> int:
        """From the tick count in whole numbers, so that it is exact however long the run."""
        return self.origin_ns + tick * self._period_ns.numerator // self._period_ns.denominator

    @property
    def stamp_ns(self) -> int:
        return self._stamp_of(self.tick)

    def tag(self, sampled_ns: int = 0, waited_ns: int = 0) -> Tag:
        return Tag(
            self.run_id, self.fingerprint, self.resets, self.tick, self.changes.revision, 1, 0, sampled_ns, waited_ns
        )

    def advance(self, now: float) -> bool:
        """Applies the newest commands and steps one I/O period. Returns whether an axis's fault changed."""
        has_changed = self.arbiter.apply(self.tick, now)
        self.tick += 1
        self.machine.run_to(self.tick * self.machine.steps_per_tick)
        if self.tick >= self._last_tick:
            self.state = FINISHED
        return has_changed

    def slide(self, values: Mapping[str, float]) -> None:
        for path, value in values.items():
            low, high, _ = self.sliders[path]
            if not low <= value <= high:
                raise InputError(f"{path} must be a number from {low:g} to {high:g}, not {value:g}")
        self._change(values, is_planned=True)
        self._slid.update(values)

    def _change(self, changes: Mapping[str, Any], *, is_planned: bool) -> None:
        self.changes.add(self.machine.change(changes, is_planned=is_planned), self.tick + 1)
        self.machine.run_to(self.machine.plant.step_count)  # so that a paused rig shows it

    def reset(self) -> None:
        """Back to the start, with the sliders where they are. Stamps keep rising."""
        origin_ns, previous = self._stamp_of(self.tick + 1), self.arbiter
        self._begin(self._original.with_changes(self._slid))
        self.origin_ns, self.resets = origin_ns, self.resets + 1
        self.changes.restart(self._slid)
        self.arbiter.keep_latches(previous)
