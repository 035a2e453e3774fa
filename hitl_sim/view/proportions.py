"""Sizes for drawing, taken from the rig, so that a 1 m axis and a 120 m stage both look right."""

from __future__ import annotations

import math

import numpy as np

from ..rig.elements.axis import LinearAxis
from ..rig.rig import Rig
from ..values.functions import value_at

YAW, PITCH = -1.15, 0.3  # of the camera: mostly from -y, and a little from above
RIGHT = np.array([-math.sin(YAW), math.cos(YAW), 0.0])
FIELD_OF_VIEW = math.radians(45)  # RViz's, top to bottom


class Proportions:
    def __init__(self, rig: Rig) -> None:
        places = {name: np.array(joint.pos) for name, joint in rig.joints.items()}
        corners = np.array([*places.values(), *self._reaches(rig, places)])
        self.low, self.high = corners.min(axis=0), corners.max(axis=0)
        self.centre = (self.low + self.high) / 2
        self.size = float(np.linalg.norm(self.high - self.low)) or 1.0
        self.text_height = 0.028 * self.size
        self.line_width = 0.004 * self.size
        self.floor = (
            rig.ground.height if rig.ground else 0.0 if 0 <= self.low[2] < self.size else self.low[2] - 0.1 * self.size
        )
        self.cell = 10.0 ** math.floor(math.log10(self.size / 4))
        self.radii = self._joint_radii(rig, places)

    @staticmethod
    def _reaches(rig: Rig, places: dict[str, np.ndarray]) -> list[np.ndarray]:
        """Returns where the rig will go: the ends of its strokes, and the far side of its swings and sags."""
        reaches = []
        for _, name, link in rig.links():
            a, b = (places[joint] for joint in link.between)
            length = rig.placed_length(link)
            rest = getattr(link, "unstretched_length", None) or length
            longest = link.limits().upper if isinstance(link, LinearAxis) else math.inf
            if math.isfinite(longest) and length:
                reaches.append(a + (b - a) * longest / length)
            for end, other, joint in ((a, b, link.between[0]), (b, a, link.between[1])):
                if name in rig.springs and length and rig.joints[joint].mass and not rig.joints[joint].fixed:
                    reaches.append(end + (end - other) * 2 * (rest / length - 1))
            if name in rig.ropes and rest > length:
                reaches.append((a + b) / 2 - [0, 0, 0.5 * math.sqrt(rest**2 - length**2)])
        return reaches

    def _joint_radii(self, rig: Rig, places: dict[str, np.ndarray]) -> dict[str, float]:
        masses = {name: 0.0 if joint.fixed else value_at(joint.mass or 0.0) for name, joint in rig.joints.items()}
        heaviest, room = max(masses.values()) or 1.0, dict.fromkeys(places, math.inf)
        for _, _, link in rig.links():
            for a, b in zip(link.path, link.path[1:], strict=False):
                if distance := math.dist(places[a], places[b]):
                    room[a], room[b] = min(room[a], distance), min(room[b], distance)
        return {
            name: joint.view.radius
            or joint.radius
            or min(self.size * max(0.04 * (masses[name] / heaviest) ** (1 / 3), 0.014), 0.2 * room[name])
            for name, joint in rig.joints.items()
        }

    @property
    def camera_distance(self) -> float:
        return 0.6 * self.size / math.sin(FIELD_OF_VIEW / 2)

    @property
    def camera(self) -> np.ndarray:
        direction = np.array([math.cos(YAW) * math.cos(PITCH), math.sin(YAW) * math.cos(PITCH), math.sin(PITCH)])
        return np.asarray(self.centre + self.camera_distance * direction)
