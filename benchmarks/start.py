"""From the command to the end of the first I/O period."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

from .measure import Row, medians


def _until_stepped(*words: str, **environment: str) -> float:
    run = f"run hanging_stage --duration 0.01 --namespace /start_{os.getpid()}"
    command = [sys.executable, "-m", "hitl_sim", *run.split(), *words]
    began = time.perf_counter()
    with subprocess.Popen(
        command, env={**os.environ, **environment, "PYTHONUNBUFFERED": "1"}, stdout=subprocess.PIPE, text=True
    ) as process:
        seconds = next(time.perf_counter() - began for line in process.stdout if "finished at" in line)
        process.communicate(timeout=60)
    return seconds


def _with_empty_cache() -> float:
    with tempfile.TemporaryDirectory() as empty:
        return _until_stepped(HITL_SIM_CACHE=empty)


def run() -> Iterator[Row]:
    separate, composed = medians(_until_stepped, lambda: _until_stepped("--composed"), repeats=3)
    yield Row("warm start to the first step, live", f"{separate:.1f} s", f"{composed:.1f} s composed")
    cold = statistics.median(_with_empty_cache() for _ in range(3))
    yield Row("the same, with the first ever compile", f"{cold:.0f} s")
