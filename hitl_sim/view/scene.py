"""The picture of a rig in one pose."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np

from ..rig.display import Drawn
from ..rig.rig import Rig
from .pose import Pose, RopePose
from .proportions import RIGHT, Proportions
from .shapes import ARROW, CUBE, LINE_LIST, LINE_STRIP, SPHERE, TEXT, Color, Shape, direction_of, helix, rgb, tube

_BODY, _ANCHOR, _SPRING, _BARREL, _STEEL, _GROUND, _LABEL, _FORCE = map(
    rgb, ("#4da3ff", "#9aa0a6", "#7fd6a8", "#f0a030", "#d5d9de", "#4a4f45", "#f0f0f0", "#ff5fa2")
)
_TENSION_STOPS = (0.0, 0.02, 0.5, 1.0)
_TENSION_COLORS = np.array([rgb(color) for color in ("#8a8f98", "#56b4e9", "#ffe14d", "#ff3b30")])
_MOST_LABELS = 40

Drawing = Iterator[tuple[str, Shape | None]]  # a marker namespace, and None for a shape that is not there just now


def _color(element: Drawn, default: Color) -> Color:
    return rgb(element.view.color) if element.view.color else default


class Scene:
    def __init__(self, rig: Rig) -> None:
        self._rig, self._sizes = rig, Proportions(rig)
        self._tips = {axis.between[1] for axis in rig.axes.values()}
        self._labelled = self._choose_labels()
        self._greatest_force = self._greatest_tension = 0.0

    def draw(self, pose: Pose) -> dict[tuple[str, int], Shape | None]:
        """Each shape by its marker namespace and id. These are the same for every pose."""
        shapes: dict[tuple[str, int], Shape | None] = {}
        counts: dict[str, int] = {}
        for part in (
            self._ground,
            self._joints,
            self._springs,
            self._ropes,
            self._rods,
            self._axes,
            self._forces,
            self._labels,
        ):
            for group, shape in part(pose):
                counts[group] = counts.get(group, -1) + 1
                shapes[group, counts[group]] = shape if shape and shape.is_finite else None
        return shapes

    def _shown(self, section: str) -> list:
        return [(name, element) for name, element in self._rig.named(section) if element.view.visible]

    def _ground(self, pose: Pose) -> Drawing:
        ground, sizes = self._rig.ground, self._sizes
        if ground and ground.view.visible:
            width, depth = 2 * (ground.view.radius or 0.5 * sizes.size), ground.view.thickness or 0.005 * sizes.size
            # Just under its true height, so that it does not flicker against the grid.
            yield (
                "ground",
                Shape(
                    CUBE,
                    (width, width, depth),
                    _color(ground, _GROUND),
                    np.array([*sizes.centre[:2], ground.height - 0.7 * depth]),
                ),
            )

    def _joints(self, pose: Pose) -> Drawing:
        for name, joint in self._shown("joints"):
            diameter = 2 * self._sizes.radii[name]
            color = _color(joint, _BODY if joint.mass and not joint.fixed else _ANCHOR)
            yield "joints", Shape(SPHERE, (diameter, diameter, diameter), color, pose.places[name])

    def _springs(self, pose: Pose) -> Drawing:
        for _, spring in self._shown("springs"):
            length = self._rig.placed_length(spring) or 0.2 * self._sizes.size
            radius = spring.view.radius or min(0.02 * self._sizes.size, 0.1 * length)
            points = helix(
                pose.places[spring.between[0]],
                pose.places[spring.between[1]],
                radius,
                int(np.clip(0.6 * length / radius, 5, 14)),
            )
            width = spring.view.thickness or min(self._sizes.line_width, 0.3 * radius)
            yield "springs", Shape(LINE_STRIP, (width, 0.0, 0.0), _color(spring, _SPRING), points=points)

    def _ropes(self, pose: Pose) -> Drawing:
        self._greatest_tension = max([self._greatest_tension, *(rope.force for rope in pose.ropes.values())])
        for name, rope in self._shown("ropes"):
            state = pose.ropes[name]
            pieces, tensions = _pieces(state, has_mass=bool(rope.mass_per_length) and rope.segments > 1)
            # Red is the breaking force, or else twice the greatest tension so far.
            shares = np.repeat(tensions, 2) / (rope.breaking_force or 2 * self._greatest_tension or 1.0)
            colors = np.column_stack([np.interp(shares, _TENSION_STOPS, channel) for channel in _TENSION_COLORS.T])
            width = rope.view.thickness or 2 * (rope.view.radius or self._sizes.line_width / 2)
            yield (
                "ropes",
                Shape(
                    LINE_LIST,
                    (width, 0.0, 0.0),
                    _color(rope, _STEEL),
                    points=pieces.reshape(-1, 3),
                    colors=colors[: 0 if rope.view.color else None],
                ),
            )

    def _rods(self, pose: Pose) -> Drawing:
        for _, rod in self._shown("rods"):
            radius = (
                rod.view.radius
                or (rod.view.thickness or 0) / 2
                or min(self._sizes.line_width, 0.05 * self._rig.placed_length(rod))
            )
            yield "rods", tube(pose.places[rod.between[0]], pose.places[rod.between[1]], radius, _color(rod, _STEEL))

    def _axes(self, pose: Pose) -> Drawing:
        for name, axis in self._shown("actuators") + self._shown("cylinders"):
            base, tip = (pose.places[joint] for joint in axis.between)
            (length, along), placed = direction_of(base, tip), self._rig.placed_length(axis)
            is_cylinder = name in self._rig.cylinders
            barrel = 0.9 * axis.retracted_length if is_cylinder else max(0.9 * axis.min_length, 0.6 * placed)
            radius = axis.view.radius or max(
                0.6 * axis.bore if is_cylinder else 0.0, min(0.016 * self._sizes.size, 0.45 * placed)
            )
            yield "actuators", tube(base, base + min(barrel, length) * along, radius, _color(axis, _BARREL))
            yield "actuators", tube(base, tip, (axis.view.thickness or 0.9 * radius) / 2, _STEEL)

    def _forces(self, pose: Pose) -> Drawing:
        """What is applied to each joint, and what each axis does to its tip, on one scale."""
        sizes, arrows = self._sizes, []
        for name, _ in self._shown("joints"):
            arrows.append((pose.places[name], pose.applied[name], sizes.radii[name], 0.0))
        for name, axis in self._shown("actuators") + self._shown("cylinders"):
            base, tip = (pose.places[joint] for joint in axis.between)
            along = direction_of(base, tip)[1]
            # Beside the axis, which would hide it.
            side = direction_of(sizes.centre, tip)[1] if abs(along[2]) > 0.9 else np.array([0.0, 0.0, 1.0])
            side = direction_of(along * (side @ along), side)[1]
            arrows.append(
                (tip, -pose.tensions[name] * along, 0.0, side * (sizes.radii[axis.between[1]] + 0.02 * sizes.size))
            )
        self._greatest_force = max([self._greatest_force, *(float(np.linalg.norm(arrow[1])) for arrow in arrows)])
        for place, force, clearance, offset in arrows:
            size, along = direction_of(np.zeros(3), force)
            length = (
                0.12 * sizes.size * (size / self._greatest_force) ** 0.5
                if size > 1e-3 * max(self._greatest_force, 1e-3)
                else 0.0
            )
            shaft, start = min(1.5 * sizes.line_width, 0.15 * length), place + offset + clearance * along
            yield (
                "forces",
                Shape(
                    ARROW, (shaft, 2.5 * shaft, 3.5 * shaft), _FORCE, points=np.array([start, start + length * along])
                )
                if length
                else None,
            )

    def _label_offset(self, name: str, places: dict[str, np.ndarray]) -> np.ndarray:
        """Above a joint and below a link, or to the camera's right where a steep link is in the way."""
        rig, height = self._rig, self._sizes.text_height
        if name in rig.joints:
            spans = [pair for _, _, link in rig.links() for pair in itertools.pairwise(link.path) if name in pair]
            is_steep = any(direction_of(places[name], places[a if b == name else b])[1][2] > 0.7 for a, b in spans)
            clearance, lift = self._sizes.radii[name], self._sizes.radii[name] + height
        else:
            a, b = self._labelled_span(name)
            is_steep, clearance, lift = (
                abs(direction_of(places[a], places[b])[1][2]) > 0.7,
                0.03 * self._sizes.size,
                -1.8 * height,
            )
        return RIGHT * (clearance + height * (0.5 + 0.27 * len(name))) if is_steep else np.array([0.0, 0.0, lift])

    def _labelled_span(self, name: str) -> tuple[str, str]:
        if name in self._rig.joints:
            return name, name
        path = getattr(self._rig, str(self._rig.section_of(name)))[name].path
        return path[len(path) // 2 - 1], path[len(path) // 2]

    def _label_place(self, name: str, places: dict[str, np.ndarray], offset: np.ndarray) -> np.ndarray:
        a, b = self._labelled_span(name)
        return np.asarray((places[a] + places[b]) / 2 + offset)

    def _choose_labels(self) -> dict[str, np.ndarray]:
        """The most important names first, and none that would lie on another. Returns their offsets."""
        rig, height = self._rig, self._sizes.text_height
        joints = [name for name, _ in self._shown("joints")]
        bodies = [name for name in joints if not rig.joints[name].fixed and name not in self._tips]
        links = [
            name
            for section in ("cylinders", "actuators", "ropes", "springs", "rods")
            for name, _ in self._shown(section)
        ]
        places = {name: np.array(joint.pos) for name, joint in rig.joints.items()}
        chosen: dict[str, np.ndarray] = {}
        offsets = {}
        for name in dict.fromkeys(
            [*bodies, *links, *(name for name in joints if rig.joints[name].mass or name not in self._tips)]
        ):
            if len(chosen) == _MOST_LABELS:
                break
            place = self._label_place(name, places, offset := self._label_offset(name, places))
            if all(
                abs(place[2] - other[2]) > 2 * height
                or np.linalg.norm((place - other)[:2]) > 0.4 * height * (len(name) + len(taken) + 2)
                for taken, other in chosen.items()
            ):
                chosen[name], offsets[name] = place, offset
        return offsets

    def _labels(self, pose: Pose) -> Drawing:
        height = self._sizes.text_height
        for name, offset in self._labelled.items():
            # RViz takes the x scale as the width of a space.
            yield (
                "labels",
                Shape(
                    TEXT, (0.4 * height, 0.0, height), _LABEL, self._label_place(name, pose.places, offset), text=name
                ),
            )


def _pieces(rope: RopePose, *, has_mass: bool) -> tuple[np.ndarray, np.ndarray]:
    """The rope as pairs of points, with a gap where it has parted, and the tension of each pair."""
    pieces = np.stack([rope.points[:-1], rope.points[1:]], axis=1)
    if not rope.is_broken:
        return pieces, rope.tensions
    if has_mass:
        gap = np.linalg.norm(pieces[:, 1] - pieces[:, 0], axis=1).argmax()
        return np.delete(pieces, gap, axis=0), np.delete(rope.tensions, gap)
    stubs = [(end, end + 0.1 * (inner - end)) for end, inner in (pieces[0], pieces[-1][::-1])]
    return np.array(stubs), np.zeros(2)
