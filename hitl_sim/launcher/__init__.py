"""Starts and stops the processes of a live run."""
