"""Lays a rig out in the kernel's arrays, and writes its parameters there: at the start, and again when they change."""

from __future__ import annotations

import math
from collections.abc import Iterable

from ..kernel.memory import FLOAT, Memory
from ..kernel.schedule import Schedule
from ..rig import limits
from ..rig.actuators import Axis, RigidActuator
from ..rig.functions import Varying
from ..rig.mechanics import Joint, Link, Rope, Spring
from ..rig.rig import SECTIONS, Rig
from ..rig.sensors import DisplacementSensor, LoadCell, Sensor
from . import curves
from .actuators import ACTUATOR, CONTROLS, POSITION
from .drives import AXIS, NO_CHANNEL
from .joints import DRIVEN, FIXED, FREE, INTEGRATORS, JOINT, MIDPOINT
from .model import WORLD, Model
from .observe import MEASURANDS_PER_SENSOR, NO_ADDRESS, PROBE
from .ropes import ROPE
from .springs import CURVE_POINT, SPRING


class Assembly:
    """A rig as placed. The forces in it are not yet worked out."""

    def __init__(self, rig: Rig, steps_per_tick: int = 1) -> None:
        self.rig = rig
        self.index = {name: index for section in SECTIONS for index, (name, _) in enumerate(rig.named(section))}
        self.axis_index = {name: index for index, name in enumerate(rig.axes)}
        self._placed = {name: rig.placed_length(link) for _, name, link in rig.links()}
        self._tips = {actuator.between[1] for actuator in rig.actuators.values()}
        self.memory = Memory(
            world=(WORLD, 1),
            joints=(JOINT, len(rig.joints)),
            springs=(SPRING, len(rig.springs)),
            curves=(CURVE_POINT, sum(map(curves.point_count, rig.springs.values()))),
            ropes=(ROPE, len(rig.ropes)),
            axes=(AXIS, len(self.axis_index)),
            actuators=(ACTUATOR, len(rig.actuators)),
            probes=(PROBE, len(rig.sensors)),
            measurands=(FLOAT, MEASURANDS_PER_SENSOR * len(rig.sensors)),
            inputs=(FLOAT, limits.ANALOG_INPUTS + limits.DIGITAL_INPUTS),
        )
        self.model = Model(self.memory.words, **self.memory.blocks)
        self.schedule = Schedule(self.memory.words, rig.simulation.io_rate * steps_per_tick)
        gx, gy, gz = rig.simulation.gravity
        self.memory.write("world", 0, h=1 / self.schedule.rate, steps_per_tick=steps_per_tick, gx=gx, gy=gy, gz=gz)
        self._place()
        self.configure(rig, self.index)

    def address(self, element: str, quantity: str) -> int:
        """Where a physics signal is."""
        if element == "rig":
            return self.memory.address("world", 0, quantity)
        if element in self.axis_index and quantity in (AXIS.names or ()):
            return self.memory.address("axes", self.axis_index[element], quantity)
        return self.memory.address(str(self.rig.section_of(element)), self.index[element], quantity)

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
                case RigidActuator():
                    self._configure_actuator(name, element)
                case Sensor():
                    self._configure_probe(name, element)
        self.memory.write(
            "world",
            0,
            has_midpoint=(self.model.joints["integrator"] == MIDPOINT).any(),
            has_filters=bool(self.model.probes["smoothing"].any()),
        )

    def _place(self) -> None:
        """The state at the start, and all that cannot change."""
        rig, write = self.rig, self.memory.write
        for name, joint in rig.joints.items():
            write(
                "joints",
                self.index[name],
                **dict(zip(("x", "y", "z", "vx", "vy", "vz"), joint.pos + joint.vel, strict=True)),
            )
        point = 0
        for name, spring in rig.named("springs"):
            write("springs", self.index[name], **self._ends(spring), first_point=point, at_point=point)
            point += curves.point_count(spring)
        for name, rope in rig.named("ropes"):
            write("ropes", self.index[name], **self._ends(rope))
        for name, actuator in rig.actuators.items():
            base, tip = (rig.joints[end] for end in actuator.between)
            dx, dy, dz = direction = [
                (to - start) / self._placed[name] for start, to in zip(base.pos, tip.pos, strict=True)
            ]
            length = min(max(self._placed[name], actuator.min_length), actuator.max_length or math.inf)
            speed = sum(map(math.prod, zip(direction, tip.vel, strict=True)))
            ends = self._ends(actuator)
            write(
                "actuators",
                self.index[name],
                base=ends["a"],
                tip=ends["b"],
                axis=self.axis_index[name],
                dx=dx,
                dy=dy,
                dz=dz,
                length=length,
                speed=speed,
            )
        self.model.axes["external"] = math.nan

    def _ends(self, link: Link | DisplacementSensor) -> dict[str, int]:
        return {"a": self.index[link.between[0]], "b": self.index[link.between[1]]}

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
        rest = self._placed[name] if spring.unstretched_length is None else spring.unstretched_length
        first, count = int(self.model.springs[index]["first_point"]), curves.point_count(spring)
        if count:
            points = self.model.curves[first : first + count]
            points["extension"], points["force"], points["energy"] = curves.tabulate(spring, rest, self._placed[name])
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
        rest = rope.unstretched_length or self._placed[name]
        self.memory.write(
            "ropes",
            self.index[name],
            unstretched_length=rest,
            stiffness=rope.axial_stiffness / rest,
            damping=rope.damping,
        )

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
            neutral = self._placed[name] if actuator.drive.neutral_length is None else actuator.drive.neutral_length
        self._configure_axis(name, actuator, neutral)

    def _configure_axis(self, name: str, axis: Axis, neutral_command: float) -> None:
        index, drive = self.axis_index[name], axis.drive
        self._follow("axes", index, "scripted", f"{name}.command", math.nan if axis.command is None else axis.command)
        self.memory.write("axes", index, analog_channel=NO_CHANNEL)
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
            self.memory.write("probes", index, address=NO_ADDRESS, **self._ends(sensor))
        elif isinstance(sensor, LoadCell):
            address = self.address(sensor.element, f"force_{sensor.end}" if sensor.end else "force")
            self.memory.write(
                "probes",
                index,
                address=address,
                a=self.index[sensor.element] if sensor.element in self.rig.joints else 0,
            )
