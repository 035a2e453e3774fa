"""The live loop at high rates, against yardsticks that do nothing."""

from __future__ import annotations

import statistics
import subprocess
import sys
from collections.abc import Iterator

from .live_runs import live_run
from .measure import Row

LONG, SHORT = 60.0, 4.0


def _bare(*words: object) -> subprocess.Popen[str]:
    return subprocess.Popen(
        [sys.executable, "-m", "benchmarks.bare", *map(str, words)],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    )


def _answer(process: subprocess.Popen[str], *others: subprocess.Popen[str]) -> float:
    try:
        return float(process.communicate(timeout=120)[0])
    finally:
        for each in (process, *others):
            each.kill()
            each.wait()


def _composed() -> Iterator[Row]:
    empty = _bare("empty_loop", 1000, LONG)
    entries = live_run("stage_hold_down", "--composed", "--set", "simulation.io_rate=1000", duration=LONG)
    loop, bridge, unavoidable = entries["physics: loop"], entries["daq: bridge"], _answer(empty)
    missed = int(loop["missed_deadlines"]) / int(loop["ticks"])
    delay = (
        f"volts in to out: p50 {1e3 * float(bridge['delay_p50_ms']):.0f} µs, "
        f"p99 {1e3 * float(bridge['delay_p99_ms']):.0f} µs"
    )
    yield Row(
        "`stage_hold_down` composed at 1 kHz for 60 s: work a pass, p50",
        f"{1e3 * float(loop['work_p50_ms']):.0f} µs",
        delay,
    )
    yield Row(
        "the same: missed deadlines beyond an empty loop's",
        f"{100 * (missed - unavoidable):.2f} %",
        f"{missed:.2%} against {unavoidable:.2%}",
    )


def _separate() -> Iterator[Row]:
    rounds = []
    for _ in range(3):
        relay = 1e3 * _answer(*(_bare("relay", hop, 250, SHORT) for hop in range(3)))
        entries = live_run("hanging_stage", "--set", "simulation.io_rate=250", duration=SHORT)
        bridge = entries["daq: bridge"]
        rounds.append(
            (
                relay,
                float(bridge["transit_p50_ms"]),
                float(bridge["delay_p50_ms"]),
                float(entries["physics: loop"]["rate_hz"]),
            )
        )
    relay, transit, delay, rate = map(statistics.median, zip(*rounds, strict=True))
    detail = f"{transit:.2f} against {relay:.2f} ms, at {rate:.1f} Hz; {delay:.2f} ms with the wait for the tick"
    yield Row("separate processes at 250 Hz: transit, against a bare relay", f"{transit / relay:.2f}×", detail)


def run() -> Iterator[Row]:
    yield from _composed()
    yield from _separate()
