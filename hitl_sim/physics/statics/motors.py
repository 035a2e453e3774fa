"""What motors drive is held at its angle during the search, as cylinders are at their lengths."""

from __future__ import annotations

import numpy as np

from . import measures
from .links import Rigidity
from .potential import Potential, Start, Term
from .shafts import hold_shaft, holding_torque


class MotorHolds(Term):
    """A hinge is held by a stiff spring, preloaded until it has no twist. Each motor gets its shaft's `torque`."""

    def __init__(self, start: Start) -> None:
        self._start, self._rigidity, motors = start, Rigidity(start), start.layout["motors"]
        self._hinges = np.unique(motors["shaft"][motors["on_hinge"] != 0])
        self._preloads = np.zeros((len(self._hinges), 1))
        for motor in start.layout.rig.motors.values():
            if motor.shaft not in start.layout.rig.hinges:
                hold_shaft(start, motor.shaft)
        if len(self._hinges):
            self._angles = measures.angles(start.kinematics, start.pose, self._hinges).values

    def _twists(self, potential: Potential) -> tuple[measures.Measure, np.ndarray, float]:
        measure, size = measures.angles(self._start.kinematics, potential.pose, self._hinges), self._start.size
        return measure, measure.values - self._angles, float(self._rigidity.stiffness(size)) * size**2

    def add_to(self, potential: Potential) -> None:
        if len(self._hinges):
            measure, twists, stiffness = self._twists(potential)
            torques = self._preloads + stiffness * twists
            potential.energy += 0.5 * ((self._preloads + torques) * twists).sum()
            potential.add_efforts(measure, torques, np.full_like(torques, stiffness))

    def revise(self, potential: Potential) -> bool:
        if not len(self._hinges):
            return True
        _, twists, stiffness = self._twists(potential)
        self._preloads = self._preloads + stiffness * twists
        return self._rigidity.is_met(np.abs(twists).max() / 1e-11)

    def write_rest(self, potential: Potential) -> None:
        layout = self._start.layout
        for name, motor in layout.records("motors"):
            if motor["on_hinge"]:
                motor["torque"] = -self._preloads[np.searchsorted(self._hinges, motor["shaft"]), 0]
            else:
                motor["torque"] = holding_torque(self._start, potential, layout.rig.motors[name].shaft)
