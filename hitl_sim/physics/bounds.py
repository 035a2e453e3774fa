"""The stiffness and damping that an element puts between joints. The step is chosen from these."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from .layout import Layout
from .points import FREE

IMPACT = 9  # a sudden onset needs a third of the step that a smooth mode does, for the same accuracy


class StiffnessBound(NamedTuple):
    name: str
    joints: tuple[int, ...]
    gradients: np.ndarray  # [joint, 3]: how its length grows as each joint moves, at the start
    stiffness: float  # at the start, counting slack ropes as taut: they can snap at any time
    most_stiffness: float
    damping: float
    paced: float = 0.0  # the most stiffness that shortens the sub-step, over the square of the phase that it gets


class PointMasses:
    """The joints as they are now, for working out bounds."""

    def __init__(self, layout: Layout) -> None:
        self._joints = joints = layout["joints"]
        self.positions, self.velocities, applied = (
            np.column_stack([joints[prefix + axis] for axis in "xyz"]) for prefix in ("", "v", "applied_")
        )
        self.masses = np.where(joints["kind"] == FREE, joints["mass"] + joints["carried"], 0.0)
        self.mobilities = np.divide(1, self.masses, out=np.zeros(len(joints)), where=self.masses > 0)
        weights = self.masses * joints["weighs"] * np.linalg.norm(layout.rig.simulation.gravity)
        self.loads = weights + np.linalg.norm(applied, axis=1)
        self.kinetic_energies = 0.5 * self.masses * (self.velocities**2).sum(axis=1)

    def strains(self, bound: StiffnessBound) -> np.ndarray:
        """Returns its gradients, weighted so that the square of a row of these is a frequency squared."""
        joints = self._joints[list(bound.joints)]
        guides = np.column_stack([joints[f"guide_{axis}"] for axis in "xyz"])
        free = np.where(
            joints["guided"][:, None],
            guides * (guides * bound.gradients).sum(axis=1, keepdims=True),
            bound.gradients,
        )
        return np.asarray(free * np.sqrt(self.mobilities[list(bound.joints), None] * bound.stiffness))

    def distance(self, a: int, b: int) -> float:
        return float(np.linalg.norm(self.positions[b] - self.positions[a]))

    def along(
        self, name: str, path: tuple[int, ...], stiffness: float, most: float, damping: float, paced: float = 0.0
    ) -> StiffnessBound:
        """Returns the bound of an element that acts along the path through these joints."""
        gradients = np.zeros((len(path), 3))
        for at in range(len(path) - 1):
            span = self.positions[path[at + 1]] - self.positions[path[at]]
            length = np.linalg.norm(span)
            direction = span / length if length > 0 else np.array([1.0, 0.0, 0.0])
            gradients[at] -= direction
            gradients[at + 1] += direction
        return StiffnessBound(
            name, tuple(map(int, path)), gradients, float(stiffness), float(most), float(damping), float(paced)
        )

    def damping_for(self, ratio: float, stiffness: float, *ends: int) -> float:
        mobility = self.mobilities[list(ends)].sum()
        return 2 * ratio * math.sqrt(stiffness / mobility) if mobility else 0.0
