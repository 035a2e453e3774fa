"""Writes tables of signals as CSV, or as Parquet if the name of the file says so."""

from __future__ import annotations

import contextlib
import csv
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

from ..rig.signals import SWITCHES
from ..values.bag_fields import Series
from ..values.files import replacing

_CELLS_A_PIECE = 1_000_000
_CELLS_A_ROW_GROUP = 4_000_000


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


def _is_parquet(path: Path) -> bool:
    return path.suffix.lower() == ".parquet"


@contextlib.contextmanager
def _parquet_file(path: Path, units: Mapping[str, str | None]) -> Iterator[Callable[..., None]]:
    """Yields a function that writes a row group from its columns, `time` first, and a mask of their empty cells."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    schema = pa.schema(
        pa.field(name, pa.float64(), metadata=None if unit is None else {"unit": unit})
        for name, unit in {"time": "s", **units}.items()
    )

    def write(columns: np.ndarray, is_empty: np.ndarray | None = None) -> None:
        masks = [None] * len(columns) if is_empty is None else is_empty
        arrays = [pa.array(column, mask=mask) for column, mask in zip(columns, masks, strict=True)]
        writer.write_table(pa.Table.from_arrays(arrays, schema=schema))

    with replacing(path, "wb") as file, pq.ParquetWriter(file, schema, use_dictionary=False) as writer:
        yield write


@contextlib.contextmanager
def writing_rows(path: Path, units: Mapping[str, str | None]) -> Iterator[Callable[[np.ndarray], None]]:
    """Yields a function that adds rows to a table: `time`, then each signal in `units`. None is an unknown unit."""
    if not _is_parquet(path):
        with replacing(path) as file:
            yield CsvWriter(file, list(units)).write
        return
    pending: list[np.ndarray] = []

    def flush() -> None:
        write(np.add(np.concatenate(pending).T, 0.0, order="C"))  # adding zero turns -0.0 into 0.0
        pending.clear()

    def add(rows: np.ndarray) -> None:
        pending.append(rows)
        if sum(piece.size for piece in pending) >= _CELLS_A_ROW_GROUP:
            flush()

    with _parquet_file(path, units) as write:
        yield add
        if pending:
            flush()


def _aligned(series: Mapping[str, Series]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yields pieces of the columns on their joint times, `time` first, each with a mask of its empty cells."""
    times = np.unique(np.concatenate([one.times for one in series.values()]))
    for piece in np.array_split(times, len(times) * len(series) // _CELLS_A_PIECE + 1):
        columns, is_empty = [piece], [np.zeros(len(piece), bool)]
        for one in series.values():
            latest = np.maximum(one.times.searchsorted(piece, "right") - 1, 0)
            columns.append(one.values[latest])
            is_empty.append(one.times[latest] != piece)
        yield np.array(columns), np.array(is_empty)


def write_series(path: Path, series: Mapping[str, Series], units: Mapping[str, str | None]) -> None:
    """Writes signals that have times of their own. A cell is empty where its signal has no sample."""
    if _is_parquet(path):
        with _parquet_file(path, units) as write:
            for columns, is_empty in _aligned(series):
                write(columns, is_empty)
        return
    with replacing(path) as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["time", *map(as_cell, series)])
        for columns, is_empty in _aligned(series):
            writer.writerows(np.where(is_empty, "", columns.astype(object)).T.tolist())


def write_records(path: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    """Writes rows of numbers and text, which all have the same keys."""
    if not _is_parquet(path):
        with replacing(path) as file:
            lines = [list(rows[0]), *(row.values() for row in rows)]
            csv.writer(file, lineterminator="\n").writerows(map(_csv_cell, line) for line in lines)
        return
    import pyarrow as pa
    import pyarrow.parquet as pq

    def column(values: list[Any]) -> Any:
        try:
            return pa.array(values)
        except (pa.ArrowException, OverflowError):  # a column has one type
            return pa.array(map(str, values))

    with replacing(path, "wb") as file:
        pq.write_table(pa.table({key: column([row[key] for row in rows]) for key in rows[0]}), file)


def _csv_cell(value: object) -> object:
    """Returns a value as a CSV holds it: text that is never a formula, and a switch as 0 or 1."""
    if isinstance(value, str):
        return as_cell(value)
    return int(value) if isinstance(value, bool) else value
