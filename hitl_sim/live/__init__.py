"""What a live run decides, with no ROS in it: pacing, ownership of axes, safety and processes."""
