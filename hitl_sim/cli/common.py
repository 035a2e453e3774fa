"""Loads the rig and prints tables, for all the commands."""

from __future__ import annotations

import argparse
import contextlib
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ..values.errors import InputError

if TYPE_CHECKING:
    from rich.console import Console, RenderableType

    from ..rig.rig import Rig


def rig_from(arguments: argparse.Namespace, source: str | None = None) -> Rig:
    from ..rig.loader import load_with_options
    from ..rig.validation import find_warnings

    rig = load_with_options(source or arguments.rig, arguments.set, arguments.duration)
    for warning in find_warnings(rig):
        warn(warning)
    return rig


def quantity(unit: str) -> Callable[[str], float]:
    """Returns an argparse type for a number that may carry a unit."""

    def read(text: str) -> float:
        from ..values.units import to_number

        try:
            return to_number(text, unit)
        except InputError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return read


def warn(text: str) -> None:
    print(f"warning: {text}", file=sys.stderr)


def console(*, stderr: bool = False) -> Console:
    from rich.console import Console

    stream = sys.stderr if stderr else sys.stdout
    # No markup, so that users' text stays text. Piped output is not wrapped.
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=None if stream.isatty() else 200)


def table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> RenderableType:
    from rich import box
    from rich.console import Group
    from rich.table import Table
    from rich.text import Text

    result = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for heading in headings:
        result.add_column(Text(heading), overflow="fold")
    for row in rows:
        result.add_row(*(cell if isinstance(cell, Text) else Text(str(cell)) for cell in row))
    return Group(result, "")


@contextlib.contextmanager
def progress_bar(description: str, total: float) -> Iterator[Callable[[float], None]]:
    from rich.progress import Progress

    with Progress(console=console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as progress:
        task = progress.add_task(description, total=total)
        yield lambda completed: progress.update(task, completed=completed)
