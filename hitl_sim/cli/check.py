"""Validate a rig, and print its elements, its wiring and the step that it needs."""

from __future__ import annotations

import argparse
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..launcher.entry import add_rig_arguments
from ..values.units import with_unit
from .common import console, rig_from, table, warn
from .slow_motion import add_length_unit, print_conversions

if TYPE_CHECKING:
    from rich.console import Console

    from ..machine.machine import Machine
    from ..rig.elements.axis import Axis
    from ..rig.rig import Rig

_CIRCUIT_UNITS = {"Pa": ("bar", 1e5), "m^3/s": ("L/min", 1e-3 / 60), "m^3": ("L", 1e-3)}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_rig_arguments(parser)
    add_length_unit(parser)


def execute(arguments: argparse.Namespace) -> int:
    from ..control.controllers import delay_in_periods
    from ..machine.headroom import measure_headroom
    from ..machine.machine import Machine
    from ..machine.run_warnings import RunWarnings

    rig, out = rig_from(arguments), console()
    machine = Machine(rig, closed_loop=True)
    with RunWarnings(machine).kept_on_failure():
        machine.run_to(0)
    for warning in machine.plant.warnings:
        warn(str(warning))
    plan = machine.plant.plan
    out.print(table(["Element", "Kind", "At the start"], _elements(machine)))
    if circuit := list(_circuit(machine)):
        out.print(table(["In the circuit", "Kind", "Ports", "Size", "At the start"], circuit))
    if wiring := list(_wiring(rig)):
        out.print(table(["Terminal", "Wired to", "Scaling"], wiring))
    _print_axes_and_ropes(machine, out)
    if rig.bodies or rig.rods:
        out.print(_freedoms(machine))
    _print_io_advice(machine, out, arguments.length_unit)
    out.print(
        f"Step: {with_unit(plan.step, 's')}, {plan.steps_per_tick} in each I/O period at "
        f"{rig.simulation.io_rate:g} Hz. Limited by {plan.reason}."
    )
    if delay := delay_in_periods(rig):
        out.print(f"The virtual DAQ delays commands by {delay} more I/O period{'s' * (delay > 1)}.")
    if (headroom := measure_headroom(machine)) is not None:
        needed = "real time" if rig.simulation.slow_motion == 1 else "the speed of the slowed run"
        usual, worst = (f"{figure:.{0 if figure > 10 else 2}f}" for figure in headroom)
        out.print(f"Headroom: the physics runs at {usual} times {needed} on this machine.")
        if headroom.worst < headroom.usual:
            out.print(
                f"With '{plan.busiest}' at its stiffest, a step has {plan.most_parts} parts, and that is {worst}."
            )
        if headroom.worst < 2:
            warn(
                "this rig is too heavy to run safely in real time here; "
                "the element that limits or divides the step is the one to soften"
            )
    controlled = {controller.axis for controller in rig.controllers.values()}
    for name, axis in rig.axes.items():
        if axis.drive and name not in controlled:
            warn(
                f"'{name}' has a drive but no controller, so on the virtual DAQ it gets its neutral voltage "
                f"and no enable"
            )
    out.print(f"{arguments.rig} is valid.")
    return 0


def _print_io_advice(machine: Machine, out: Console, length_unit: str) -> None:
    """Warns of slow I/O, advises the slow motion for real devices, and converts the controllers' settings."""
    from ..machine.io_advice import io_warnings, least_slow_motion

    settings, advised = machine.rig.simulation, least_slow_motion(machine.plant)
    for warning in io_warnings(machine.plant, every_drive=True):
        warn(warning)
    if settings.slow_motion > 1:
        out.print(
            f"{settings.slow_motion_text}, so an I/O period is {with_unit(settings.period, 's')} of the machine's time."
        )
    if advised > settings.slow_motion:
        out.print(f"To tune a real controller through USB devices, set simulation.slow_motion to {advised}.")
    shown = settings.slow_motion if settings.slow_motion > 1 else advised
    if shown > 1:
        print_conversions(out, machine.rig, shown, length_unit)


def _freedoms(machine: Machine) -> str:
    from ..physics.freedom_count import count_freedoms

    count = count_freedoms(machine.plant.layout)
    if count is None:
        return "Freedoms: not counted, as the rig's closed loops are too large."
    text = f"Freedoms: {count.freedoms}. Constraints: {count.constraints}, of which {count.redundant} redundant."
    shares = " The motion is unique, but how the redundant constraints share their reactions is not."
    return text + shares * bool(count.redundant)


