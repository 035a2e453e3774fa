"""The hitl-sim command."""
