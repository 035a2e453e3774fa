"""The side panel of the browser page: the loop's health, buttons, sliders and live plots."""

from __future__ import annotations

import collections
import html
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import viser

from ..rig.changes import Slider
from .panels import Panel, by_tab

SERVICES = ("pause", "resume", "step", "reset")
_MOST_POINTS = 1000
_PREFIXES = {-6: "µ", -3: "m", 0: "", 3: "k", 6: "M", 9: "G"}
_AXIS: Any = {"stroke": "#c8cbd0", "grid": {"stroke": "#3a3d44"}}


class _LivePlot:
    def __init__(self, gui: viser.GuiApi, panel: Panel) -> None:
        self._panel = panel
        self._rows: collections.deque[list[float]] = collections.deque(maxlen=_MOST_POINTS)
        self._is_new = False
        series: Any = (
            {"label": "time (s)"},
            *({"label": curve.label, "stroke": curve.color, "width": 1.5} for curve in panel.curves),
        )
        self._handle = gui.add_uplot(
            tuple(np.empty(0) for _ in series),
            series,
            title=panel.heading,
            scales={"x": {"time": False, "range": (-panel.window, 0)}},
            axes=({**_AXIS, "size": 30}, _AXIS),
            height=150,
        )

    def add(self, time: float, values: Mapping[str, float]) -> None:
        if self._rows and time < self._rows[-1][0]:  # a reset
            self._rows.clear()
        if not self._rows or time - self._rows[-1][0] >= 0.99 * self._panel.window / _MOST_POINTS:
            row = [time, *(values.get(curve.signal.name, math.nan) for curve in self._panel.curves)]
            if math.isfinite(sum(row)):  # one NaN would blank the whole plot
                self._rows.append(row)
                self._is_new = True

    def show(self) -> None:
        if not self._is_new:
            return
        self._is_new = False
        table = np.array(self._rows)
        table = table[table[:, 0] >= table[-1, 0] - self._panel.window]
        # viser keeps the first span of the time axis, so time is shown as an age, on a fixed axis.
        times, columns = table[:, 0] - table[-1, 0], table[:, 1:]
        if self._panel.is_stepped:
            times, columns = np.repeat(times, 2)[1:], np.repeat(columns, 2, axis=0)[:-1]
        # The plot has room for few digits, so the values take a prefix.
        largest, unit = np.abs(columns).max(), self._panel.unit
        power = (
            int(np.clip(math.log10(largest) // 3 * 3, -6, 9))
            if largest and unit and "^" not in unit and not 0.1 < largest < 1
            else 0
        )
        self._handle.title = f"{self._panel.title} ({_PREFIXES[power]}{unit})" if unit else self._panel.title
        self._handle.data = (times, *(columns.T / 10.0**power))


class BrowserPanel:
    def __init__(self, server: viser.ViserServer, sliders: Mapping[str, Slider], panels: Sequence[Panel]) -> None:
        # viser calls back on its own threads, so requests wait here for the node. A slider keeps only its newest.
        self.pressed: collections.deque[str] = collections.deque(maxlen=100)
        self.dragged: dict[str, float] = {}
        gui = server.gui
        self._health = gui.add_html("")
        gui.add_button_group("Run", [service.title() for service in SERVICES]).on_click(self._on_press)
        self._sliders: dict[str, Any] = {}
        for path, (low, high, start) in sliders.items():
            self._sliders[path] = gui.add_slider(
                path, low, high, 10.0 ** math.floor(math.log10((high - low) / 200)), start
            )
            self._sliders[path].on_update(self._on_drag)
        self._plots, tabs = [], gui.add_tab_group()
        for title, group in by_tab(panels).items():
            with tabs.add_tab(title):
                self._plots += [_LivePlot(gui, panel) for panel in group]

    async def _on_press(self, event: Any) -> None:
        self.pressed.append(event.target.value.lower())

    async def _on_drag(self, event: Any) -> None:
        if event.client is not None:  # not our own update
            self.dragged[event.target.label] = float(event.target.value)

    def show_slider(self, path: str, value: object) -> None:
        if path in self._sliders and isinstance(value, float) and path not in self.dragged:
            self._sliders[path].value = value

    def show_health(self, lines: Sequence[str], problems: Sequence[str]) -> None:
        rows = [f"<div>{html.escape(line)}</div>" for line in lines]
        rows += [f'<div style="color:#ff8a80">{html.escape(problem)}</div>' for problem in problems]
        self._health.content = f'<div style="padding:0.2em 0.8em 0.6em;font-size:0.85em">{"".join(rows)}</div>'

    def add_sample(self, time: float, values: Mapping[str, float]) -> None:
        for plot in self._plots:
            plot.add(time, values)

    def show_plots(self) -> None:
        for plot in self._plots:
            plot.show()