def _axis_figures(machine: Machine, name: str, axis: Axis) -> list[str]:
    """Returns an axis's natural frequency, its speeds with no load, and what it can push and pull."""
    from ..physics.modes import axis_frequency
    from ..rig.travel import travels

    travel = travels(machine.rig)[name]
    frequency = axis_frequency(machine.plant.assembly, name)
    _, speed_unit, effort_unit = travel.motion.units
    unloaded, stall, speeds = travel.unloaded_speeds, travel.stall_efforts, ["-", "-"]
    if unloaded and axis.drive and axis.drive.units_per_volt:
        speeds = [f"{with_unit(speed * abs(axis.drive.units_per_volt), speed_unit)} per V" for speed in unloaded]
    elif unloaded and not axis.command_unit:
        speeds = [f"{with_unit(speed, speed_unit)} wide open" for speed in unloaded]
    for way, (speed, pumped) in enumerate(zip(unloaded or (), travel.pumped_speeds, strict=False)):
        if pumped < speed:
            speeds[way] += f"; its pumps keep up {with_unit(pumped, speed_unit)}"
    wording = "{} push, {} pull" if effort_unit == "N" else "{} forwards, {} backwards"
    wording = "{} either way" if stall and stall[0] == stall[1] and effort_unit != "N" else wording
    efforts = wording.format(*(with_unit(effort, effort_unit) for effort in stall)) if stall else "unlimited"
    return [
        ("-" if axis.interface == "effort" else "rigid") if frequency is None else with_unit(frequency, "Hz"),
        *speeds,
        efforts,
    ]


def _print_axes_and_ropes(machine: Machine, out: Console) -> None:
    rig, ropes = machine.rig, []
    axes = [[name, *_axis_figures(machine, name, axis)] for name, axis in rig.axes.items()]
    for name, rope in rig.named("ropes"):
        load, limit = machine.read(f"{name}.force"), rope.breaking_force
        ropes.append(
            [
                name,
                with_unit(load, "N"),
                with_unit(limit, "N") if limit else "not given",
                f"{100 * load / limit:.1f} %" if limit else "-",
            ]
        )
        if limit and load > limit:
            warn(f"'{name}' starts above its breaking force, and will break at once")
    if axes:
        out.print(table(["Axis", "Natural frequency", "Extends, unloaded", "Retracts, unloaded", "Stall force"], axes))
    if ropes:
        out.print(table(["Rope", "Load at the start", "Breaking force", "Used"], ropes))


def _elements(machine: Machine) -> Iterator[tuple[str, str, str]]:
    rig = machine.rig
    for name, joint in rig.named("joints"):
        place = ", ".join(f"{machine.read(f'{name}.{axis}'):.6g}" for axis in "xyz")
        mass = machine.plant.read(name, "mass")
        yield (
            name,
            "fixed joint" if joint.fixed else "joint",
            f"at ({place}) m" + (f", {mass:g} kg" if mass and not joint.fixed else ""),
        )
    for name, body in rig.named("bodies"):
        place = ", ".join(f"{round(machine.read(f'{name}.{axis}'), 9) + 0:.6g}" for axis in "xyz")
        yield (
            name,
            "prescribed body" if body.motion else "body",
            f"at ({place}) m" + ("" if body.motion else f", {body.mass:g} kg"),
        )
    for section, name, connection in rig.connections():
        quantities = {"hinges": ("angle", "force"), "slides": ("travel", "side_force"), "balls": ("force",)}[section]
        signals = [machine.signals[f"{name}.{quantity}"] for quantity in quantities]
        figures = [with_unit(round(machine.read(signal.name), 9) + 0, signal.unit) for signal in signals]
        yield name, section[:-1], f"{' - '.join(connection.between)}: {', '.join(figures)}"
    for name, shaft in rig.named("shafts"):
        yield name, "shaft", f"{shaft.inertia:g} kg m^2"
    for name, winch in rig.named("winches"):
        torque = with_unit(round(-machine.plant.read(name, "rope_torque"), 6) + 0, "N*m")
        yield (
            name,
            "winch",
            f"on {winch.joint}: {with_unit(machine.read(f'{name}.length'), 'm')} out, pulled by {torque}",
        )
    for name, sheave in rig.named("sheaves"):
        wrap, force = math.degrees(machine.read(f"{name}.wrap")), with_unit(machine.read(f"{name}.force"), "N")
        yield (
            name,
            "locked sheave" if sheave.locked else "sheave",
            f"on {sheave.joint}: wrapped by {wrap:.1f} deg, {force}",
        )
    for section, name, link in rig.links():
        figures = [
            with_unit(machine.read(signal.name), signal.unit)
            for quantity in ("length", "force")
            if (signal := machine.signals.get(f"{name}.{quantity}"))
        ]
        yield name, section[:-1], f"{' - '.join(link.path)}: {', '.join(figures)}"
    for name, derived in rig.named("signals"):
        value = with_unit(machine.read(f"{name}.value"), machine.signals[f"{name}.value"].unit)
        yield name, "signal", f"{derived.expression}: {value}"
    for name, sensor in rig.named("sensors"):
        value = with_unit(machine.read(f"{name}.value"), sensor.unit_in(rig))
        yield name, sensor.type.replace("_", " "), f"{value}, {machine.read(f'{name}.true_voltage'):.4f} V"
    for name, controller in rig.named("controllers"):
        yield (
            name,
            "controller",
            f"drives {controller.axis} " + (f"from {controller.feedback}" if controller.feedback else "in open loop"),
        )


