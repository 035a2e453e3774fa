"""python -m benchmarks [GROUP ...] prints a Markdown table."""

import argparse
import importlib
import os

from hitl_sim.live.graph import ros_environment

GROUPS = ["offline", "integrators", "live"]

parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(GROUPS)} (default: all)")
groups = parser.parse_args().groups or GROUPS
if unknown := set(groups) - set(GROUPS):
    parser.error(f"unknown group: {', '.join(unknown)}")
os.environ.update(ros_environment(), ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST")

print("| Case | Result | Detail |\n|---|---|---|")
for group in groups:
    for row in importlib.import_module(f"benchmarks.{group}").run():
        print(f"| {' | '.join(row)} |", flush=True)
