"""Writes the outcomes of tests as JUnit XML, and as one HTML page that needs no other file."""

from __future__ import annotations

import contextlib
import io
import math
from collections.abc import Sequence
from html import escape
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from .. import __version__
from ..machine.outcome import Outcome, Verdict
from ..rig.loader import as_yaml
from ..rig.rig import Rig
from ..rig.scenario import Check
from ..values.errors import InputError
from ..values.functions import Function
from ..values.units import with_unit
from ..view.panels import PALETTE, panels_of
from .pages import html_page, html_picture, html_table, printable

HEADINGS = ("Result", "Check", "Limit", "Found")


class Tested(NamedTuple):
    name: str
    rig: Rig
    outcome: Outcome
    back_end: str
    command: str  # that repeats it


def _word(passed: bool) -> str:
    return "pass" if passed else "FAIL"


def describe(verdict: Verdict) -> tuple[str, str, str, str]:
    """Returns the cells of a verdict's row, in the order of HEADINGS."""
    limit = {
        "min": "at least",
        "max": "at most",
        "settling_time": "settles within",
        "overshoot": "overshoots at most",
        "rms_error": "RMS error at most",
    }
    if math.isnan(verdict.value):
        found = "not judged"
    elif math.isinf(verdict.value):
        found = "never"
    else:
        found = with_unit(verdict.value, verdict.unit)
    if verdict.time is not None:
        found += f" at {verdict.time:.6g} s"
    if verdict.note:
        found += f" ({verdict.note})"
    return (
        _word(verdict.passed),
        verdict.check,
        f"{limit[verdict.kind]} {with_unit(verdict.limit, verdict.unit)}",
        found,
    )


def junit(tests: Sequence[Tested]) -> str:
    root = Element("testsuites")
    for test in tests:
        outcome = test.outcome
        counts = {
            "tests": len(outcome.verdicts) + 1,
            "failures": sum(not verdict.passed for verdict in outcome.verdicts),
            "errors": int(bool(outcome.error)),
        }
        suite = SubElement(root, "testsuite", {key: str(count) for key, count in counts.items()}, name=test.name)
        run = SubElement(suite, "testcase", classname=test.name, name="runs to its end")
        if outcome.error:
            SubElement(run, "error", message=outcome.error)
        for verdict in outcome.verdicts:
            _, check, limit, found = describe(verdict)
            case = SubElement(suite, "testcase", classname=test.name, name=f"{check}: {limit}")
            if not verdict.passed:
                SubElement(case, "failure", message=found)
        if outcome.warnings:
            SubElement(suite, "system-err").text = "\n".join(f"warning: {text}" for text in outcome.warnings)
    indent(root)
    return printable(f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n')


def _draw_check(axes: Any, check: Check, test: Tested, unit: str) -> None:
    window = np.linspace(check.start, test.rig.simulation.duration or 0 if check.end is None else check.end, 400)
    axes.plot(*test.outcome.curves[check.signal], color=PALETTE[0], linewidth=1)
    axes.set_title(
        (f"{check.name}: " if check.name else "") + check.signal + (f" ({unit})" if unit else ""), loc="left"
    )
    axes.axvspan(window[0], window[-1], color="#000000", alpha=0.04)
    for limit in (check.min, check.max):
        if limit is not None:
            axes.plot(window[[0, -1]], [limit] * 2, color="#c62828", linestyle="--", linewidth=1.2)
    if check.target is not None:
        axes.plot(
            window,
            check.target(window) if isinstance(check.target, Function) else np.full(400, check.target),
            color="#555555",
            linestyle=":",
        )
    for verdict in test.outcome.verdicts:
        if (
            verdict.check == (check.name or check.signal)
            and verdict.time is not None
            and check.limits.get(verdict.kind) == verdict.limit
        ):
            axes.plot(
                verdict.time,
                verdict.value,
                "o",
                color="#0a7a3d" if verdict.passed else "#c62828",
                markersize=4,
                clip_on=False,
            )


def _picture(test: Tested) -> str:
    from ..rig.signals import signals_of
    from ..view.figure import draw_panel, stacked_axes

    curves, signals, file = test.outcome.curves, signals_of(test.rig), io.BytesIO()
    checks = [check for check in test.rig.checks if check.signal in curves][:40]
    panels = [panel for panel in panels_of(test.rig) if all(curve.signal.name in curves for curve in panel.curves)][:20]
    if not (checks or panels):
        return ""
    with stacked_axes(len(checks) + len(panels), file, "png") as column:
        for axes, check in zip(column, checks, strict=False):
            _draw_check(axes, check, test, signals[check.signal].unit)
        for axes, panel in zip(column[len(checks) :], panels, strict=True):
            draw_panel(axes, panel, curves.__getitem__)
        for axes in column:
            for time, _ in test.outcome.events:
                axes.axvline(time, color="#e69f00", linewidth=1)
        column[-1].set_xlabel("time (s). Red dashes are limits, dots the worst values, and orange lines events")
    return html_picture(file, "Plots of the run")


def _section(test: Tested) -> str:
    outcome, settings, word = test.outcome, test.rig.simulation, _word(test.outcome.passed)
    parts = [f'<h2>{escape(test.name)}: <span class="{word}">{word}</span></h2>']
    if outcome.error:
        parts.append(f'<p class="FAIL">{escape(outcome.error)}</p>')
    parts += [f'<p class="warning">Warning: {escape(text)}</p>' for text in outcome.warnings]
    parts.append(html_table(HEADINGS, map(describe, outcome.verdicts)))
    if outcome.events:
        parts.append(html_table(["Time", "Event"], [(f"{time:.6g} s", text) for time, text in outcome.events]))
    facts = [__version__, test.back_end, str(settings.seed), f"{settings.duration:g} s", test.rig.fingerprint()]
    parts += [
        _picture(test),
        "<h3>To repeat it</h3>",
        html_table(["hitl_sim", "Back end", "Seed", "Duration", "Rig hash"], [facts]),
        f"<pre>{escape(test.command)}</pre>",
    ]
    with contextlib.suppress(InputError):
        rig = escape(as_yaml(test.rig))
        parts.append(f"<details><summary>The rig, with every override, in SI</summary><pre>{rig}</pre></details>")
    return f"<section>{''.join(parts)}</section>"


def html_report(tests: Sequence[Tested]) -> str:
    rows = [
        (
            _word(test.outcome.passed),
            test.name,
            f"{sum(v.passed for v in test.outcome.verdicts)} of {len(test.outcome.verdicts)}",
            str(len(test.outcome.warnings)),
        )
        for test in tests
    ]
    body = html_table(["Result", "Rig", "Limits kept", "Warnings"], rows) + "".join(map(_section, tests))
    return html_page("hitl_sim test report", f"<h1>Test report</h1>{body}")
