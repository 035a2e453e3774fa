"""Offline runs, and what is built on them."""
