"""Timing, and the form of a result."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable
from typing import Any, NamedTuple

REPEATS = 5


class Row(NamedTuple):
    case: str
    result: str
    detail: str = ""


def timed(work: Callable[[], Any]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def medians(*trials: Callable[[], float], repeats: int = REPEATS) -> list[float]:
    """Runs the trials in turn, so that a noisy spell falls on all of them. The first round only warms up."""
    rounds = [[trial() for trial in trials] for _ in range(repeats + 1)]
    return [statistics.median(column) for column in zip(*rounds[1:], strict=True)]
