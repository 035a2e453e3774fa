"""What a live run decides, with no ROS in it: when to tick, who commands each axis, and the safety rules."""
