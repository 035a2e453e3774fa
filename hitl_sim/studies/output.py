"""Writes tables of signals as CSV."""

from __future__ import annotations

import csv
from collections.abc import Mapping, Sequence
from typing import IO

import numpy as np

from ..rig.signals import SWITCHES
from ..values.bag_fields import Series

_CELLS_A_PIECE = 1_000_000


def as_cell(text: str) -> str:
    """Escapes text so that a spreadsheet will not take it for a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


class CsvWriter:
    def __init__(self, file: IO[str], names: Sequence[str]) -> None:
        self._file = file
        self._row = (
            ",".join(["%r", *("%.0f" if name.rpartition(".")[2] in SWITCHES else "%r" for name in names)]) + "\n"
        )
        csv.writer(file, lineterminator="\n").writerow(["time", *map(as_cell, names)])

    def write(self, table: np.ndarray) -> None:
        # Adding zero turns -0.0 into 0.0.
        self._file.writelines(self._row % tuple(row) for row in (table + 0.0).tolist())


def write_series(file: IO[str], series: Mapping[str, Series]) -> None:
    """Writes signals that have times of their own. A cell is empty where its signal has no sample."""
    times = np.unique(np.concatenate([one.times for one in series.values()]))
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["time", *map(as_cell, series)])
    for piece in np.array_split(times, len(times) * len(series) // _CELLS_A_PIECE + 1):
        cells = np.full((len(piece), 1 + len(series)), "", object)
        cells[:, 0] = piece.tolist()
        for column, one in enumerate(series.values(), 1):
            latest = np.maximum(one.times.searchsorted(piece, "right") - 1, 0)
            has_sample = one.times[latest] == piece
            cells[has_sample, column] = one.values[latest[has_sample]].tolist()
        writer.writerows(cells.tolist())
