"""The option --verify of `simulate` and `test`."""

from __future__ import annotations

import argparse
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..studies.verifying import Verification


def add_verify(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--verify", action="store_true", help="run again at a quarter of the step, and report what moved"
    )


def print_summary(verification: Verification, prefix: str = "") -> None:
    """Prints how much moved, on standard error because the output may carry a table."""
    from ..studies.verifying import THRESHOLD

    if verification.error:
        return
    if verification.findings:
        summary = (
            f"{len(verification.signals)} of the signals and {len(verification.checks)} of the checks' limits moved "
            "at a quarter of the step. Set a shorter simulation.step, and verify again."
        )
    else:
        summary = f"Verified: nothing differs by over {100 * THRESHOLD:g} % at a quarter of the step."
    print(prefix + summary, file=sys.stderr)
