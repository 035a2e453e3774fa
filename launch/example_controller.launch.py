"""servo_axis under a controller of your own: ros2 launch hitl_sim example_controller.launch.py time:=lockstep"""

import sys
from pathlib import Path

from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

# From another package, this is Path(get_package_share_directory("hitl_sim")).
SHARE = Path(__file__).parents[1]


def generate_launch_description() -> LaunchDescription:
    rig = IncludeLaunchDescription(
        PythonLaunchDescriptionSource(str(SHARE / "launch" / "hitl.launch.py")),
        launch_arguments={"rig": "servo_axis", "daq": "none"}.items(),
    )
    controller = Node(
        executable=sys.executable,
        arguments=[str(SHARE / "examples" / "position_controller.py")],
        exec_name="position_controller",
        namespace=LaunchConfiguration("namespace"),
        output="screen",
    )
    return LaunchDescription([rig, controller])
