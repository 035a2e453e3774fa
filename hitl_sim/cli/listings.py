"""The rows in which `check` lists a rig's elements, its circuit and its wiring."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from ..machine.machine import Machine
from ..rig.modbus import COUNTER_ADDRESS, COUNTER_WRAPS_AT, OUTPUTS_ADDRESS
from ..rig.plumbing import plumbed_elements
from ..rig.rig import Rig
from ..rig.terminals import MCC_TERMINALS
from ..rig.wiring import misfits
from ..values.display_units import plain_unit, with_unit
from ..view.captions import figures_of, kind_name

_CIRCUIT_UNITS = {"Pa": 100.0, "m^3/s": 1e-6 / 60, "m^3": 1e-6}  # each with the least amount that is worth showing


def _place(machine: Machine, name: str) -> str:
    unit, size = plain_unit("m")
    coordinates = (round(machine.read(f"{name}.{axis}"), 9) / size + 0 for axis in "xyz")
    return f"at ({', '.join(f'{coordinate:.6g}' for coordinate in coordinates)}) {unit}"


def _plain(value: float, unit: str, digits: int = 6) -> str:
    label, size = plain_unit(unit)
    return f"{value / size:.{digits}g} {label}"


def element_rows(machine: Machine) -> Iterator[tuple[str, str, str]]:
    rig = machine.rig
    for name, joint in rig.named("joints"):
        mass = machine.plant.read(name, "mass")
        yield (
            name,
            "fixed joint" if joint.fixed else "joint",
            _place(machine, name) + (f", {_plain(mass, 'kg')}" if mass and not joint.fixed else ""),
        )
    for name, body in rig.named("bodies"):
        yield (
            name,
            "prescribed body" if body.motion else "body",
            _place(machine, name) + ("" if body.motion else f", {_plain(body.mass, 'kg')}"),
        )
    for section, name, connection in rig.connections():
        quantities = {"hinges": ("angle", "force"), "slides": ("travel", "side_force"), "balls": ("force",)}[section]
        signals = [machine.signals[f"{name}.{quantity}"] for quantity in quantities]
        figures = [with_unit(round(machine.read(signal.name), 9) + 0, signal.unit) for signal in signals]
        yield name, section[:-1], f"{' - '.join(connection.between)}: {', '.join(figures)}"
    for name, shaft in rig.named("shafts"):
        yield name, "shaft", _plain(shaft.inertia, "kg*m^2").replace("*", " ")
    for name, winch in rig.named("winches"):
        torque = with_unit(round(-machine.plant.read(name, "rope_torque"), 6) + 0, "N*m")
        yield (
            name,
            "winch",
            f"on {winch.joint}: {with_unit(machine.read(f'{name}.length'), 'm')} out, pulled by {torque}",
        )
    for name, sheave in rig.named("sheaves"):
        wrap, force = (
            with_unit(machine.read(f"{name}.wrap"), "rad", digits=4),
            with_unit(machine.read(f"{name}.force"), "N"),
        )
        yield (
            name,
            "locked sheave" if sheave.locked else "sheave",
            f"on {sheave.joint}: wrapped by {wrap}, {force}",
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


def circuit_rows(machine: Machine) -> Iterator[tuple[str, ...]]:
    """Yields each volume and each part that is plumbed to a port. A cylinder on its own ideal supply is none."""
    rig = machine.rig
    volumes: list[tuple[str, str, Any]] = [("volumes", name, volume) for name, volume in rig.volumes.items()]
    for section, name, element in volumes + list(plumbed_elements(rig)):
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
    least = _CIRCUIT_UNITS[unit]
    return with_unit(round(value / least, 0) * least, unit, digits=5)


def _terminal_names(rig: Rig, over_modbus: bool) -> list[Callable[[int], str]]:
    """Returns what names an analog input, a digital input and an output. MCC's names serve if the rig fits."""
    modbus, terminals = rig.daq.modbus, rig.daq.terminals
    words = modbus.words
    if not over_modbus:
        prefixes = "USB-202 CH", "USB-202 DIO", "USB-3114 VOUT"
        if misfits(terminals, MCC_TERMINALS):
            prefixes = "analog input ", "digital input ", "analog output "
        return [f"{prefix}{{}}".format for prefix in prefixes]
    if modbus.read_address is None or modbus.write_address is None:
        return [
            lambda channel: f"holding register {words * channel}",
            lambda channel: f"coil {channel}",
            lambda channel: f"input register {words * channel}, holding register {OUTPUTS_ADDRESS + words * channel}",
        ]
    commands, outputs = modbus.read_address + words * modbus.echoes_counter, modbus.write_address + words
    return [
        lambda channel: f"reads {commands + words * channel}",
        lambda channel: f"reads {commands + words * (terminals.analog_inputs + channel)}",
        lambda channel: f"writes {outputs + words * channel}",
    ]


def modbus_summary(rig: Rig) -> str:
    modbus = rig.daq.modbus
    command, output = modbus.scales(rig.daq.terminals)
    order = f", {modbus.word_order.replace('_', ' word ')}" if modbus.words > 1 else ""
    return (
        f"Modbus {modbus.role}, at {modbus.address[0]}:{modbus.address[1]}. Addresses are as on the wire, from 0. "
        f"Values are {modbus.format}{order}. A volt is {command:g} in a command, and {output:g} in an output."
    )


def wiring_rows(rig: Rig, *, over_modbus: bool = False) -> Iterator[tuple[str, str, str]]:
    """Yields each wire's terminal or register, its signal and its scaling."""
    (analog, digital, output), modbus = _terminal_names(rig, over_modbus), rig.daq.modbus
    if over_modbus:
        place = f"register {COUNTER_ADDRESS}" if modbus.role == "server" else f"writes {modbus.write_address}"
        yield place, "counter", f"0 to {COUNTER_WRAPS_AT - 1}; let the controller halt if it stops"
        if modbus.role == "client" and modbus.echoes_counter:
            yield f"reads {modbus.read_address}", "the counter's echo", "the controller's program copies it here"
    driven = sorted(
        ((axis.drive.analog_input_channel, name, axis, axis.drive) for name, axis in rig.axes.items() if axis.drive),
        key=lambda row: row[0],
    )
    for channel, name, axis, drive in driven:
        gain = _plain(drive.units_per_volt, axis.command_unit, 9) + ("" if axis.command_unit else "of full opening")
        scaling = f"{gain} per V, about {drive.neutral_voltage:g} V"
        if axis.command_unit == "m":
            scaling += f" = {_plain(axis.neutral_command(rig), 'm')}"
        yield analog(channel), f"{name} command", scaling
        if drive.digital_input_channel is not None:
            yield digital(drive.digital_input_channel), f"{name} enable", "1 enables" if over_modbus else "5 V enables"
    for channel, name in sorted(
        (sensor.output_channel, name) for name, sensor in rig.sensors.items() if sensor.output_channel is not None
    ):
        sensor = rig.sensors[name]
        unit = sensor.unit_in(rig)
        scale, offset = _plain(1 / sensor.volts_per_unit, unit, 9), _plain(sensor.value_at_zero_volts, unit, 9)
        scaling = f"scale {scale}/V, offset {offset}"
        yield output(channel), name, f"{scaling}; safe at {sensor.safe_voltage:g} V"
