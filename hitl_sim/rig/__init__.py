"""What the user describes: elements, units, file loading and validation. It imports nothing else of hitl_sim."""
