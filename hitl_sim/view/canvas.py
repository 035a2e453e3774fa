"""What the pictures of all elements share."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..rig.display import Drawn
from ..rig.elements.axis import LinearAxis
from ..rig.rig import Rig
from .pose import Pose
from .proportions import Proportions
from .shapes import Color, Shape, direction_of, rgb, tube

Drawing = Iterator[tuple[str, Shape | None]]  # a marker namespace, and None for a shape that is not there just now

STEEL, _BARREL = rgb("#d5d9de"), rgb("#f0a030")


class Canvas:
    """The rig that is drawn, its sizes, and what is remembered from one pose to the next."""

    def __init__(self, rig: Rig) -> None:
        self.rig, self.sizes = rig, Proportions(rig)
        self.greatest_tension = 0.0  # of any rope so far


def color_of(element: Drawn, default: Color) -> Color:
    return rgb(element.view.color) if element.view.color else default


def ends_of(between: tuple[str, str], pose: Pose) -> tuple[np.ndarray, np.ndarray]:
    return pose.places[between[0]], pose.places[between[1]]


def barrel_and_rod(axis: LinearAxis, canvas: Canvas, pose: Pose, barrel: float, least_radius: float) -> Drawing:
    base, tip = ends_of(axis.between, pose)
    (length, along), placed = direction_of(base, tip), canvas.rig.placed_length(axis)
    radius = axis.view.radius or max(least_radius, min(0.016 * canvas.sizes.size, 0.45 * placed))
    yield "actuators", tube(base, base + min(barrel, length) * along, radius, color_of(axis, _BARREL))
    yield "actuators", tube(base, tip, (axis.view.thickness or 0.9 * radius) / 2, STEEL)
