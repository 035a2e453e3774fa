"""Plots as image files."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from ..values.errors import InputError
from .curves import MinMaxCurve
from .panels import Panel

STYLE: Any = {"text.parse_math": False, "axes.grid": True, "grid.alpha": 0.3, "font.size": 9}
_FORMATS = ("png", "svg", "pdf", "jpg")


def image_format(path: Path) -> str:
    if (kind := path.suffix.lower().lstrip(".")) not in _FORMATS:
        raise InputError(f"{path}: a plot's name must end in {', '.join('.' + known for known in _FORMATS)}")
    return kind


@contextlib.contextmanager
def stacked_axes(count: int, file: IO[bytes], kind: str) -> Iterator[Any]:
    """Yields axes to draw on, one above the other, and saves the picture at the end."""
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(10, 0.6 + 2.0 * count), layout="constrained")
        yield figure.subplots(count, 1, sharex=True, squeeze=False)[:, 0]
        figure.savefig(file, format=kind, dpi=110)


def draw_panel(axes: Any, panel: Panel, points: Callable[[str], Any]) -> None:
    style = "steps-post" if panel.is_stepped else "default"
    lines = [
        axes.plot(*points(curve.signal.name), color=curve.color, linewidth=1, drawstyle=style)[0]
        for curve in panel.curves
    ]
    axes.set_title(panel.heading, loc="left")
    axes.margins(x=0)
    labels = [f" {curve.label}" for curve in panel.curves]  # matplotlib hides a label that starts with an underscore
    axes.legend(lines[:12], labels[:12], loc="upper left", bbox_to_anchor=(1, 1), fontsize=7, frameon=False)


def save_plot(panels: Sequence[Panel], min_max: MinMaxCurve, file: IO[bytes], kind: str) -> None:
    with stacked_axes(len(panels), file, kind) as column:
        for axes, panel in zip(column, panels, strict=True):
            draw_panel(axes, panel, min_max.curve)
        column[-1].set_xlabel("time (s)")


def save_sweep_plot(
    rows: Sequence[dict[str, Any]], varied: Sequence[str], measures: Sequence[str], file: IO[bytes], kind: str
) -> None:
    """Plots each measure against the first varied parameter, coloured by the second. Crosses did not pass."""

    def column(name: str) -> np.ndarray:
        values = [row[name] for row in rows]
        return np.array(values if all(isinstance(value, int | float) for value in values) else list(map(str, values)))

    across, passed = column(varied[0]), np.array([row["status"] == "passed" for row in rows])
    shades = column(varied[1]) if len(varied) > 1 else np.zeros(len(rows))
    shades = np.unique(shades, return_inverse=True)[1] if shades.dtype.kind == "U" else shades.astype(float)
    with stacked_axes(len(measures[:20]), file, kind) as stack:
        for axes, measure in zip(stack, measures, strict=False):
            for chosen, marker in ((passed, "o"), (~passed, "x")):
                dots = axes.scatter(
                    across[chosen],
                    column(measure)[chosen],
                    c=shades[chosen],
                    vmin=shades.min(),
                    vmax=shades.max(),
                    marker=marker,
                    s=18,
                )
            axes.set_title(measure, loc="left")
        stack[-1].set_xlabel(f"{varied[0]} (crosses did not pass)")
        if len(varied) > 1:
            stack[0].figure.colorbar(dots, ax=stack, label=varied[1])
