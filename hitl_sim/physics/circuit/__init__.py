"""The hydraulic circuit: nodes that each have one pressure, and edges that each carry one flow."""
