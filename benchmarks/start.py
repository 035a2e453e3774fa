"""The start of `simulate` and of a live run, and the first ever compile, each against the released code."""

from __future__ import annotations

import functools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .measure import Row, medians, timed
from .released import TODAY, environment_of, python_in, released

RIG = "hanging_stage"


def _simulate(code: Path, out: Path, **environment: str) -> float:
    """Returns the time of the whole command, for one I/O period."""
    words = ["-m", "hitl_sim", "simulate", RIG, "--duration", 0.01, "--out", out]
    return timed(lambda: python_in(code, *words, **environment))


def _with_empty_cache(code: Path, out: Path) -> float:
    with tempfile.TemporaryDirectory() as empty:
        return _simulate(code, out, HITL_SIM_CACHE=empty)


def _until_stepped(code: Path, *words: str) -> float:
    """Returns the time from the command to the end of the first tick."""
    run = f"run {RIG} --duration 0.01 --namespace /start_{os.getpid()}_{time.monotonic_ns()}"
    command, environment = [sys.executable, "-u", "-m", "hitl_sim", *run.split(), *words], environment_of(code)
    began = time.perf_counter()
    with subprocess.Popen(command, cwd=code, env=environment, stdout=subprocess.PIPE, text=True) as process:
        seconds = next(time.perf_counter() - began for line in process.stdout if "finished at" in line)
        process.communicate(timeout=60)
    return seconds


def _row(case: str, today: float, before: float) -> Row:
    return Row(f"{case}, against released", f"{today / before:.2f}×", f"{today:.2f} against {before:.2f} s")


def warm_starts() -> Iterator[Row]:
    codes = TODAY, released()
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "today.csv"), Path(folder, "released.csv")
        times = medians(*(functools.partial(_simulate, *pair) for pair in zip(codes, files, strict=True)), repeats=9)
        today, before = (np.genfromtxt(file, delimiter=",", names=True) for file in files)
    lengths = [name for name in before.dtype.names if name.endswith("length")]
    np.testing.assert_allclose(today[lengths].tolist(), before[lengths].tolist(), rtol=1e-4)
    yield _row("start of `simulate`", *times)
    for case, words in (("start of a live run", ()), ("the same, composed", ("--composed",))):
        yield _row(case, *medians(*(functools.partial(_until_stepped, code, *words) for code in codes)))


def first_compile() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        trials = [[_with_empty_cache(code, Path(folder, "a.csv")) for code in (TODAY, released())] for _ in range(2)]
    yield _row(f"the first ever compile, for `{RIG}`", *np.mean(trials, axis=0))


def run() -> Iterator[Row]:
    yield from warm_starts()
    yield from first_compile()
