"""Parses the command line. Imports wait until they are needed, and until Ctrl-C during one can be reported."""

from __future__ import annotations

import io
import os
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import argparse
    from collections.abc import Sequence


def build_parser() -> argparse.ArgumentParser:
    import argparse

    from .. import __version__
    from . import check, daq, export, optimize, play, plot, response, run, simulate, sweep, test, tune
    from . import set as set_command

    parser = argparse.ArgumentParser(
        prog="hitl-sim", description="A hardware-in-the-loop test bed for hydraulic actuators, ropes and masses."
    )
    parser.add_argument("--version", action="version", version=f"hitl-sim {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for module in (check, simulate, run, set_command, test, sweep, optimize, tune, response, plot, play, daq, export):
        command = commands.add_parser(
            module.__name__.rpartition(".")[2], help=module.__doc__, description=module.__doc__
        )
        module.add_arguments(command)
        command.set_defaults(
            execute=module.execute,
            writes_files=module in (simulate, test, sweep, optimize, tune, response, plot, export),
        )
    return parser


def main(words: Sequence[str] | None = None) -> int:
    try:
        _prepare_process()
        return _execute(build_parser().parse_args(words))
    except KeyboardInterrupt:
        print("error: interrupted", file=sys.stderr)
        return 1


def _prepare_process() -> None:
    import signal

    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our matrices are small, and idle threads spin
    for name in ("SIGTERM", "SIGHUP", "SIGBREAK"):  # as Ctrl-C, so that drafts of files are cleared away
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def _execute(arguments: argparse.Namespace) -> int:
    from ..launcher.entry import report_errors
    from ..values.reads import watching_reads
    from .streams import optional_messages

    if not arguments.writes_files:
        return report_errors(lambda: arguments.execute(arguments))
    with watching_reads(), optional_messages():
        return report_errors(lambda: arguments.execute(arguments))