def _circuit(machine: Machine) -> Iterator[tuple[str, ...]]:
    """Yields each volume and each part that is plumbed to a port. A cylinder on its own ideal supply is none."""
    from ..rig.plumbing import plumbed_elements
    from ..view.captions import figures_of, kind_name

    rig = machine.rig
    for section, name, element in [*(("volumes", *pair) for pair in rig.volumes.items()), *plumbed_elements(rig)]:
        ports = {} if section == "volumes" else element.ports()
        ports |= {side: (port,) for side in "ab" if (port := getattr(element, f"port_{side}", None))}
        if section == "cylinders" and element.takes_commands and not ports:
            continue
        listed = [" to ".join(ends) if key == "between" else f"{key}: {ends[0]}" for key, ends in ports.items()]
        signals = [
            signal for signal in machine.signals.values() if signal.element == name and signal.unit in _CIRCUIT_UNITS
        ]
        state = [f"{signal.quantity} {_in_circuit_units(machine.read(signal.name), signal.unit)}" for signal in signals]
        yield name, kind_name(section), ", ".join(listed), ", ".join(figures_of(element)), ", ".join(state)


def _in_circuit_units(value: float, unit: str) -> str:
    shown, size = _CIRCUIT_UNITS[unit]
    return f"{round(value / size, 3) + 0:.5g} {shown}"


def _wiring(rig: Rig) -> Iterator[tuple[str, str, str]]:
    """Yields each wire's terminal, signal and scaling. Terminals have MCC's names if the rig can run on its boxes."""
    from ..rig.terminals import MCC_TERMINALS
    from ..rig.wiring import misfits

    if misfits(rig.daq.terminals, MCC_TERMINALS):
        analog, digital, output = "analog input ", "digital input ", "analog output "
    else:
        analog, digital, output = "USB-202 CH", "USB-202 DIO", "USB-3114 VOUT"
    driven = sorted(
        ((axis.drive.analog_input_channel, name, axis, axis.drive) for name, axis in rig.axes.items() if axis.drive),
        key=lambda row: row[0],
    )
    for channel, name, axis, drive in driven:
        unit = axis.command_unit or "of full opening"
        scaling = f"{drive.units_per_volt:.9g} {unit} per V, about {drive.neutral_voltage:g} V"
        if axis.command_unit == "m":
            scaling += f" = {axis.neutral_command(rig):g} m"
        yield f"{analog}{channel}", f"{name} command", scaling
        if drive.digital_input_channel is not None:
            yield f"{digital}{drive.digital_input_channel}", f"{name} enable", "5 V enables"
    for channel, name in sorted(
        (sensor.output_channel, name) for name, sensor in rig.sensors.items() if sensor.output_channel is not None
    ):
        sensor = rig.sensors[name]
        scaling = (
            f"scale {1 / sensor.volts_per_unit:.9g} {sensor.unit_in(rig)}/V, "
            f"offset {sensor.value_at_zero_volts:.9g} {sensor.unit_in(rig)}"
        )
        yield f"{output}{channel}", name, f"{scaling}; safe at {sensor.safe_voltage:g} V"
