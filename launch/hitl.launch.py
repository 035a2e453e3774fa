"""The live graph under ROS's own launcher: ros2 launch hitl_sim hitl.launch.py rig:=hanging_stage"""

import argparse
import dataclasses

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from hitl_sim.launcher.graph import processes, ros_environment
from hitl_sim.launcher.options import RunOptions, from_text
from hitl_sim.rig.loader import load_with_options

_RIG_HELP = {
    "rig": "a YAML file, a shipped rig's name, or FILE.py:FUNCTION",
    "set": "PATH=VALUE changes, separated by semicolons",
    "duration": "simulated time to run (default: the rig's own, or until stopped)",
}
_OPTIONS = [option for option in dataclasses.fields(RunOptions) if option.metadata.get("help") != argparse.SUPPRESS]


def _nodes(context: LaunchContext) -> list[Node]:
    options = RunOptions(
        **{option.name: from_text(option.name, context.launch_configurations[option.name]) for option in _OPTIONS}
    )
    load_with_options(options.rig, options.set, options.duration)  # one message for a bad rig, not one from each node
    return [
        Node(
            executable=process.command[0],
            arguments=process.command[1:],
            exec_name=process.name,
            additional_env=ros_environment(),
            output="screen",
            sigterm_timeout="8",
            on_exit=Shutdown(reason=f"{process.name} has stopped") if process.is_vital else None,
        )
        for process in processes(options)
    ]


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(
            option.name,
            default_value="hanging_stage"
            if option.name == "rig"
            else ""
            if option.default == ()
            else str(option.default),
            description=option.metadata.get("help") or _RIG_HELP[option.name],
        )
        for option in _OPTIONS
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_nodes)])
