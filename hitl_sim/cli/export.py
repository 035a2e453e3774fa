"""Write files for other tools."""

from __future__ import annotations

import argparse
from pathlib import Path

from ..launcher.entry import add_rig_arguments
from ..launcher.options import NAMESPACE, RunOptions
from ..values.errors import InputError
from .common import rig_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_rig_arguments(parser)
    parser.add_argument("--csv", type=Path, metavar="FILE", help="the signals of a bag, which is given in place of RIG")
    parser.add_argument("--urdf", type=Path, metavar="FILE", help="the axes, with their ros2_control block")
    parser.add_argument("--rviz", type=Path, metavar="FILE", help="an RViz configuration, framed on the rig")
    parser.add_argument("--plotjuggler", type=Path, metavar="FILE", help="a PlotJuggler layout with the rig's plots")
    parser.add_argument("--namespace", default=NAMESPACE, metavar="NAME", help=f"of the run (default: {NAMESPACE})")


def execute(arguments: argparse.Namespace) -> int:
    from ..values.files import refuse_overwriting, write_text
    from ..view.panels import panels_of
    from ..view.plotjuggler import plotjuggler_layout
    from ..view.rviz import rviz_config
    from ..view.urdf import urdf

    if arguments.csv:
        return _export_bag(arguments)
    namespace = RunOptions(namespace=arguments.namespace).namespace
    rig = rig_from(arguments)
    makers = {
        "urdf": lambda: urdf(rig, namespace),
        "rviz": lambda: rviz_config(rig, namespace),
        "plotjuggler": lambda: plotjuggler_layout(panels_of(rig), namespace),
    }
    wanted = {kind: getattr(arguments, kind) for kind in makers if getattr(arguments, kind)}
    if not wanted:
        raise InputError(f"say what to write: {', '.join(f'--{kind} FILE' for kind in makers)}")
    refuse_overwriting(wanted.values())
    for kind, path in wanted.items():
        write_text(path, makers[kind]())
        print(f"Wrote {path}.")
    return 0


def _export_bag(arguments: argparse.Namespace) -> int:
    from ..record.reader import trace_table
    from ..studies.output import CsvWriter
    from ..values.files import replacing

    if arguments.urdf or arguments.rviz or arguments.plotjuggler:
        raise InputError("--csv takes a bag, and the other files take a rig; export them separately")
    names, pieces = trace_table(Path(arguments.rig))
    with replacing(arguments.csv) as file:
        writer = CsvWriter(file, names)
        for rows in pieces:
            writer.write(rows)
    print(f"Wrote {arguments.csv}.")
    return 0
