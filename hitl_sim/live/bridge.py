"""The safety rules between the simulation and any DAQ back end."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ..daq.interface import Daq, DaqSetup, Reading
from ..rig.rig import Rig
from ..values import limits

INVALID_INPUTS = np.array([np.nan] * limits.ANALOG_INPUTS + [0.0] * limits.DIGITAL_INPUTS)


def safe_volts(rig: Rig) -> np.ndarray:
    volts = np.zeros(limits.ANALOG_OUTPUTS)
    for sensor in rig.sensors.values():
        if sensor.output_channel is not None:
            volts[sensor.output_channel] = sensor.safe_voltage
    return volts


class Bridge:
    def __init__(self, rig: Rig, daq: Daq) -> None:
        self.daq = daq
        self.fault = ""
        self.has_written = False
        self._timeout = rig.simulation.output_timeout
        self._deadline = np.inf
        self._channels = DaqSetup.for_rig(rig).channels
        self.safe_volts = safe_volts(rig)

    def write(self, volts: Sequence[float], tick: int, now: float, *, expires: bool = True) -> None:
        """`expires` is false outside real time, where silence means that no time has passed."""
        self._deadline = now + self._timeout if expires else np.inf
        if len(volts) != limits.ANALOG_OUTPUTS:
            self._go_safe(f"daq/outputs has {len(volts)} values, not {limits.ANALOG_OUTPUTS}")
            return
        used = [0.0] * limits.ANALOG_OUTPUTS
        for channel in self._channels:
            if not math.isfinite(volts[channel]):
                self._go_safe(f"output {channel} is not a finite number")
                return
            used[channel] = volts[channel]
        self.daq.write(used, tick)
        self.fault, self.has_written = "", True

    def watch(self, now: float) -> None:
        if now > self._deadline:
            self._deadline = np.inf
            self._go_safe(f"daq/outputs is older than output_timeout ({self._timeout:g} s)")

    def read(self) -> Reading:
        """The inputs, which are NaN whenever the controller cannot see the rig: it would saturate."""
        reading = self.daq.read()
        if reading.is_valid and self.has_written and not self.fault:
            return reading
        return Reading(
            INVALID_INPUTS, reading.age, reading.fault or self.fault, reading.is_starting or not self.has_written
        )

    def park(self) -> None:
        """Safe outputs, at the orderly end of a run."""
        self._deadline = np.inf
        self.daq.write(self.safe_volts)

    def close(self) -> None:
        try:
            self.park()
        finally:
            self.daq.close()

    def _go_safe(self, cause: str) -> None:
        self.fault = f"{cause}; the outputs are at their safe voltages"
        self.daq.write(self.safe_volts)
