"""Compares the lag of the rig's I/O with that of the machine's own loop, at each axis's resonance.

Lag turns the resonance's phase, and so moves the gain at which a loop oscillates: often upwards, which is unsafe.
"""

from __future__ import annotations

from typing import NamedTuple

from ..control.controllers import delay_in_periods
from ..control.slow_motion import DEFAULT_LOOP_TIME, loop_time_of
from ..physics.modes import axis_frequency
from ..physics.plant import Plant
from ..rig.back_ends import BACK_ENDS, BackEnd
from ..rig.rig import Rig

WARNED_PHASE = 10.0  # degrees
ADVISED_PHASE = 5.0
ROUND_FACTORS = (1, 2, 3, 5, 10, 20, 30, 50, 100, 200, 300, 500, 1000)


class DrivenAxis(NamedTuple):
    """An axis that takes a controller's volts, and has a resonance."""

    name: str
    controller: str | None  # the rig's own, if that closes a loop around it
    frequency: float  # Hz, of the mode that limits the gain
    loop_time: float  # of the machine's controller

    def extra_phase(self, period: float, periods_of_delay: int) -> float:
        """Returns the degrees by which an exchange of this period, in the machine's time, lags the machine's loop."""
        return 360 * self.frequency * (period * (0.5 + periods_of_delay) - self.loop_time / 2)


def driven_axes(plant: Plant, loop_time: float | None = None) -> list[DrivenAxis]:
    """Returns each axis that has a drive and a resonance. `loop_time` takes the place of the controllers' own."""
    rig, found = plant.rig, []
    controllers = {controller.axis: (name, controller) for name, controller in rig.controllers.items()}
    for name, axis in rig.axes.items():
        frequency = axis_frequency(plant.assembly, name) if axis.drive else None
        if not frequency:
            continue
        loop, own_time = None, DEFAULT_LOOP_TIME
        if name in controllers:
            controller_name, controller = controllers[name]
            loop = controller_name if controller.feedback or controller.force else None
            own_time = loop_time_of(controller)
        found.append(DrivenAxis(name, loop, frequency, loop_time or own_time))
    return found


def _delay_with_usb(rig: Rig) -> int:
    """Returns the periods of delay with real devices, which answer no sooner than the next tick."""
    return max(delay_in_periods(rig), 1)


def _least_factor(rig: Rig, axes: list[DrivenAxis]) -> int:
    for factor in ROUND_FACTORS:
        period = 1 / (rig.simulation.io_rate * factor)
        if all(axis.extra_phase(period, _delay_with_usb(rig)) <= ADVISED_PHASE for axis in axes):
            return factor
    return ROUND_FACTORS[-1]


def least_slow_motion(plant: Plant, loop_time: float | None = None) -> int:
    """Returns the least round `slow_motion` at which real devices add under ADVISED_PHASE to every driven axis."""
    return _least_factor(plant.rig, driven_axes(plant, loop_time))


def io_warnings(plant: Plant, back_end: BackEnd = BACK_ENDS["virtual"], *, every_drive: bool = False) -> list[str]:
    """Returns one warning that names the loops for which the I/O is too slow, or none.

    Behind the virtual DAQ only the rig's own closed loops count, unless `every_drive` is set.
    """
    rig = plant.rig
    if back_end.replays:
        return []
    axes = driven_axes(plant)
    delay = _delay_with_usb(rig) if back_end.is_hardware else delay_in_periods(rig)
    slow = []
    for axis in axes:
        phase = axis.extra_phase(rig.simulation.period, delay)
        is_in_a_loop = axis.controller or every_drive or not back_end.runs_controllers
        if is_in_a_loop and phase > WARNED_PHASE:
            loop = f"'{axis.controller}' on " if axis.controller and back_end.runs_controllers else ""
            slow.append(f"{loop}'{axis.name}' ({phase:.0f} degrees at {axis.frequency:.3g} Hz)")
    if not slow:
        return []
    return [
        f"the I/O lags more than the machine's own loop at the resonance of {', '.join(slow)}. "
        "Gains found on this rig may be unsafe on the machine. 'hitl-sim tune' gives the machine's margins; "
        f"to tune on the rig, use --set simulation.slow_motion={_least_factor(rig, axes)}"
    ]
