"""Opening the DAQ for a command that uses it directly, with no physics."""

from __future__ import annotations

import argparse
import contextlib
import dataclasses
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from ..launcher.stopping import Stop
from ..values import limits

if TYPE_CHECKING:
    from ..daq.interface import Daq
    from ..rig.rig import Rig


def add_device_arguments(parser: argparse.ArgumentParser, *, with_choice: bool = True) -> None:
    parser.add_argument("--daq", choices=("mcc", "virtual"), default="mcc", help="the back end (default: mcc)")
    if with_choice:
        parser.add_argument(
            "--rig", metavar="RIG", help="take the serials, channels, scaling and safe voltages from this rig"
        )
        parser.add_argument("--input-serial", metavar="SERIAL", help="which USB-202")
        parser.add_argument("--output-serial", metavar="SERIAL", help="which USB-3114")


def optional_rig(arguments: argparse.Namespace) -> Rig | None:
    from ..rig.loader import load_rig

    return load_rig(arguments.rig) if arguments.rig else None


@contextlib.contextmanager
def opened(
    arguments: argparse.Namespace,
    rig: Rig | None,
    channels: list[int],
    *,
    reads: bool,
    safe: Mapping[int, float] | None = None,
) -> Iterator[tuple[Daq, Stop]]:
    """The back end, whose outputs are left safe however the block ends."""
    import numpy as np

    from ..daq.interface import DaqSetup
    from ..daq.mcc import MccDaq
    from ..daq.virtual import LoopbackDaq
    from ..live.bridge import safe_volts

    setup = DaqSetup.for_rig(rig) if rig else DaqSetup(())
    setup = dataclasses.replace(
        setup,
        channels=tuple(sorted(channels)),
        reads=reads,
        input_serial=arguments.input_serial or setup.input_serial,
        output_serial=arguments.output_serial or setup.output_serial,
    )
    stop = Stop()
    with (
        stop.released(),
        contextlib.closing(
            MccDaq(setup) if arguments.daq == "mcc" else LoopbackDaq(rig.daq.delay if rig else 0.0)
        ) as daq,
    ):
        try:
            print(f"Back end: {daq.description}", flush=True)
            yield daq, stop
        finally:
            daq.write(
                safe_volts(rig)
                if rig
                else np.array([(safe or {}).get(channel, 0.0) for channel in range(limits.ANALOG_OUTPUTS)])
            )
