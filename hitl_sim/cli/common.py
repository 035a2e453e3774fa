"""What the commands share: their arguments, their output and their way of failing."""

from __future__ import annotations

import argparse
import contextlib
import importlib.util
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ..errors import InputError, RunError

if TYPE_CHECKING:
    from rich.console import Console, RenderableType

    from ..rig.rig import Rig


def add_rig_arguments(parser: argparse.ArgumentParser, **positional: Any) -> None:
    parser.add_argument(
        "rig", metavar="RIG", help="a YAML file, a shipped rig's name, or FILE.py:FUNCTION", **positional
    )
    parser.add_argument(
        "--set", action="append", default=[], metavar="PATH=VALUE", help="change a parameter; repeatable"
    )
    parser.add_argument("--duration", default="", metavar="TIME", help="simulated time to run, such as 10 or '2 min'")


def rig_from(arguments: argparse.Namespace, source: str | None = None) -> Rig:
    from ..rig.loader import load_with_options
    from ..rig.validation import find_warnings

    rig = load_with_options(source or arguments.rig, arguments.set, arguments.duration)
    for warning in find_warnings(rig):
        warn(warning)
    return rig


def quantity(unit: str) -> Callable[[str], float]:
    """An argparse type for a number that may carry a unit."""

    def read(text: str) -> float:
        from ..rig.units import to_number

        try:
            return to_number(text, unit)
        except InputError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return read


def warn(text: str) -> None:
    print(f"warning: {text}", file=sys.stderr)


def require_ros() -> None:
    if importlib.util.find_spec("rclpy") is None:
        raise RunError(
            "a live run needs ROS 2: source your ROS installation, or on x86-64 Linux install the 'ros' extra "
            "into a virtual environment (see docs/install.md)"
        )


def report_errors(command: Callable[[], int], prefix: str = "error") -> int:
    """Runs a command, and turns each expected failure into a message and an exit status."""
    try:
        return command()
    except BrokenPipeError:  # as in `hitl-sim check rig | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except KeyboardInterrupt:
        message, status = "interrupted", 1
    except InputError as error:
        message, status = str(error), 2
    except (RunError, OSError) as error:
        message, status = str(error), 1
    except ImportError as error:
        message, status = f"a library did not load ({error}); see docs/install.md", 1
    except MemoryError:
        message, status = "out of memory", 1
    with contextlib.suppress(OSError):
        print("\n".join(f"{prefix}: {line}" for line in message.splitlines()), file=sys.stderr)
    return status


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
