"""The physics of one rig, ready to be stepped."""

from __future__ import annotations

from ..errors import RunError
from ..rig.rig import Rig
from .assembly import Assembly
from .joints import FREE
from .model import CONTACT_TOO_STIFF, ROD_FAILED, SPRING_TOO_STIFF, TOO_LIGHT
from .settle import settle
from .stepsize import plan_step

_MASS_MARGIN = 0.6  # of the least mass that the step was chosen for; at 0.5 the stability margin is used up


class Plant(Assembly):
    def __init__(self, rig: Rig) -> None:
        super().__init__(rig)
        if rig.simulation.start == "settled":
            settle(self)
        self.plan = plan_step(self)
        self.use_step(self.plan.steps_per_tick)
        joints = self.model.joints
        joints["least_mass"] = _MASS_MARGIN * self.plan.least_masses * (joints["kind"] == FREE)
        self._step, self._fault = self.model.world["step"], self.model.world["fault"]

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
