"""The state of a live run, as the physics node owns it."""

from __future__ import annotations

import collections
import math
import secrets
import time
from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path
from typing import Any

from ..bench.machine import Machine
from ..bench.replaying import replay_commands
from ..bench.testing import Witness
from ..errors import InputError
from ..record.replay import load_replay
from ..rig.changes import sliders_of
from ..rig.rig import Rig
from .answers import Answers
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
        self._events_noted = 0
        self._slid: dict[str, float] = {}
        self.news: collections.deque[dict[str, Any]] = collections.deque(maxlen=1000)  # changes not yet published
        self._replay = load_replay(Path(options.replay), rig) if options.replay else None
        has_free_axis = any(axis.drive is None and axis.command is None for axis in rig.axes.values())
        self.answers = Answers(
            needs_controller=options.time == "lockstep"
            and (options.daq == "none" or has_free_axis)
            and not self._replay
        )
        self._begin(rig)
        # Outside real time the wall clock means nothing, and a fixed origin makes two runs the same to the last stamp.
        self.origin_ns = (time.time_ns() // 10**9 if options.is_real_time else 1) * 10**9
        settings = (self._replay.bounded(rig) if self._replay else rig).simulation
        self._period_ns = 10**9 / Fraction(repr(settings.io_rate))
        self._last_tick = (
            math.ceil(settings.duration * settings.io_rate * (1 - 1e-14) - 1e-9) if settings.duration else math.inf
        )
        self._after_step()

    def _after_step(self) -> None:
        self._note_events()
        self.answers.expect(self.stamp_ns)
        if self.witness:
            self.witness.note(self.machine)

    def _note_events(self) -> None:
        for fired in self.machine.fired[self._events_noted :]:
            self._note(fired.changes, "event", fired.time, self.tick)
        self._events_noted = len(self.machine.fired)

    def _begin(self, rig: Rig) -> None:
        machine = Machine(rig, closed_loop=False, shadows_controllers=self.options.daq == "virtual")
        machine.run_to(0)
        self.machine, self.tick, self._events_noted = machine, 0, 0
        self.witness = Witness(machine) if self.options.outcome else None
        self.arbiter = Arbiter(
            rig, machine.plant.model, has_bridge=self.options.daq != "none", is_real_time=self.options.is_real_time
        )

    def _stamp_of(self, tick: int) -> int:
        """From the tick count in whole numbers, so that it is exact however long the run."""
        return self.origin_ns + tick * self._period_ns.numerator // self._period_ns.denominator

    @property
    def stamp_ns(self) -> int:
        return self._stamp_of(self.tick)

    def tag(self, sampled_ns: int = 0, waited_ns: int = 0) -> Tag:
        return Tag(
            self.run_id,
            self.fingerprint,
            self.resets,
            self.tick,
            self.changes.revision,
            int(self.options.is_real_time),
            0,
            sampled_ns,
            waited_ns,
        )

    def advance(self, now: float) -> bool:
        """Applies the newest commands and steps one I/O period. Returns whether an axis's fault changed."""
        has_changed = self.arbiter.apply(self.tick, now)
        if self._replay:
            for changes in self._replay.changes.get(self.tick, ()):
                self.change(changes, "replay")
            replay_commands(self.machine, self._replay, self.tick)
        self.tick += 1
        self.machine.run_to(self.tick * self.machine.steps_per_tick)
        self._after_step()
        if self.tick >= self._last_tick:
            self.state = FINISHED
        return has_changed

    def slide(self, values: Mapping[str, float]) -> None:
        for path, value in values.items():
            low, high, _ = self.sliders[path]
            if not low <= value <= high:
                raise InputError(f"{path} must be a number from {low:g} to {high:g}, not {value:g}")
        self.change(values, "slider")
        self._slid.update(values)

    def _note(self, changes: dict[str, Any], cause: str, time_s: float, holds_from: int) -> None:
        self.changes.add(changes, holds_from)
        self.news.append({"resets": self.resets, "tick": self.tick, "time": time_s, "cause": cause, "set": changes})

    def change(self, changes: Mapping[str, Any], cause: str) -> None:
        self._note(
            self.machine.change(changes, is_planned=cause == "slider"), cause, self.machine.plant.time, self.tick + 1
        )
        self.machine.run_to(self.machine.plant.step_count)  # so that a paused rig shows it
        self._note_events()

    def reset(self) -> None:
        """Back to the start, with the sliders where they are. Stamps keep rising."""
        origin_ns, previous = self._stamp_of(self.tick + 1), self.arbiter
        self._begin(self._original.with_changes(self._slid))
        self.origin_ns, self.resets = origin_ns, self.resets + 1
        self.changes.restart(self._slid)
        self.arbiter.keep_latches(previous)
        self._after_step()
