"""Asks the system not to interrupt the loop."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator

from . import windows


def claim_processor(priority: int, cpu: int) -> Iterator[str]:
    """Sets the priority and processor of the calling thread only, not DDS's. Yields a warning for each refusal."""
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
    """Lowers the priority of this process, so that it never takes the processor from the loop."""
    if sys.platform == "win32":
        windows.lower_priority()
    else:
        os.nice(10)


def sharpen_timer() -> None:
    """Asks Windows for a 1 ms timer. Waits there otherwise end on a grid of 15.6 ms."""
    if sys.platform == "win32":
        windows.request_millisecond_timer()
