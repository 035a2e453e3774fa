"""The terms of the elements that act along the line between two joints."""

from __future__ import annotations

import abc

import numpy as np

from ..holding import hold_tension
from .potential import Potential, Start, Term

_RIGID_STRAIN = 1e-6  # of a rigid link under all the rig's loads, before its tension is known
_LEAST_RIGID_STRAIN = 1e-9


class Links(Term):
    def __init__(self, records: np.ndarray, rest_lengths: np.ndarray) -> None:
        self.records, self.rest_lengths = records, rest_lengths
        self.ends = np.column_stack([records["a"], records["b"]])

    @abc.abstractmethod
    def law(self, extensions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Returns each link's energy, tension and stiffness."""

    def add_to(self, potential: Potential) -> None:
        energies, tensions, slopes = self.law(potential.measure(self.ends)[0] - self.rest_lengths)
        potential.energy += energies.sum()
        potential.add_tensions(self.ends, tensions, slopes)

    def safe_share(self, potential: Potential, move: np.ndarray) -> float:
        room = 0.5 * np.maximum(potential.measure(self.ends)[0], 0.01 * self.rest_lengths)
        relative = np.linalg.norm(move[self.ends[:, 1]] - move[self.ends[:, 0]], axis=1)
        return float((room / relative)[(self.rest_lengths > 0) & (relative > 0)].min(initial=np.inf))


class Springs(Links):
    def __init__(self, start: Start) -> None:
        springs = start.layout["springs"]
        super().__init__(springs, springs["unstretched_length"])
        self._curves = {
            index: start.layout["curves"][springs["first_point"][index] : springs["last_point"][index] + 1]
            for index in np.flatnonzero(springs["last_point"] > springs["first_point"])
        }

    def law(self, extensions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        acts = (extensions >= 0) | (self.records["tension_only"] == 0)
        extensions, slopes = extensions * acts, self.records["stiffness"].copy()
        tensions = slopes * extensions
        energies = 0.5 * tensions * extensions
        for index, curve in self._curves.items():
            at = min(max(int(np.searchsorted(curve["extension"], extensions[index])) - 1, 0), len(curve) - 2)
            low, high = curve[at], curve[at + 1]
            beyond = extensions[index] - low["extension"]
            slopes[index] = (high["force"] - low["force"]) / (high["extension"] - low["extension"])
            tensions[index] = low["force"] + slopes[index] * beyond
            energies[index] = low["energy"] + 0.5 * (low["force"] + tensions[index]) * beyond
        return energies, tensions * acts, slopes * acts


class Contacts(Links):
    def __init__(self, start: Start) -> None:
        contacts, radii = start.layout["contacts"], start.layout["joints"]["radius"]
        super().__init__(contacts, radii[contacts["a"]] + radii[contacts["b"]])

    def law(self, extensions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        depths, power = np.maximum(-extensions, 0), self.records["exponent"]
        secants = np.where(depths > 0, self.records["stiffness"] * depths ** (power - 1), 0)
        return secants * depths**2 / (power + 1), -secants * depths, power * secants


class RigidLinks(Links):
    """Rods, and cylinders at their given lengths: stiff springs, preloaded until they have no extension.

    This is the method of the augmented Lagrangian. Redundant links need no special case in it.
    """

    def __init__(self, start: Start) -> None:
        self._layout = layout = start.layout
        self._names = [*layout.names["cylinders"], *layout.names["rods"]]
        ends = [tuple(map(layout.point, layout.rig.element(name).between)) for name in self._names]
        lengths = np.array([layout.placed[name] for name in self._names])
        super().__init__(np.array(ends, [("a", int), ("b", int)]), lengths)
        springs = layout["springs"]
        stretches = [layout.placed[name] for name in layout.names["springs"]] - springs["unstretched_length"]
        self._force = start.force + np.abs(springs["stiffness"] * stretches).sum() or 1.0
        self._strain, self._last_error = _RIGID_STRAIN, np.inf
        self._preloads = np.zeros(len(lengths))
        self._can_move = start.masses[self.ends].any(axis=1)
        self._tolerances = 1e-12 * lengths + 1e-14 * np.abs(start.positions).max()

    def law(self, extensions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        slopes = self._can_move * self._force / (self._strain * self.rest_lengths)
        tensions = self._preloads + slopes * extensions
        return 0.5 * (self._preloads + tensions) * extensions, tensions, slopes

    def revise(self, potential: Potential) -> bool:
        extensions = self._can_move * (potential.measure(self.ends)[0] - self.rest_lengths)
        self._preloads = self.law(extensions)[1]
        error = np.abs(extensions / self._tolerances).max()
        if error > max(0.1 * self._last_error, 100):
            self._strain = max(0.1 * self._strain, _LEAST_RIGID_STRAIN)
        self._last_error = error
        return bool(error <= 1)

    def write_rest(self, potential: Potential) -> None:
        for name, tension in zip(self._layout.names["cylinders"], self._preloads, strict=False):
            hold_tension(self._layout, name, float(tension))
