"""The search for a state of rest, as the least of the potential energy."""
