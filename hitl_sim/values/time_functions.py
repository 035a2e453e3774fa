"""Reads a function of time, in any of the forms that a rig file has."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from .bag_fields import read_field
from .bags import is_bag
from .errors import InputError
from .functions import INTERPOLATIONS, Table, Varying, read_function, read_points
from .profiles import keys_of, read_chirp, read_choice, read_moves
from .tables import read_table
from .units import to_number


def read_time_function(value: object, unit: str | None, folder: Path) -> Varying:
    if not isinstance(value, Mapping):
        return read_function(value, unit, ("t",))
    if "moves" in value:
        return read_moves(value, unit)
    if "chirp" in value:
        return read_chirp(value, unit)
    keys_of(value, "a function of time", (), ("table", "file", "column", "interpolation", "moves", "from", "chirp"))
    interpolation = read_choice(value.get("interpolation", "linear"), "interpolation", INTERPOLATIONS)
    keys = set(value) - {"interpolation"}
    if keys == {"table"}:
        points = read_points(value["table"], "s", unit)
        units = [point[1].unit for point in points if hasattr(point[1], "unit")]
        for other in units:
            to_number(f"1 {other}", units[0])
        times, values = np.array(points).T
        return Table(times, values, units[0] if units else "", interpolation)
    if keys == {"file", "column"} and isinstance(value["file"], str | Path):
        path, column = folder / value["file"], str(value["column"])
        if is_bag(path):
            return Table(*read_field(path, column), "", interpolation)
        table = read_table(path)
        written_unit = table.unit(column) if unit is None else ""
        return Table(table.column("time", "s"), table.column(column, unit), written_unit, interpolation)
    raise InputError(
        "needs either {table: [[t, value], ...]} or {file: NAME, column: NAME}, "
        "or else {moves: [...], from: VALUE} or {chirp: {...}}"
    )
