"""CSV and xlsx tables with a `time` column."""

from __future__ import annotations

import csv
import io
import itertools
import math
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from . import limits
from .errors import InputError, quoted, suggestion
from .text import check_size, read_text
from .units import conversion, look_up

_HEADING = re.compile(r"(.*?) ?(?:\((.*)\)|\[(.*)\])")
_MOST_TITLE_ROWS = 100
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


def _heading(cell: object) -> tuple[str, str]:
    """Splits a header cell into its name and its unit."""
    text = " ".join(unicodedata.normalize("NFC", str("" if cell is None else cell))[:200].split())
    match = _HEADING.fullmatch(text)
    name, unit = (match[1], (match[2] or match[3] or "").strip()) if match else (text, "")
    return name, "" if unit == "-" else unit


def _is_header(row: list[Any]) -> bool:
    headings = (_heading(cell)[0] for cell in row)
    names = [name.casefold() for name in headings if name]
    return "time" in names and len(names) > 1


def _is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


@dataclass
class DataTable:
    path: Path
    names: list[str]
    units: list[str]
    rows: list[tuple[int, list[Any]]]  # line number, cells
    decimal_mark: str  # empty if the file does not show which it uses

    def has(self, name: str) -> bool:
        return name.casefold() in [known.casefold() for known in self.names]

    def unit(self, name: str) -> str:
        return self.units[self._index(name)]

    def column(self, name: str, unit: str | None = None, *, allow_nan: bool = False) -> np.ndarray:
        """Returns the column in `unit`, or in SI."""
        index = self._index(name)
        given = self.units[index]
        try:
            factor = look_up(given).factor if unit is None or not given else conversion(given, unit)
        except InputError as error:
            raise InputError(f"{self.path}: column '{name}': {error}") from None
        values = np.empty(len(self.rows))
        for row, (line, cells) in enumerate(self.rows):
            try:
                values[row] = self._number(cells[index] if index < len(cells) else None, allow_nan)
            except InputError as error:
                raise InputError(f"{self.path}:{line}: column '{name}': {error}") from None
        falls = np.flatnonzero(np.diff(values) < 0)
        if name == "time" and falls.size:
            raise InputError(f"{self.path}:{self.rows[falls[0] + 1][0]}: the time falls here; sort the rows by time")
        return values * factor

    def _index(self, name: str) -> int:
        wanted = _heading(name)[0]
        found = [index for index, known in enumerate(self.names) if known == wanted]
        found = found or [index for index, known in enumerate(self.names) if known.casefold() == wanted.casefold()]
        if not found:
            raise InputError(f"{self.path}: no column {quoted(name)}{suggestion(name, filter(None, self.names))}")
        if len(found) > 1:
            raise InputError(f"{self.path}: {len(found)} columns are named {quoted(name)}")
        return found[0]

    def _number(self, cell: object, allow_nan: bool) -> float:
        if _is_blank(cell):
            raise InputError("the cell is empty")
        if isinstance(cell, int | float):
            return float(cell)
        text = str(cell).strip().replace("\N{MINUS SIGN}", "-")
        if text.lower() in ("true", "false"):
            return float(text.lower() == "true")
        if allow_nan and text.lower() == "nan":
            return math.nan
        if not self.decimal_mark and _THOUSANDS.fullmatch(text):
            raise InputError(
                f"{quoted(text)} could have a decimal mark or a thousands separator; "
                f"save the file with commas between the columns"
            )
        plain = text.replace(",", ".") if self.decimal_mark == "," and "." not in text else text
        if _NUMBER.fullmatch(plain) and not (self.decimal_mark == "," and "." in text) and math.isfinite(float(plain)):
            return float(plain)
        mark = "comma" if self.decimal_mark == "," else "point"
        raise InputError(
            f"{quoted(text)} is not a plain number (with a decimal {mark}, and no thousands separator or unit)"
        )


def read_table(path: Path) -> DataTable:
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        rows, delimiter = _sheet_rows(path), ","
    else:
        rows, delimiter = _csv_rows(path)
    start = next((index for index, (_, cells) in enumerate(rows[:_MOST_TITLE_ROWS]) if _is_header(cells)), None)
    if start is None:
        raise InputError(f"{path}: no header row with a 'time' column and at least one more")
    names, units = map(list, zip(*map(_heading, rows[start][1]), strict=True))
    body = [row for row in rows[start + 1 :] if not str(row[1][0]).lstrip().startswith("# ")]  # not #N/A
    if not body:
        raise InputError(f"{path}: no rows below the header")
    width = max(index for index, name in enumerate(names) if name) + 1
    for line, cells in body:
        if not all(map(_is_blank, cells[width:])):
            raise InputError(
                f"{path}:{line}: more cells than the header has; with decimal commas, "
                f"put semicolons between the columns"
            )
    return DataTable(path, names, units, body, _decimal_mark(body, delimiter))


def _decimal_mark(body: list[tuple[int, list[Any]]], delimiter: str) -> str:
    for _, cells in body:
        for cell in cells:
            text = cell.strip() if isinstance(cell, str) else ""
            if _NUMBER.fullmatch(text.replace(",", ".")) and not _THOUSANDS.fullmatch(text):
                for mark in ".,":
                    if mark in text:
                        return mark
    return "." if delimiter == "," else ""


def _filled(path: Path, rows: Iterable[tuple[int, list[Any]]]) -> list[tuple[int, list[Any]]]:
    kept, count = [], 0
    for line, cells in rows:
        count += len(cells) + 1
        if count > limits.TABLE_CELLS:
            raise InputError(f"{path}: more than {limits.TABLE_CELLS:,} cells")
        if not all(map(_is_blank, cells)):
            kept.append((line, cells))
    return kept


def _csv_rows(path: Path) -> tuple[list[tuple[int, list[Any]]], str]:
    text = read_text(path, limits.TABLE_BYTES)
    try:
        # The delimiter is whichever one splits off a `time` heading.
        for delimiter in ",;\t|":
            reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
            if any(map(_is_header, itertools.islice(reader, _MOST_TITLE_ROWS))):
                reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
                return _filled(path, ((reader.line_num, cells) for cells in reader)), delimiter
    except csv.Error as error:
        raise InputError(f"{path}: not a readable CSV file: {error}") from None
    return [], ","


def _sheet_rows(path: Path) -> list[tuple[int, list[Any]]]:
    """Returns the rows of the first sheet that has a `time` column."""
    import openpyxl

    check_size(path, limits.TABLE_BYTES)
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > limits.TABLE_BYTES:
                raise InputError(f"{path}: unpacks to more than the limit of {limits.TABLE_BYTES / 1e6:g} MB")
        with warnings.catch_warnings(), path.open("rb") as file:
            warnings.simplefilter("ignore")
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # some writers state them wrongly
                rows = _filled(path, enumerate(map(list, sheet.iter_rows(values_only=True)), 1))
                if any(_is_header(cells) for _, cells in rows[:_MOST_TITLE_ROWS]):
                    return rows
    except InputError:
        raise
    except Exception as error:  # a damaged workbook raises many kinds
        raise InputError(f"{path}: not a readable xlsx file: {error}") from None
    return []
