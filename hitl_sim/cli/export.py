"""Write files for other tools."""

from __future__ import annotations

import argparse
from pathlib import Path

from ..errors import InputError
from ..live.options import NAMESPACE, RunOptions
from .common import add_rig_arguments, rig_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_rig_arguments(parser)
    parser.add_argument("--rviz", type=Path, metavar="FILE", help="an RViz configuration, framed on the rig")
    parser.add_argument("--plotjuggler", type=Path, metavar="FILE", help="a PlotJuggler layout with the rig's plots")
    parser.add_argument("--namespace", default=NAMESPACE, metavar="NAME", help=f"of the run (default: {NAMESPACE})")


def execute(arguments: argparse.Namespace) -> int:
    from ..files import refuse_overwriting, write_text
    from ..view.panels import panels_of
    from ..view.plotjuggler import plotjuggler_layout
    from ..view.rviz import rviz_config

    namespace = RunOptions(namespace=arguments.namespace).namespace
    rig = rig_from(arguments)
    makers = {
        "rviz": lambda: rviz_config(rig, namespace),
        "plotjuggler": lambda: plotjuggler_layout(panels_of(rig), namespace),
    }
    wanted = {kind: path for kind in makers if (path := getattr(arguments, kind))}
    if not wanted:
        raise InputError(f"say what to write: {', '.join(f'--{kind} FILE' for kind in makers)}")
    refuse_overwriting(wanted.values(), arguments.rig)
    for kind, path in wanted.items():
        write_text(path, makers[kind]())
        print(f"Wrote {path}.")
    return 0
