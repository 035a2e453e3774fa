"""The potential energy of a rig at one pose, with its first two derivatives, and what contributes to it."""

from __future__ import annotations

import abc
import math

import numpy as np

from ..bounds import PointMasses
from ..layout import Layout
from ..points import TINY_LENGTH

_OPPOSITE_ENDS = np.array([[1.0, -1.0], [-1.0, 1.0]])[:, None, :, None]


class Start:
    """The rig as it is placed, and the sizes of its forces and lengths."""

    def __init__(self, layout: Layout) -> None:
        self.layout, joints, ropes = layout, layout["joints"], layout["ropes"]
        points = PointMasses(layout)
        self.positions, self.masses = points.positions, points.masses
        for actuator in layout["actuators"]:
            direction = np.array([actuator["dx"], actuator["dy"], actuator["dz"]])
            self.positions[actuator["tip"]] = self.positions[actuator["base"]] + actuator["length"] * direction
        self.gravity = np.array(layout.rig.simulation.gravity, float)
        self.loads = np.column_stack([joints[f"applied_{axis}"] for axis in "xyz"])
        self.loads += np.outer(joints["mass"] * joints["weighs"], self.gravity)
        self.loads[self.masses == 0] = 0
        rope_weight = (ropes["point_mass"] * ropes["segments"]).sum() * np.linalg.norm(self.gravity)
        self.force = float(np.linalg.norm(self.loads, axis=1).sum() + rope_weight)
        longest_rope = (ropes["unstretched_length"] * np.maximum(ropes["segments"], 1)).max(initial=0)
        self.size = float(max(np.linalg.norm(np.ptp(self.positions, axis=0)), longest_rope)) or 1.0


class Potential:
    """A sum to which each term adds its part."""

    def __init__(self, positions: np.ndarray) -> None:
        self.positions = positions
        self.energy = 0.0
        self.gradient = np.zeros_like(positions)
        # Each is (joints [element, n], stiffness [element, 3 n, 3 n], the same with no negative part).
        self.blocks: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
        self.largest_force = 0.0

    def add(
        self, joints: np.ndarray, gradient: np.ndarray, stiffness: np.ndarray, positive: np.ndarray | None = None
    ) -> None:
        np.add.at(self.gradient, joints, gradient.reshape(*joints.shape, 3))
        self.blocks.append((joints, stiffness, stiffness if positive is None else positive))
        self.largest_force = max(self.largest_force, np.abs(gradient).max(initial=0))

    def measure(self, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns the length and the direction of each pair of joints."""
        spans = self.positions[ends[:, 1]] - self.positions[ends[:, 0]]
        lengths = np.maximum(np.sqrt((spans * spans).sum(axis=1)), TINY_LENGTH)
        return lengths, spans / lengths[:, None]

    def add_tensions(self, ends: np.ndarray, tensions: np.ndarray, slopes: np.ndarray) -> None:
        """Adds links with these tensions, which grow with their lengths at `slopes`."""
        lengths, directions = self.measure(ends)
        along = directions[:, :, None] * directions[:, None, :]
        axial = slopes[:, None, None] * along
        sideways = (tensions / lengths)[:, None, None] * (np.eye(3) - along)
        positive = np.sign(slopes)[:, None, None] * axial + np.sign(tensions)[:, None, None] * sideways
        pulls = tensions[:, None] * directions
        self.add(ends, np.hstack([-pulls, pulls]), _between_ends(axial + sideways), _between_ends(positive))


def _between_ends(stiffness: np.ndarray) -> np.ndarray:
    return np.asarray((_OPPOSITE_ENDS * stiffness[:, None, :, None, :]).reshape(-1, 6, 6))


class Term(abc.ABC):
    """The part of the energy that belongs to some elements.

    What an energy cannot express, such as a limit of friction, is held during a search, and revised after it.
    """

    @abc.abstractmethod
    def add_to(self, potential: Potential) -> None:
        """Adds its energy, forces and stiffness."""

    def safe_share(self, potential: Potential, move: np.ndarray) -> float:
        """Returns the share of a move that cannot carry one of its elements through itself."""
        return math.inf

    def follow(self, potential: Potential) -> bool:
        """Takes note of a pose on the way. Returns whether that changed its energy."""
        return False

    def revise(self, potential: Potential) -> bool:
        """Brings what it held up to date with the pose that was found. Returns whether it is content with that pose."""
        return True

    def write_rest(self, potential: Potential) -> None:  # noqa: B027
        """Gives its elements their state at rest."""
