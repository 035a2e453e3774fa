"""Contact between two joints. It never pulls."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping

import numpy as np

from ...kernel.jit import inlined, inner
from ...kernel.memory import Record, Shape, record
from ...rig.elements.contacts import Contact
from ...rig.rig import Rig
from ..bounds import IMPACT, PointMasses, StiffnessBound
from ..kind import Kind
from ..layout import Layout
from ..points import (
    damping_for,
    line,
    one_way_force,
    parting_speed,
    pull_together,
)
from ..statics import links
from ..statics.potential import Start, Term
from ..substeps import IMPACT_PHASE, approach_kink, reach, relative_acceleration, resolve_impact, resolve_mode
from ..world import STIFFEST, stop_run, warn

CONTACT = record(
    "force depth energy stiffness exponent damping_ratio gap parting_speed", "a b fault warning warning_step"
)
_TOO_STIFF, _PASSES_THROUGH = 1, 2
_DEEPEST = 0.9  # of the sum of the radii
_LEAST_IMPACT_SPEED = 1.0  # m/s that a Hertz contact is prepared for, whatever the rig does at the start


@inner
def add_contact_forces(contacts: np.ndarray, joints: np.ndarray, world: Record) -> None:
    """Pushes the joints apart with F = max(k q^n + c dq/dt, 0), where q is the overlap of their radii."""
    for index in range(len(contacts)):
        contact = contacts[index]
        a, b = joints[contact.a], joints[contact.b]
        distance, direction = line(a, b)
        contact.gap, contact.parting_speed = distance - (a.radius + b.radius), parting_speed(a, b, direction)
        contact.depth = depth = max(0.0, -contact.gap)
        contact.force = contact.energy = 0.0
        if depth > 0.0:
            secant, mobility = contact.stiffness * depth ** (contact.exponent - 1.0), a.inverse_mass + b.inverse_mass
            if contact.exponent * secant * mobility * world.h**2 > STIFFEST:
                stop_run(world, contact, _TOO_STIFF)
            damping = damping_for(contact.damping_ratio, secant, mobility)
            contact.force = one_way_force(secant * depth, damping, depth, -contact.parting_speed)
            contact.energy = secant * depth * depth / (contact.exponent + 1.0)
            pull_together(a, b, direction, -contact.force)


@inlined
def pace_contacts(contacts: np.ndarray, joints: np.ndarray, world: Record) -> None:
    """Shortens the sub-step for each contact that touches, or is about to. Warns of one that gives way."""
    for index in range(len(contacts)):
        contact = contacts[index]
        a, b = joints[contact.a], joints[contact.b]
        acceleration = relative_acceleration(a, b)
        deepest = reach(world, contact.parting_speed, acceleration) - contact.gap
        if deepest > 0.0:
            secant = contact.stiffness * deepest ** (contact.exponent - 1.0) * (a.inverse_mass + b.inverse_mass)
            square, decay = contact.exponent * secant, 2.0 * contact.damping_ratio * math.sqrt(secant)
            approach_kink(world, contact.gap, contact.parting_speed, acceleration, square, decay)
            if contact.gap < 0.0 and not resolve_impact(world, square, decay):
                warn(world, contact, _TOO_STIFF)
            # So that one that is too soft to stop them is seen as their centres pass.
            radii = a.radius + b.radius
            if radii > 0.0 and contact.gap < 0.0:
                resolve_mode(world, (contact.parting_speed / radii) ** 2, 1.0 - _DEEPEST)
            if contact.depth > _DEEPEST * radii:
                warn(world, contact, _PASSES_THROUGH)


class Contacts(Kind):
    section = "contacts"
    records = {"contacts": CONTACT}

    def blocks(self, rig: Rig) -> Mapping[str, Shape]:
        return {"contacts": len(rig.contacts)}

    def place(self, layout: Layout, name: str, contact: Contact) -> None:
        layout.write(name, **layout.ends(contact))

    def configure(self, layout: Layout, name: str, contact: Contact) -> None:
        layout.write(name, stiffness=contact.stiffness, exponent=contact.exponent, damping_ratio=contact.damping_ratio)

    def static_terms(self, start: Start) -> list[Term]:
        return [links.Contacts(start)] if start.layout.rig.contacts else []

    def bounds(self, layout: Layout, points: PointMasses) -> Iterator[StiffnessBound]:
        for name, contact in layout.records("contacts"):
            ends, stiffness, power = (contact["a"], contact["b"]), contact["stiffness"], contact["exponent"]
            if power != 1 and (mobility := points.mobilities[list(ends)].sum()):
                gap = points.distance(*ends) - layout["joints"]["radius"][list(ends)].sum()
                driven = layout["actuators"]["max_speed"][np.isin(layout["actuators"]["tip"], ends)]
                speed = max(
                    math.dist(*points.velocities[list(ends)]),
                    _LEAST_IMPACT_SPEED,
                    *driven[np.isfinite(driven)],
                )
                load = points.loads[list(ends)].sum()
                energy = 0.5 * speed**2 / mobility + load * abs(gap)
                depth = max(
                    ((power + 1) * energy / stiffness) ** (1 / (power + 1)),
                    ((power + 1) * load / stiffness) ** (1 / power),
                    -gap,
                )
                stiffness *= power * depth ** (power - 1)
            yield points.along(
                name,
                ends,
                IMPACT * stiffness,
                IMPACT * stiffness,
                points.damping_for(contact["damping_ratio"], stiffness, *ends),
                stiffness / IMPACT_PHASE**2,
            )

    def describe_fault(self, layout: Layout, name: str, fault: int, advice: str) -> str:
        return f"the contact '{name}' became too stiff for the step; {advice}"

    def describe_warning(self, layout: Layout, name: str, warning: int) -> str:
        if warning == _TOO_STIFF:
            return (
                f"the contact '{name}' is too stiff to be resolved, so its force may be wrong; shorten simulation.step"
            )
        a, b = layout.rig.contacts[name].between
        return f"'{a}' and '{b}' pass through each other: the contact '{name}' is too soft, or their radii too small"
