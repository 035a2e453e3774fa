"""Runs a script on the released code and on today's, for comparisons side by side."""

from __future__ import annotations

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


def python_in(code: Path, *words: object, **environment: str) -> str:
    """Runs Python with that folder's hitl_sim, and returns what it printed."""
    return subprocess.run(
        [sys.executable, *map(str, words)],
        cwd=code,
        env={**os.environ, "PYTHONPATH": str(code), **environment},
        capture_output=True,
        text=True,
        check=True,
        timeout=900,
    ).stdout
