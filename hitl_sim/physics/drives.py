"""Where an axis's command comes from: its own function of time, a ROS topic, or the controller's volts."""

from __future__ import annotations

import math

import numpy as np

from ..kernel.jit import inner
from ..kernel.memory import Record, record
from ..values.limits import ANALOG_INPUTS

SCRIPT, DIRECT, DRIVE = 0, 1, 2  # bags store these numbers
NO_CHANNEL = -1

AXIS = record(
    "command enabled input_voltage digital_input "
    "scripted "  # its `command` key; NaN if it has none
    "external "  # from a topic or the drive; NaN disables the axis
    "units_per_volt neutral_voltage neutral_command",
    "source blocked switched_off analog_channel digital_channel",
)


@inner
def take_inputs(axes: np.ndarray, inputs: np.ndarray) -> None:
    for index in range(len(axes)):
        axis = axes[index]
        if axis.analog_channel == NO_CHANNEL:
            continue
        axis.input_voltage = inputs[axis.analog_channel]
        axis.digital_input = 1.0 if axis.digital_channel == NO_CHANNEL else inputs[ANALOG_INPUTS + axis.digital_channel]
        if axis.source == DRIVE:
            command = axis.neutral_command + axis.units_per_volt * (axis.input_voltage - axis.neutral_voltage)
            axis.external = command if axis.digital_input > 0.5 else math.nan


@inner
def select_command(axis: Record, standstill: float) -> bool:
    """Sets the command in force, which is `standstill` if there is no valid one. Returns whether there is."""
    wanted = axis.scripted if axis.source == SCRIPT else axis.external
    is_allowed = not (axis.blocked or axis.switched_off)
    is_valid = math.isfinite(wanted) and is_allowed
    axis.command = wanted if is_valid else standstill
    axis.enabled = 1.0 if is_valid or (axis.source == SCRIPT and is_allowed) else 0.0
    return bool(is_valid)
