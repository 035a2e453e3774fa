"""Bags and tables of past runs: writing them, reading them and replaying them. No ROS is needed."""
