"""The settings that fit devices which are too slow for the rig's `io_rate`."""

from __future__ import annotations

import math

from .interface import DaqSetup

_USED_SHARE = 0.85  # of the measured rate; the rest is for its jitter
_TIMEOUT_PERIODS = 5
_DELAY_PERIODS = 2  # the writes take most of one, and the answer is applied at the tick after it
_MOST_SLOW_MOTION = 1000


def fitting_settings(setup: DaqSetup, measured_rate: float) -> dict[str, float]:
    """Returns the settings, by path, at which the devices keep up. Slow motion grows to keep the lag as small."""
    usable = _USED_SHARE * measured_rate
    digit = 10.0 ** math.floor(math.log10(usable))
    io_rate = math.floor(usable / digit) * digit
    lag_ratio = (0.5 + _DELAY_PERIODS) / (0.5 + 1)  # a hold lags by half a period, and quick devices by one more
    slow_motion = setup.slow_motion * setup.io_rate / io_rate * lag_ratio
    settings = {
        "simulation.io_rate": io_rate,
        "simulation.command_timeout": max(setup.command_timeout, _TIMEOUT_PERIODS / io_rate),
        "simulation.output_timeout": max(setup.output_timeout, _TIMEOUT_PERIODS / io_rate),
        "daq.delay": min(_DELAY_PERIODS / io_rate, 1.0),
    }
    if setup.slow_motion > 1:
        settings["simulation.slow_motion"] = min(math.ceil(slow_motion), _MOST_SLOW_MOTION)
    return settings


def rate_advice(setup: DaqSetup, measured_rate: float) -> str:
    # Enough digits that a delay of whole periods is not rounded up to one more.
    flags = " ".join(f"--set {path}={value:.12g}" for path, value in fitting_settings(setup, measured_rate).items())
    return f"These settings fit: {flags} ('hitl-sim check' with them gives the least slow_motion for tuning)"
