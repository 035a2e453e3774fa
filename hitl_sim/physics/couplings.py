"""Every element as the stiffness and damping that it puts between joints. The step is chosen from these."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .assembly import Assembly
from .cylinders import LEAST_VOLUME
from .joints import FREE

_IMPACT = 9  # a sudden onset needs a third of the step that a smooth mode does, for the same accuracy
_LEAST_IMPACT_SPEED = 1.0  # m/s that a Hertz contact is prepared for, whatever the rig does at the start


class StiffnessBound(NamedTuple):
    name: str
    joints: tuple[int, ...]
    gradients: np.ndarray  # [joint, 3]: how its length grows as each joint moves, at the start
    stiffness: float  # at the start, counting slack ropes as taut: they can snap at any time
    most_stiffness: float
    damping: float


class Couplings:
    def __init__(self, assembly: Assembly) -> None:
        self.rig, self.model, self._names = assembly.rig, assembly.model, assembly.names
        joints = self.model.joints
        self.positions, self.velocities, applied = (
            np.column_stack([joints[prefix + axis] for axis in "xyz"]) for prefix in ("", "v", "applied_")
        )
        self.masses = np.where(joints["kind"] == FREE, joints["mass"] + joints["carried"], 0.0)
        self.mobilities = np.divide(1, self.masses, out=np.zeros(len(joints)), where=self.masses > 0)
        weights = self.masses * joints["weighs"] * np.linalg.norm(self.rig.simulation.gravity)
        self.loads = weights + np.linalg.norm(applied, axis=1)
        self.kinetic_energies = 0.5 * self.masses * (self.velocities**2).sum(axis=1)

    def __iter__(self) -> Iterator[StiffnessBound]:
        for kind in (self._springs, self._ropes, self._rods, self._cylinders, self._contacts, self._ground):
            yield from kind()

    def strains(self, coupling: StiffnessBound) -> np.ndarray:
        """Its gradients, weighted so that the square of a row of these is a frequency squared."""
        joints = self.model.joints[list(coupling.joints)]
        guides = np.column_stack([joints[f"guide_{axis}"] for axis in "xyz"])
        free = np.where(
            joints["guided"][:, None],
            guides * (guides * coupling.gradients).sum(axis=1, keepdims=True),
            coupling.gradients,
        )
        return np.asarray(free * np.sqrt(self.mobilities[list(coupling.joints), None] * coupling.stiffness))

    def _records(self, section: str) -> Iterator[tuple[str, np.void]]:
        return zip(self._names[section], getattr(self.model, section), strict=True)

    def _distance(self, a: int, b: int) -> float:
        return float(np.linalg.norm(self.positions[b] - self.positions[a]))

    def _along(self, name: str, path: tuple[int, ...], stiffness: float, most: float, damping: float) -> StiffnessBound:
        gradients = np.zeros((len(path), 3))
        for at in range(len(path) - 1):
            span = self.positions[path[at + 1]] - self.positions[path[at]]
            length = np.linalg.norm(span)
            direction = span / length if length > 0 else np.array([1.0, 0.0, 0.0])
            gradients[at] -= direction
            gradients[at + 1] += direction
        return StiffnessBound(name, tuple(map(int, path)), gradients, float(stiffness), float(most), float(damping))

    def _springs(self) -> Iterator[StiffnessBound]:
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

    def _damping_for(self, ratio: float, stiffness: float, *ends: int) -> float:
        mobility = self.mobilities[list(ends)].sum()
        return 2 * ratio * math.sqrt(stiffness / mobility) if mobility else 0.0

    def _ropes(self) -> Iterator[StiffnessBound]:
        for name, rope in self._records("ropes"):
            spans = self.model.spans[rope["first_span"] : rope["first_span"] + rope["span_count"]]
            path, stiffness = (rope["a"], *spans["a"][1:], rope["b"]), rope["stiffness"]
            # An end joint feels one segment, whose other end moves too; a sheave's grip is one more spring.
            extra = 2 if rope["segments"] > 1 else len(spans) if rope["sheave_loss"] else 1
            yield self._along(
                name, path, stiffness / max(rope["segments"], 1), extra * stiffness, extra * rope["damping"]
            )

    def _rods(self) -> Iterator[StiffnessBound]:
        """A rod has no mode along itself, but its tension acts as a spring across it."""
        if not len(self.model.rods):
            return
        pulls = np.abs(self.model.springs["stiffness"]) @ np.abs(
            [self._distance(spring["a"], spring["b"]) - spring["unstretched_length"] for spring in self.model.springs]
        )
        for name, rod in self._records("rods"):
            tension = 5 * (self.loads.sum() + pulls) + 4 * self.kinetic_energies.sum() / rod["rest"]
            yield self._along(name, (rod["a"], rod["b"]), 0.0, tension / rod["rest"], 0.0)

    def _cylinders(self) -> Iterator[StiffnessBound]:
        for name, cylinder in self._records("cylinders"):
            ends, stop, bristle = (
                (cylinder["a"], cylinder["b"]),
                cylinder["stop_stiffness"],
                cylinder["bristle_stiffness"],
            )
            now = _oil_stiffness(cylinder, self._distance(*ends) - cylinder["retracted_length"])
            most = max(_oil_stiffness(cylinder, 0.0), _oil_stiffness(cylinder, cylinder["stroke"])) + stop + bristle
            seal = (
                self._damping_for(1.0, bristle, *ends)
                if cylinder["bristle_damping"] < 0
                else cylinder["bristle_damping"]
            )
            yield self._along(
                name,
                ends,
                now,
                most,
                cylinder["viscous"] + seal + self._damping_for(cylinder["stop_damping_ratio"], stop, *ends),
            )

    def _contacts(self) -> Iterator[StiffnessBound]:
        for name, contact in self._records("contacts"):
            ends, stiffness, power = (contact["a"], contact["b"]), contact["stiffness"], contact["exponent"]
            if power != 1 and (mobility := self.mobilities[list(ends)].sum()):
                gap = self._distance(*ends) - self.model.joints["radius"][list(ends)].sum()
                driven = self.model.actuators["max_speed"][np.isin(self.model.actuators["tip"], ends)]
                speed = max(
                    math.dist(*self.velocities[list(ends)]),
                    _LEAST_IMPACT_SPEED,
                    *driven[np.isfinite(driven)],
                )
                load = self.loads[list(ends)].sum()
                energy = 0.5 * speed**2 / mobility + load * abs(gap)
                depth = max(
                    ((power + 1) * energy / stiffness) ** (1 / (power + 1)),
                    ((power + 1) * load / stiffness) ** (1 / power),
                    -gap,
                )
                stiffness *= power * depth ** (power - 1)
            yield self._along(
                name,
                ends,
                _IMPACT * stiffness,
                _IMPACT * stiffness,
                self._damping_for(contact["damping_ratio"], stiffness, *ends),
            )

    def _ground(self) -> Iterator[StiffnessBound]:
        if ground := self.rig.ground:
            for joint in np.flatnonzero(self.masses).tolist():
                damping = self._damping_for(ground.damping_ratio, ground.stiffness, joint)
                yield StiffnessBound(
                    "ground",
                    (joint,),
                    np.array([[0.0, 0.0, 1.0]]),
                    _IMPACT * ground.stiffness,
                    ground.stiffness,
                    damping,
                )


def _oil_stiffness(cylinder: np.void, position: float) -> float:
    stroke, total = cylinder["stroke"], 0.0
    for area, column in ((cylinder["area_a"], position), (cylinder["area_b"], stroke - position)):
        total += area**2 / max(cylinder["dead_volume"] + area * column, LEAST_VOLUME * area * stroke)
    return float(cylinder["bulk_modulus"] * total)
