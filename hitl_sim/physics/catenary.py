"""The shape in which a chain of elastic segments hangs at rest between two points."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np


def _root(function: Callable[[float], float], low: float, high: float) -> float:
    """Returns the root of an increasing function. `low` and `high` are widened until they bracket it."""
    from scipy.optimize import brentq

    while function(low) > 0:
        low -= 4 * (high - low)
    while function(high) < 0:
        high += 4 * (high - low)
    return float(brentq(function, low, high, xtol=1e-300, rtol=1e-15, maxiter=500, disp=False))


def hang(a: np.ndarray, b: np.ndarray, segments: int, rest: float, stiffness: float, weight: np.ndarray) -> np.ndarray:
    """Returns the points, from a to b. `rest`, `stiffness` and the vector `weight` are those of one segment."""
    load = float(np.linalg.norm(weight))
    if segments == 1 or load < 1e-18 * stiffness * rest:
        return np.linspace(a, b, segments + 1)
    up = -weight / load
    rise = float((b - a) @ up)
    across = b - a - rise * up
    span = float(np.linalg.norm(across))
    steps, give = np.arange(segments), load / stiffness

    # Tensions count in segment weights. The level part is the same throughout; the upward part grows by one a node.
    def extents(level: float, first_upward: float) -> tuple[np.ndarray, np.ndarray]:
        upward = first_upward + steps
        scale = rest / np.hypot(level, upward) + give
        return level * scale, upward * scale

    def reaching_the_height(level: float) -> tuple[np.ndarray, np.ndarray]:
        return extents(level, _root(lambda first: extents(level, first)[1].sum() - rise, -segments, 1.0))

    def overshoot(log_level: float) -> float:
        return float(reaching_the_height(np.exp(log_level))[0].sum() - span)

    # With its ends nearly above each other the rope folds, and the segment in the fold is slack.
    least = np.log(1e-9)
    most = np.log(2 * span / (segments * give) + 1.0)
    widths, heights = reaching_the_height(np.exp(least if overshoot(least) >= 0 else _root(overshoot, least, most)))
    pieces = np.outer(widths, across / span if span else across) + np.outer(heights, up)
    pieces[np.argmin(np.hypot(widths, heights) - 1e-9 * widths)] += b - a - pieces.sum(axis=0)
    return a + np.concatenate([np.zeros((1, 3)), np.cumsum(pieces, axis=0)])
