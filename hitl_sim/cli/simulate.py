"""Run a rig offline, as fast as possible, with its controllers in the loop."""

from __future__ import annotations

import argparse
import contextlib
from pathlib import Path

from ..launcher.entry import add_rig_arguments
from ..values.errors import InputError
from .common import add_log_arguments, log_from, progress_bar, quantity, rig_from, warn
from .verify import add_verify, print_summary


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_rig_arguments(parser)
    parser.add_argument("--out", type=Path, metavar="FILE", help="write the signals here, as .csv or .parquet")
    parser.add_argument("--plot", type=Path, metavar="FILE.png", help="draw them here")
    parser.add_argument("--replay", type=Path, metavar="FILE", help="take the commands from a bag, CSV or xlsx")
    parser.add_argument("--sample-rate", type=quantity("Hz"), metavar="HZ", help="rows a second (default: each tick)")
    parser.add_argument("--signals", metavar="A,B", help="only these signals (default: all)")
    add_log_arguments(parser)
    add_verify(parser)


def execute(arguments: argparse.Namespace) -> int:
    from ..machine.machine import duration_of
    from ..machine.run_warnings import RunWarnings
    from ..rig.signals import find_signal
    from ..studies.offline import machine_for, sample_rows
    from ..studies.output import writing_rows
    from ..studies.verifying import verify
    from ..values.files import refuse_overwriting, replacing
    from ..view.arranging import arranged
    from ..view.curves import MinMaxCurve
    from ..view.panels import panels_for, panels_of

    rig = rig_from(arguments)
    if not (arguments.out or arguments.plot):
        raise InputError("say where the results go: --out FILE.csv, --plot FILE.png, or both")
    (replay,) = log_from(arguments, arguments.replay)
    machine = machine_for(rig, replay)
    refuse_overwriting([arguments.out, arguments.plot])
    duration = duration_of(machine.rig)
    warnings = RunWarnings(machine)
    chosen = [name.strip() for name in (arguments.signals or "").split(",") if name.strip() not in ("", "time")]
    signals = [find_signal(machine.signals, name) for name in dict.fromkeys(chosen or machine.signals)]
    names = [signal.name for signal in signals]
    panels = panels_for(rig, names) if chosen else panels_of(rig, with_controllers=not arguments.replay)
    plotted = list({curve.signal.name for panel in panels for curve in panel.curves}) if arguments.plot else []
    columns = [0, *(names.index(name) + 1 for name in plotted)]
    min_max = MinMaxCurve(plotted, duration)
    with warnings.kept_on_failure(), contextlib.ExitStack() as stack:
        warnings.start()
        if arguments.plot:
            from ..view.figure import image_format, save_plot

            kind = image_format(arguments.plot)
            picture = stack.enter_context(replacing(arguments.plot, "wb"))
        with contextlib.ExitStack() as running:
            units = {signal.name: signal.unit for signal in signals}
            write = running.enter_context(writing_rows(arguments.out, units)) if arguments.out else None
            show = running.enter_context(progress_bar("Simulating", duration))
            for rows in sample_rows(machine, names, arguments.sample_rate):
                if write:
                    write(rows)
                min_max.add(rows[:, columns])
                show(rows[-1, 0])
        if arguments.plot:
            save_plot(arranged(panels, min_max.curve, keeps_all=bool(chosen)), min_max, picture, kind)
    for warning in warnings.so_far():
        warn(warning)
    written = [str(path) for path in (arguments.out, arguments.plot) if path]
    if all(Path(path).is_file() for path in written):  # not into a pipe that carries the table
        print(f"Simulated {duration:g} s; wrote {' and '.join(written)}.")
    if not arguments.verify:
        return 0
    verification = verify(rig, names, replay)
    for finding in verification.findings:
        warn(finding)
    print_summary(verification)
    return int(bool(verification.error or verification.signals))
