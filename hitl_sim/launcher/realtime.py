"""Asks the system not to interrupt the loop."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator

from . import windows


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


def lower_priority() -> None:
    """For a process that must never take the processor from the loop."""
    if sys.platform == "win32":
        windows.lower_priority()
    else:
        os.nice(10)


def sharpen_timer() -> None:
    """For a process of the loop. On Windows, waits otherwise end on a grid of 15.6 ms."""
    if sys.platform == "win32":
        windows.request_millisecond_timer()
