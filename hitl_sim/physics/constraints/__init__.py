"""Rods, hinges, slides and balls as rows of one system of constraints, solved by RATTLE."""
