"""Every element as the stiffness and damping that it puts between joints. The step is chosen from these."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .assembly import Assembly
from .joints import FREE


class Coupling(NamedTuple):
    name: str
    joints: tuple[int, ...]
    gradients: np.ndarray  # [joint, 3]: how its length grows as each joint moves, at the start
    stiffness: float  # at the start, counting slack ropes as taut: they can snap at any time
    most_stiffness: float
    damping: float


class Couplings:
    def __init__(self, assembly: Assembly) -> None:
        self.rig, self.model = assembly.rig, assembly.model
        joints = self.model.joints
        self.positions, self.velocities, applied = (
            np.column_stack([joints[prefix + axis] for axis in "xyz"]) for prefix in ("", "v", "applied_")
        )
        self.masses = np.where(joints["kind"] == FREE, joints["mass"], 0.0)
        weights = self.masses * joints["weighs"] * np.linalg.norm(self.rig.simulation.gravity)
        self.loads = weights + np.linalg.norm(applied, axis=1)
        self.kinetic_energies = 0.5 * self.masses * (self.velocities**2).sum(axis=1)

    def __iter__(self) -> Iterator[Coupling]:
        yield from self._springs()
        yield from self._ropes()

    def _records(self, section: str) -> Iterator[tuple[str, np.void]]:
        return zip(sorted(getattr(self.rig, section)), getattr(self.model, section), strict=True)

    def _distance(self, a: int, b: int) -> float:
        return float(np.linalg.norm(self.positions[b] - self.positions[a]))

    def _along(self, name: str, path: tuple[int, ...], stiffness: float, most: float, damping: float) -> Coupling:
        gradients = np.zeros((len(path), 3))
        for at in range(len(path) - 1):
            span = self.positions[path[at + 1]] - self.positions[path[at]]
            length = np.linalg.norm(span)
            direction = span / length if length > 0 else np.array([1.0, 0.0, 0.0])
            gradients[at] -= direction
            gradients[at + 1] += direction
        return Coupling(name, tuple(map(int, path)), gradients, float(stiffness), float(most), float(damping))

    def _springs(self) -> Iterator[Coupling]:
        for name, spring in self._records("springs"):
            stiffness = most = spring["stiffness"]
            if spring["last_point"] > spring["first_point"]:
                stiffness, most = self._slopes(spring, is_complete=self.rig.springs[name].force_table is not None)
            yield self._along(name, (spring["a"], spring["b"]), stiffness, most, spring["damping"])

    def _slopes(self, spring: np.void, is_complete: bool) -> tuple[float, float]:
        """A curved spring's stiffness now, and the most that it is likely to reach."""
        points = self.model.curves[spring["first_point"] : spring["last_point"] + 1]
        ends = [spring["a"], spring["b"]]
        extension = self._distance(*ends) - spring["unstretched_length"]
        with np.errstate(all="ignore"):
            slopes = np.nan_to_num(np.abs(np.diff(points["force"]) / np.diff(points["extension"])), posinf=0)
        now = int(np.clip(np.searchsorted(points["extension"], extension) - 1, 0, len(slopes) - 1))
        if is_complete:
            return slopes[now], slopes.max()
        # A formula has no end, so go as far each way as the energy at hand would carry it, and allow for more.
        supply = (
            points["energy"][now]
            + self.kinetic_energies[ends].sum()
            + self.loads[ends].sum() * abs(points["extension"] - extension)
        )
        blocked = np.flatnonzero(~(points["energy"] <= supply))
        low, high = blocked[blocked < now].max(initial=0), blocked[blocked > now].min(initial=len(slopes))
        is_soft = low == 0 and slopes[0] > 1e3 * slopes[now]  # never stopped, so the slope at zero length says nothing
        return slopes[now], 4 * slopes[now if is_soft else low : max(high, now + 1)].max()

    def _ropes(self) -> Iterator[Coupling]:
        for name, rope in self._records("ropes"):
            yield self._along(name, (rope["a"], rope["b"]), rope["stiffness"], rope["stiffness"], rope["damping"])
