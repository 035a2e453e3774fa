"""PID with feed-forwards, an output limit and anti-windup. Like the real controller, it sees only volts."""

from __future__ import annotations

import math

import numpy as np

from ..kernel.jit import inner
from ..kernel.memory import Record, record

NO_CHANNEL = -1

CONTROLLER = record(
    "target error output earlier_target next_target enable open_loop_output "
    "kp ki kd velocity_feedforward acceleration_feedforward output_limit neutral_voltage units_per_volt value_at_zero "
    "input_range integral previous_error",  # the integral is in volts, so that a change of ki makes no jump
    "feedback_channel analog_channel digital_channel",
)


@inner
def _closed_loop(controller: Record, period: float, elapsed: float) -> float:
    """Returns the PID's volts about neutral, before the output limit, and advances its integral.

    u = kp e + kd de/dt + integral(ki e dt) + velocity_feedforward dr/dt + acceleration_feedforward d2r/dt2,
    for the target r and the error e. `elapsed` is the time since the last update.
    """
    error, limit = controller.error, controller.output_limit
    # The output is held over the coming period, so the feed-forwards describe that period.
    velocity = (controller.next_target - controller.target) / period
    acceleration = (controller.next_target - 2.0 * controller.target + controller.earlier_target) / period**2
    volts = (
        controller.kp * error
        + controller.velocity_feedforward * velocity
        + controller.acceleration_feedforward * acceleration
    )
    if math.isfinite(controller.previous_error):
        volts += controller.kd * (error - controller.previous_error) / elapsed
    controller.previous_error = error
    # Anti-windup: the integral may grow only until the output saturates, at its own limit or at the converter's.
    high = min(limit, controller.input_range - controller.neutral_voltage)
    low = max(-limit, -controller.input_range - controller.neutral_voltage)
    grown = controller.integral + controller.ki * error * elapsed
    least, most = min(controller.integral, low - volts), max(controller.integral, high - volts)
    controller.integral = min(max(grown, least), most)
    return float(volts + controller.integral)


@inner
def update_controller(controller: Record, feedback_volts: np.ndarray, period: float, elapsed: float) -> None:
    """Sets the controller's output for one sample: neutral_voltage + clip(u, -output_limit, output_limit)."""
    is_closed_loop = controller.feedback_channel != NO_CHANNEL
    if is_closed_loop:
        feedback = controller.value_at_zero + feedback_volts[controller.feedback_channel] * controller.units_per_volt
        controller.error = controller.target - feedback
    if controller.enable < 0.5:
        volts, controller.integral, controller.previous_error = 0.0, 0.0, math.nan
    elif is_closed_loop:
        volts = _closed_loop(controller, period, elapsed)
    else:
        volts = controller.open_loop_output - controller.neutral_voltage
    controller.output = controller.neutral_voltage + min(max(volts, -controller.output_limit), controller.output_limit)
