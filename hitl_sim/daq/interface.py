"""What the bridge needs from a pair of DAQ boxes."""

from __future__ import annotations

import abc
from typing import NamedTuple

import numpy as np


class Reading(NamedTuple):
    values: np.ndarray  # 8 analog inputs in volts, then 8 digital inputs as 0 or 1
    age: float = 0.0  # seconds since it was sampled
    fault: str = ""  # if it is not empty, the values mean nothing


class Daq(abc.ABC):
    """No call but `close` may wait for a device."""

    description: str
    is_hardware = False

    @abc.abstractmethod
    def write(self, volts: np.ndarray, tick: int | None = None) -> None:
        """Sets the 16 outputs. `tick` is None for values that are no sample of the rig, such as the safe ones."""

    @abc.abstractmethod
    def read(self) -> Reading:
        """The newest inputs."""

    @abc.abstractmethod
    def close(self) -> None:
        """Finishes the last write, and lets go of the devices."""

    def report(self) -> dict[str, float]:
        """Figures for the diagnostics."""
        return {}
