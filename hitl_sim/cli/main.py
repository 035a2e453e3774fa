"""Parses the command line. Each command's module imports what it needs only when it runs."""

from __future__ import annotations

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence

from .. import __version__
from . import check, daq, export, optimize, play, run, simulate, sweep, test
from . import set as set_command
from .common import report_errors


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="hitl-sim", description="A hardware-in-the-loop test bed for hydraulic actuators, ropes and masses."
    )
    parser.add_argument("--version", action="version", version=f"hitl-sim {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for module in (check, simulate, run, set_command, test, sweep, optimize, play, daq, export):
        command = commands.add_parser(
            module.__name__.rpartition(".")[2], help=module.__doc__, description=module.__doc__
        )
        module.add_arguments(command)
        command.set_defaults(execute=module.execute)
    return parser


def main(words: Sequence[str] | None = None) -> int:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our matrices are small, and idle threads spin
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that drafts of files are cleared away
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    arguments = build_parser().parse_args(words)
    return report_errors(lambda: arguments.execute(arguments))
