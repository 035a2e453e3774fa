"""M1's mechanism with springs for cylinders, let go under its weight, against MuJoCo with RK4, both at 1 ms."""

from __future__ import annotations

import math

import mujoco
import numpy as np
from body_rigs import case_rig

from hitl_sim import Rig, Spring

from .measure import timed

STIFFNESS, DAMPING = 5e6, 5e4  # N/m, N s/m
_LOOP = "loop_pin"  # MuJoCo's joints form a tree, so an equality closes the bucket's linkage


def sprung_rig() -> Rig:
    arm = case_rig("m1_excavator_arm")
    springs = {
        name: Spring(between=ram.between, stiffness=STIFFNESS, damping=DAMPING) for name, ram in arm.cylinders.items()
    }
    return Rig(simulation=arm.simulation, bodies=arm.bodies, hinges=arm.hinges, joints=arm.joints, springs=springs)


def _words(numbers: tuple[float, ...]) -> str:
    return " ".join(map(str, numbers))


def _contents(rig: Rig, parent: str) -> str:
    """Returns the sites and bodies that a body carries. Every body's frame starts on the world's."""
    parts = [
        f'<site name="{name}" pos="{_words(joint.pos)}"/>'
        for name, joint in rig.joints.items()
        if (joint.body or "ground") == parent
    ]
    for pin, hinge in rig.hinges.items():
        if hinge.between[0] == parent and pin != _LOOP:
            body = rig.bodies[name := hinge.between[1]]
            parts += [
                f'<body name="{name}"><joint pos="{_words(hinge.pos)}" axis="{_words(hinge.axis)}"/>',
                f'<inertial pos="{_words(body.pos)}" mass="{body.mass}" diaginertia="{_words(body.inertia)}"/>',
                f"{_contents(rig, name)}</body>",
            ]
    return "".join(parts)


def in_mujoco(rig: Rig, mark: str, step: float) -> tuple[float, np.ndarray]:
    """Returns the seconds that it took, and where the marked joint ends."""
    tendons = "".join(
        f'<spatial stiffness="{STIFFNESS}" damping="{DAMPING}" '
        f'springlength="{math.dist(*(rig.joints[end].pos for end in spring.between))}">'
        f'<site site="{spring.between[0]}"/><site site="{spring.between[1]}"/></spatial>'
        for spring in rig.springs.values()
    )
    (first, second), anchor = rig.hinges[_LOOP].between, _words(rig.hinges[_LOOP].pos)
    stiffest = f'solref="{2 * step} 1" solimp="0.9999 0.9999 0.001"'
    model = mujoco.MjModel.from_xml_string(
        f'<mujoco><option timestep="{step}" integrator="RK4" gravity="{_words(rig.simulation.gravity)}">'
        f'<flag contact="disable"/></option><worldbody>{_contents(rig, "ground")}</worldbody>'
        f'<equality><connect body1="{first}" body2="{second}" anchor="{anchor}" {stiffest}/></equality>'
        f"<tendon>{tendons}</tendon></mujoco>"
    )
    data = mujoco.MjData(model)
    seconds = timed(lambda: mujoco.mj_step(model, data, round(rig.simulation.duration / step)))
    mujoco.mj_forward(model, data)
    return seconds, data.site(mark).xpos.copy()
