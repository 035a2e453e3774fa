"""Offline runs, and what is built on them: tests, reports, sweeps and optimisation."""
