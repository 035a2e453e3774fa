"""The entry point of every node: `ros2 run hitl_sim NODE RIG`, or `python -m hitl_sim.nodes NODE RIG`."""

from __future__ import annotations

import argparse
import contextlib
import gc
import importlib
import os
import sys
from pathlib import Path

from ..live.realtime import give_way
from ..live.stopping import SUPERVISED, Stop

NODES = ("composed", "physics", "sensors", "daq", "visualizer", "viewer", "recorder")
PROGRAMS = ("rviz", "plotjuggler")
_BYSTANDERS = ("visualizer", "viewer", "recorder", *PROGRAMS)


def main() -> int:
    gc.disable()  # the imports leave little garbage, and looking for it slows the start
    stop = Stop(is_armed=False)
    if os.environ.get(SUPERVISED) or any(word.startswith(("--run-id", "--only")) for word in sys.argv):
        stop.follow_launcher()
    words = sys.argv[1:]
    name = Path(sys.argv[0]).stem
    if name not in NODES:
        name = words.pop(0) if words else ""
    if name not in (*NODES, *PROGRAMS):
        print(f"name a node first: {', '.join(NODES)}", file=sys.stderr)
        return 2

    if name in _BYSTANDERS and name != "recorder":  # the run waits for that one, so it gives way only once it is up
        give_way()

    from ..cli.common import report_errors

    return report_errors(lambda: _run(name, words, stop), prefix=name)


def _run(name: str, words: list[str], stop: Stop) -> int:
    from ..cli.common import add_rig_arguments, require_ros
    from ..errors import InputError
    from ..live.graph import ros_environment
    from ..live.options import RunOptions, add_run_options

    os.environ.update(ros_environment())
    require_ros()
    import rclpy
    from rclpy.signals import SignalHandlerOptions
    from rclpy.utilities import remove_ros_args

    parser = argparse.ArgumentParser(prog=name, description=f"The {name} node of hitl_sim.")
    add_rig_arguments(parser, nargs="?", default="")
    add_run_options(parser)
    quiet = ["--ros-args", "--disable-external-lib-logs"] if os.environ.get(SUPERVISED) else []
    try:
        # Our own signal handlers leave the context alive, so that a node can finish its work.
        rclpy.init(args=[name, *words, *quiet], signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise InputError(f"ROS could not start: {error}") from None
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(rclpy.try_shutdown)
        options = RunOptions.from_arguments(parser.parse_args(remove_ros_args([name, *words])[1:]))
        if name in PROGRAMS:
            from ..view.desktop import show

            gc.enable()
            return show(name, options, stop)
        node = getattr(importlib.import_module(f"{__package__}.{name}"), f"{name.title()}Node")(options)
        stop.is_armed = True
        cleanup.callback(node.destroy_node)
        cleanup.callback(node.close)
        if name == "recorder":
            give_way()
        if name in _BYSTANDERS:
            gc.enable()
        else:
            node.prepare_for_real_time()
        node.run(stop)
    return 0
