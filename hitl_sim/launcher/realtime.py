"""Asks the system not to interrupt the loop."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from . import windows
from .stopping import SUPERVISED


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


def drop_unread_output() -> None:
    """Makes the log lose lines while the launcher's pipe is full, as after Ctrl-Z. Otherwise the loop would wait."""
    if sys.platform != "win32" and os.environ.get(SUPERVISED):
        os.set_blocking(sys.stderr.fileno(), False)


def lower_priority() -> None:
    """Lowers the priority of this process, so that it never takes the processor from the loop."""
    if sys.platform == "win32":
        windows.lower_priority()
    else:
        os.nice(10)


def sharpen_timer() -> None:
    """Asks for waits that end on time. Windows ends them on a grid of 15.6 ms, and Linux sleeps 50 µs in each poll."""
    if sys.platform == "win32":
        windows.request_millisecond_timer()
    else:
        with contextlib.suppress(OSError):
            Path("/proc/self/timerslack_ns").write_bytes(b"1")
