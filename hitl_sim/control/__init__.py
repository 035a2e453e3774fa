"""The software stand-in for the motion controller."""
