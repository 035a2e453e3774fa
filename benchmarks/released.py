"""Runs a script on the released code and on today's, for comparisons side by side."""

from __future__ import annotations

import compileall
import functools
import io
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

RELEASE = "94034e4"
TODAY = Path(__file__).parents[1]
_folder = tempfile.TemporaryDirectory(prefix="hitl_sim_released_")


@functools.cache
def released() -> Path:
    """Returns a folder with the released code, from this checkout's history."""
    archive = subprocess.run(["git", "archive", RELEASE], cwd=TODAY, capture_output=True, check=True, timeout=60).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(_folder.name, filter="data")
    return Path(_folder.name)


@functools.cache
def _compile_bytecode(code: Path) -> None:
    """Does what an installation does, so that no start is timed with Python's own compile in it."""
    compileall.compile_dir(code / "hitl_sim", quiet=1)


def environment_of(code: Path) -> dict[str, str]:
    """Returns the environment in which Python finds that folder's hitl_sim."""
    _compile_bytecode(code)
    return {**os.environ, "PYTHONPATH": str(code)}


def python_in(code: Path, *words: object, **environment: str) -> str:
    """Runs Python with that folder's hitl_sim, and returns what it printed."""
    return subprocess.run(
        [sys.executable, *map(str, words)],
        cwd=code,
        env={**environment_of(code), **environment},
        capture_output=True,
        text=True,
        check=True,
        timeout=900,
    ).stdout
