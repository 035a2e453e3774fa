"""Writes config/heave_waves.csv, the motion of the deck in the rig heave_compensator.

The sea has a JONSWAP spectrum, with random phases. The deck heaves with it, and pitches with a third of its slope.
"""

from pathlib import Path

import numpy as np

SIGNIFICANT_HEIGHT, PEAK_PERIOD, PEAK_FACTOR = 3.0, 9.0, 3.3  # m, s
LOWEST, HIGHEST = 0.05, 0.25  # Hz; a ship does not follow shorter waves
DURATION, INTERVAL, RAMP = 180.0, 0.25, 10.0  # s

frequencies = np.arange(LOWEST, HIGHEST, 1 / DURATION)
ratios = frequencies * PEAK_PERIOD
peaks = PEAK_FACTOR ** np.exp(-0.5 * ((ratios - 1) / np.where(ratios < 1, 0.07, 0.09)) ** 2)
spectrum = ratios**-5 * np.exp(-1.25 * ratios**-4) * peaks
amplitudes = SIGNIFICANT_HEIGHT / 4 * np.sqrt(2 * spectrum / spectrum.sum())

times, omegas = np.arange(0, DURATION + INTERVAL, INTERVAL), 2 * np.pi * frequencies
phases = np.outer(times, omegas) + np.random.default_rng(1).uniform(0, 2 * np.pi, len(omegas))
entered = np.minimum(np.minimum(times, DURATION - times) / RAMP, 1)
ramp = entered**3 * (10 - 15 * entered + 6 * entered**2)  # from rest, and back to it
heave, pitch = ramp * (np.cos(phases) @ amplitudes), ramp * (np.sin(phases) @ (amplitudes * omegas**2 / 9.81)) / 3
np.savetxt(
    Path(__file__).parents[1] / "config" / "heave_waves.csv",
    np.column_stack([times, heave.round(7) + 0, pitch.round(8) + 0]),
    fmt=["%.2f", "%.7f", "%.8f"],
    delimiter=",",
    header="time (s),heave (m),pitch (rad)",
    comments="",
)
