"""Twenty minutes of `knuckle_crane`, recording, with a client on the browser page's socket, beside an empty loop."""

from __future__ import annotations

import contextlib
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
import viser
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from .measure import Row

DURATION, RATE = 1200, 200
_EMPTY_LOOP = [sys.executable, "-m", "benchmarks.bare", "empty_loop", str(RATE), str(DURATION), "0.001"]


def _watch(address: str, part: str) -> None:
    """Takes everything that the page would, and draws nothing."""
    with (
        contextlib.suppress(ConnectionClosed),
        connect(
            f"ws://{address}/{part}", subprotocols=[f"viser-v{viser.__version__}"], max_size=None, proxy=None
        ) as socket,
    ):
        for _ in socket:
            pass


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        words = f"run knuckle_crane --view --view-port 0 --duration {DURATION} --namespace /soak_{os.getpid()}"
        command = [sys.executable, "-u", "-m", "hitl_sim", *words.split(), "--record", str(Path(folder, "bag"))]
        with log.open("w") as file, subprocess.Popen(command, stdout=file) as process:
            try:
                while process.poll() is None and not (
                    (found := re.search(r"127.0.0.1:\d+", text := log.read_text())) and "running" in text
                ):
                    time.sleep(0.2)
                empty = subprocess.Popen(_EMPTY_LOOP, stdout=subprocess.PIPE, text=True)  # it ends by itself
                for part in ("scene", "panel"):
                    threading.Thread(target=_watch, args=(found[0], part), daemon=True).start()
                family, sizes = [launcher := psutil.Process(process.pid), *launcher.children()], []
                names = ["launcher", *(child.cmdline()[3] for child in family[1:])]
                for wait in (60, DURATION - 70):
                    time.sleep(wait)
                    # Without the pages of libraries: the system takes those back, which would hide a leak.
                    sizes.append([(size.rss - size.shared) / 1e6 for size in map(psutil.Process.memory_info, family)])
                process.wait(120)
            finally:
                process.terminate()
        summary = [
            line.partition(": ")[2]
            for line in log.read_text().splitlines()
            if re.search("finished at|delay from|dropped|causes of|held up", line)
        ]
    early, late = map(sum, sizes)
    worst, name = max((after / before - 1, name) for name, before, after in zip(names, *sizes, strict=True))
    yield Row(
        "own memory after the first minute",
        f"{late / early - 1:+.1%}",
        f"{early:.0f} to {late:.0f} MB in {len(family)} processes; {name} grew most, by {worst:.1%}",
    )
    yield Row("timing", "", "; ".join(summary).replace(folder, ""))
    missed, worst = map(float, empty.communicate(timeout=120)[0].split())
    yield Row("an empty loop beside it", f"{missed * RATE * DURATION:.0f} missed", f"the worst by {1e3 * worst:.1f} ms")
