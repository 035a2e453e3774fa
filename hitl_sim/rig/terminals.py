"""The shape of a DAQ: its channels, its range and its resolution."""

from __future__ import annotations

from typing import NamedTuple


class Terminals(NamedTuple):
    """The defaults are those of a USB-202 and a USB-3114."""

    analog_inputs: int = 8
    digital_inputs: int = 8

    @property
    def first_digital(self) -> int:
        """Where the digital inputs start in an array of all inputs, which has the analog ones first."""
        return self.analog_inputs

    @property
    def input_width(self) -> int:
        """The length of an array of all inputs."""
        return self.first_digital + self.digital_inputs
