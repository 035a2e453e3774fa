"""Decides how far ROS discovery reaches from a live run, and describes that to the user."""

from __future__ import annotations

import importlib.util
import os
from collections.abc import Mapping
from pathlib import Path

from .options import RunOptions

RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"
OUR_PROFILE = str(Path(__file__).with_name("fastdds.xml"))
_OPEN_RANGES = ("SUBNET", "SYSTEM_DEFAULT")
_MIDDLEWARE_SETTINGS = (
    "ROS_DISCOVERY_SERVER",
    "ROS2_EASY_MODE",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "FASTDDS_ENVIRONMENT_FILE",
    "CYCLONEDDS_URI",
)
_PROFILES_IN_WORKING_FOLDER = ("DEFAULT_FASTDDS_PROFILES.xml", "DEFAULT_FASTRTPS_PROFILES.xml")


def profile_variable() -> str:
    """Returns the variable that names Fast DDS's profile. Jazzy's reads only the old name, and Kilted's warns of it."""
    rclpy = importlib.util.find_spec("rclpy")
    folder = Path(rclpy.origin).parent if rclpy and rclpy.origin else Path()
    is_jazzy = os.environ.get("ROS_DISTRO") == "jazzy" or any(folder.parent.glob("ros_jazzy_rclpy-*"))
    return f"{'FASTRTPS' if is_jazzy else 'FASTDDS'}_DEFAULT_PROFILES_FILE"


def has_own_profile(environment: Mapping[str, str]) -> bool:
    """Returns whether the user has a Fast DDS profile, which ours must not displace."""
    names = (f"{name}_DEFAULT_PROFILES_FILE" for name in ("FASTRTPS", "FASTDDS"))
    is_named = any(environment.get(name, OUR_PROFILE) != OUR_PROFILE for name in names)
    return is_named or any(Path(name).exists() for name in _PROFILES_IN_WORKING_FOLDER)


def discovery_range(options: RunOptions, environment: Mapping[str, str]) -> str:
    """Returns the value of ROS_AUTOMATIC_DISCOVERY_RANGE for a run. ROS adds the static peers to it."""
    given = environment.get(RANGE) or "LOCALHOST"
    if options.network:
        return given if given in _OPEN_RANGES else "SUBNET"
    # Sourcing ROS exports SUBNET, so the variable alone does not show that the user wants the outputs on the network.
    if options.back_end.is_hardware and not options.only and given in _OPEN_RANGES:
        return "LOCALHOST"
    return given


def describe_reach(options: RunOptions, environment: Mapping[str, str]) -> str:
    """Returns one line that says who can command a run."""
    if "zenoh" in environment.get("RMW_IMPLEMENTATION", ""):
        return "Reachable from: wherever your Zenoh router and its configuration allow; Zenoh has no discovery range."
    chosen, peers = discovery_range(options, environment), environment.get("ROS_STATIC_PEERS")
    if chosen == "OFF":
        who = f"no other process, as {RANGE} is OFF"
    elif chosen == "SYSTEM_DEFAULT":
        who = "wherever the middleware's own settings allow, which by default is the whole local network"
    else:  # ROS takes a value that it does not know for LOCALHOST
        who = "the whole local network" if chosen == "SUBNET" else "this machine"
        if peers:
            who += f", the static peers {peers}"
        who += ", and any machine that names this one as a static peer"
    settings = [name for name in _MIDDLEWARE_SETTINGS if environment.get(name, "") not in ("", OUR_PROFILE)]
    settings += [name for name in _PROFILES_IN_WORKING_FOLDER if Path(name).exists()]
    line = f"Reachable from: {who} (ROS domain {environment.get('ROS_DOMAIN_ID') or 0})."
    if settings:
        line += f" Your {' and '.join(settings)} may override that."
    return line
