"""The sensor volts of a past run, from a bag or a table."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..rig.rig import Rig
from ..values.errors import InputError
from ..values.limits import ANALOG_OUTPUTS
from ..values.tables import read_table
from .reader import is_bag, messages, recorded_rig
from .tick_info import stamp_of


class Playback(NamedTuple):
    times: np.ndarray  # from zero
    volts: np.ndarray  # [row, output]
    channels: list[int]
    safe_volts: dict[int, float]  # as the bag's own rig had them


def load_playback(path: Path, rig: Rig | None) -> Playback:
    playback = _from_bag(path) if is_bag(path) else _from_table(path, rig)
    if not (finite := np.isfinite(playback.volts).all(axis=1)).all():
        raise InputError(f"{path}: an output is not a finite number at {playback.times[finite.argmin()]:g} s")
    return playback


def _from_bag(path: Path) -> Playback:
    rows = {
        stamp_of(message): message.axes
        for _, message in messages(path, ["daq/outputs"])
        if len(message.axes) == ANALOG_OUTPUTS
    }
    if not rows:
        raise InputError(f"{path}: the bag has no daq/outputs")
    stamps = sorted(rows)
    volts = np.array([rows[stamp] for stamp in stamps], float)
    rig = recorded_rig(path)
    sensors = rig.sensors.values() if rig else ()
    safe = {sensor.output_channel: sensor.safe_voltage for sensor in sensors if sensor.output_channel is not None}
    return Playback(
        (np.array(stamps) - stamps[0]) / 1e9, volts, sorted(safe) or np.flatnonzero(volts.any(axis=0)).tolist(), safe
    )


def _from_table(path: Path, rig: Rig | None) -> Playback:
    table = read_table(path)
    names = {f"output_{channel}": channel for channel in range(ANALOG_OUTPUTS)}
    if rig:
        names |= {
            f"{name}.output_voltage": sensor.output_channel
            for name, sensor in rig.sensors.items()
            if sensor.output_channel is not None
        }
    columns = {channel: table.column(name, "V") for name, channel in names.items() if table.has(name)}
    if not columns:
        raise InputError(f"{path}: it needs columns named output_0 to output_15, or, with --rig, SENSOR.output_voltage")
    times = table.column("time", "s")
    volts = np.column_stack([columns.get(channel, np.zeros(len(times))) for channel in range(ANALOG_OUTPUTS)])
    return Playback(times - times[0], volts, sorted(columns), {})
