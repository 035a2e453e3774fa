"""Writes tables of signals as CSV."""

from __future__ import annotations

import csv
from collections.abc import Sequence
from typing import IO

import numpy as np

from ..rig.signals import SWITCHES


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
