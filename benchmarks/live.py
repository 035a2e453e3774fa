"""The shipped rigs live, as separate processes at their own I/O rate."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from pathlib import Path

from stand_in import Devices, build

from .live_runs import live_run
from .measure import Row
from .offline import RIGS

DURATION = 10.0


def _timing(loop: dict[str, str]) -> str:
    return f"{float(loop['rate_hz']):.2f} Hz, {100 * int(loop['missed_deadlines']) / int(loop['ticks']):.2f} % missed"


def run() -> Iterator[Row]:
    for name in RIGS:
        loop = live_run(name, duration=DURATION)["physics: loop"]
        yield Row(f"`{name}` live", _timing(loop), f"p99 lateness {float(loop['late_p99_ms']):.2f} ms")
    yield from _through_stand_in()


def _through_stand_in() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        library = build(Path(folder))
        for wrapper in ("mcculw", "uldaq"):
            devices = Devices(library, wrapper)
            devices.state.write_us = 1000
            entries = live_run("hanging_stage", "--daq", "mcc", duration=DURATION, environment=devices.environment)
            # Its sensors are noisy, so nearly every count changes at every tick. The start adds few writes.
            writes = sorted(devices.state.writes)[-8]
            rate, most = (
                min(writes, int(entries["physics: loop"]["ticks"])) / DURATION,
                float(entries["daq: bridge"]["output_rate_hz"]),
            )
            yield Row(
                f"`hanging_stage`, 8 outputs at 1 ms a write, {wrapper}",
                f"{rate:.1f} Hz on the slowest output",
                f"the device could take {most:.0f} Hz",
            )
