"""The physics of one rig, ready to be stepped."""

from __future__ import annotations

import itertools
from collections.abc import Collection

import numpy as np

from ..rig.changes import element_of
from ..rig.paths import value_of
from ..rig.rig import Rig
from ..values.errors import InputError, RunError
from .assembly import Assembly
from .joints import FREE
from .model import CONTACT_TOO_STIFF, ROD_FAILED, SPRING_TOO_STIFF, TOO_LIGHT
from .settle import settle
from .stepsize import Envelope, plan_step
from .variants import Variants

_MASS_MARGIN = 0.6  # of the least mass that the step was chosen for; at 0.5 the stability margin is used up


class Plant(Assembly):
    def __init__(self, rig: Rig) -> None:
        super().__init__(rig)
        if rig.simulation.start == "settled":
            settle(self)
        self.plan = plan_step(self, Variants(rig))
        self.use_step(self.plan.steps_per_tick)
        self._least_masses = self.plan.least_masses
        self._guard_masses()
        self._step, self._fault = self.model.world["step"], self.model.world["fault"]

    def _guard_masses(self) -> None:
        joints = self.model.joints
        joints["least_mass"] = _MASS_MARGIN * self._least_masses * (joints["kind"] == FREE)

    def check_stability(self, rig: Rig) -> np.ndarray:
        """Refuses a changed rig that this run's step is too long for, now or after its sliders and events have acted.

        Returns the least mass of each joint, for `allow_masses`. It changes nothing, so it may run in another thread.
        """
        now = self.time
        variants = ((variant, max(start, now)) for variant, start in Variants(rig))
        envelope = Envelope(itertools.chain([(Assembly(rig), now)], variants))
        stable, culprit = envelope.stable_step()
        if stable < self.plan.step * (1 - 1e-9):
            at_worst = ", with the sliders and events at their worst" if rig.sliders or rig.events else ""
            raise InputError(
                f"'{culprit}' would need a step of {stable:.3g} s{at_worst}, and this run has {self.plan.step:.3g} s; "
                "give the rig a slider or an event that reaches this value, and the step will allow for it"
            )
        return envelope.least_masses

    def allow_masses(self, least_masses: np.ndarray) -> None:
        self._least_masses = np.minimum(self._least_masses, least_masses)

    def change(self, rig: Rig, paths: Collection[str]) -> None:
        """Takes over a changed rig. A key that gives a state at the start sets that state now."""
        self.configure(rig, set(map(element_of, paths)))
        for path in paths:
            name, key, *part = path.split(".")
            section, value = str(rig.section_of(name)), value_of(rig, path)
            if key in ("pos", "vel") and not (key == "vel" and rig.joints[name].fixed):
                components = zip(part, [value], strict=True) if part else zip("xyz", value, strict=True)
                self.memory.write(
                    section, self.index[name], **{"v" * (key == "vel") + axis: new for axis, new in components}
                )
                self.model.ropes["is_stale"] = 1
            elif key in ("broken", "pressure_a", "pressure_b") and value is not None:
                self.memory.write(section, self.index[name], **{key: value})
        self._guard_masses()

    @property
    def step_count(self) -> int:
        return int(self._step[0])

    @property
    def time(self) -> float:
        return self.step_count / self.schedule.rate

    def raise_any_fault(self) -> None:
        if fault := int(self._fault[0]):
            raise RunError(f"at t = {self.time:.6g} s, {self._describe(fault, int(self.model.world['culprit'][0]))}")

    def _describe(self, fault: int, culprit: int) -> str:
        shorter = f"set simulation.step below {self.plan.step / 4:.2g} s"
        if kind := {SPRING_TOO_STIFF: "spring", CONTACT_TOO_STIFF: "contact"}.get(fault):
            return f"the {kind} '{self.names[kind + 's'][culprit]}' became too stiff for the step; {shorter}"
        if fault == ROD_FAILED:
            return (
                f"the rod '{self.names['rods'][culprit]}' could not keep its length: its linkage is locked, "
                f"or it turns too fast; if so, {shorter}"
            )
        joint = self.names["joints"][culprit]
        if fault == TOO_LIGHT:
            return (
                f"the mass of '{joint}' fell to {self.model.joints['mass'][culprit]:g} kg, "
                f"too low for the step that was chosen"
            )
        attached = [name for _, name, link in self.rig.links() if joint in link.path]
        if broken := [name for name in attached if not abs(self.model.words[self.address(name, "force")]) < 1e50]:
            return f"the force in {', '.join(map(repr, broken[:5]))} diverged: it is undefined or grows without limit"
        return f"the motion of '{joint}' diverged: a force on it is undefined or grows without limit"
