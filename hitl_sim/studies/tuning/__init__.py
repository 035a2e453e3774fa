"""Linearises a rig's compiled model, finds the margins of its loops, and advises gains."""
