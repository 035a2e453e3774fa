"""Springs: linear, or following a curve of force against extension."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np

from ...kernel.jit import inner
from ...kernel.memory import Record, Shape, record
from ...rig.elements.springs import Spring
from ...rig.rig import Rig
from .. import curves as tabulation
from ..bounds import PointMasses, StiffnessBound
from ..kind import Kind
from ..layout import Layout
from ..points import (
    line,
    one_way_force,
    parting_speed,
    pull_together,
)
from ..world import STIFFEST, stop_run

SPRING = record(
    "length force fx fy fz energy unstretched_length stiffness damping",
    "a b tension_only first_point last_point at_point fault",  # the points are equal for a linear spring
)
CURVE_POINT = record("extension force energy")


@inner
def _follow_curve(spring: Record, curves: np.ndarray, extension: float) -> tuple[float, float, float]:
    """Returns force, slope and energy. The search starts where the last ended; the end slopes go on for ever."""
    at = spring.at_point
    while at > spring.first_point and extension < curves[at].extension:
        at -= 1
    while at < spring.last_point - 1 and extension > curves[at + 1].extension:
        at += 1
    spring.at_point = at
    low, high = curves[at], curves[at + 1]
    slope = (high.force - low.force) / (high.extension - low.extension)
    beyond = extension - low.extension
    return low.force + slope * beyond, slope, low.energy + (low.force + 0.5 * slope * beyond) * beyond


@inner
def add_spring_forces(springs: np.ndarray, curves: np.ndarray, joints: np.ndarray, world: Record) -> None:
    """Adds each tension: F = k x + c dx/dt at the extension x, with a curve in place of k x if it has one."""
    for index in range(len(springs)):
        spring = springs[index]
        a, b = joints[spring.a], joints[spring.b]
        length, direction = line(a, b)
        extension = length - spring.unstretched_length
        acting = max(extension, 0.0) if spring.tension_only else extension
        if spring.first_point == spring.last_point:
            elastic = spring.stiffness * acting
            spring.energy = 0.5 * elastic * acting
        else:
            elastic, slope, spring.energy = _follow_curve(spring, curves, acting)
            if slope * (a.inverse_mass + b.inverse_mass) * world.h**2 > STIFFEST:
                stop_run(world, spring, 1)
        rate = parting_speed(a, b, direction)
        if spring.tension_only:
            force = one_way_force(elastic, spring.damping, extension, rate, world.h)
        else:
            force = elastic + spring.damping * rate
        spring.length, spring.force = length, force
        spring.fx, spring.fy, spring.fz = force * direction[0], force * direction[1], force * direction[2]
        pull_together(a, b, direction, force)


def _slopes(layout: Layout, masses: PointMasses, spring: np.void, is_complete: bool) -> tuple[float, float]:
    """Returns a curved spring's stiffness now, and the most that it is likely to reach."""
    points = layout["curves"][spring["first_point"] : spring["last_point"] + 1]
    ends = [spring["a"], spring["b"]]
    extension = masses.distance(*ends) - spring["unstretched_length"]
    with np.errstate(all="ignore"):
        slopes = np.nan_to_num(np.abs(np.diff(points["force"]) / np.diff(points["extension"])), posinf=0)
    now = int(np.clip(np.searchsorted(points["extension"], extension) - 1, 0, len(slopes) - 1))
    if is_complete:
        return slopes[now], slopes.max()
    # A formula has no end, so go as far each way as the energy at hand would carry it, and allow for more.
    supply = (
        points["energy"][now]
        + masses.kinetic_energies[ends].sum()
        + masses.loads[ends].sum() * abs(points["extension"] - extension)
    )
    blocked = np.flatnonzero(~(points["energy"] <= supply))
    low, high = blocked[blocked < now].max(initial=0), blocked[blocked > now].min(initial=len(slopes))
    is_soft = low == 0 and slopes[0] > 1e3 * slopes[now]  # never stopped, so the slope at zero length says nothing
    return slopes[now], 4 * slopes[now if is_soft else low : max(high, now + 1)].max()


class Springs(Kind):
    section = "springs"
    records = {"springs": SPRING, "curves": CURVE_POINT}

    def blocks(self, rig: Rig) -> Mapping[str, Shape]:
        return {"springs": len(rig.springs), "curves": sum(map(tabulation.point_count, rig.springs.values()))}

    def place(self, layout: Layout, name: str, spring: Spring) -> None:
        first = layout.take("curves", tabulation.point_count(spring))
        layout.write(name, **layout.ends(spring), first_point=first, at_point=first)

    def configure(self, layout: Layout, name: str, spring: Spring) -> None:
        rest = layout.placed[name] if spring.unstretched_length is None else spring.unstretched_length
        first, count = int(layout.record(name)["first_point"]), tabulation.point_count(spring)
        if count:
            curve = layout["curves"][first : first + count]
            curve["extension"], curve["force"], curve["energy"] = tabulation.tabulate(spring, rest, layout.placed[name])
        layout.write(
            name,
            unstretched_length=rest,
            stiffness=spring.stiffness if isinstance(spring.stiffness, float) else 0.0,
            damping=spring.damping,
            tension_only=spring.tension_only,
            last_point=first + max(count - 1, 0),
        )

    def bounds(self, layout: Layout, points: PointMasses) -> Iterator[StiffnessBound]:
        for name, spring in layout.records("springs"):
            stiffness = most = spring["stiffness"]
            if spring["last_point"] > spring["first_point"]:
                stiffness, most = _slopes(
                    layout, points, spring, is_complete=layout.rig.springs[name].force_table is not None
                )
            yield points.along(name, (spring["a"], spring["b"]), stiffness, most, spring["damping"])

    def describe_fault(self, layout: Layout, name: str, fault: int, advice: str) -> str:
        return f"the spring '{name}' became too stiff for the step; {advice}"
