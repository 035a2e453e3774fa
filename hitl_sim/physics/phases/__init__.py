"""The parts of the step that only some rigs have.

Each takes first an array that is None in a rig without them. numba then leaves out all that it would call.
"""
