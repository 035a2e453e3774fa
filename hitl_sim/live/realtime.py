"""Asks the interpreter and the system not to interrupt the loop."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Iterator

_COLLECT_INTERVAL = 2.0


class Collector:
    """Takes garbage collection out of the ticks.

    What was loaded is never scanned again, so a sweep takes microseconds.
    """

    def __init__(self) -> None:
        gc.freeze()
        gc.disable()
        self._due = 0.0

    def collect_if_due(self, now: float) -> None:
        if now > self._due:
            self._due = now + _COLLECT_INTERVAL
            gc.collect()


def claim_processor(priority: int, cpu: int) -> Iterator[str]:
    """For the calling thread only, so DDS's own threads stay free. Yields a warning for each refusal."""
    if priority:
        try:
            getattr(os, "sched_setscheduler")(0, getattr(os, "SCHED_FIFO"), getattr(os, "sched_param")(priority))  # noqa: B009
        except (OSError, AttributeError) as error:
            yield f"real-time priority was refused ({error}); on Linux, raise rtprio in /etc/security/limits.conf"
    if cpu >= 0:
        try:
            getattr(os, "sched_setaffinity")(0, {cpu})  # noqa: B009
        except (OSError, AttributeError, OverflowError) as error:
            yield f"pinning to CPU {cpu} was refused ({error})"


def give_way() -> None:
    """For a process that must never take the processor from the loop."""
    if sys.platform != "win32":
        os.nice(10)
