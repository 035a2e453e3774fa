"""Writes a rig's parameters into the kernel's arrays: at the start, and again when they change."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from ..kernel.schedule import Schedule
from ..rig.actuators import Axis, RigidActuator
from ..rig.hydraulics import Cylinder
from ..rig.mechanics import Contact, Joint, Rope, Spring
from ..rig.rig import Rig
from ..rig.sensors import DisplacementSensor, LoadCell, PressureSensor, Sensor
from ..values.functions import Varying
from . import curves
from .actuators import CONTROLS, POSITION
from .drives import NO_CHANNEL
from .hydraulic_figures import kernel_constants
from .joints import DRIVEN, FIXED, FREE, INTEGRATORS, MIDPOINT
from .layout import Layout
from .observe import NO_ADDRESS


class Assembly(Layout):
    """A rig as placed. The forces in it are not yet worked out."""

    def __init__(self, rig: Rig) -> None:
        super().__init__(rig)
        self._tips = {actuator.between[1] for actuator in rig.actuators.values()}
        self.schedule = Schedule(self.memory.words, rig.simulation.io_rate)
        self.use_step(1)

    def use_step(self, steps_per_tick: int) -> None:
        self.schedule.rate = self.rig.simulation.io_rate * steps_per_tick
        gx, gy, gz = self.rig.simulation.gravity
        self.memory.write("world", 0, h=1 / self.schedule.rate, steps_per_tick=steps_per_tick, gx=gx, gy=gy, gz=gz)
        self.configure(self.rig, self.index)

    def configure(self, rig: Rig, names: Iterable[str]) -> None:
        """Writes the parameters of these elements, and leaves their state alone."""
        self.rig = rig
        for name in names:
            if (section := rig.section_of(name)) is None:
                continue
            match element := getattr(rig, section)[name]:
                case Joint():
                    self._configure_joint(name, element)
                case Spring():
                    self._configure_spring(name, element)
                case Rope():
                    self._configure_rope(name, element)
                case Contact():
                    self.memory.write(
                        section,
                        self.index[name],
                        stiffness=element.stiffness,
                        exponent=element.exponent,
                        damping_ratio=element.damping_ratio,
                    )
                case RigidActuator():
                    self._configure_actuator(name, element)
                case Cylinder():
                    self._configure_cylinder(name, element)
                case Sensor():
                    self._configure_probe(name, element)
        self._configure_whole()

    def _configure_whole(self) -> None:
        joints, ropes = self.model.joints, self.model.ropes
        joints["carried"] = sum(np.bincount(ropes[end], ropes["node_mass"] / 2, len(joints)) for end in "ab")
        self.memory.write(
            "world",
            0,
            has_midpoint=MIDPOINT in joints["integrator"],
            has_filters=bool(self.model.probes["smoothing"].any()),
        )
        if ground := self.rig.ground:
            self.memory.write("world", 0, **{f"ground_{key}": value for key, value in ground if key != "view"})

    def _follow(self, block: str, index: int, field: str, path: str, value: Varying) -> None:
        self.schedule.assign(self.memory.address(block, index, field), path, value)

    def _configure_joint(self, name: str, joint: Joint) -> None:
        index = self.index[name]
        self.memory.write(
            "joints",
            index,
            kind=FIXED if joint.fixed else DRIVEN if name in self._tips else FREE,
            integrator=INTEGRATORS[joint.integrator or self.rig.simulation.integrator],
            weighs=joint.gravity,
            radius=joint.radius or 0.0,
            damping=joint.damping,
            momentum_damping=joint.momentum_damping,
        )
        if joint.fixed:
            self.memory.write(
                "joints", index, **dict.fromkeys(("vx", "vy", "vz", "ax", "ay", "az", "ux", "uy", "uz"), 0.0)
            )
        self._follow("joints", index, "mass", f"{name}.mass", joint.mass or 0.0)
        for axis, force in zip("xyz", joint.force, strict=True):
            self._follow("joints", index, f"applied_{axis}", f"{name}.force.{axis}", force)

    def _configure_spring(self, name: str, spring: Spring) -> None:
        index = self.index[name]
        rest = self.placed[name] if spring.unstretched_length is None else spring.unstretched_length
        first, count = int(self.model.springs[index]["first_point"]), curves.point_count(spring)
        if count:
            points = self.model.curves[first : first + count]
            points["extension"], points["force"], points["energy"] = curves.tabulate(spring, rest, self.placed[name])
        self.memory.write(
            "springs",
            index,
            unstretched_length=rest,
            stiffness=spring.stiffness if isinstance(spring.stiffness, float) else 0.0,
            damping=spring.damping,
            tension_only=spring.tension_only,
            last_point=first + max(count - 1, 0),
        )

    def _configure_rope(self, name: str, rope: Rope) -> None:
        rest = (rope.unstretched_length or self.placed[name]) / (rope.segments if rope.mass_per_length else 1)
        mass = rope.mass_per_length * rest
        self.memory.write(
            "ropes",
            self.index[name],
            unstretched_length=rest,
            stiffness=rope.axial_stiffness / rest,
            damping=rope.damping_ratio * math.sqrt(rope.axial_stiffness * rope.mass_per_length)
            if mass
            else rope.damping,
            breaking_force=rope.breaking_force or math.inf,
            sheave_loss=-math.log(rope.sheave_efficiency) if rope.via else 0.0,
            node_mass=mass,
            node_mobility=1 / mass if mass else 0.0,
            is_stale=1,
        )

    def _configure_cylinder(self, name: str, cylinder: Cylinder) -> None:
        self.memory.write("cylinders", self.index[name], **kernel_constants(cylinder, 1 / self.schedule.rate))
        self._follow(
            "cylinders", self.index[name], "supply_pressure", f"{name}.supply_pressure", cylinder.supply_pressure
        )
        self._configure_axis(name, cylinder, 0.0)

    def _configure_actuator(self, name: str, actuator: RigidActuator) -> None:
        self.memory.write(
            "actuators",
            self.index[name],
            control=CONTROLS[actuator.control],
            min_length=actuator.min_length,
            max_length=actuator.max_length or math.inf,
            max_speed=actuator.max_speed or math.inf,
            gap_steps=0.0,
        )
        neutral = 0.0
        if actuator.drive and CONTROLS[actuator.control] == POSITION:
            neutral = self.placed[name] if actuator.drive.neutral_length is None else actuator.drive.neutral_length
        self._configure_axis(name, actuator, neutral)

    def _configure_axis(self, name: str, axis: Axis, neutral_command: float) -> None:
        index, drive = self.axis_index[name], axis.drive
        self._follow("axes", index, "scripted", f"{name}.command", math.nan if axis.command is None else axis.command)
        self.memory.write("axes", index, analog_channel=NO_CHANNEL, switched_off=not axis.enabled)
        if drive:
            self.memory.write(
                "axes",
                index,
                analog_channel=drive.analog_input_channel,
                digital_channel=NO_CHANNEL if drive.digital_input_channel is None else drive.digital_input_channel,
                units_per_volt=drive.units_per_volt,
                neutral_voltage=drive.neutral_voltage,
                neutral_command=neutral_command,
            )

    def _configure_probe(self, name: str, sensor: Sensor) -> None:
        index = self.index[name]
        smoothing = -math.expm1(-2 * math.pi * (sensor.bandwidth or 0.0) / self.schedule.rate)
        self.memory.write("probes", index, smoothing=smoothing)
        if isinstance(sensor, DisplacementSensor):
            self.memory.write("probes", index, address=NO_ADDRESS, **self.ends(sensor))
        elif isinstance(sensor, PressureSensor):
            self.memory.write("probes", index, address=self.address(sensor.element, f"pressure_{sensor.port}"))
        elif isinstance(sensor, LoadCell):
            address = self.address(sensor.element, f"force_{sensor.end}" if sensor.end else "force")
            self.memory.write(
                "probes",
                index,
                address=address,
                a=self.index[sensor.element] if sensor.element in self.rig.joints else 0,
            )
