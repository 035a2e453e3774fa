"""What the bridge needs from a pair of DAQ boxes."""

from __future__ import annotations

import abc
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..rig.rig import Rig
from ..values.limits import FULL_SCALE_VOLTS, OUTPUT_COUNTS

Volts = Sequence[float] | np.ndarray
ZERO_COUNT = OUTPUT_COUNTS // 2
_VOLTS_PER_COUNT = FULL_SCALE_VOLTS / ZERO_COUNT


@dataclass(frozen=True)
class DaqSetup:
    channels: tuple[int, ...]  # the outputs in use, rising
    reads: bool = True
    io_rate: float = 100.0
    scan_rate: int = 400  # the defaults are those of a rig, so that commissioning measures what a run will have
    command_timeout: float = 0.1
    output_timeout: float = 0.25
    input_serial: str | None = None
    output_serial: str | None = None
    simultaneous: bool = False

    @classmethod
    def for_rig(cls, rig: Rig) -> DaqSetup:
        settings, daq = rig.simulation, rig.daq
        return cls(
            channels=tuple(
                sorted(sensor.output_channel for sensor in rig.sensors.values() if sensor.output_channel is not None)
            ),
            io_rate=settings.io_rate,
            scan_rate=round(daq.scan_rate or min(max(4 * settings.io_rate, 200), 1000)),
            command_timeout=settings.command_timeout,
            output_timeout=settings.output_timeout,
            input_serial=daq.input_serial,
            output_serial=daq.output_serial,
            simultaneous=daq.simultaneous,
        )


class Reading(NamedTuple):
    values: np.ndarray  # 8 analog inputs in volts, then 8 digital inputs as 0 or 1
    age: float = 0.0  # seconds since it was sampled
    fault: str = ""
    is_starting: bool = False

    @property
    def is_valid(self) -> bool:
        return not (self.fault or self.is_starting)


def output_counts(volts: Volts) -> list[int]:
    """The last guard before a driver, where a NaN becomes -10 V and a count out of range wraps around."""
    if not all(map(math.isfinite, volts)):
        raise ValueError("an output is not a finite number")
    # Not numpy, which after a wait takes several times longer over so few values.
    counts = [value / _VOLTS_PER_COUNT + (ZERO_COUNT + 0.5) for value in volts]
    return [0 if count < 0 else int(count) if count < OUTPUT_COUNTS else OUTPUT_COUNTS - 1 for count in counts]


def output_volts(count: float) -> float:
    return (count - ZERO_COUNT) * _VOLTS_PER_COUNT


class Daq(abc.ABC):
    """No call but `close` may wait for a device."""

    description: str
    is_hardware = False

    @abc.abstractmethod
    def write(self, volts: Volts, tick: int | None = None) -> None:
        """Sets the 16 outputs. `tick` is None for values that are no sample of the rig, such as the safe ones."""

    @abc.abstractmethod
    def read(self) -> Reading:
        """The newest inputs."""

    @abc.abstractmethod
    def close(self) -> None:
        """Finishes the last write, and lets go of the devices."""

    @property
    def write_lag(self) -> float:
        """Seconds from a write until it has reached the terminals."""
        return 0.0

    def report(self) -> dict[str, float]:
        """Figures for the diagnostics."""
        return {}

    def warning(self) -> str:
        return ""

    def news(self) -> Iterator[str]:
        """What the user should be told, once."""
        return iter(())
