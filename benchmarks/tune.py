"""`tune` against `check`, each as a whole command."""

from __future__ import annotations

import functools
import subprocess
import sys
from collections.abc import Iterator

from .measure import Row, medians, timed


def _seconds(*words: str) -> float:
    command = [sys.executable, "-m", "hitl_sim", *words]
    return timed(lambda: subprocess.run(command, check=True, capture_output=True, timeout=600))


def run() -> Iterator[Row]:
    tune, check = medians(*(functools.partial(_seconds, name, "servo_axis") for name in ("tune", "check")), repeats=3)
    yield Row("`tune servo_axis`, against `check`", f"{tune / check:.1f}×", f"{tune:.1f} against {check:.1f} s")
