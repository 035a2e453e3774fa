"""Lays a rig out in the kernel's arrays: their sizes, who is joined to whom, and the state at the start."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict

import numpy as np

from ..kernel.memory import FLOAT, Memory
from ..rig.mechanics import Link
from ..rig.rig import SECTIONS, Rig
from ..rig.sensors import DisplacementSensor
from ..values import limits
from . import chains, curves
from .actuators import ACTUATOR
from .catenary import hang
from .contacts import CONTACT
from .cylinders import CYLINDER
from .drives import AXIS
from .hydraulic_figures import holding_pressures
from .joints import JOINT
from .model import WORLD, Model
from .observe import MEASURANDS_PER_SENSOR, PROBE
from .rods import ROD
from .ropes import ROPE, SPAN
from .springs import CURVE_POINT, SPRING


def _banded_rods(rig: Rig) -> tuple[list[str], int]:
    """The rods in an order that keeps those with a common moving joint close, and the width of that band."""
    names, touching = sorted(rig.rods), defaultdict(list)
    for index, name in enumerate(names):
        for joint in rig.rods[name].between:
            if not rig.joints[joint].fixed:
                touching[joint].append(index)
    pairs = np.array([pair for group in touching.values() for pair in itertools.permutations(group, 2)], int).reshape(
        -1, 2
    )
    order = np.arange(len(names))
    if len(names) > 8 and len(pairs):
        from scipy.sparse import csr_matrix
        from scipy.sparse.csgraph import reverse_cuthill_mckee

        order = reverse_cuthill_mckee(csr_matrix((np.ones(len(pairs)), tuple(pairs.T)), (len(names), len(names))), True)
    return [names[index] for index in order], int(np.abs(np.diff(np.argsort(order)[pairs])).max(initial=0)) + 1


class Layout:
    def __init__(self, rig: Rig) -> None:
        self.rig = rig
        self.names = {section: sorted(getattr(rig, section)) for section in SECTIONS}
        self.names["rods"], band_width = _banded_rods(rig)
        self.index = {name: index for names in self.names.values() for index, name in enumerate(names)}
        self.axis_index = {name: index for index, name in enumerate(rig.axes)}
        self.placed = {name: rig.placed_length(link) for _, name, link in rig.links()}
        node_count = sum(rope.segments + 1 for rope in rig.ropes.values() if rope.mass_per_length)
        self.memory = Memory(
            world=(WORLD, 1),
            joints=(JOINT, len(rig.joints)),
            springs=(SPRING, len(rig.springs)),
            curves=(CURVE_POINT, sum(map(curves.point_count, rig.springs.values()))),
            ropes=(ROPE, len(rig.ropes)),
            spans=(SPAN, sum(len(rope.path) - 1 for rope in rig.ropes.values() if not rope.mass_per_length)),
            nodes=(FLOAT, chains.ROWS * node_count),
            rods=(ROD, len(rig.rods)),
            band=(FLOAT, len(rig.rods) * band_width),
            contacts=(CONTACT, len(rig.contacts)),
            axes=(AXIS, len(self.axis_index)),
            actuators=(ACTUATOR, len(rig.actuators)),
            cylinders=(CYLINDER, len(rig.cylinders)),
            probes=(PROBE, len(rig.sensors)),
            measurands=(FLOAT, MEASURANDS_PER_SENSOR * len(rig.sensors)),
            targets=(FLOAT, len(rig.checks)),
            inputs=(FLOAT, limits.ANALOG_INPUTS + limits.DIGITAL_INPUTS),
        )
        self.model = Model(self.memory.words, **self.memory.blocks)._replace(
            nodes=self.memory["nodes"].reshape(chains.ROWS, node_count),
            band=self.memory["band"].reshape(len(rig.rods), band_width),
        )
        self._place_joints()
        self._place_links()
        self._place_ropes()
        self._place_axes()

    def address(self, element: str, quantity: str) -> int:
        """Where a physics signal is."""
        if element == "rig":
            return self.memory.address("world", 0, quantity)
        if element in self.axis_index and quantity in (AXIS.names or ()):
            return self.memory.address("axes", self.axis_index[element], quantity)
        return self.memory.address(str(self.rig.section_of(element)), self.index[element], quantity)

    def node_addresses(self, rope: str, node: int) -> list[int]:
        """Of x, y and z of one of a rope's nodes, and of the tension beyond it."""
        at = int(self.model.ropes["first_node"][self.index[rope]]) + node
        rows = (*range(chains.POSITION, chains.POSITION + 3), chains.TENSION)
        return [self.memory.address("nodes", row * self.model.nodes.shape[1] + at) for row in rows]

    def ends(self, link: Link | DisplacementSensor) -> dict[str, int]:
        return {"a": self.index[link.between[0]], "b": self.index[link.between[1]]}

    def _direction(self, name: str, link: Link) -> np.ndarray:
        return (
            np.subtract(self.rig.joints[link.between[1]].pos, self.rig.joints[link.between[0]].pos) / self.placed[name]
        )

    def _place_joints(self) -> None:
        for name, joint in self.rig.joints.items():
            state = zip(("x", "y", "z", "vx", "vy", "vz"), joint.pos + joint.vel, strict=True)
            self.memory.write("joints", self.index[name], **dict(state))

    def _place_links(self) -> None:
        point = 0
        for name, spring in self.rig.named("springs"):
            self.memory.write("springs", self.index[name], **self.ends(spring), first_point=point, at_point=point)
            point += curves.point_count(spring)
        for name, rod in self.rig.rods.items():
            self.memory.write("rods", self.index[name], **self.ends(rod), rest=self.placed[name])
        for name, contact in self.rig.contacts.items():
            self.memory.write("contacts", self.index[name], **self.ends(contact))

    def _place_ropes(self) -> None:
        rig, span, node = self.rig, 0, 0
        for name, rope in rig.named("ropes"):
            self.memory.write("ropes", self.index[name], **self.ends(rope), broken=rope.broken, cut=chains.WHOLE)
            if not rope.mass_per_length:
                self.memory.write("ropes", self.index[name], first_span=span, span_count=len(rope.path) - 1)
                for a, b in itertools.pairwise(rope.path):
                    self.memory.write("spans", span, a=self.index[a], b=self.index[b])
                    span += 1
                continue
            self.memory.write("ropes", self.index[name], first_node=node, segments=rope.segments)
            start, end = (rig.joints[joint] for joint in rope.between)
            rest = (rope.unstretched_length or self.placed[name]) / rope.segments
            weight = rope.mass_per_length * rest * np.array(rig.simulation.gravity)
            points = hang(
                np.array(start.pos), np.array(end.pos), rope.segments, rest, rope.axial_stiffness / rest, weight
            )
            if rig.ground:
                points[1:-1, 2] = np.maximum(points[1:-1, 2], rig.ground.height)
            velocities = np.linspace(
                np.array(start.vel) * (not start.fixed), np.array(end.vel) * (not end.fixed), len(points)
            )
            self.model.nodes[: chains.PULL, node : node + len(points)] = np.hstack([points, velocities]).T
            node += len(points)

    def _place_axes(self) -> None:
        rig, write = self.rig, self.memory.write
        self.model.axes["external"] = math.nan
        for name, actuator in rig.actuators.items():
            dx, dy, dz = direction = self._direction(name, actuator)
            base, tip = self.ends(actuator).values()
            length = min(max(self.placed[name], actuator.min_length), actuator.max_length or math.inf)
            speed = float(direction @ rig.joints[actuator.between[1]].vel)
            write(
                "actuators",
                self.index[name],
                base=base,
                tip=tip,
                axis=self.axis_index[name],
                dx=dx,
                dy=dy,
                dz=dz,
                length=length,
                speed=speed,
            )
        for name, cylinder in rig.named("cylinders"):
            cap, rod = holding_pressures(name, cylinder, 0.0)
            cap = cap if cylinder.pressure_a is None else cylinder.pressure_a
            rod = rod if cylinder.pressure_b is None else cylinder.pressure_b
            write(
                "cylinders",
                self.index[name],
                **self.ends(cylinder),
                axis=self.axis_index[name],
                length=self.placed[name],
                pressure_a=cap,
                pressure_b=rod,
            )
            if cylinder.guided:
                x, y, z = direction = self._direction(name, cylinder)
                vx, vy, vz = direction * (direction @ rig.joints[cylinder.between[1]].vel)
                write(
                    "joints",
                    self.index[cylinder.between[1]],
                    guided=1,
                    guide_x=x,
                    guide_y=y,
                    guide_z=z,
                    vx=vx,
                    vy=vy,
                    vz=vz,
                )
