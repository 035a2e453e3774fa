"""From the command to the end of the first I/O period."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

from .measure import Row, medians


def _until_stepped(*words: str, **environment: str) -> float:
    command = [
        sys.executable,
        "-m",
        "hitl_sim",
        "run",
        "hanging_stage",
        "--duration",
        "0.01",
        "--namespace",
        f"/start_{os.getpid()}",
        *words,
    ]
    began = time.perf_counter()
    with subprocess.Popen(
        command, env={**os.environ, **environment, "PYTHONUNBUFFERED": "1"}, stdout=subprocess.PIPE, text=True
    ) as process:
        seconds = next(time.perf_counter() - began for line in process.stdout if "finished at" in line)
        process.communicate(timeout=60)
    return seconds


def run() -> Iterator[Row]:
    separate, composed = medians(_until_stepped, lambda: _until_stepped("--composed"), repeats=3)
    yield Row("warm start to the first step, live", f"{separate:.1f} s", f"{composed:.1f} s composed")
    with tempfile.TemporaryDirectory() as empty:
        yield Row("the same, with the first ever compile", f"{_until_stepped(HITL_SIM_CACHE=empty):.0f} s", "one run")
