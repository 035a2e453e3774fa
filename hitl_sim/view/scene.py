"""The picture of a rig in one pose."""

from __future__ import annotations

import importlib
import itertools

import numpy as np

from ..rig.elements.axis import LinearAxis
from ..rig.rig import Rig
from ..rig.sections import AXIS_SECTIONS, LINK_SECTIONS
from .canvas import Canvas, Drawing
from .pose import Pose
from .proportions import RIGHT
from .shapes import ARROW, TEXT, Shape, direction_of, rgb

_LABEL, _FORCE = rgb("#f0f0f0"), rgb("#ff5fa2")
_MOST_LABELS = 40
_LABELLED_FIRST = ("cylinders", "actuators", "ropes")


class Scene:
    def __init__(self, rig: Rig) -> None:
        self._rig, self._canvas = rig, Canvas(rig)
        self._sizes = self._canvas.sizes
        self._tips = {link.between[1] for _, _, link in rig.links() if isinstance(link, LinearAxis)}
        self._elements = [
            (importlib.import_module(f".elements.{section}", __package__).draw, name, element)
            for section in ("ground", "joints", *LINK_SECTIONS)
            for name, element in self._shown(section)
        ]
        self._labelled = self._choose_labels()
        self._greatest_force = 0.0

    def draw(self, pose: Pose) -> dict[tuple[str, int], Shape | None]:
        """Returns each shape by its marker namespace and id. These are the same for every pose."""
        canvas = self._canvas
        canvas.greatest_tension = max([canvas.greatest_tension, *(rope.force for rope in pose.ropes.values())])
        drawings = [draw(name, element, canvas, pose) for draw, name, element in self._elements]
        shapes: dict[tuple[str, int], Shape | None] = {}
        counts: dict[str, int] = {}
        for group, shape in itertools.chain(*drawings, self._forces(pose), self._labels(pose)):
            counts[group] = counts.get(group, -1) + 1
            shapes[group, counts[group]] = shape if shape and shape.is_finite else None
        return shapes

    def _shown(self, section: str) -> list:
        ground = [("ground", self._rig.ground)] if self._rig.ground else []
        elements = ground if section == "ground" else self._rig.named(section)
        return [(name, part) for name, part in elements if getattr(part, "is_drawn", True) and part.view.visible]

    def _forces(self, pose: Pose) -> Drawing:
        """Draws what is applied to each joint, and what each axis does to its tip, on one scale."""
        sizes, arrows = self._sizes, []
        for name, _ in self._shown("joints"):
            arrows.append((pose.places[name], pose.applied[name], sizes.radii[name], 0.0))
        for name, axis in itertools.chain.from_iterable(map(self._shown, AXIS_SECTIONS)):
            if not isinstance(axis, LinearAxis):
                continue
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
        """Returns a place above a joint and below a link, or to the camera's right where a steep link is in the way."""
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
        path = self._rig.element(name).path
        return path[len(path) // 2 - 1], path[len(path) // 2]

    def _label_place(self, name: str, places: dict[str, np.ndarray], offset: np.ndarray) -> np.ndarray:
        a, b = self._labelled_span(name)
        return np.asarray((places[a] + places[b]) / 2 + offset)

    def _choose_labels(self) -> dict[str, np.ndarray]:
        """Returns the offsets of the labels: the most important names first, and none that would lie on another."""
        rig, height = self._rig, self._sizes.text_height
        joints = [name for name, _ in self._shown("joints")]
        bodies = [name for name in joints if not rig.joints[name].fixed and name not in self._tips]
        links = [
            name for section in dict.fromkeys([*_LABELLED_FIRST, *LINK_SECTIONS]) for name, _ in self._shown(section)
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
