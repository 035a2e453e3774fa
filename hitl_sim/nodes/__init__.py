"""Thin rclpy wrappers. Nothing outside this package imports ROS."""
